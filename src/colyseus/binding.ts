import { type Client, ClientState, CloseCode, Protocol, Room, RoomInternalState } from '@colyseus/core';
import type { CompiledGame } from '../engine/compile.ts';
import { Engine } from '../engine/engine.ts';
import { CLIENT_PREFIX } from '../protocol/client-packets.ts';
import type { Connection } from '../room/connection.ts';
import type { Log } from '../room/reporter.ts';
import { ClientHooks, withoutHash } from './client-hooks.ts';
import type { DatagramEndpoint } from './datagrams.ts';
import { currentEnvironment, type Environment } from './environment.ts';
import { Faults } from './faults.ts';
import type { GameRoom } from './game-room.ts';
import { internalsOf } from './internals.ts';
import { Mismatches } from './mismatches.ts';
import { checkPlainMessage, isJoinOrLeave } from './plain-messages.ts';
import type { Seat } from './seat.ts';
import { Seats } from './seats.ts';
import { EngineSerializer } from './serializer.ts';
import { TickLoop } from './tick-loop.ts';

const colyseus = internalsOf(Room.prototype);

const isOurs = (bytes: Buffer): boolean => bytes[0] === CLIENT_PREFIX[0] && bytes[1] === CLIENT_PREFIX[1];

/** Runs one engine inside one Colyseus room. */
export class Binding {
  readonly environment: Environment = currentEnvironment();
  readonly engine: Engine;
  readonly faults: Faults;
  readonly seats: Seats;
  readonly loop: TickLoop;
  private readonly room: GameRoom;
  private readonly mismatches: Mismatches;
  private readonly clientHooks: ClientHooks;
  private roomLog: Log | undefined;

  constructor(room: GameRoom, compiled: CompiledGame) {
    const { environment } = this;
    const { firstTick, firstGeneration } = environment;
    // The room has no name or id yet, so its logger is made on first use.
    const level = (name: keyof Log) => (details: object, message: string) => this.log[name](details, message);
    const log = { debug: level('debug'), info: level('info'), warn: level('warn'), error: level('error') };
    const engine = new Engine(compiled, { hooks: room, log, now: environment.now(), firstTick, firstGeneration });
    const parts = { ...engine.model, room, environment, connections: engine.connections };
    this.room = room;
    this.engine = engine;
    this.faults = new Faults(room, parts.reporter.report);
    this.seats = new Seats({ ...parts, openDatagrams: this.openDatagrams });
    this.mismatches = new Mismatches(parts);
    this.clientHooks = new ClientHooks({ ...parts, seats: this.seats, mismatches: this.mismatches });
    this.loop = new TickLoop({ room, engine, environment, faults: this.faults, onFailure: this.fail });
  }

  get log(): Log {
    this.roomLog ??= this.environment.logFor({ room: this.room.roomName, roomId: this.room.roomId });
    return this.roomLog;
  }

  init(): void {
    const { room } = this;
    // With no patch rate and no simulation, Colyseus would start a timer for its clock. Ours ticks it instead.
    internalsOf(room)._simulationInterval ??= {};
    room.patchRate = null;
    room.setSerializer(new EngineSerializer(() => this.loop.endTick()));
    room.state ??= {};
    colyseus.__init.call(room);
    this.faults.guardRoom();
    this.wrapLifeCycle();
    this.clientHooks.install();
  }

  receive(client: Client, bytes: Buffer): void {
    const seat = this.seats.get(client.sessionId);
    const listens = seat?.client === client && (seat.connection.isOpen || seat.connection.state === 'handshaking');
    if (!listens && !this.mismatches.has(client)) return;
    if (isJoinOrLeave(client, bytes)) {
      if (bytes[0] === Protocol.LEAVE_ROOM) seat?.release();
      colyseus._onMessage.call(this.room, client, bytes);
    } else if (!isOurs(bytes)) {
      if (seat) this.receivePlain(seat, bytes);
    } else if (client.state !== ClientState.JOINED) {
      // Colyseus treats a client as joined only once it has acknowledged the join.
      client.leave(CloseCode.WITH_ERROR);
    } else if (seat) {
      this.receiveOurs(seat, bytes);
    } else {
      this.mismatches.turnAway(client, 'catalogMismatch');
    }
  }

  /** Tells every client that the room closes within this time. */
  announceDrain(seconds: number): void {
    const { connections } = this.engine;
    for (const connection of connections) connections.tell(connection, { type: 'draining', seconds });
  }

  /** The game stops, and each client gets one more frame before Colyseus may close its socket. */
  beginClosing(code: number | undefined): void {
    if (internalsOf(this.room)._internalState !== RoomInternalState.CREATED) return;
    this.clientHooks.beginClosing();
    for (const seat of this.seats) {
      seat.finish();
      seat.closeIfJoining(code);
    }
    this.loop.endGame();
  }

  private receiveOurs(seat: Seat, bytes: Buffer): void {
    const { connection } = seat;
    const wasHandshaking = connection.state === 'handshaking';
    this.engine.receive(connection, bytes, CLIENT_PREFIX.length, false, this.environment.now());
    if (wasHandshaking && connection.isOpen) this.seats.greeted(seat);
  }

  private receivePlain({ connection, client }: Seat, bytes: Buffer): void {
    const deliver = (): void => {
      checkPlainMessage(this.room, bytes);
      colyseus._onMessage.call(this.room, client, bytes);
    };
    this.engine.receiveForeign(connection, bytes.length, deliver, this.environment.now());
  }

  private readonly openDatagrams = (client: Client, connection: () => Connection): DatagramEndpoint | undefined => {
    const { engine, environment } = this;
    const receive = (bytes: Uint8Array): void => engine.receive(connection(), bytes, 0, true, environment.now());
    return environment.openDatagrams(client, receive, engine.model.log);
  };

  private wrapLifeCycle(): void {
    const { room, loop } = this;
    const { onCreate, onDispose } = room;
    room.onCreate = async (options: unknown) => {
      // It starts first, since `onCreate` may wait on the room's clock.
      loop.startClock();
      await onCreate?.call(room, withoutHash(options));
      if (!(internalsOf(room)._serializer instanceof EngineSerializer))
        throw new TypeError('A replicated room keeps its state in `this.world`, and cannot have a Schema as `state`');
      loop.startGame();
    };
    room.onDispose = async () => {
      loop.stop();
      await this.clientHooks.finishClosing();
      await onDispose?.call(room);
    };
  }

  /** A fault in the engine leaves its state unknown, so this room ends with no more frames. No other room does. */
  private readonly fail = (err: unknown): void => {
    this.log.error({ err }, 'the room has failed, and is closing');
    for (const seat of this.seats) seat.disconnect();
    this.room.disconnect(CloseCode.WITH_ERROR).catch(() => {});
  };
}
