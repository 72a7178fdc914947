import { CloseCode, matchMaker } from '@colyseus/core';
import { logger } from '../colyseus/logger.ts';
import { beginShutdown } from '../colyseus/shutdown.ts';
import type { LocalRooms } from './rooms.ts';

/** After the deadline, for each room's `onLeave` and `onDispose`. */
const DISPOSAL_MS = 5000;

/** Whether `work` ended in time. */
export function within(ms: number, work: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms, false);
    const ended = (): void => {
      clearTimeout(timer);
      resolve(true);
    };
    work.then(ended, ended);
  });
}

/** Locks every room and tells its clients, lets them play until they leave, time is up or `hurry` resolves, and closes it. */
export async function drain(rooms: LocalRooms, seconds: number, hurry: Promise<void>): Promise<void> {
  const emptied = matchMaker.gracefullyShutdown();
  for (const room of rooms.open) {
    room.autoDispose = true;
    void beginShutdown(room, seconds);
  }
  await within(seconds * 1000, Promise.race([emptied, hurry]));
  const closed = Promise.allSettled([emptied, ...matchMaker.disconnectAll(CloseCode.SERVER_SHUTDOWN)]);
  if (!(await within(DISPOSAL_MS, closed))) logger.warn('stopping before every room has finished closing');
}
