import { accessSync, constants, statSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import Sqlite from 'libsql';
import { FORMAT_VERSION } from '../../database.ts';
import { checkFormat, checkIsOurs, damaged, neverSavedTo, unavailable, unreadable } from '../refusals.ts';
import { Tables } from './tables.ts';

export interface FileOptions {
  readonly path: string;
  readonly label: string;
  readonly readOnly: boolean;
}

const BUSY_MS = 1000;
const LOG_BYTES = 8 * 2 ** 20;
/** Free pages are kept for reuse up to this many, or a quarter of the file. */
const SPARE_PAGES = 512;
const PAGES_FREED_AT_ONCE = 512;

const CREATE = `
  CREATE TABLE store.shapewire_format (version INTEGER NOT NULL) STRICT;
  CREATE TABLE store.shapewire_holders (
    id TEXT PRIMARY KEY, commits INTEGER NOT NULL, expires_at INTEGER NOT NULL
  ) STRICT, WITHOUT ROWID;
  CREATE TABLE store.shapewire_entries (
    id INTEGER PRIMARY KEY, kind TEXT NOT NULL, name TEXT NOT NULL,
    holder TEXT, epoch INTEGER NOT NULL DEFAULT 1, wanted INTEGER NOT NULL DEFAULT 0,
    tick INTEGER NOT NULL DEFAULT 0, first INTEGER NOT NULL DEFAULT 0, next INTEGER NOT NULL DEFAULT 0,
    UNIQUE (kind, name)
  ) STRICT;
  CREATE INDEX store.shapewire_entries_held ON shapewire_entries (holder, wanted) WHERE holder IS NOT NULL;
  CREATE TABLE store.shapewire_segments (
    entry INTEGER NOT NULL, number INTEGER NOT NULL, bytes BLOB NOT NULL, PRIMARY KEY (entry, number)
  ) STRICT;
  INSERT INTO shapewire_format VALUES (${FORMAT_VERSION});`;

/** The one connection to a file. The file is attached to it, as libsql's `close` waits for statements to be collected. */
export class SqliteFile {
  readonly tables: Tables;
  private readonly connection = new Sqlite(':memory:', { timeout: BUSY_MS });
  private readonly options: FileOptions;
  private readonly inode: bigint;
  private readonly pages: Readonly<Record<'all' | 'free', Sqlite.Statement>>;

  /** With `isFirst`, whoever holds anything was in a process that has ended. */
  constructor(options: FileOptions, isFirst: boolean) {
    const { path, label, readOnly } = (this.options = options);
    const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
    if (!stats) throw unreadable(label, 'there is no such file');
    accessSync(path, readOnly ? constants.R_OK : constants.R_OK | constants.W_OK);
    if (!stats.isFile()) throw unreadable(label, 'it is not a file');
    this.inode = stats.ino;
    // A connection that may write moves the log into the file as it closes, so the file is judged by one that may not.
    this.attach('ro');
    const isNew = stats.size === 0n || this.inspect();
    if (readOnly && isNew) throw neverSavedTo(label);
    if (!readOnly) this.startWriting(isNew);
    this.tables = new Tables(this.connection);
    this.pages = {
      all: this.connection.prepare('PRAGMA store.page_count').pluck(),
      free: this.connection.prepare('PRAGMA store.freelist_count').pluck(),
    };
    if (isFirst && !readOnly) this.transaction(() => this.tables.retireAll());
  }

  transaction<T>(work: () => T): T {
    const { connection, options } = this;
    if (statSync(options.path, { bigint: true, throwIfNoEntry: false })?.ino !== this.inode)
      throw unavailable(options.label, 'it has been moved or deleted');
    try {
      connection.exec(options.readOnly ? 'BEGIN' : 'BEGIN IMMEDIATE');
      const result = work();
      if (!options.readOnly) this.shrink();
      connection.exec('COMMIT');
      return result;
    } finally {
      if (connection.inTransaction) connection.exec('ROLLBACK');
    }
  }

  close(): void {
    this.connection.exec('DETACH store');
  }

  private attach(mode: 'ro' | 'rw'): void {
    this.connection.prepare('ATTACH ? AS store').run([`${pathToFileURL(this.options.path)}?mode=${mode}`]);
  }

  private column<T>(sql: string): T[] {
    return this.connection.prepare(sql).pluck().all([]) as T[];
  }

  /** Whether it is new. Throws unless it is that, or sound and ours. */
  private inspect(): boolean {
    const { label, readOnly } = this.options;
    const tables = this.column<string>('SELECT name FROM store.sqlite_schema');
    if (tables.length === 0) return true;
    checkIsOurs(label, tables);
    checkFormat(label, this.column('SELECT version FROM shapewire_format'), tables);
    // Preparing its statements finds a missing column.
    new Tables(this.connection);
    // A reader may rescue whatever of a damaged file can still be read.
    const [verdict] = readOnly ? ['ok'] : this.column<string>('PRAGMA store.quick_check(1)');
    if (verdict !== 'ok') throw damaged(label, verdict.replace(/^\*.*\n/, ''));
    return false;
  }

  private startWriting(isNew: boolean): void {
    this.close();
    this.attach('rw');
    // With no journal on disk, a kill while the first page is written leaves nothing that only a writer could roll back.
    if (statSync(this.options.path).size === 0)
      this.connection.exec('PRAGMA store.journal_mode = MEMORY; PRAGMA store.auto_vacuum = INCREMENTAL');
    this.connection.exec(`
      PRAGMA store.journal_mode = WAL;
      PRAGMA store.synchronous = FULL;
      PRAGMA fullfsync = ON;
      PRAGMA store.journal_size_limit = ${LOG_BYTES};`);
    if (isNew) this.connection.exec(`BEGIN IMMEDIATE; ${CREATE} COMMIT`);
  }

  private shrink(): void {
    const [free] = this.pages.free.all([]) as number[];
    if (free > SPARE_PAGES && free * 4 > (this.pages.all.all([])[0] as number))
      this.connection.exec(`PRAGMA store.incremental_vacuum(${PAGES_FREED_AT_ONCE})`);
  }
}
