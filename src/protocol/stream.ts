// A session's commands, calls, requests and reliable writes form one stream, which outlives a connection. Its packets
// carry no numbers: the socket keeps them in order, so both ends only count. After a drop the client sends again what
// the server's count leaves out, between `replay` marks.

/** After a `gap`, which stands for something that the client gave up, the server refuses all until the `end`. */
export const REPLAY_MARKS = ['begin', 'gap', 'end'] as const;
export type ReplayMark = (typeof REPLAY_MARKS)[number];

export interface Receipt {
  /** How many packets of the stream the server has taken: run, or refused. */
  readonly taken: number;
  /** How many `refused` notes it has made for this session. */
  readonly refused: number;
}

export type PastRefusal = readonly [subject: string, code: string, message: string];

/** Nothing more will be taken from the connections that it counts. */
export interface FinalReceipt extends Receipt {
  /** The last of those notes, oldest first, since some may have been lost. */
  readonly refusals: readonly PastRefusal[];
}

/** The room's limits that a client keeps to. */
export interface SendingLimits {
  readonly messageBytes: number;
  readonly bytesPerSecond: number;
  readonly messageRate: number;
  readonly messageBurst: number;
  readonly callsInFlight: number;
}

/** A packet counts as at least this many bytes: each costs a wake-up and a decode, however short it is. */
export const LEAST_CHARGE = 64;

/** How many of a message may come at once, from what it declares. */
export const burstOf = (limits: SendingLimits, rate?: number, burst?: number): number =>
  burst ?? (rate === undefined ? limits.messageBurst : Math.max(1, rate * 2));
