import { type Client, ClientState, CloseCode, Room } from '@colyseus/core';
import type { Log } from '../authority/realm.ts';
import type { RequestHooks } from '../authority/requests.ts';
import { CLIENT_PREFIX } from '../protocol/client-packets.ts';
import { PROTOCOL_NAME } from '../protocol/control.ts';
import type { CompiledGame } from '../replication/compile.ts';
import { Engine } from '../replication/engine.ts';
import { guarded, Listeners } from '../world/listeners.ts';
import { type Environment, liveEnvironment } from './environment.ts';
import { internalsOf } from './internals.ts';
import { Seats } from './seats.ts';
import { EngineSerializer } from './serializer.ts';
import { Ticker } from './ticker.ts';

export interface GameHooks extends RequestHooks {
  onTick?(seconds: number): unknown;
  rolesOf(client: Client): readonly string[];
}

/** The join options as the game's client gave them. */
function withoutHash(options: unknown): unknown {
  if (typeof options !== 'object' || options === null || !(PROTOCOL_NAME in options)) return options;
  const { [PROTOCOL_NAME]: _, ...rest } = options;
  return rest;
}

const colyseus = internalsOf(Room.prototype);

/** Runs one engine inside one Colyseus room. It wraps the game's hooks, so that none has to call `super`. */
export class Binding {
  /** Set before the room starts. */
  environment: Environment = liveEnvironment;
  /** While set, ticks go on but the game's `onTick` and clock do not. */
  paused = false;
  /** Hears how long each tick took, in milliseconds, socket writes included. */
  readonly onTicked = new Listeners<[number]>();
  private readonly room: Room & GameHooks;
  private readonly compiled: CompiledGame;
  private parts: { readonly engine: Engine; readonly seats: Seats } | undefined;
  private roomLog: Log | undefined;
  private ticker: Ticker | undefined;
  private idleInterval: unknown;
  private flushDue = false;

  constructor(room: Room & GameHooks, compiled: CompiledGame) {
    this.room = room;
    this.compiled = compiled;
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
    colyseus.__init.call(room);
    // With no patch rate and no simulation, Colyseus would start a timer for its clock. Ours ticks it instead.
    room.setTimestep(() => {}, 2 ** 30);
    room.patchRate = null;
    room.setTimestep();
    this.idleInterval = internalsOf(room)._simulationInterval;
    room.setSerializer(new EngineSerializer(() => this.flush()));
    room.state = {};
    this.guardClock();
    this.wrapLifeCycle();
    this.wrapClientHooks();
  }

  receive(client: Client, bytes: Buffer): void {
    const seat = this.seats.get(client.sessionId);
    if (seat?.client !== client || client.state === ClientState.LEAVING) return;
    const { engine } = this;
    const { session, connection } = seat;
    const now = this.environment.now();
    if (bytes[0] === CLIENT_PREFIX[0] && bytes[1] === CLIENT_PREFIX[1]) {
      // Colyseus treats a client as joined only once it has acknowledged the join.
      if (client.state === ClientState.JOINED) engine.receive(connection, bytes, CLIENT_PREFIX.length, false, now);
      else client.leave(CloseCode.WITH_ERROR);
      return;
    }
    engine.realm.now = now;
    if (session ? !engine.gate.admits(session, connection, bytes.length) : bytes.length > 1) return;
    try {
      colyseus._onMessage.call(this.room, client, bytes);
    } catch (error) {
      engine.realm.reportFor(error, { sessionId: client.sessionId });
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

  private guardClock(): void {
    const { clock } = this.room;
    for (const name of ['setTimeout', 'setInterval'] as const) {
      const set = clock[name].bind(clock);
      clock[name] = (run, ms, ...args) =>
        set(() => guarded(this.engine.realm.report, run as (...args: unknown[]) => unknown, ...args), ms);
    }
  }

  private wrapLifeCycle(): void {
    const { room } = this;
    const { onCreate, onDispose } = room;
    room.onCreate = async (options: unknown) => {
      await onCreate?.call(room, withoutHash(options));
      const { tickRate, maxTickDilation } = this.compiled.settings;
      this.ticker = new Ticker(this.environment, 1000 / tickRate, maxTickDilation, this.tick, this.ticked);
      this.ticker.start();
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

  private wrapClientHooks(): void {
    const { room } = this;
    const { onAuth, onJoin, onDrop, onReconnect, onLeave } = room;
    if (onAuth !== Room.prototype.onAuth)
      room.onAuth = (client, options, context) => onAuth.call(room, client, withoutHash(options), context);
    room.onJoin = (client, options, auth) => {
      const hash = options?.[PROTOCOL_NAME];
      const fits = hash === undefined || hash === this.compiled.game.hash;
      this.seats.join(client, fits ? this.rolesOf(client) : null);
      return fits ? onJoin?.call(room, client, withoutHash(options), auth) : undefined;
    };
    room.onDrop = (client, code) => {
      const seat = this.seats.get(client.sessionId);
      if (!seat?.session) return undefined;
      this.seats.disconnect(seat);
      try {
        return seat.kicked ? undefined : onDrop?.call(room, client, code);
      } finally {
        if (seat.session.greeted) this.seats.grantGrace(seat, client, code);
      }
    };
    room.onReconnect = (client) => {
      this.seats.reconnect(client);
      return onReconnect?.call(room, client);
    };
    room.onLeave = async (client, code) => {
      const seat = this.seats.get(client.sessionId);
      if (!seat) return;
      this.seats.disconnect(seat);
      try {
        if (seat.session) await onLeave?.call(room, client, code);
      } catch (error) {
        this.engine.realm.reportFor(error, { sessionId: client.sessionId });
      }
      // The game's hook may have held the seat open itself, and the player come back.
      if (client.state !== ClientState.RECONNECTED) this.seats.leave(seat);
    };
  }

  private rolesOf(client: Client): readonly string[] {
    const roles = this.room.rolesOf(client);
    if (Array.isArray(roles) && roles.every((role) => typeof role === 'string')) return roles;
    throw new TypeError('rolesOf() must return a list of strings');
  }

  private readonly tick = (): void => {
    const { room, engine } = this;
    try {
      // A game that runs its own simulation interval ticks the clock there.
      if (!this.paused && internalsOf(room)._simulationInterval === this.idleInterval) room.clock.tick();
      engine.beginTick(this.environment.now());
      if (!this.paused && room.onTick) guarded(engine.realm.report, this.runGame);
      this.flushDue = true;
      guarded(engine.realm.report, this.broadcast);
      // The game's `onBeforePatch` may have thrown before the serializer was reached.
      this.flush();
    } catch (error) {
      this.fail(error);
    }
  };

  private readonly runGame = (): unknown => this.room.onTick?.(this.engine.tickSeconds);
  private readonly broadcast = (): unknown => this.room.broadcastPatch();

  private readonly ticked = (workMs: number): void => {
    const { engine } = this;
    const { dilation } = (this.ticker as Ticker).pace;
    if (dilation !== engine.dilation) {
      this.log.warn({ dilation }, 'the length of a tick has changed with the load');
      engine.dilation = dilation;
    }
    if (!this.onTicked.isEmpty) this.onTicked.call(engine.realm.report, workMs);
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
