import { type Client, ClientState, CloseCode, Deferred, Room } from '@colyseus/core';
import { WebSocket } from 'ws';
import type { Connections } from '../engine/connections.ts';
import { MOVING, type Reentry } from '../protocol/reentry.ts';
import { CLOSE_CODES, type CloseReason } from '../protocol/refusal.ts';
import type { Connection } from '../room/connection.ts';
import type { StoredIds } from '../room/images/luggage.ts';
import type { Limits } from '../room/limits.ts';
import type { Players } from '../room/players.ts';
import type { Reporter } from '../room/reporter.ts';
import type { Session } from '../room/session.ts';
import { ClientSocket } from './client-socket.ts';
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
  readonly reporter: Reporter;
  readonly connections: Connections;
  readonly reentries: Reentries;
  openDatagrams(client: Client, connection: () => Connection): DatagramEndpoint | undefined;
}

/** How a player came to a room, if it was by `travel`. */
export interface Arrival {
  /** The name of the room that they were sent from. */
  readonly from: string;
  /** What that room gave to `travel`. */
  readonly options: Readonly<Record<string, unknown>>;
  /** They had set out from this room, and were turned back. The rest is as it was, or else names this room. */
  readonly isReturn: boolean;
  /** They had travelled to this world, and come back to it after a deploy or a crash, with what was saved. */
  readonly isReentry: boolean;
}

/** How a player came in. */
export interface Entry {
  /** As the game's hooks are given them. */
  readonly options?: unknown;
  /** What their client said of its catalog. */
  readonly introduction?: unknown;
  readonly arrival?: Arrival;
  /** They have travelled from a game that saves, and so have had what it gives to a new player. */
  readonly isEstablished?: boolean;
}

const FINAL_CODES: readonly number[] = [CloseCode.NORMAL_CLOSURE, CloseCode.CONSENTED, CloseCode.SERVER_SHUTDOWN];

const SEAT = Symbol('seat');
type Seated = Client & { [SEAT]?: Seat };

/** The last seat that a client was connected to. It is kept on the client, since each packet asks. */
export const seatOf = (client: Client): Seat | undefined => (client as Seated)[SEAT];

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
  /** That kick told its client to come again. */
  isToReenter = false;
  /** Set while its connection waits for its last frame. */
  lastFrame: Promise<void> | undefined;
  entry: Entry = {};
  /** Another room is taking the player. Colyseus holds the seat for the journey, and no longer for the game. */
  hasSetOut = false;
  /** Takes a traveller as they are removed, with their account if that is being stored. */
  pack: ((account: StoredIds | undefined) => void) | undefined;
  /** Ends the wait for an `onJoin` that is under way. */
  cutJoinShort: (() => void) | undefined;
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

  /** Whether this client's packets count. */
  listensTo(client: Client): boolean {
    return this.client === client && (this.connection.isOpen || this.connection.state === 'handshaking');
  }

  /** Runs the game's hook, and then shows the player, unless their client has gone meanwhile. */
  async join(onJoin: () => unknown): Promise<void> {
    try {
      // A hook that awaits its player's travel would wait for a client that waits for it.
      await new Promise<unknown>((resolve, reject) => {
        const hook = Promise.resolve(onJoin());
        hook.then(resolve, reject);
        this.cutJoinShort = () => resolve(void hook.catch(this.parts.reporter.report));
      });
      this.joinOutcome.resolve(true);
    } finally {
      this.cutJoinShort = undefined;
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
    if (!this.kicked) {
      this.isToReenter = code === MOVING;
      this.parts.reentries.noteKick(this.reentry, code, reason);
    }
    this.kicked = true;
    this.heldFor(this.client)?.reject(false);
    this.finish();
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
    if (grace > 0 && !this.hasSetOut && !this.heldFor(client) && !FINAL_CODES.includes(code as number))
      this.hold(client, grace);
  }

  /** Ends its connection, and holds it in case the player is turned back. */
  setOut(): Deferred<Client> {
    this.disconnect();
    const held = this.hold(this.client, 'manual');
    this.hasSetOut = true;
    return held;
  }

  /** Colyseus's `allowReconnection`, on the environment's time. A later call replaces the deadline. */
  hold(client: Client, seconds: number | 'manual'): Deferred<Client> {
    const { room, environment } = this.parts;
    if (this.knownToken === undefined || !this.connection.hasEnded || this.kicked || this.hasSetOut)
      return refusedHold();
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
    const connection: Connection = connections.open(
      this.session,
      new ClientSocket(client, datagrams, this.reentry, (reason) => this.expel(client, reason)),
    );
    client.ref.on('pong', () => connection.downlink.noteReading());
    this.datagrams?.close();
    Object.defineProperty(client, SEAT, { value: this, configurable: true });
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
