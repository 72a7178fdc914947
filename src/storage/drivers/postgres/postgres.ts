import {
  type Claim,
  type ClaimOptions,
  type Commit,
  type Database,
  type Key,
  type Kind,
  NOTHING_STORED,
  StorageError,
  type Stored,
} from '../../database.ts';
import { pack } from '../packed.ts';
import { codeOf, damaged, onlyReading, retired, takenOver, unavailable, unreadable } from '../refusals.ts';
import { Connections } from './connections.ts';
import {
  CLAIM,
  COMMIT,
  END_STALLED_CALLS,
  ENROL,
  RETIRE,
  RETIRED,
  type StoredFunction,
  TAKEN_OVER,
} from './functions.ts';
import { readStored } from './reading.ts';
import { prepare } from './schema.ts';

export interface PostgresOptions {
  readonly url: string;
  readonly label: string;
  readonly readOnly: boolean;
}

interface ClaimRow {
  readonly new_epoch: number | null;
  readonly is_empty: boolean;
  readonly other: string;
  readonly is_expired: boolean;
}

const LOCK_TIMEOUT = '55P03';
/** Corrupt data or indexes, a missing table or column, and a segment that is there already. */
const DAMAGE = /^(XX001|XX002|42P01|42703|23505)$/;
/** A wrong sign-in, no such database or schema, no right to it, a standby, and a certificate's file that cannot be read. */
const REFUSAL = /^(28...|3D000|3F000|42501|25006|EACCES)$/;
/** Those of crashed rooms whose keys nobody has come for. */
const LONG_GONE = "SELECT id FROM shapewire_holders WHERE expires_at < now() - interval '1 hour' LIMIT 200";

/** pg's error is not kept as the cause, since it can lead to the connection's settings. */
function faultFrom(error: unknown, label: string, when: 'opening' | 'open'): StorageError {
  if (error instanceof StorageError) return error;
  const code = codeOf(error);
  const why = (error as Error).message || code;
  if (code === RETIRED) return retired();
  if (DAMAGE.test(code)) return damaged(label, why);
  const isRefused = REFUSAL.test(code) || /SASL|SSL|certificate/.test(why);
  return (when === 'opening' && isRefused ? unreadable : unavailable)(label, why);
}

/** A database that any number of processes share. */
export class PostgresDatabase implements Database {
  private readonly options: PostgresOptions;
  // Apart, so that neither a crowd of joins nor the loading of large worlds keeps a commit waiting.
  private readonly commits: Connections;
  private readonly claims: Connections;
  private readonly reads: Connections;
  private closed: Promise<unknown> | undefined;

  static async open(options: PostgresOptions): Promise<Database> {
    const database = new PostgresDatabase(options);
    try {
      await database.commits.session((query) => prepare(query, options.label, options.readOnly));
      if (!options.readOnly) await database.retireLongGone();
      return database;
    } catch (error) {
      await database.close();
      throw faultFrom(error, options.label, 'opening');
    }
  }

  private constructor(options: PostgresOptions) {
    this.options = options;
    this.commits = new Connections(options.url, 5);
    this.claims = new Connections(options.url, 3);
    this.reads = new Connections(options.url, 4);
  }

  enrol(holder: string): Promise<void> {
    return this.guarded(async () => void (await this.write(this.claims, ENROL, [holder])));
  }

  claim(holder: string, key: Key, { ask = false, takeOver = false }: ClaimOptions = {}): Promise<Claim> {
    return this.guarded(async () => {
      const attempt = (): Promise<ClaimRow[]> => this.write(this.claims, CLAIM, [holder, key.kind, key.name, ask]);
      let [row] = await attempt();
      if (takeOver && row.is_expired) {
        // In a transaction of its own, since one that locked two holders could deadlock.
        await this.write(this.claims, RETIRE, [row.other, true]);
        [row] = await attempt();
      }
      if (row.new_epoch === null) return { state: 'held', isExpired: row.is_expired };
      const stored = row.is_empty ? NOTHING_STORED : await readStored(this.reads.query, key);
      return { state: 'claimed', epoch: row.new_epoch, stored };
    });
  }

  commit({ holder, number, writes }: Commit): Promise<readonly Key[]> {
    return this.guarded(async () => {
      const added = pack(writes);
      const values = [
        holder,
        number,
        ...(['kind', 'name'] as const).map((column) => writes.map(({ key }) => key[column])),
        ...(['epoch', 'tick', 'first', 'next', 'release'] as const).map((column) => writes.map((each) => each[column])),
        ...(['writes', 'numbers', 'starts', 'lengths', 'bytes'] as const).map((column) => added[column]),
      ];
      try {
        const rows = await this.write<{ wanted_kind: Kind; wanted_name: string }>(this.commits, COMMIT, values);
        return rows.map((row) => ({ kind: row.wanted_kind, name: row.wanted_name }));
      } catch (error) {
        throw codeOf(error) === TAKEN_OVER ? takenOver(writes[Number((error as Error).message)].key) : error;
      }
    });
  }

  retire(holder: string): Promise<void> {
    return this.guarded(async () => void (await this.write(this.commits, RETIRE, [holder, false])));
  }

  read(key: Key): Promise<Stored> {
    return this.guarded(() => readStored(this.reads.query, key));
  }

  names(kind: Kind): Promise<string[]> {
    return this.guarded(async () => {
      const sql = 'SELECT name FROM shapewire_entries WHERE kind = $1 AND next > first';
      return (await this.reads.query<Key>(sql, [kind])).map(({ name }) => name).sort();
    });
  }

  async close(): Promise<void> {
    await (this.closed ??= Promise.all([this.commits.close(), this.claims.close().then(() => this.reads.close())]));
  }

  private async retireLongGone(): Promise<void> {
    for (const { id } of await this.commits.query<{ id: string }>(LONG_GONE))
      await this.write(this.commits, RETIRE, [id, true]);
  }

  private async write<Row>(on: Connections, { call }: StoredFunction, values: readonly unknown[]): Promise<Row[]> {
    if (this.options.readOnly) throw onlyReading(this.options.label);
    try {
      return await on.query(call, values);
    } catch (error) {
      if (codeOf(error) !== LOCK_TIMEOUT) throw error;
      await on.query(END_STALLED_CALLS);
      return on.query(call, values);
    }
  }

  private async guarded<T>(work: () => Promise<T>): Promise<T> {
    if (this.closed) throw unavailable(this.options.label, 'it has been closed');
    try {
      return await work();
    } catch (error) {
      throw faultFrom(error, this.options.label, 'open');
    }
  }
}
