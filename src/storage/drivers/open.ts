import { type Database, StorageError } from '../database.ts';
import { DATABASE_URL_FORM, parseDatabaseUrl } from './url.ts';

export interface OpenOptions {
  /** Allows only `read` and `names`, makes nothing, and works beside a running server. */
  readonly readOnly?: boolean;
}

/** Takes DATABASE_URL as it was typed. A process that never calls this loads no driver. */
export async function openDatabase(url: string | undefined, { readOnly = false }: OpenOptions = {}): Promise<Database> {
  const place = parseDatabaseUrl(url);
  if (!place) throw new StorageError('unreadable', `DATABASE_URL must be ${DATABASE_URL_FORM}`);
  return place.driver === 'sqlite'
    ? (await import('./sqlite/sqlite.ts')).SqliteDatabase.open({ ...place, readOnly })
    : (await import('./postgres/postgres.ts')).PostgresDatabase.open({ ...place, readOnly });
}
