import { type Client, ClientState, CloseCode, Deferred, Room } from '@colyseus/core';
import { WebSocket } from 'ws';
import type { Connections } from '../engine/connections.ts';
import { type Travel, writeControl } from '../protocol/control.ts';
import { MOVING, type Reentry } from '../protocol/reentry.ts';
import { CLOSE_CODES, type CloseReason } from '../protocol/refusal.ts';
import type { Connection } from '../room/connection.ts';
import type { Limits } from '../room/limits.ts';
import type { Players } from '../room/players.ts';
import type { Session } from '../room/session.ts';
import { fitCode, fitReason } from './close-frames.ts';
import type { DatagramEndpoint } from './datagrams.ts';
import type { Environment } from './environment.ts';
import { noteEndOf, refusedHold } from './holds.ts';
import { dropJoinQueue, internalsOf, socketOf } from './internals.ts';
import type { Reentries } from './reentries.ts';

export interface SeatParts {
  readonly room: Room;
  readonly environment: Environment;
  readonly limits: Limits;
  readonly players: Players;
  readonly connections: Connections;
  readonly reentries: Reentries;
  openDatagrams(client: Client, connection: () => Connection): DatagramEndpoint | undefined;
}

const FINAL_CODES: readonly number[] = [CloseCode.NORMAL_CLOSURE, CloseCode.CONSENTED, CloseCode.SERVER_SHUTDOWN];

/** Colyseus's side of one session: its latest client, and its reservation while it has none. */
export class Seat {
  readonly session: Session;
  readonly reentry: Reentry | undefined;
  client!: Client;
  connection!: Connection;
  /** The token of its last connection to say hello. Until another does, the client may know no newer one. */
  knownToken: string | undefined;
  /** The room ended it, so it may not come back. The close code cannot tell, since a client chooses what it echoes. */
  kicked = false;
  /** Set while its connection waits for its last frame. */
  lastFrame: Promise<void> | undefined;
  private readonly parts: SeatParts;
  private readonly joinOutcome = new Deferred<boolean>();
  private datagrams: DatagramEndpoint | undefined;
  private cancelGrace: (() => void) | undefined;

  constructor(parts: SeatParts, session: Session, client: Client, reentry: Reentry | undefined) {
    this.parts = parts;
    this.session = session;
    this.reentry = reentry;
    this.connect(client);
  }

  get isHeld(): boolean {
    return !this.kicked && this.heldFor(this.client) !== undefined;
  }

  /** Whether the game's `onJoin` ran to its end. */
  get joined(): Promise<boolean> {
    return this.joinOutcome.promise;
  }

  /** Runs the game's hook, and then shows the player, unless their client has gone meanwhile. */
  async join(onJoin: () => unknown): Promise<void> {
    try {
      await onJoin();
      this.joinOutcome.resolve(true);
    } finally {
      this.joinOutcome.resolve(false);
    }
    const { client, connection } = this;
    const { readyState = WebSocket.OPEN } = socketOf(client);
    if (connection.hasEnded || client.state === ClientState.LEAVING || readyState !== WebSocket.OPEN) {
      this.disconnect();
      return;
    }
    this.expectHello();
    this.parts.players.finishJoin(this.session);
  }

  async reconnect(client: Client, onReconnect: () => unknown): Promise<void> {
    this.stopGrace();
    this.connect(client);
    await onReconnect();
    this.expectHello();
  }

  /** Its hello shows that the client has this connection's token. */
  greeted(): void {
    this.knownToken = this.client.reconnectionToken;
  }

  /** The room is ending the connection, after one more frame. */
  finish(): void {
    this.awaitLastFrame(this.parts.connections.finish(this.connection));
  }

  /** The client has said that it is leaving. */
  release(): void {
    this.awaitLastFrame(this.parts.connections.release(this.connection));
  }

  /** Also ends the grace of a player who has dropped. */
  kick(code?: number, reason = 'kicked'): void {
    if (!this.kicked) this.parts.reentries.noteKick(this.reentry, code, reason);
    this.kicked = true;
    this.heldFor(this.client)?.reject(false);
    this.finish();
  }

  /** Ends the session, and after its last frame has the client take a seat in another room. It must be connected. */
  sendOn(destination: Omit<Travel, 'type'>): void {
    const { client } = this;
    this.parts.room.kickClient(client.sessionId, MOVING, 'travelled');
    // Colyseus would close the socket only after `onLeave`, which the client need not wait for.
    void Promise.resolve(this.lastFrame).then(() => client.raw(writeControl({ type: 'travel', ...destination })));
  }

  /** Colyseus closes a socket only after `onLeave`, and for a joining player that waits for `onJoin`. */
  closeIfJoining(code: number | undefined, reason?: string): void {
    if (this.session.state === 'joining') this.client.leave(code, reason);
  }

  disconnect(): void {
    this.parts.connections.lose(this.connection);
    this.datagrams?.close();
    this.datagrams = undefined;
  }

  /** Holds a dropped player's seat, unless the game's own `onDrop` has done so. */
  grantGrace(client: Client, code: number | undefined): void {
    const grace = this.parts.limits.reconnectionGrace;
    if (grace > 0 && !this.heldFor(client) && !FINAL_CODES.includes(code as number)) this.hold(client, grace);
  }

  /** Colyseus's `allowReconnection`, on the environment's time. A later call replaces the deadline. */
  hold(client: Client, seconds: number | 'manual'): Deferred<Client> {
    const { room, environment } = this.parts;
    if (this.knownToken === undefined || !this.connection.hasEnded || this.kicked) return refusedHold();
    dropJoinQueue(client);
    const held = noteEndOf(Room.prototype.allowReconnection.call(room, client, 'manual'));
    // In a room that is closing, Colyseus gives a rejected promise.
    if (!held.reject) return held;
    this.stopGrace();
    const expires = typeof seconds === 'number' && seconds * 1000 < 2 ** 31;
    if (expires) this.cancelGrace = environment.after(seconds * 1000, () => held.reject(false));
    return held;
  }

  stopGrace(): void {
    this.cancelGrace?.();
    this.cancelGrace = undefined;
  }

  private heldFor(client: Client): Deferred<Client> | undefined {
    return internalsOf(this.parts.room)._reconnections[client.reconnectionToken]?.[1];
  }

  /** A client hears that it has joined only once the game's hook is done, however long that took. */
  private expectHello(): void {
    const { connections, environment } = this.parts;
    connections.expectHello(this.connection, environment.now());
  }

  private awaitLastFrame(sent: Promise<void> | undefined): void {
    this.lastFrame ??= sent?.then(() => {
      this.lastFrame = undefined;
    });
  }

  private connect(client: Client): void {
    const { connections, limits, openDatagrams } = this.parts;
    const socket = socketOf(client);
    const datagrams = connections.offersDatagrams ? openDatagrams(client, () => connection) : undefined;
    const connection: Connection = connections.open(this.session, {
      client,
      datagrams,
      reentry: this.reentry,
      firstWindow: socket.firstWindow,
      send: (bytes) => client.raw(bytes),
      buffered: () => socket.bufferedAmount ?? 0,
      progressed: () => void (socket.pingCount &&= 0),
      close: (reason) => this.expel(client, reason),
    });
    client.ref.on('pong', () => connection.downlink.noteReading());
    this.datagrams?.close();
    this.client = client;
    this.connection = connection;
    this.datagrams = datagrams;
    this.takeLeaveForKick(client);

    // Colyseus's transport allows 4 KiB by default. With room to spare, a message that is too large is refused by name.
    const receiver = socket._receiver;
    if (receiver?._maxPayload) receiver._maxPayload = Math.max(receiver._maxPayload, 2 * limits.messageBytes);
  }

  private expel(client: Client, reason: CloseReason): void {
    // A player whose new socket went silent before its hello has only dropped again.
    if (reason === 'helloTimeout' && this.knownToken !== undefined) client.leave(CloseCode.MAY_TRY_RECONNECT);
    else this.parts.room.kickClient(client.sessionId, CLOSE_CODES[reason], reason);
  }

  /** A game may end a session with `client.leave()`. */
  private takeLeaveForKick(client: Client): void {
    const leave = client.leave.bind(client);
    client.leave = (code, reason) => {
      // Colyseus also closes a socket that has dropped already, as its client comes back on another.
      const kicks = client.ref === this.client.ref && !this.connection.hasEnded && code !== CloseCode.MAY_TRY_RECONNECT;
      if (kicks) this.kick(code, reason);
      const close = (): void => leave(fitCode(code), fitReason(reason ?? (kicks ? 'kicked' : undefined)));
      if (this.lastFrame) void this.lastFrame.then(close);
      else close();
    };
  }
}
