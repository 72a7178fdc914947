import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Image } from '../../room/images/image.ts';
import { type Database, type Key, labelOf, StorageError, type Stored } from '../../storage/database.ts';
import { type OpenOptions, openDatabase } from '../../storage/drivers/open.ts';
import { parseDatabaseUrl } from '../../storage/drivers/url.ts';
import { replacing } from '../../storage/log/image-write.ts';
import { CommandError, type Terminal } from '../command.ts';
import { printable } from '../text.ts';
import { shown } from './keys.ts';

/** After an outage every lease has run out, and a room that lives renews its own within this time. */
const RENEWAL_MS = 2000;

export const placeOf = ({ env }: Terminal): string => printable(`the ${parseDatabaseUrl(env.DATABASE_URL)?.label}`);

/** Also if it is damaged. */
export const isThere = ({ first, next, segments }: Stored): boolean => next !== first || segments.length > 0;

export const notStored = (key: Key, terminal: Terminal): CommandError =>
  new CommandError(`There is no ${shown(key)} in ${placeOf(terminal)}. Names are matched exactly.`);

/** `deed` completes "Could not …". */
export async function withDatabase<Result>(
  { env }: Terminal,
  deed: string,
  options: OpenOptions,
  work: (database: Database) => Promise<Result>,
): Promise<Result> {
  let database: Database | undefined;
  try {
    database = await openDatabase(env.DATABASE_URL, options);
    return await work(database);
  } catch (error) {
    throw error instanceof StorageError ? new CommandError(`Could not ${deed}. ${printable(error.message)}`) : error;
  } finally {
    await database?.close();
  }
}

/** It never asks for the key, since that would sign an account's player out. */
async function claim(database: Database, holder: string, key: Key): Promise<{ epoch: number; stored: Stored }> {
  let claimed = await database.claim(holder, key);
  if (claimed.state === 'held' && claimed.isExpired) {
    await sleep(RENEWAL_MS);
    claimed = await database.claim(holder, key, { takeOver: true });
  }
  if (claimed.state === 'claimed') return claimed;
  throw new StorageError('held', `The ${labelOf(key)} is open in a room. Try again once that has let go of it`);
}

/** Replaces all that a key has, in one commit, unless `check` throws. With no image, the key is forgotten. */
export async function overwrite(
  database: Database,
  key: Key,
  image: Image | undefined,
  check: (stored: Stored) => void,
): Promise<void> {
  const holder = `command-${randomUUID()}`;
  await database.enrol(holder);
  try {
    const { epoch, stored } = await claim(database, holder, key);
    check(stored);
    const writes = [replacing(key, epoch, stored, image)];
    await database.commit({ holder, number: 1, writes }).catch((error) => {
      if (error.code === 'unavailable')
        error.message += '. The commit was made whole or not at all: export to see which';
      throw error;
    });
  } finally {
    // If this fails, the lease runs out.
    await database.retire(holder).catch(() => {});
  }
}
