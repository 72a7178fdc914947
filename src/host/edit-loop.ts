import { matchMaker, type Room } from '@colyseus/core';
import { discard, shelved } from '../colyseus/dev/shelf.ts';
import { logger } from '../colyseus/logger.ts';
import { bindingOf } from '../colyseus/room.ts';
import { within } from './drain.ts';
import type { Variables } from './settings.ts';

/** `tsx watch` kills a process after five seconds. */
const CLOSING_MS = 3000;

/** A `dev: true` that was left in must not cost a deployed game its drain. */
export function allowsDev(dev: unknown, { NODE_ENV }: Variables): boolean {
  if (dev !== true) return false;
  const isProduction = [NODE_ENV, process.env.NODE_ENV].some((name) => name?.trim().toLowerCase() === 'production');
  if (isProduction) logger.warn('dev is ignored, since NODE_ENV is production');
  return !isProduction;
}

/** Makes the rooms that the process before this one shelved. One that fails stays shelved, for the next edit to mend. */
export async function reopenRooms(): Promise<void> {
  for (const snapshot of shelved()) {
    const { name, roomId, options, isMadeAtStart } = snapshot;
    if (!matchMaker.getAllHandlers()[name]) {
      logger.warn({ room: name, roomId }, 'a room from before the edit is no longer defined, and is dropped');
      discard(snapshot);
    } else if (!isMadeAtStart) {
      await matchMaker.handleCreateRoom(name, options, undefined, roomId).catch((err) => {
        logger.error({ err, room: name, roomId }, 'a room from before the edit failed to open, and waits for a fix');
      });
    }
  }
}

/** Every room is on the shelf by the time that this returns its promise. */
export const shelveRooms = (rooms: Iterable<Room>): Promise<unknown> =>
  within(CLOSING_MS, Promise.allSettled([...rooms].map((room) => bindingOf(room)?.dev?.suspend())));
