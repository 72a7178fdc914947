import type { Conditions } from '../../client-sdk/connection/conditions.ts';
import type { ClientLog } from '../../client-sdk/connection/dialer.ts';
import type { Game } from '../shape/catalog.ts';
import type { SimulatedStore } from './store.ts';

export interface SimulateOptions {
  /** Decides every loss, delay and duplicate, and `sim.random`. */
  seed?: number;
  /** For each room's `worldOf` and `onCreate`, beneath the options of the join that makes it. */
  options?: Record<string, unknown>;
  /** The number of the first tick, for trying counters near their wrap. */
  firstTick?: number;
  /** The generation that each id starts in, from 0 to 2³¹ − 1, for trying ids near their end. */
  firstGeneration?: number;
  /** Real milliseconds for which virtual time waits for a hook that may be doing real I/O. 1,000 by default. */
  patience?: number;
  /** Keeps the room's errors off the console. They are in `logs` either way. */
  quiet?: boolean;
  /** An earlier simulation's `store`, with all that its rooms saved. */
  store?: SimulatedStore;
}

export interface SimulatedJoin extends Conditions {
  /** For the room's `onAuth` and `onJoin`. */
  options?: Record<string, unknown>;
  /** Reaches the room's `onAuth` as `context.token`. */
  token?: string;
  /** Another catalog than the room's, or null for a client with no shapes compiled in. */
  catalog?: Game | null;
  /** False keeps this client on the WebSocket. */
  datagrams?: boolean;
  udpBlocked?: boolean;
  /** Starts behind a proxy with a deep buffer. */
  proxied?: boolean;
  /** Records the link's packets from the first. */
  recording?: boolean;
  /** Without one, warnings go to `sim.logs`, and an error that a listener throws is thrown by `sim.tick`. */
  log?: ClientLog;
}

/** A line of the room's pino log, or a client's warning. */
export interface LogLine {
  readonly level: string;
  readonly msg: string;
  readonly [detail: string]: unknown;
}

export interface CrashOptions {
  /** What it held in the store stays held until its lease runs out, as on PostgreSQL. */
  keepsLease?: boolean;
  /** Milliseconds for which no process is there to make a room. */
  downFor?: number;
}
