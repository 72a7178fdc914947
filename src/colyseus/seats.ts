import { type Client, CloseCode, Deferred, Room } from '@colyseus/core';
import type { Engine } from '../engine/engine.ts';
import { CLOSE_CODES } from '../protocol/refusal.ts';
import type { Connection } from '../replication/delivery/connection.ts';
import type { Session } from '../room/session.ts';
import type { DatagramEndpoint } from './datagrams.ts';
import type { Environment } from './environment.ts';
import { dropJoinQueue, internalsOf, socketOf } from './internals.ts';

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
  /** The token of its last connection to say hello. Until another does, the client may know no newer one. */
  knownToken: string | undefined;
}

/** The most that a close frame's reason holds is 123 bytes, and `ws` throws past that. */
const fitReason = (reason: string | undefined): string | undefined =>
  reason && Buffer.byteLength(reason) > 123 ? reason.replace(/[^ -~]/g, '?').slice(0, 123) : reason;

/** `ws` also throws at a code that no close frame may carry. */
const fitCode = (code: number = CloseCode.CONSENTED): number =>
  (code >= 1000 && code <= 1003) || (code >= 1007 && code <= 1014) || (code >= 3000 && code <= 4999)
    ? code
    : CloseCode.WITH_ERROR;

const FINAL_CODES: readonly number[] = [CloseCode.NORMAL_CLOSURE, CloseCode.CONSENTED, CloseCode.SERVER_SHUTDOWN];

/** Ties Colyseus's clients to the engine's sessions, through joins, drops, reconnections and leaves. */
export class Seats {
  private readonly room: Room;
  private readonly engine: Engine;
  private readonly environment: Environment;
  private readonly seats = new Map<string, Seat>();
  private readonly byKnownToken = new Map<string | undefined, Seat>();

  constructor(room: Room, engine: Engine, environment: Environment) {
    this.room = room;
    this.engine = engine;
    this.environment = environment;
  }

  get(sessionId: string): Seat | undefined {
    return this.seats.get(sessionId);
  }

  /** With null for roles, the client only gets to hear that its catalog is wrong. */
  join(client: Client, roles: readonly string[] | null): Seat {
    const session = roles && this.engine.realm.admit(client.sessionId, roles);
    const seat = { session, client, kicked: false } as Seat;
    this.seats.set(client.sessionId, seat);
    this.connect(seat, client);
    return seat;
  }

  reconnect(client: Client): Seat {
    const seat = this.seats.get(client.sessionId);
    if (!seat || seat.kicked) throw new Error('the session is over');
    seat.cancelGrace?.();
    seat.cancelGrace = undefined;
    this.connect(seat, client);
    return seat;
  }

  /** A client hears that it has joined only once the game's hook is done, however long that took. */
  expectHello({ connection }: Seat): void {
    connection.openedAt = this.environment.now();
  }

  /** Its hello shows that the client has this connection's token, so the one before is of no more use. */
  greeted(seat: Seat): void {
    this.byKnownToken.delete(seat.knownToken);
    seat.knownToken = seat.client.reconnectionToken;
    this.byKnownToken.set(seat.knownToken, seat);
  }

  /** Colyseus makes a new token for each socket. One that dies before it has delivered it must not cost the seat. */
  currentToken<Token extends string | undefined>(token: Token): Token | string {
    return this.byKnownToken.get(token)?.client.reconnectionToken ?? token;
  }

  disconnect(seat: Seat): void {
    this.engine.disconnect(seat.connection);
    seat.datagrams?.close();
    seat.datagrams = undefined;
  }

  /** Holds a dropped player's seat, unless the game's own `onDrop` has done so. */
  grantGrace(seat: Seat, client: Client, code: number | undefined): void {
    const grace = this.engine.compiled.settings.limits.reconnectionGrace;
    if (grace > 0 && !this.heldFor(client) && !FINAL_CODES.includes(code as number)) this.hold(client, grace, seat);
  }

  /** Colyseus's `allowReconnection`, on the environment's time. A later call replaces the deadline. */
  hold(client: Client, seconds: number | 'manual', seat = this.seats.get(client.sessionId)): Deferred<Client> {
    const mayReturn = seat?.session?.greeted && seat.connection.closed && !seat.kicked;
    if (mayReturn) dropJoinQueue(client);
    const held: Deferred<Client> = mayReturn
      ? Room.prototype.allowReconnection.call(this.room, client, 'manual')
      : Deferred.reject(new Error('the session is over'));
    held.catch(() => {});
    // In a room that is closing, Colyseus gives a rejected promise.
    if (!mayReturn || !held.reject) return held;
    seat.cancelGrace?.();
    const expires = typeof seconds === 'number' && seconds * 1000 < 2 ** 31;
    seat.cancelGrace = expires ? this.environment.after(seconds * 1000, () => held.reject(false)) : undefined;
    return held;
  }

  /** Also ends the grace of a player who has dropped. */
  kick(sessionId: string): void {
    const seat = this.seats.get(sessionId);
    if (!seat) return;
    seat.kicked = true;
    this.heldFor(seat.client)?.reject(false);
    // A client can ignore the close frame and go on sending.
    this.disconnect(seat);
  }

  leave(seat: Seat): void {
    if (this.seats.get(seat.client.sessionId) !== seat) return;
    this.seats.delete(seat.client.sessionId);
    this.byKnownToken.delete(seat.knownToken);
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
    this.byKnownToken.clear();
  }

  private heldFor(client: Client): Deferred<Client> | undefined {
    return internalsOf(this.room)._reconnections[client.reconnectionToken]?.[1];
  }

  private connect(seat: Seat, client: Client): void {
    const { engine, environment, room } = this;
    const { sessionId } = client;
    const socket = socketOf(client);
    const receive = (bytes: Uint8Array): void => engine.receive(connection, bytes, 0, true, environment.now());
    const datagrams = engine.offersDatagrams ? environment.openDatagrams(client, receive, engine.realm.log) : undefined;
    const connection = engine.connect(
      seat.session,
      {
        send: (bytes) => client.raw(bytes),
        buffered: () => socket.bufferedAmount ?? 0,
        // A player whose new socket went silent before its hello has only dropped again.
        close: (reason) =>
          reason === 'helloTimeout' && seat.session?.greeted
            ? client.leave(CloseCode.MAY_TRY_RECONNECT)
            : room.kickClient(sessionId, CLOSE_CODES[reason], reason),
        datagrams,
      },
      Infinity,
    );
    seat.datagrams?.close();
    Object.assign(seat, { client, connection, datagrams });
    if (seat.session) seat.session.client = client;

    // Colyseus's transport allows 4 KiB by default. With room to spare, a message that is too large is refused by name.
    const payloadBytes = 2 * engine.compiled.settings.limits.messageBytes;
    const receiver = socket._receiver;
    if (receiver?._maxPayload) receiver._maxPayload = Math.max(receiver._maxPayload, payloadBytes);

    const leave = client.leave.bind(client);
    client.leave = (code, reason) => {
      // Colyseus also closes a socket that has dropped already, as its client comes back on another.
      const kicks = client.ref === seat.client.ref && !seat.connection.closed && code !== CloseCode.MAY_TRY_RECONNECT;
      if (kicks) this.kick(sessionId);
      leave(fitCode(code), fitReason(reason ?? (kicks ? 'kicked' : undefined)));
    };
  }
}
