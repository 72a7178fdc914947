import { existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'libsql';
import { StorageError } from '../../database.ts';
import { damaged } from '../refusals.ts';
import { isBusy, sizeOf } from './faults.ts';

/** For a process that is being replaced to finish. */
const WAIT_MS = 5000;
const POLL_MS = 25;

export interface Lock {
  release(): void;
}

/** Never opens a file that exists: closing any descriptor of a file drops all the locks that the process has on it. */
function makePrivateFile(path: string, text = ''): void {
  try {
    writeFileSync(path, text, { flag: 'wx', mode: 0o600 });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
  }
}

function tryToLock(path: string): Lock | undefined {
  const connection = new Sqlite(path);
  try {
    connection.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    return { release: () => void connection.close() };
  } catch (error) {
    connection.close();
    if (!isBusy(error)) throw error;
    return undefined;
  }
}

/**
 * Makes the file if need be, and becomes its one writer. Node cannot lock a file, so the lock is a transaction that
 * stays open on an empty database beside it, which the system ends with the process.
 */
export async function lockForWriting(path: string, label: string): Promise<Lock> {
  const isNewFolder = mkdirSync(dirname(path), { recursive: true, mode: 0o700 }) !== undefined;
  // The default folder is in the game's own repository, and holds every account.
  if (isNewFolder) makePrivateFile(join(dirname(path), '.gitignore'), '*\n');
  // SQLite would delete the log.
  if (sizeOf(`${path}-wal`) > 0 && sizeOf(path) === 0)
    throw damaged(label, `it is ${existsSync(path) ? 'empty' : 'missing'}, but its -wal file holds commits`);
  makePrivateFile(path);
  const lockPath = `${realpathSync(path)}-lock`;
  makePrivateFile(lockPath);
  for (const deadline = performance.now() + WAIT_MS; performance.now() < deadline; await sleep(POLL_MS)) {
    const lock = tryToLock(lockPath);
    if (lock) return lock;
  }
  throw new StorageError(
    'held',
    `The ${label} is in use by another server or command. Stop that one, or use PostgreSQL for several processes`,
  );
}
