import type { Claim, ClaimOptions, Commit, Database, Key, Kind, Stored } from '../../database.ts';
import { pack } from '../packed.ts';
import { onlyReading, unavailable } from '../refusals.ts';
import { faultFrom } from './faults.ts';
import type { FileOptions } from './file.ts';
import { type Lock, lockForWriting } from './lock.ts';
import type { Method } from './messages.ts';
import type { Tables } from './tables.ts';
import { Thread } from './thread.ts';

/** A file that one process writes, from a thread of its own. The lock stays on this thread, and so outlasts that one. */
export class SqliteDatabase implements Database {
  private readonly options: FileOptions;
  private readonly lock: Lock | undefined;
  private thread: Thread;
  private closed: Promise<void> | undefined;

  static async open(options: FileOptions): Promise<Database> {
    let lock: Lock | undefined;
    let database: SqliteDatabase | undefined;
    try {
      if (!options.readOnly) lock = await lockForWriting(options.path, options.label);
      database = new SqliteDatabase(options, lock);
      await database.thread.opened;
      return database;
    } catch (error) {
      await (database ? database.close() : lock?.release());
      throw faultFrom(error, options.label, 'opening');
    }
  }

  private constructor(options: FileOptions, lock: Lock | undefined) {
    this.options = options;
    this.lock = lock;
    this.thread = new Thread({ options, isFirst: true });
  }

  enrol(holder: string): Promise<void> {
    return this.call('enrol', [holder]);
  }

  claim(holder: string, { kind, name }: Key, { ask, takeOver }: ClaimOptions = {}): Promise<Claim> {
    return this.call('claim', [holder, { kind, name }, { ask, takeOver }]);
  }

  commit({ holder, number, writes }: Commit): Promise<readonly Key[]> {
    const added = pack(writes);
    const heads = writes.map(({ key: { kind, name }, epoch, tick, first, next, release }) => {
      return { key: { kind, name }, epoch, tick, first, next, release };
    });
    return this.call('commit', [holder, number, heads, added], [added.bytes.buffer]);
  }

  retire(holder: string): Promise<void> {
    return this.call('retire', [holder]);
  }

  read({ kind, name }: Key): Promise<Stored> {
    return this.call('read', [{ kind, name }]);
  }

  names(kind: Kind): Promise<string[]> {
    return this.call('names', [kind]);
  }

  close(): Promise<void> {
    return (this.closed ??= this.thread.close().then(() => this.lock?.release()));
  }

  private async call<M extends Method>(
    method: M,
    args: Parameters<Tables[M]>,
    transfer: ArrayBuffer[] = [],
  ): Promise<ReturnType<Tables[M]>> {
    const { options } = this;
    if (this.closed) throw unavailable(options.label, 'it has been closed');
    if (options.readOnly && method !== 'read' && method !== 'names') throw onlyReading(options.label);
    if (this.thread.hasEnded) this.thread = new Thread({ options, isFirst: false });
    return this.thread.call(method, args, transfer) as Promise<ReturnType<Tables[M]>>;
  }
}
