import { z } from 'zod';
import type { Layout } from '../protocol/layout.ts';
import { MOST_TEXTS } from '../protocol/notes.ts';

const positive = z.number().positive();
const whole = z.int().positive();

/** docs/limits.md says what happens at each. Times are in seconds. */
export const limitsSchema = z.strictObject({
  /** One message from a client, in bytes. */
  messageBytes: whole.min(64).default(16 * 1024),
  /** Bytes from a client each second. */
  bytesPerSecond: whole.default(128 * 1024),
  /** For a command or RPC that declares no rate: how many each second, and how many at once. */
  messageRate: positive.default(60),
  messageBurst: whole.default(120),
  /** A client's RPCs whose handlers have not finished, and how long each may take. */
  callsInFlight: whole.default(64),
  callTimeout: positive.default(10),
  /** Bytes waiting to be sent to a client, and how long its socket may stay backed up. */
  queuedBytes: whole.default(1024 * 1024),
  stallTime: positive.default(10),
  /** A client is closed once it has had more than this many refusals in each of so many seconds. */
  refusalsPerSecond: whole.default(64),
  refusalSeconds: whole.default(3),
  /** How long a dropped player keeps their place. 0 turns reconnection off. */
  reconnectionGrace: z.number().min(0).default(30),
  internedTexts: z.int().min(0).max(MOST_TEXTS).default(65_536),
  /** Two ticks' worth of these must fit the 22-bit slots. */
  entities: whole.max(2_000_000).default(1_000_000),
  /** The state in one frame. More is spread over ticks, nearest first. */
  frameBytes: z.union([positive, z.literal(Infinity)]).default(128 * 1024),
  /** How long play goes on while the database takes no commit. */
  storageOutage: positive.default(30),
  /** How far back `asSeen` reaches. */
  rewindAge: z.number().min(0).max(5).default(0.75),
});

export type Limits = z.output<typeof limitsSchema>;

/** A message may wait for its sender's earlier inputs. A client can draw that out, so only this much is not held against it. */
const FORGIVEN_WAIT_SECONDS = 0.25;

/** The ticks that a message may wait in the room before they count towards `rewindAge`. */
export const forgivenWait = ({ messages, parameters }: Layout): number =>
  messages.some(({ description }) => description.kind === 'input')
    ? Math.floor(FORGIVEN_WAIT_SECONDS * parameters.tickRate)
    : 0;

/** How many ticks of the past a rewind may need. */
export const rewindDepth = ({ rewindAge }: Limits, layout: Layout): number =>
  Math.ceil(rewindAge * layout.parameters.tickRate) + forgivenWait(layout) + 2;
