import type { Reentry } from '../protocol/reentry.ts';
import type { CloseReason } from '../protocol/refusal.ts';

export interface DatagramSocket {
  /**
   * Answers a client's offer, or gives null if no channel can open. `lose` is called if the client should offer again:
   * its channel ended unknown to it, or cannot open yet.
   */
  answer(offer: string, lose: () => void): Promise<string | null>;
  send(bytes: Uint8Array): void;
}

/** The transport under a connection. The engine never reuses or changes bytes that it has handed to it. */
export interface Socket {
  /** The transport's own object for the client, which the core only passes on to handlers. */
  readonly client?: unknown;
  /** Absent where the server has no datagram channel. */
  readonly datagrams?: DatagramSocket;
  /** For a link that is known to be wide: the bytes that may be in flight at first. `Infinity` is no network at all. */
  readonly firstWindow?: number;
  /** How its client finds the world again once this room is gone. */
  readonly reentry?: Reentry;
  send(bytes: Uint8Array): void;
  /** Bytes that `send` has taken and the network has not. */
  buffered(): number;
  /** The client has acknowledged more, and so is alive whatever the transport's heartbeat says. */
  progressed?(): void;
  close(reason: CloseReason): void;
}
