import { LocalDriver, matchMaker } from '@colyseus/core';
import { type Database, StorageError } from '../storage/database.ts';
import { openDatabase } from '../storage/drivers/open.ts';
import { parseDatabaseUrl } from '../storage/drivers/url.ts';

// A process's rooms share one database, which is opened as the first of them needs it.

let opening: Promise<Database> | undefined;
const lastCalls = new Set<() => Promise<void>>();

async function open(url: string | undefined): Promise<Database> {
  if (parseDatabaseUrl(url)?.driver === 'sqlite' && matchMaker.driver && !(matchMaker.driver instanceof LocalDriver))
    throw new StorageError(
      'unreadable',
      'DATABASE_URL must be a postgres:// URL, since this process is one of several',
    );
  return openDatabase(url);
}

/** `url` counts only if none is open yet. */
export function processDatabase(url = process.env.DATABASE_URL): Promise<Database> {
  opening ??= open(url).catch((error) => {
    opening = undefined;
    throw error;
  });
  return opening;
}

/** For a room that has yet to make its last commit. Returns a function that withdraws `lastCall`. */
export function beforeDatabaseCloses(lastCall: () => Promise<void>): () => void {
  lastCalls.add(lastCall);
  return () => void lastCalls.delete(lastCall);
}

/** Closes this process's database, once its rooms have closed. `serve` does this itself. */
export async function closeDatabase(): Promise<void> {
  await Promise.all(Array.from(lastCalls, (lastCall) => lastCall()));
  const database = await opening?.catch(() => undefined);
  opening = undefined;
  await database?.close();
}
