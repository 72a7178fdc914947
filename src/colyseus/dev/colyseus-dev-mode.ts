import type { Room } from '@colyseus/core';
import { internalsOf } from '../internals.ts';

// In `devMode`, and under its Vite plugin, Colyseus makes each room again by its id. The rest is ours to do.

let isInterrupted = false;
let isListening = false;

/** `suspend` runs as Colyseus begins a reload or a shutdown, unless that is for Ctrl-C. */
export function fitColyseusDevMode(room: Room, suspend: () => void): void {
  const internals = internalsOf(room);
  const { _rejectPendingReconnections, _reserveSeat } = internals;
  // This is its first step, which would delete the players who have dropped, such as a page that is reloading.
  internals._rejectPendingReconnections = (reason) => {
    if (reason === 'devmode_restart' && !isInterrupted) suspend();
    _rejectPendingReconnections.call(room, reason);
  };
  // It would seat each former client with no options and no sign-in. They come by themselves, with both.
  internals._reserveSeat = (...args) => (args[5] ? Promise.resolve(false) : _reserveSeat.apply(room, args));
  if (room.state && !('restore' in room.state)) Object.defineProperty(room.state, 'restore', { value: () => {} });
  // A listener of ours alone would keep Ctrl-C from ending the process.
  if (isListening || process.listenerCount('SIGINT') === 0) return;
  isListening = true;
  process.prependOnceListener('SIGINT', () => {
    isInterrupted = true;
  });
}
