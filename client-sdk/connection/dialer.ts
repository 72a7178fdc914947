// All that a client needs of the outside world. join.ts gives it real sockets and clocks, the simulator its own.
import type { Reentry, ReservedSeat } from '../../src/protocol/reentry.ts';

/** A token that resumes a session, a seat in another room, or the way back to a world. */
export type Way = string | ReservedSeat | Reentry;

export interface SocketEvents {
  /** A state frame or a control packet. */
  packet(bytes: Uint8Array): void;
  /** One of Colyseus's plain messages. */
  message(type: string | number, payload: unknown): void;
  closed(code: number, reason: string): void;
}

export interface Socket {
  readonly roomId: string;
  readonly sessionId: string;
  readonly reconnectionToken: string;
  send(bytes: Uint8Array): void;
  sendMessage(type: string | number, payload: unknown): void;
  /** Tells the room that the player is leaving. The room then closes the socket. */
  leave(): void;
  /** Closes the socket as a network fault would. */
  abort(): void;
}

export interface ChannelEvents {
  /** The offer to send to the server. */
  offer(sdp: string): void;
  open(): void;
  datagram(bytes: Uint8Array): void;
  /** It could not open, or has closed. */
  closed(cause: string): void;
}

/** An unordered channel with no retransmits. */
export interface Channel {
  accept(answer: string): void;
  /** Never throws: what cannot be sent is lost. */
  send(bytes: Uint8Array): void;
  close(): void;
}

export interface Clockwork {
  /** Milliseconds, never going back. */
  now(): number;
  /** Returns a function that cancels it. */
  after(ms: number, run: () => void): () => void;
}

export interface ClientLog {
  warn(message: string): void;
  error(error: unknown): void;
}

/** Thrown by `dial` when the server answered and said no, so that trying again is no use. */
export class JoinError extends Error {
  override readonly name = 'JoinError';
  /** `catalogMismatch` or another reason of ours, or the code that Colyseus or the room's `onAuth` gave. */
  readonly code: string | number;

  constructor(code: string | number, message: string) {
    super(message);
    this.code = code;
  }
}

/**
 * Whether the server answered and said no. A room's `onAuth` may throw any number, but a session is only given up at
 * Colyseus's own codes for a room or a seat that is gone: a proxy's 502, or a 429, will pass.
 */
export const isRefusal = (code: unknown, resuming: boolean): boolean =>
  resuming ? code === 522 || code === 524 : typeof code === 'number';

/** Only a no is a `JoinError`, since that ends the trying. */
export const asDialError = (error: unknown, resuming: boolean): unknown =>
  error instanceof JoinError && typeof error.code === 'number' && !isRefusal(error.code, resuming)
    ? Object.assign(new Error(error.message), { code: error.code })
    : error;

export interface Dialer extends Clockwork {
  readonly log: ClientLog;
  /** With no way given, it joins as the game asked. */
  dial(events: SocketEvents, way?: Way): Promise<Socket>;
  /** Milliseconds that also pass while the machine sleeps. `now` by default. */
  date?(): number;
  /** `Math.random` by default. */
  random?(): number;
  /** Absent where datagrams are turned off. */
  openChannel?(events: ChannelEvents): Channel;
  /** Hears of each promise that waits for the server, so that a simulator can let time pass until it settles. */
  awaiting?(promise: Promise<unknown>): void;
}
