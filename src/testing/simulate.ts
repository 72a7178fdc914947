import { AssertionError } from 'node:assert';
import { type Client, LocalDriver, LocalPresence, matchMaker, RoomInternalState } from '@colyseus/core';
import { pino } from 'pino';
import type { Conditions } from '../../client-sdk/connection/conditions.ts';
import type { ClientLog } from '../../client-sdk/connection/dialer.ts';
import { type ClientRoom, openRoom } from '../../client-sdk/room.ts';
import { typed } from '../codec/typed.ts';
import type { Binding } from '../colyseus/binding.ts';
import { type Environment, withEnvironment } from '../colyseus/environment.ts';
import { internalsOf } from '../colyseus/internals.ts';
import { Load } from '../colyseus/load.ts';
import { bindingOf, type ReplicatedRoom } from '../colyseus/room.ts';
import { PROTOCOL_NAME } from '../protocol/control.ts';
import type { PlayerOf } from '../room/handles.ts';
import type { Game } from '../shape/catalog.ts';
import { differencesOf } from './convergence.ts';
import { Link, type SimulatedLink } from './link.ts';
import { seededRandom } from './random.ts';
import { LONGEST_WAIT_MS, Scheduler } from './scheduler.ts';
import { virtualDialer } from './virtual-dialer.ts';
import { VirtualProcess } from './virtual-process.ts';
import type { VirtualTime } from './virtual-time.ts';

export interface SimulateOptions {
  /** Decides every loss, delay and duplicate, and `sim.random`. */
  seed?: number;
  /** For the room's `onCreate`. */
  options?: Record<string, unknown>;
  /** The number of the first tick, for trying counters near their wrap. */
  firstTick?: number;
  /** The generation that each id starts in, from 0 to 2³¹ − 1, for trying ids near their end. */
  firstGeneration?: number;
  /** Real milliseconds for which virtual time waits for a hook that may be doing real I/O. 1,000 by default. */
  patience?: number;
  /** Keeps the room's errors off the console. They are in `logs` either way. */
  quiet?: boolean;
}

export interface SimulatedJoin extends Conditions {
  /** For the room's `onAuth` and `onJoin`. */
  options?: Record<string, unknown>;
  /** Reaches the room's `onAuth` as `context.token`. */
  token?: string;
  /** Another catalog than the room's, or null for a client with no shapes compiled in. */
  catalog?: Game | null;
  /** False keeps this client on the WebSocket. */
  datagrams?: boolean;
  udpBlocked?: boolean;
  /** Starts behind a proxy with a deep buffer. */
  proxied?: boolean;
  /** Records the link's packets from the first. */
  recording?: boolean;
  /** Without one, warnings go to `sim.logs`, and an error that a listener throws is thrown by `sim.tick`. */
  log?: ClientLog;
}

/** A line of the room's pino log, or a client's warning. */
export interface LogLine {
  readonly level: string;
  readonly msg: string;
  readonly [detail: string]: unknown;
}

type Room = Pick<ReplicatedRoom, 'game'>;
type ClientOf<R extends Room> = ClientRoom<R['game']>;

const MOST_DIFFERENCES = 20;
const SLOTS_VERIFIED_A_TICK = 200;

/** A game's real room and real clients, on virtual time and a seeded network. */
export class Simulation<R extends Room> {
  readonly room: R;
  /** Seeded, and apart from the network's own numbers. */
  readonly random: () => number;
  readonly logs: LogLine[] = [];
  /** How many milliseconds the room takes each tick to have cost, for trying an overloaded room. */
  tickCost = 0;
  readonly #colyseus: ReplicatedRoom;
  readonly #binding: Binding;
  readonly #scheduler: Scheduler;
  readonly #time: VirtualTime;
  readonly #process: VirtualProcess;
  readonly #seed: number;
  readonly #clients = new Map<ClientOf<R>, { link: Link; join: SimulatedJoin }>();
  readonly #links = new WeakMap<Client, Link>();
  #joins = 0;
  #ticks = 0;
  #closed = false;

  /** @internal */
  constructor(
    RoomClass: new () => R,
    { seed = 1, firstTick, firstGeneration, patience = 1000, quiet }: SimulateOptions,
  ) {
    this.random = seededRandom(seed);
    this.#scheduler = new Scheduler(patience);
    this.#time = this.#scheduler.time;
    this.#process = new VirtualProcess(this.#time);
    this.#seed = seed;
    const write = (line: string): void => {
      const logged: LogLine = JSON.parse(line);
      this.logs.push(logged);
      if (logged.level === 'error' && !quiet) console.error(logged.msg, (logged.err as Error | undefined)?.stack ?? '');
    };
    const environment: Environment = {
      firstTick,
      firstGeneration,
      now: this.#time.now,
      after: this.#process.after,
      load: new Load(() => this.#process.busyMs),
      measure: (tick) => {
        tick();
        this.#process.charge(this.tickCost);
        return this.tickCost;
      },
      logFor: (bindings) =>
        pino({ base: bindings, timestamp: false, formatters: { level: (level) => ({ level }) } }, { write }),
      logClock: this.#time,
      openDatagrams: (client, receive) => this.#links.get(client)?.openServerEnd(receive),
    };
    this.room = withEnvironment(environment, () => new RoomClass());
    const binding = bindingOf(this.room);
    if (!binding) throw new TypeError('simulate() takes a class that extends replicatedRoom()');
    this.#colyseus = typed(this.room);
    this.#binding = binding;
    binding.loop.onTicked.add(() => this.#ticked());
    Object.assign(this.#colyseus.clock, { now: this.#time.now });
  }

  /** Virtual milliseconds since the start. */
  get now(): number {
    return this.#time.now();
  }

  /** Connects a client, and lets time pass until it has joined. It is what `join()` returns. */
  join(join: SimulatedJoin = {}): Promise<ClientOf<R>> {
    const { options: _, token, catalog, datagrams, log, ...network } = join;
    const { proxied = false, udpBlocked = false, recording = false, ...conditions } = network;
    const link = new Link(this.#time, seededRandom(this.#seed + 0x10001 * ++this.#joins), this.#process.run);
    link.set(conditions);
    return this.#open(Object.assign(link, { proxied, udpBlocked, recording }), join);
  }

  /** Reloads a client's page: its old `room` is gone, and a new one resumes the session. */
  reload(client: ClientOf<R>): Promise<ClientOf<R>> {
    const { link, join } = this.#entryOf(client);
    client.session.stopResuming();
    link.socket?.cut(1001);
    return this.#open(link, join, client.reconnectionToken);
  }

  link(client: ClientOf<R>): SimulatedLink {
    return this.#entryOf(client).link;
  }

  playerOf(client: ClientOf<R>): PlayerOf<R['game']> {
    return typed(this.#colyseus.playerOf(client));
  }

  /** Blocks the server's process for this long, from now. Its ticks and what clients send wait, and clients go on. */
  stall(ms: number): void {
    this.#process.block(ms);
  }

  /** Runs this many of the room's ticks, and all that happens between them. */
  async tick(count = 1): Promise<void> {
    const last = this.#ticks + count;
    await this.#scheduler.run(() => this.#ticks >= last, this.now + count * 16_000);
  }

  /** Lets this much time pass. */
  async advance(ms: number): Promise<void> {
    const end = this.now + ms;
    await this.#scheduler.run(() => false, end);
    this.#time.runUntil(end);
  }

  /** Lets time pass until a promise settles or a condition holds. Throws if that takes longer than `withinMs`. */
  until<Value>(awaited: PromiseLike<Value> | (() => boolean), withinMs = LONGEST_WAIT_MS): Promise<Value> {
    return this.#scheduler.until(awaited, withinMs);
  }

  /** Holds the game's `onTick` and clock still until every replica is exact, and throws if one never is. */
  async settle(withinMs = 30_000): Promise<void> {
    const end = this.now + withinMs;
    const { settleTicks } = this.#binding.engine.compiled;
    this.#binding.loop.paused = true;
    try {
      do await this.tick(settleTicks + 1);
      while (this.now < end && this.#differences(true).length > 0);
    } finally {
      this.#binding.loop.paused = false;
    }
    this.#assertNone(this.#differences(true));
  }

  /** Throws unless each replica is what the server would show it now. A value in motion may be off by its tolerance. */
  assertConverged(): void {
    this.#assertNone(this.#differences(false));
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    for (const client of this.#clients.keys()) client.session.stopResuming();
    try {
      // Colyseus ends a room that has a dropped player on a real timer, so those players go first.
      do await this.advance(0);
      while (this.#kickThoseDropped());
      await this.until(this.#scheduler.waitFor(this.#colyseus.disconnect()));
      for (const [client, { link }] of this.#clients) {
        link.socket?.cut(4000);
        client.session.leave();
      }
    } finally {
      this.#closed = true;
      this.#time.clear();
    }
  }

  async #open(link: Link, join: SimulatedJoin, reconnectionToken?: string): Promise<ClientOf<R>> {
    const game = join.catalog === undefined ? this.room.game : join.catalog;
    const dialer = virtualDialer({
      room: this.#colyseus,
      link,
      sessionId: `session${this.#joins}`,
      options: game ? { ...join.options, [PROTOCOL_NAME]: game.hash } : { ...join.options },
      token: join.token,
      datagrams: join.datagrams ?? true,
      log: join.log ?? {
        warn: (msg) => this.logs.push({ level: 'warn', msg }),
        error: (error) => this.#scheduler.errors.push(error),
      },
      connected: (socket) => this.#links.set(socket.client, link),
      waitFor: (hook) => this.#scheduler.waitFor(hook),
      awaiting: (promise) => void this.#scheduler.serve(promise, () => this.#handlerIsRunning()),
    });
    const client = await this.until(openRoom(game, dialer, reconnectionToken));
    this.#clients.set(client, { link, join });
    return client;
  }

  /** Returns whether there were any. */
  #kickThoseDropped(): boolean {
    const dropped = [...this.#binding.seats].filter(({ session, kicked }) => session.state === 'dropped' && !kicked);
    for (const { session } of dropped) this.#colyseus.kickClient(session.sessionId);
    return dropped.length > 0;
  }

  #handlerIsRunning(): boolean {
    const { gate } = this.#binding.engine;
    return gate.hasCallsInFlight;
  }

  /** Checks the engine's invariants: on every tick in a small world, and in a large one as often as stays cheap. */
  #ticked(): void {
    const { engine } = this.#binding;
    const { store } = engine.model;
    if (++this.#ticks % Math.ceil((store.slotCount / SLOTS_VERIFIED_A_TICK) ** 1.5) !== 0) return;
    try {
      engine.verify();
    } catch (error) {
      this.#scheduler.errors.push(error);
    }
  }

  #differences(exactly: boolean): string[] {
    const { engine, seats } = this.#binding;
    return [...this.#clients.keys()].flatMap((client) => {
      const session = seats.get(client.sessionId)?.session;
      const { replica } = client.parts;
      if (client.status === 'closed') return [];
      const found =
        session && client.status === 'connected'
          ? differencesOf(engine, session, replica, exactly)
          : ['is not connected'];
      return found.map((difference) => `${client.sessionId} ${difference}`);
    });
  }

  #assertNone(differences: readonly string[]): void {
    if (differences.length === 0) return;
    const shown = differences.slice(0, MOST_DIFFERENCES).join('\n  ');
    throw new AssertionError({
      message: `${differences.length} differences on tick ${this.#binding.engine.world.tick} (seed ${this.#seed}):\n  ${shown}`,
    });
  }

  #entryOf(client: ClientOf<R>): { link: Link; join: SimulatedJoin } {
    const entry = this.#clients.get(client);
    if (entry) return entry;
    throw new TypeError('That client is not part of this simulation');
  }
}

/** Starts a room as Colyseus's matchmaker would, with no server around it. */
export async function simulate<R extends Room>(
  RoomClass: new () => R,
  options: SimulateOptions = {},
): Promise<Simulation<R>> {
  // A room updates its listing through the process's driver.
  if (!matchMaker.driver) await matchMaker.setup(new LocalPresence(), new LocalDriver());
  const simulation = new Simulation(RoomClass, options);
  const room = simulation.room as unknown as ReplicatedRoom;
  const internals = internalsOf(room);
  room.roomId = 'simulated';
  internals.__init();
  room.roomName = RoomClass.name || 'room';
  room.presence = new LocalPresence();
  internals._listing = { roomId: room.roomId, name: room.roomName, clients: 0 };
  // The room lasts until `close`, whoever comes and goes.
  room.autoDispose = false;
  await room.onCreate?.(options.options ?? {});
  room.autoDispose = false;
  internals._internalState = RoomInternalState.CREATED;
  return simulation;
}
