import type Sqlite from 'libsql';
import {
  type Claim,
  type ClaimOptions,
  type Key,
  type Kind,
  LEASE_MS,
  NOTHING_STORED,
  type Stored,
  type Write,
} from '../../database.ts';
import type { Packed } from '../packed.ts';
import { retired, takenOver } from '../refusals.ts';

interface Holder {
  readonly commits: number;
  readonly expiresAt: number;
}

interface Entry extends Omit<Stored, 'segments'> {
  readonly id: number;
  readonly holder: string | null;
  readonly epoch: number;
}

/** libsql aborts the process on a boolean, or on a lone buffer, so parameters always go as an array of these. */
type Value = string | number | Uint8Array;

const SQL = {
  holder: 'SELECT commits, expires_at AS expiresAt FROM shapewire_holders WHERE id = ?',
  holders: 'SELECT id FROM shapewire_holders',
  enrol: 'INSERT OR IGNORE INTO shapewire_holders VALUES (?, 0, ?)',
  renew: 'UPDATE shapewire_holders SET commits = max(commits, ?), expires_at = ? WHERE id = ?',
  retire: 'DELETE FROM shapewire_holders WHERE id = ?',
  entry: 'SELECT id, holder, epoch, tick, first, next FROM shapewire_entries WHERE kind = ? AND name = ?',
  held: 'SELECT id, first, next FROM shapewire_entries WHERE holder = ?',
  wanted: 'SELECT kind, name FROM shapewire_entries WHERE holder = ? AND wanted = 1',
  names: 'SELECT name FROM shapewire_entries WHERE kind = ? AND next > first',
  take: `INSERT INTO shapewire_entries (kind, name, holder) VALUES (?, ?, ?)
    ON CONFLICT (kind, name) DO UPDATE SET holder = excluded.holder, epoch = epoch + 1, wanted = 0`,
  ask: 'UPDATE shapewire_entries SET wanted = 1 WHERE id = ?',
  advance: 'UPDATE shapewire_entries SET tick = ?, first = ?, next = ? WHERE id = ?',
  free: 'UPDATE shapewire_entries SET holder = NULL, wanted = 0 WHERE id = ?',
  forget: 'DELETE FROM shapewire_entries WHERE id = ?',
  segments: 'SELECT number, bytes FROM shapewire_segments WHERE entry = ? ORDER BY number',
  add: 'INSERT INTO shapewire_segments VALUES (?, ?, ?)',
  trim: 'DELETE FROM shapewire_segments WHERE entry = ? AND number < ?',
} as const;

type Name = keyof typeof SQL;

/** The calls of a `Database`, each inside a transaction. One that throws `fenced` has changed nothing. */
export class Tables {
  private readonly statements: Readonly<Record<string, Sqlite.Statement>>;

  constructor(connection: Sqlite.Database) {
    this.statements = Object.fromEntries(Object.entries(SQL).map(([name, sql]) => [name, connection.prepare(sql)]));
  }

  enrol(holder: string): void {
    this.run('enrol', holder, Date.now() + LEASE_MS);
  }

  claim(holder: string, key: Key, { ask, takeOver }: ClaimOptions): Claim {
    this.holderOf(holder);
    const entry = this.entryOf(key);
    if (entry?.holder && entry.holder !== holder) {
      const isExpired = Date.now() >= (this.one<Holder>('holder', entry.holder)?.expiresAt ?? 0);
      if (ask) this.run('ask', entry.id);
      if (!isExpired || !takeOver) return { state: 'held', isExpired };
      this.retire(entry.holder);
    }
    this.run('take', key.kind, key.name, holder);
    const taken = this.entryOf(key) as Entry;
    return { state: 'claimed', epoch: taken.epoch, stored: this.storedIn(taken) };
  }

  commit(holder: string, number: number, writes: readonly Omit<Write, 'segments'>[], added: Packed): Key[] {
    if (number > this.holderOf(holder).commits) {
      const entries = writes.map(({ key, epoch }) => {
        const entry = this.entryOf(key);
        if (entry?.holder !== holder || entry.epoch !== epoch) throw takenOver(key);
        return entry;
      });
      writes.forEach(({ tick, first, next, release }, at) => {
        const { id } = entries[at];
        if (first > entries[at].first) this.run('trim', id, first);
        this.run('advance', tick, first, next, id);
        if (release) this.free({ id, first, next });
      });
      added.starts.forEach((start, at) => {
        const bytes = added.bytes.subarray(start, start + added.lengths[at]);
        this.run('add', entries[added.writes[at]].id, added.numbers[at], bytes);
      });
    }
    this.run('renew', number, Date.now() + LEASE_MS, holder);
    return this.all<Key>('wanted', holder);
  }

  retire(holder: string): void {
    for (const entry of this.all<Entry>('held', holder)) this.free(entry);
    this.run('retire', holder);
  }

  retireAll(): void {
    for (const { id } of this.all<{ id: string }>('holders')) this.retire(id);
  }

  read(key: Key): Stored {
    const entry = this.entryOf(key);
    return entry ? this.storedIn(entry) : NOTHING_STORED;
  }

  names(kind: Kind): string[] {
    return this.all<Key>('names', kind)
      .map(({ name }) => name)
      .sort();
  }

  private holderOf(id: string): Holder {
    const holder = this.one<Holder>('holder', id);
    if (!holder) throw retired();
    return holder;
  }

  private entryOf({ kind, name }: Key): Entry | undefined {
    return this.one<Entry>('entry', kind, name);
  }

  private storedIn({ id, tick, first, next }: Entry): Stored {
    const rows = this.all<{ number: number; bytes: ArrayBuffer }>('segments', id);
    return { tick, first, next, segments: rows.map(({ number, bytes }) => ({ number, bytes: new Uint8Array(bytes) })) };
  }

  private free({ id, first, next }: Pick<Entry, 'id' | 'first' | 'next'>): void {
    this.run(first === next ? 'forget' : 'free', id);
  }

  private run(name: Name, ...values: Value[]): void {
    this.statements[name].run(values);
  }

  private one<Row>(name: Name, ...values: Value[]): Row | undefined {
    return this.statements[name].get(values) as Row | undefined;
  }

  private all<Row>(name: Name, ...values: Value[]): Row[] {
    return this.statements[name].all(values) as Row[];
  }
}
