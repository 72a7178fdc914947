import { type Client, CloseCode, type Room } from '@colyseus/core';
import type { Session } from '../authority/session.ts';
import { CLOSE_CODES } from '../protocol/refusal.ts';
import type { Connection } from '../replication/connection.ts';
import type { Engine } from '../replication/engine.ts';
import type { DatagramEndpoint } from './datagrams.ts';
import type { Environment } from './environment.ts';
import { internalsOf } from './internals.ts';

/** One Colyseus session in the room. */
export interface Seat {
  /** Null for a client that was built on another catalog. The game never hears of it. */
  readonly session: Session | null;
  client: Client;
  connection: Connection;
  datagrams: DatagramEndpoint | undefined;
  /** The server ended it, so it may not come back. The close code cannot tell, since a client chooses what it echoes. */
  kicked: boolean;
  cancelGrace: (() => void) | undefined;
}

/** The most that a close frame's reason holds is 123 bytes, and `ws` throws past that. */
const fitReason = (reason: string | undefined): string | undefined =>
  reason && Buffer.byteLength(reason) > 123 ? reason.replace(/[^ -~]/g, '?').slice(0, 123) : reason;

const FINAL_CODES: readonly number[] = [CloseCode.NORMAL_CLOSURE, CloseCode.CONSENTED, CloseCode.SERVER_SHUTDOWN];

/** Ties Colyseus's clients to the engine's sessions, through joins, drops, reconnections and leaves. */
export class Seats {
  private readonly room: Room;
  private readonly engine: Engine;
  private readonly environment: Environment;
  private readonly seats = new Map<string, Seat>();

  constructor(room: Room, engine: Engine, environment: Environment) {
    this.room = room;
    this.engine = engine;
    this.environment = environment;
  }

  get(sessionId: string): Seat | undefined {
    return this.seats.get(sessionId);
  }

  /** With null for roles, the client only gets to hear that its catalog is wrong. */
  join(client: Client, roles: readonly string[] | null): void {
    const session = roles && this.engine.realm.admit(client.sessionId, roles);
    const seat = { session, client, kicked: false } as Seat;
    this.seats.set(client.sessionId, seat);
    this.connect(seat, client);
  }

  reconnect(client: Client): void {
    const seat = this.seats.get(client.sessionId);
    if (!seat) throw new Error('the session is over');
    seat.cancelGrace?.();
    seat.cancelGrace = undefined;
    this.connect(seat, client);
  }

  disconnect(seat: Seat): void {
    this.engine.disconnect(seat.connection);
    seat.datagrams?.close();
    seat.datagrams = undefined;
  }

  /** Holds a dropped player's seat, unless the game's own `onDrop` has done so. */
  grantGrace(seat: Seat, client: Client, code: number | undefined): void {
    const grace = this.engine.compiled.settings.limits.reconnectionGrace;
    const held = internalsOf(this.room)._reconnections[client.reconnectionToken] !== undefined;
    if (held || seat.kicked || grace === 0 || FINAL_CODES.includes(code as number)) return;
    // The timer is the environment's, so that the simulator's time governs it.
    const reconnection = this.room.allowReconnection(client, 'manual');
    reconnection.catch(() => {});
    if (reconnection.reject) seat.cancelGrace = this.environment.after(grace * 1000, () => reconnection.reject(false));
  }

  /** Also ends the grace of a player who has dropped. */
  kick(sessionId: string): void {
    const seat = this.seats.get(sessionId);
    if (!seat) return;
    seat.kicked = true;
    if (seat.connection.closed) internalsOf(this.room)._reconnections[seat.client.reconnectionToken]?.[1].reject(false);
  }

  leave(seat: Seat): void {
    if (this.seats.get(seat.client.sessionId) !== seat) return;
    this.seats.delete(seat.client.sessionId);
    seat.cancelGrace?.();
    this.disconnect(seat);
    if (seat.session) this.engine.dismiss(seat.session);
  }

  closeAll(): void {
    for (const seat of this.seats.values()) {
      seat.cancelGrace?.();
      this.disconnect(seat);
    }
    this.seats.clear();
  }

  private connect(seat: Seat, client: Client): void {
    const { engine, environment, room } = this;
    const { sessionId } = client;
    const socket = client.ref as { bufferedAmount?: number };
    const receive = (bytes: Uint8Array): void => engine.receive(connection, bytes, 0, true, environment.now());
    const datagrams = engine.offersDatagrams ? environment.openDatagrams(client, receive, engine.realm.log) : undefined;
    const connection = engine.connect(
      seat.session,
      {
        send: (bytes) => client.raw(bytes),
        buffered: () => socket.bufferedAmount ?? 0,
        close: (reason) => room.kickClient(sessionId, CLOSE_CODES[reason], reason),
        datagrams,
      },
      environment.now(),
    );
    seat.datagrams?.close();
    Object.assign(seat, { client, connection, datagrams });
    if (seat.session) seat.session.client = client;

    const leave = client.leave.bind(client);
    client.leave = (code, reason) => {
      // Colyseus also closes a socket that has dropped already, as its client comes back on another.
      if (!connection.closed && code !== CloseCode.MAY_TRY_RECONNECT) seat.kicked = true;
      leave(code, fitReason(reason));
    };
  }
}
