import { type AuthContext, type Client, CloseCode, matchMaker, Room, RoomInternalState } from '@colyseus/core';
import type { CompiledGame } from '../engine/compile.ts';
import { Engine } from '../engine/engine.ts';
import { MOVING } from '../protocol/reentry.ts';
import { CLOSE_CODES } from '../protocol/refusal.ts';
import type { Log } from '../room/reporter.ts';
import { StorageError } from '../storage/database.ts';
import { Activity } from './activity.ts';
import { Admission, withoutIntroduction } from './admission.ts';
import { Arrivals } from './arrivals.ts';
import { ClientHooks } from './client-hooks.ts';
import { DevRoom } from './dev/dev-room.ts';
import { isEditing } from './dev/mode.ts';
import { currentEnvironment, type Environment } from './environment.ts';
import { runEveryOnAuth } from './every-auth.ts';
import { FaultLog } from './fault-log.ts';
import { Faults } from './faults.ts';
import type { GameRoom } from './game-room.ts';
import { internalsOf, stopAwaitingSeats } from './internals.ts';
import { LastCommit } from './last-commit.ts';
import { closeAfterLatency } from './latency.ts';
import { Persistence } from './persistence.ts';
import { Reentries } from './reentries.ts';
import { Seats } from './seats.ts';
import { EngineSerializer } from './serializer.ts';
import { ignoreSessionIdsOfAccounts } from './session-ids.ts';
import { TickLoop } from './tick-loop.ts';
import { Travel } from './travel/travel.ts';
import { joinOneAtATimePerAccount, showDroppedClients } from './unique-sessions.ts';

const colyseus = internalsOf(Room.prototype);

/** Is told of each room of this process, before its `onCreate` and once it is disposed of. */
export interface RoomRegister {
  add(room: GameRoom, binding: Binding): void;
  remove(room: GameRoom): void;
}

export const roomRegisters = new Set<RoomRegister>();

/** Runs one engine inside one Colyseus room. */
export class Binding {
  readonly environment: Environment = currentEnvironment();
  readonly engine: Engine;
  readonly faults: Faults;
  readonly seats: Seats;
  readonly loop: TickLoop;
  readonly arrivals: Arrivals;
  readonly reentries: Reentries;
  readonly travel: Travel;
  /** Set in a room that outlives an edit. */
  readonly dev: DevRoom | undefined;
  private readonly room: GameRoom;
  private readonly admission: Admission;
  private readonly persistence: Persistence;
  private readonly lastCommit: LastCommit;
  private readonly clientHooks: ClientHooks;
  private readonly faultLog: FaultLog;
  private roomLog: Log | undefined;

  constructor(room: GameRoom, compiled: CompiledGame) {
    const { environment } = this;
    const { firstTick, firstGeneration } = environment;
    // The room has no name or id yet, so its logger is made on first use.
    const level = (name: keyof Log) => (details: object, message: string) => this.log[name](details, message);
    this.faultLog = new FaultLog(environment.logClock, level('error'));
    const log = { debug: level('debug'), info: level('info'), warn: level('warn'), error: this.faultLog.log };
    const engine = new Engine(compiled, {
      hooks: room,
      log,
      now: environment.now(),
      firstTick,
      firstGeneration,
      onSavingFailed: this.failToSave,
    });
    const isDev = isEditing(environment);
    const reentries = new Reentries({ room, engine, environment, isDev });
    const parts = { ...engine.model, room, environment, reentries, connections: engine.connections };
    this.reentries = reentries;
    this.room = room;
    this.engine = engine;
    this.faults = new Faults(room, parts.reporter.report);
    this.faults.guardClock();
    const seats = new Seats({ ...parts, openDatagrams: (...args) => this.arrivals.openDatagrams(...args) });
    const admission = new Admission({ ...parts, compiled });
    const activity = new Activity(room);
    const persistence = new Persistence({ room, engine, environment, seats });
    this.seats = seats;
    this.persistence = persistence;
    this.lastCommit = new LastCommit({ engine, environment });
    this.admission = admission;
    this.clientHooks = new ClientHooks({ ...parts, seats, admission, persistence, travel: () => this.travel });
    this.travel = new Travel({ room, engine, environment, seats, persistence, reentries, hooks: this.clientHooks });
    this.loop = new TickLoop({ room, engine, environment, activity, faults: this.faults, onFailure: this.fail });
    this.arrivals = new Arrivals({ room, engine, environment, seats, activity, loop: this.loop });
    this.dev = isDev ? new DevRoom({ room, engine, environment, seats, loop: this.loop }) : undefined;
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
    showDroppedClients(room, () => this.seats.dropped.map(({ client }) => client));
    joinOneAtATimePerAccount(room);
    runEveryOnAuth(room);
    this.faults.guardHooks();
    this.wrapLifeCycle();
    this.dev?.install();
    this.clientHooks.install();
  }

  /** A socket has come for a seat. */
  accept(client: Client, context: AuthContext, connection: { reconnectionToken?: string } = {}): Promise<void> {
    if (!this.admission.receive(client, connection.reconnectionToken)) return Promise.resolve();
    this.seats.presented(client.sessionId, connection.reconnectionToken);
    closeAfterLatency(client);
    return this.travel.accept(client, context, () => {
      const reconnectionToken = this.seats.currentToken(connection.reconnectionToken);
      return colyseus._onJoin.call(this.room, client, context, { ...connection, reconnectionToken });
    });
  }

  /** Tells every client that the room closes within this time. */
  announceDrain(seconds: number): void {
    const { connections } = this.engine;
    for (const connection of connections) connections.tell(connection, { type: 'draining', seconds });
  }

  /** The game stops, and each client gets one more frame before Colyseus may close its socket. Returns the close code. */
  beginClosing(given: number | undefined): number | undefined {
    if (internalsOf(this.room)._internalState !== RoomInternalState.CREATED) return given;
    const code = this.reentries.noteClosing(given);
    stopAwaitingSeats(this.room);
    this.clientHooks.beginClosing();
    this.travel.beginClosing();
    this.lastCommit.awaitHooks();
    for (const seat of this.seats) {
      seat.finish();
      seat.closeIfJoining(code);
    }
    this.loop.endGame();
    return code;
  }

  private wrapLifeCycle(): void {
    const { room, loop, dev } = this;
    const { onCreate, onDispose } = room;
    const { reporter } = this.engine.model;
    let isCreated = false;
    const create = async (given: unknown): Promise<void> => {
      // In a server of the game's own, this is the first that is heard of the room's definition.
      ignoreSessionIdsOfAccounts(matchMaker.getAllHandlers()[room.roomName]);
      // It starts first, since `onCreate` may wait on the room's clock.
      loop.startClock();
      for (const register of roomRegisters) register.add(room, this);
      const kept = dev?.open(given);
      const options = kept?.plain ?? withoutIntroduction(given);
      await this.persistence.open(options);
      this.reentries.open(options as object);
      await onCreate?.call(room, kept?.watched ?? options);
      if (!(internalsOf(room)._serializer instanceof EngineSerializer))
        throw new TypeError('A replicated room keeps its state in `this.world`, and cannot have a Schema as `state`');
      if (dev) await dev.restore();
      await this.persistence.start();
      dev?.opened();
      isCreated = true;
      loop.startGame();
    };
    room.onCreate = (given: unknown) => this.lastCommit.whileCreating(() => create(given));
    room.onDispose = async () => {
      loop.stop();
      dev?.close();
      for (const register of roomRegisters) register.remove(room);
      this.lastCommit.awaitHooks();
      // A `save()` in the game's hook would store a world that is half made.
      if (!isCreated) await this.engine.saving?.abandon();
      try {
        await this.clientHooks.finishClosing();
        await this.travel.finishClosing();
        this.lastCommit.awaitHooks();
        await onDispose?.call(room);
      } catch (error) {
        reporter.report(error);
      } finally {
        this.engine.gate.close();
        await this.lastCommit.make();
        this.faultLog.flush();
      }
    };
  }

  /** A fault in the engine leaves its state unknown, so this room ends with no more frames. No other room does. */
  private readonly fail = (err: unknown): void => {
    this.log.error({ err }, 'the room has failed, and is closing');
    void this.engine.saving?.abandon();
    this.abort(CloseCode.WITH_ERROR);
  };

  /** What players did from here on would be lost. */
  private readonly failToSave = (err: unknown): void => {
    const unsavedSeconds = Math.round(this.engine.stats.commits.ageMilliseconds) / 1000;
    this.log.error({ err, unsavedSeconds }, 'the room can save no more, and is closing');
    // The database works, and has the world as another room can open it, or already has.
    const isFenced = err instanceof StorageError && err.code === 'fenced';
    this.abort(isFenced && this.reentries.arePossible ? MOVING : CLOSE_CODES.storageFailed);
  };

  private abort(code: number): void {
    for (const seat of this.seats) seat.disconnect();
    // Colyseus fails a room that is being created as its `onCreate` rejects.
    if (internalsOf(this.room)._internalState === RoomInternalState.CREATING) return;
    this.room.disconnect(code).catch(() => {});
  }
}
