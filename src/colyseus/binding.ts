import { type Client, ClientState, CloseCode, Room } from '@colyseus/core';
import { Engine } from '../engine/engine.ts';
import type { RequestHooks } from '../gate/requests.ts';
import { CLIENT_PREFIX } from '../protocol/client-packets.ts';
import type { CompiledGame } from '../replication/compile.ts';
import type { Log } from '../room/realm.ts';
import { guarded, Listeners } from '../world/listeners.ts';
import { currentEnvironment, type Environment } from './environment.ts';
import { Faults } from './faults.ts';
import { withoutHash, wrapClientHooks } from './hooks.ts';
import { internalsOf } from './internals.ts';
import { checkPlainMessage, isJoinOrLeave } from './plain-messages.ts';
import { type Seat, Seats } from './seats.ts';
import { EngineSerializer } from './serializer.ts';
import { Ticker } from './ticker.ts';

export type GameRoom = Room &
  RequestHooks & {
    onTick?(seconds: number): unknown;
    rolesOf(client: Client, options: Record<string, unknown>): readonly string[];
  };

const colyseus = internalsOf(Room.prototype);

/** Runs one engine inside one Colyseus room. */
export class Binding {
  readonly environment: Environment = currentEnvironment();
  /** While set, ticks go on but the game's `onTick` and clock do not. */
  paused = false;
  /** A game that runs its own simulation interval ticks the clock there. */
  gameTicksClock = false;
  /** Hears how long each tick took, in milliseconds, socket writes included. */
  readonly onTicked = new Listeners<[number]>();
  readonly compiled: CompiledGame;
  readonly faults: Faults;
  private readonly room: GameRoom;
  private readonly runGame: () => unknown;
  private parts: { readonly engine: Engine; readonly seats: Seats } | undefined;
  private roomLog: Log | undefined;
  private ticker: Ticker | undefined;
  private created = false;
  private flushDue = false;

  constructor(room: GameRoom, compiled: CompiledGame) {
    this.room = room;
    this.compiled = compiled;
    this.faults = new Faults(room, (error) => this.engine.realm.report(error));
    this.runGame = this.faults.guardTimed(() => room.onTick?.(this.engine.tickSeconds), 'setTimestep');
  }

  get engine(): Engine {
    return (this.parts ?? this.build()).engine;
  }

  get seats(): Seats {
    return (this.parts ?? this.build()).seats;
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
    room.setSerializer(new EngineSerializer(() => this.flush()));
    room.state ??= {};
    colyseus.__init.call(room);
    this.faults.guardRoom();
    this.wrapLifeCycle();
    wrapClientHooks(room, this);
  }

  receive(client: Client, bytes: Buffer): void {
    const seat = this.seats.get(client.sessionId);
    if (seat?.client !== client || seat.connection.closed) return;
    if (bytes[0] !== CLIENT_PREFIX[0] || bytes[1] !== CLIENT_PREFIX[1]) {
      this.receivePlain(seat, bytes);
    } else if (client.state === ClientState.JOINED) {
      const { connection } = seat;
      const hadViewer = connection.viewer !== null;
      this.engine.receive(connection, bytes, CLIENT_PREFIX.length, false, this.environment.now());
      if (!hadViewer && connection.viewer) this.seats.greeted(seat);
    } else {
      // Colyseus treats a client as joined only once it has acknowledged the join.
      client.leave(CloseCode.WITH_ERROR);
    }
  }

  private receivePlain({ session, connection, client }: Seat, bytes: Buffer): void {
    const { realm, gate } = this.engine;
    realm.now = this.environment.now();
    if (isJoinOrLeave(client, bytes)) {
      colyseus._onMessage.call(this.room, client, bytes);
    } else if (session && gate.admits(session, connection, bytes.length)) {
      try {
        checkPlainMessage(this.room, bytes);
        colyseus._onMessage.call(this.room, client, bytes);
      } catch (error) {
        gate.answers.refuse({ session, peer: connection, call: 0, subject: '' }, error);
      }
    }
  }

  private build(): NonNullable<Binding['parts']> {
    const { room, environment } = this;
    // The room has no name or id yet while its fields are initialized, so its logger is made on first use.
    const level = (name: keyof Log) => (details: object, message: string) => this.log[name](details, message);
    const log = { debug: level('debug'), info: level('info'), warn: level('warn'), error: level('error') };
    const engine = new Engine(this.compiled, { hooks: room, log, firstTick: environment.firstTick });
    engine.realm.now = environment.now();
    this.parts = { engine, seats: new Seats(room, engine, environment) };
    return this.parts;
  }

  private wrapLifeCycle(): void {
    const { room } = this;
    const { onCreate, onDispose } = room;
    room.onCreate = async (options: unknown) => {
      const { tickRate, maxTickDilation } = this.compiled.settings;
      // It starts first, since `onCreate` may wait on the room's clock.
      this.ticker = new Ticker(this.environment, 1000 / tickRate, maxTickDilation, this.tick, this.ticked);
      this.ticker.start();
      await onCreate?.call(room, withoutHash(options));
      if (!(internalsOf(room)._serializer instanceof EngineSerializer))
        throw new TypeError('A replicated room keeps its state in `this.world`, and cannot have a Schema as `state`');
      this.created = true;
    };
    room.onDispose = async () => {
      this.ticker?.stop();
      try {
        await onDispose?.call(room);
      } finally {
        this.seats.closeAll();
      }
    };
  }

  private readonly tick = (): void => {
    const { room, engine } = this;
    try {
      if (!this.paused && !this.gameTicksClock) room.clock.tick();
      if (!this.created) return;
      engine.beginTick(this.environment.now());
      if (!this.paused && room.onTick) this.runGame();
      this.flushDue = true;
      guarded(engine.realm.report, this.broadcast);
      // A game's own `broadcastPatch` may never have reached the serializer.
      this.flush();
    } catch (error) {
      this.fail(error);
    }
  };

  private readonly broadcast = (): unknown => this.room.broadcastPatch();

  private readonly ticked = (workMs: number): void => {
    const { engine } = this;
    const { dilation } = (this.ticker as Ticker).pace;
    if (dilation !== engine.dilation) {
      this.log.warn({ dilation }, 'the length of a tick has changed with the load');
      engine.dilation = dilation;
    }
    if (this.created && !this.onTicked.isEmpty) this.onTicked.call(engine.realm.report, workMs);
  };

  private flush(): void {
    if (!this.flushDue) return;
    this.flushDue = false;
    try {
      this.engine.flush();
    } catch (error) {
      this.fail(error);
    }
  }

  /** A fault in the engine leaves its state unknown, so this room ends. No other does. */
  private fail(err: unknown): void {
    this.log.error({ err }, 'the room has failed, and is closing');
    this.ticker?.stop();
    this.room.disconnect(CloseCode.WITH_ERROR).catch(() => {});
  }
}
