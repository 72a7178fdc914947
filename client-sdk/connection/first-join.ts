import { MOVING } from '../../src/protocol/reentry.ts';
import type { Clockwork } from './dialer.ts';

const NOT_READY = 503;
const SEAT_EXPIRED = 524;
/** The room went between matchmaking and its first frame. A socket that finds no process fails with no code. */
const ROOM_WENT: readonly unknown[] = [MOVING, 'shutdown', SEAT_EXPIRED, undefined];
const RETRY_MS = 150;
const PATIENCE_MS = 3000;

interface Circumstances {
  /** Asking again would find or make another room. */
  readonly takesAnyRoom: boolean;
  /** The page has reloaded, and one edit may restart both it and the server's rooms. */
  readonly expectsRestart: boolean;
}

/** Tries once more if the room went away, and then, for a short while, for as long as the server is not ready. */
export async function joinFirst<Room>(
  time: Clockwork,
  { takesAnyRoom, expectsRestart }: Circumstances,
  open: () => Promise<Room>,
): Promise<Room> {
  let mayFollow = takesAnyRoom;
  let patientUntil = expectsRestart ? time.now() + PATIENCE_MS : -Infinity;
  for (;;) {
    try {
      return await open();
    } catch (error) {
      const code = (error as { code?: unknown } | undefined)?.code;
      if (mayFollow && ROOM_WENT.includes(code)) [mayFollow, patientUntil] = [false, time.now() + PATIENCE_MS];
      else if (code !== NOT_READY || time.now() >= patientUntil) throw error;
    }
    await new Promise<void>((resolve) => time.after(RETRY_MS, resolve));
  }
}
