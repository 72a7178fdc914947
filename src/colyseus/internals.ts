import type { EventEmitter } from 'node:events';
import type { Socket } from 'node:net';
import type { AuthContext, Client, Deferred } from '@colyseus/core';

/** The members that Colyseus keeps private and this package has to use. compatibility.ts checks them at the start. */
export interface RoomInternals {
  /** Called by the matchmaker after the constructor, so after a subclass's field initializers, and before `onCreate`. */
  __init(): void;
  /** Gets each new socket that has a seat. */
  _onJoin(client: Client, context: AuthContext, connection?: { reconnectionToken?: string }): Promise<void>;
  /** Gets every packet of every client. */
  _onMessage(client: Client, buffer: Buffer): void;
  _serializer: unknown;
  _simulationInterval: unknown;
  _reconnections: Record<string, [sessionId: string, reconnection: Deferred<Client>] | undefined>;
  onMessageEvents: {
    events: Record<string, ((...args: unknown[]) => unknown)[] | undefined>;
    emit(type: string, ...args: unknown[]): void;
  };
  _listing: object;
  _internalState: number;
  _reservedSeats: Record<string, [options: unknown, auth: unknown, isUsed: boolean, isHeld: boolean] | undefined>;
  _reservedSeatTimeouts: Record<string, NodeJS.Timeout>;
  _autoDisposeTimeout?: NodeJS.Timeout;
  resetAutoDisposeTimeout(seconds?: number): void;
  _reserveSeat(
    sessionId: string,
    options: unknown,
    auth: unknown,
    seconds?: number,
    holds?: boolean,
    devModeToken?: string,
  ): Promise<boolean>;
  _rejectPendingReconnections(reason: string): void;
  _lockedExplicitly: boolean;
  _events: EventEmitter;
  /** `@colyseus/testing` sets these two while a test waits. */
  _waitingForMessage?: [delayMs: number, waiter: Deferred];
  _waitingForTimestep?: (() => void)[];
}

export const internalsOf = (room: object): RoomInternals => room as RoomInternals;

/** Colyseus would keep a closing room, and so its world, until each unused seat and each dropped one had timed out. */
export function stopAwaitingSeats(room: object): void {
  const internals = internalsOf(room);
  for (const [sessionId, timer] of Object.entries(internals._reservedSeatTimeouts)) {
    clearTimeout(timer);
    delete internals._reservedSeats[sessionId];
  }
  clearTimeout(internals._autoDisposeTimeout);
  internals._autoDisposeTimeout = undefined;
  internals.resetAutoDisposeTimeout = () => {};
}

/** Colyseus frees an unused seat only in its timer, so that is run early. */
export function freeSeat(room: object, sessionId: string): void {
  const timer = internalsOf(room)._reservedSeatTimeouts[sessionId] as NodeJS.Timeout | undefined;
  const expire = timer?._onTimeout as (() => Promise<void>) | undefined;
  if (!expire) return;
  clearTimeout(timer);
  expire().catch(() => {});
}

/** A client's `ws` socket. Another transport has none of these. */
export interface SocketInternals {
  readonly readyState?: number;
  readonly bufferedAmount?: number;
  readonly extensions?: string;
  readonly send?: unknown;
  /** How many of the transport's pings are unanswered. It cuts the socket at two. */
  pingCount?: number;
  /** The simulator's sockets have this, where their link has no limit. */
  readonly firstWindow?: number;
  readonly _socket?: Socket;
  readonly _receiver?: ReceiverInternals;
  emit(event: string, ...args: unknown[]): unknown;
}

/** `ws`'s parser. Without the optional members, messages merely take the slower way. */
export interface ReceiverInternals {
  /** 0 where there is no limit. */
  _maxPayload: number;
  /** These three are 0 between messages. */
  readonly _state?: number;
  readonly _bufferedBytes?: number;
  readonly _fragmented?: number;
  readonly _allowSynchronousEvents?: boolean;
  readonly _binaryType?: string;
}

/** Node's socket under that. Without `_handle`, frames merely take the slower way. */
export interface TcpInternals extends Socket {
  readonly _handle?: { readonly fd?: number; useUserBuffer?(buffer: Buffer): void } | null;
}

export const socketOf = (client: Client): SocketInternals => client.ref as SocketInternals;

/** Colyseus holds no seat for a client that has this queue, which lasts until the client acknowledges its join. */
export function dropJoinQueue(client: Client): void {
  (client as { _enqueuedMessages?: unknown })._enqueuedMessages = undefined;
}
