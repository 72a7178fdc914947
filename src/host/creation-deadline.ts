import { ErrorCode, type Room, ServerError } from '@colyseus/core';
import { internalsOf } from '../colyseus/internals.ts';

const TOO_SLOW = 'the room took too long to open (ROOM_CREATION_SECONDS)';

/**
 * Everyone who wants such a room waits for this one, in every process, so an `onCreate` that hangs has to fail.
 * Colyseus then disposes of the room, as of any whose `onCreate` threw.
 */
export function limitCreation(room: Room, seconds: number): void {
  const { onCreate } = room;
  if (!onCreate) return;
  room.onCreate = (options) =>
    new Promise<void>((resolve, reject) => {
      const creating = Promise.resolve(onCreate.call(room, options));
      let isLate = false;
      const deadline = setTimeout(() => {
        isLate = true;
        reject(new ServerError(ErrorCode.MATCHMAKE_UNHANDLED, TOO_SLOW));
      }, seconds * 1000).unref();
      void creating.then(resolve, reject).then(() => {
        clearTimeout(deadline);
        // A timestep that was set after the room's disposal would run for ever.
        if (isLate) clearInterval(internalsOf(room)._simulationInterval as NodeJS.Timeout);
      });
    });
}
