import { setTimeout as sleep } from 'node:timers/promises';
import { matchMaker, type Room, Server } from '@colyseus/core';
import { internalsOf } from '../internals.ts';
import { awaiting } from './returns.ts';

// In `devMode`, and under its Vite plugin, Colyseus makes each room again by its id. The rest is ours to do.

const POLL_MS = 10;
/** A room's `onCreate` may never end, and the next edit may be its fix. */
const LONGEST_RELOAD_MS = 10_000;

let isInterrupted = false;
let isListening = false;
let areReloadsQueued = false;

const isReloading = (): boolean =>
  matchMaker.state === matchMaker.MatchMakerState.SHUTTING_DOWN || [...awaiting].some(({ isOpen }) => !isOpen);

async function untilReloaded(): Promise<void> {
  const deadline = performance.now() + LONGEST_RELOAD_MS;
  // It sleeps first, so that the reload ahead of it has begun.
  do await sleep(POLL_MS);
  while (isReloading() && performance.now() < deadline);
}

/**
 * The plugin starts a reload for each saved file, and two at once make each room twice, one of them empty. The last
 * thing that it awaits before a reload is `prepareServices`, so they take turns there.
 */
function queueReloads(): void {
  areReloadsQueued = true;
  const server = Server.prototype as unknown as { prepareServices(isFirst: boolean): Promise<unknown> };
  const { prepareServices } = server;
  let turn = Promise.resolve();
  server.prepareServices = async function (isFirst) {
    const router = await prepareServices.call(this, isFirst);
    if (!isFirst) await (turn = turn.then(untilReloaded));
    return router;
  };
}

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
  if (!areReloadsQueued) queueReloads();
  // A listener of ours alone would keep Ctrl-C from ending the process.
  if (isListening || process.listenerCount('SIGINT') === 0) return;
  isListening = true;
  process.prependOnceListener('SIGINT', () => {
    isInterrupted = true;
  });
}
