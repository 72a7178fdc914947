import { randomInt } from 'node:crypto';
import { performance as nodePerformance } from 'node:perf_hooks';
import type { Client } from '@colyseus/core';
import { WebSocket } from 'ws';
import type { Log } from '../room/reporter.ts';
import type { Database } from '../storage/database.ts';
import type { RepeatsClock } from '../world/repeats.ts';
import { type DatagramEndpoint, openDatagramEndpoint } from './datagrams.ts';
import { Gathering } from './gathering.ts';
import { socketOf } from './internals.ts';
import { Load } from './load.ts';
import { logClock, logger } from './logger.ts';
import { processDatabase } from './process-database.ts';
import type { RoomNetwork } from './travel/letters.ts';
import { liveNetwork } from './travel/network.ts';

// Colyseus reads `WebSocket.OPEN` as a client reconnects, and Node 20 has no such global.
globalThis.WebSocket ??= WebSocket as unknown as typeof globalThis.WebSocket;

/** A room's clock, timers, logger, datagrams, database and way to other rooms. The simulator puts its own in their place. */
export interface Environment {
  readonly isSimulated?: boolean;
  readonly firstTick?: number;
  readonly firstGeneration?: number;
  readonly load: Load;
  /** Absent where waking costs nothing. */
  readonly gathering?: Gathering;
  /** Milliseconds, never going back. */
  now(): number;
  /** Runs a tick, and returns how many milliseconds it took. */
  measure(tick: () => void): number;
  /** Returns a function that cancels it. */
  after(ms: number, run: () => void): () => void;
  logFor(bindings: object): Log;
  readonly logClock: RepeatsClock;
  openDatagrams(client: Client, receive: (bytes: Uint8Array) => void, log: Log): DatagramEndpoint | undefined;
  database(): Promise<Database>;
  readonly rooms: RoomNetwork;
  /** In [0, 1). */
  random(): number;
}

const liveEnvironment: Environment = {
  load: new Load(() => nodePerformance.eventLoopUtilization().active),
  gathering: new Gathering(),
  now: () => performance.now(),
  measure(tick) {
    const startedAt = performance.now();
    tick();
    return performance.now() - startedAt;
  },
  after(ms, run) {
    const timer = setTimeout(run, ms);
    return () => clearTimeout(timer);
  },
  logFor: (bindings) => logger.child(bindings),
  logClock,
  openDatagrams: (client, receive, log) => openDatagramEndpoint(socketOf(client)._socket, receive, log),
  database: () => processDatabase(),
  rooms: liveNetwork,
  random: () => randomInt(2 ** 47) / 2 ** 47,
};

let current = liveEnvironment;

export const currentEnvironment = (): Environment => current;

/** Rooms that `build` constructs get this environment. It cannot be set later: a room's fields may use its world. */
export function withEnvironment<Built>(environment: Environment, build: () => Built): Built {
  current = environment;
  try {
    return build();
  } finally {
    current = liveEnvironment;
  }
}
