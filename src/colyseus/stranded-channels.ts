import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { matchMaker } from '@colyseus/core';

// node-datachannel tells of a channel's close only if a listener is there by then. One that its client closed first is
// freed by the collector alone, and keeps the process alive until then. An idle process never collects.

const CHECK_MS = 500;

let checking: NodeJS.Timeout | undefined;

/** Collects once the process has no room that a pause could hold up. */
export function freeStrandedChannels(): void {
  checking ??= setInterval(() => {
    if (matchMaker.stats.local.roomCount > 0) return;
    clearInterval(checking);
    checking = undefined;
    setFlagsFromString('--expose-gc');
    runInNewContext('gc')();
  }, CHECK_MS).unref();
}
