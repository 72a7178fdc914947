import { AssertionError } from 'node:assert';
import { LocalDriver, LocalPresence, matchMaker } from '@colyseus/core';
import { Introducer } from '../../client-sdk/connection/introducer.ts';
import { type ClientRoom, openRoom } from '../../client-sdk/room.ts';
import { typed } from '../codec/typed.ts';
import type { ReplicatedRoom } from '../colyseus/room.ts';
import type { PlayerOf } from '../room/handles.ts';
import type { Game } from '../shape/catalog.ts';
import { differencesOf } from './convergence.ts';
import type { HostedRoom, RoomClass } from './hosted-room.ts';
import { Link, type SimulatedLink } from './link.ts';
import type { CrashOptions, LogLine, SimulatedJoin, SimulateOptions } from './options.ts';
import { seededRandom } from './random.ts';
import { LONGEST_WAIT_MS, Scheduler } from './scheduler.ts';
import { type SimulatedStore, Store } from './store.ts';
import { asClientSees, type VirtualJoin, virtualDialer } from './virtual-dialer.ts';
import { VirtualMatchmaker } from './virtual-matchmaker.ts';

type Room = Pick<ReplicatedRoom, 'game'>;
type Rooms = Readonly<Record<string, Room>>;
type Classes<Named extends Rooms> = { readonly [Name in keyof Named]: new () => Named[Name] };
type ClientOf<R extends Room> = ClientRoom<R['game']>;
type AnyClient = Pick<ClientRoom, 'roomId' | 'sessionId'>;
type SimulationOf<Named extends Rooms> = Simulation<Named[keyof Named], Named>;
type Options = Record<string, unknown>;

interface Guest extends VirtualJoin {
  readonly game: Game | null;
}

const MOST_DIFFERENCES = 20;
const LONGEST_TICK_MS = 16_000;
/** What `tick` lets pass while no room runs. */
const IDLE_TICK_MS = 50;

/** A game's real rooms and real clients, on virtual time and a seeded network. Each room has a process of its own. */
export class Simulation<R extends Room, Named extends Rooms = Record<string, R>> {
  /** By name. Where a name has several worlds, it is the room of the first. */
  readonly rooms: Named;
  readonly store: SimulatedStore;
  /** Seeded, and apart from the network's own numbers. */
  readonly random: () => number;
  readonly logs: LogLine[] = [];
  /** How many milliseconds a room takes each tick to have cost, for trying an overloaded room. */
  tickCost = 0;
  readonly #scheduler: Scheduler;
  readonly #matchmaker: VirtualMatchmaker;
  readonly #firstName: string;
  readonly #seed: number;
  readonly #guests = new Map<ClientRoom, Guest>();
  #joins = 0;
  #closed = false;

  /** @internal */
  constructor(classes: Readonly<Record<string, RoomClass>>, settings: SimulateOptions) {
    const { seed = 1, patience = 1000, options = {}, store = new Store() } = settings;
    if (!(store instanceof Store)) throw new TypeError('`store` must be the store of another simulation');
    const scheduler = new Scheduler(patience, () => store.isAwaited || this.#matchmaker.awaitsTime);
    store.serve(scheduler.time, seed);
    const shared = { seed, scheduler, store, presence: new LocalPresence(), logs: this.logs };
    this.#matchmaker = new VirtualMatchmaker(
      { ...settings, ...shared, tickCost: () => this.tickCost },
      classes,
      options,
    );
    this.#scheduler = scheduler;
    this.#seed = seed;
    this.#firstName = Object.keys(classes)[0];
    this.store = store;
    this.random = seededRandom(seed);
    const getters = Object.keys(classes).map((name) => [name, { enumerable: true, get: () => this.#named(name) }]);
    this.rooms = Object.defineProperties({} as Named, Object.fromEntries(getters));
  }

  /** The only room, or that of the first name. After a restart it is the new one. */
  get room(): R {
    return typed(this.#named(this.#firstName));
  }

  /** Virtual milliseconds since the start. */
  get now(): number {
    return this.#scheduler.time.now();
  }

  /** Connects a client, and lets time pass until it has joined. It is what `join()` returns. */
  join<G extends Game>(join: SimulatedJoin & { catalog: G }): Promise<ClientRoom<G>>;
  join<G extends Game>(name: keyof Named & string, join: SimulatedJoin & { catalog: G }): Promise<ClientRoom<G>>;
  join(join?: SimulatedJoin): Promise<ClientOf<R>>;
  join<Name extends keyof Named & string>(name: Name, join?: SimulatedJoin): Promise<ClientOf<Named[Name]>>;
  async join(...args: [(string | SimulatedJoin)?, SimulatedJoin?]): Promise<unknown> {
    const [name, join = {}] = typeof args[0] === 'string' ? [args[0], args[1]] : [this.#firstName, args[0]];
    const { options, token, catalog, datagrams = true, log, ...network } = join;
    const { proxied = false, udpBlocked = false, recording = false, ...conditions } = network;
    const [scheduler, matchmaker, number] = [this.#scheduler, this.#matchmaker, ++this.#joins];
    const link = new Link(scheduler.time, seededRandom(this.#seed + 0x10001 * number));
    link.set(conditions);
    matchmaker.classOf(name);
    let sessions = 0;
    const found = matchmaker.findOrCreate(name, { ...options }).catch((error) => Promise.reject(asClientSees(error)));
    const entered = found.then((hosted) => {
      const game = catalog === undefined ? hosted.room.game : catalog;
      return this.#enter({
        ...{ scheduler, matchmaker, hosted, game, token, datagrams },
        link: Object.assign(link, { proxied, udpBlocked, recording }),
        nextSessionId: () => (++sessions === 1 ? `session${number}` : `session${number}-${sessions}`),
        random: seededRandom(this.#seed - 0x10001 * number),
        options: { ...options },
        introducer: new Introducer(game),
        log: log ?? {
          warn: (msg) => this.logs.push({ level: 'warn', msg }),
          error: (error) => scheduler.errors.push(error),
        },
      });
    });
    return this.until(entered);
  }

  /** The room that a join with these options would find. It is made if there is none. */
  async open<Name extends keyof Named & string>(
    name: Name = typed(this.#firstName),
    options: Options = {},
  ): Promise<Named[Name]> {
    return typed((await this.#scheduler.finish(this.#matchmaker.findOrCreate(name, options))).room);
  }

  /** Makes another room, as a matchmaker would that knew of none. Later joins for its world find this one. */
  async create<Name extends keyof Named & string>(
    name: Name = typed(this.#firstName),
    options: Options = {},
  ): Promise<Named[Name]> {
    return typed((await this.#scheduler.finish(this.#matchmaker.create(name, options))).room);
  }

  /** Reloads a client's page: its old `room` is gone, and a new one resumes the session. */
  reload<Client extends AnyClient>(client: Client): Promise<Client> {
    const guest = this.#guestOf(client);
    const { session, reconnectionToken } = typed<ClientRoom>(client);
    session.stopResuming();
    guest.link.cut(1001);
    return typed(this.until(this.#enter(guest, reconnectionToken)));
  }

  link(client: AnyClient): SimulatedLink {
    return this.#guestOf(client).link;
  }

  /** The room that this client is in, or was in last. */
  roomOf(client: AnyClient): R {
    this.#guestOf(client);
    return typed(this.#matchmaker.byId(client.roomId)?.room);
  }

  playerOf<G extends Game>(client: ClientRoom<G>): PlayerOf<G> {
    return typed(typed<ReplicatedRoom>(this.roomOf(client)).playerOf(client));
  }

  /** Blocks a room's process, or every one, for this long. Its ticks and what clients send wait, and clients go on. */
  stall(ms: number, room?: Room): void {
    for (const { process } of this.#hosting(room)) process.block(ms);
  }

  /** Stops a room's process, or every one, as SIGSTOP does. Returns the function that lets it go on. */
  pause(room?: Room): () => void {
    const resumes = this.#hosting(room).map(({ process }) => process.pause());
    return () => {
      for (const resume of resumes) resume();
    };
  }

  /** Kills a room's process, or every one, at this instant. */
  crash(room?: Room, { keepsLease = false, downFor = 0 }: CrashOptions = {}): void {
    this.#matchmaker.downUntil = Math.max(this.#matchmaker.downUntil, this.now + downFor);
    for (const hosted of this.#hosting(room)) hosted.crash(keepsLease);
  }

  /** Stops a room's process, or every one, as SIGTERM does, and opens its world again. Also for one that has ended. */
  restart(room?: Room): Promise<void> {
    return this.#replace(room ? this.#hosting(room) : [...this.#matchmaker.rooms]);
  }

  /** Restarts the rooms of these names on other classes. Returns this simulation, with their types. */
  deploy<Next extends Room>(RoomClass: new () => Next): Promise<Simulation<Next>>;
  deploy<Next extends Rooms>(classes: Classes<Next>): Promise<SimulationOf<Omit<Named, keyof Next> & Next>>;
  async deploy(given: RoomClass | Record<string, RoomClass>): Promise<unknown> {
    const matchmaker = this.#matchmaker;
    const classes = typeof given === 'function' ? { [this.#firstName]: given } : given;
    for (const name of Object.keys(classes)) matchmaker.classOf(name);
    for (const [name, RoomClass] of Object.entries(classes)) matchmaker.classes.set(name, RoomClass);
    await this.#replace(matchmaker.rooms.filter(({ room }) => Object.hasOwn(classes, room.roomName)));
    return this;
  }

  /** Runs this many ticks of each room that is not paused, and all that happens between them. */
  async tick(count = 1): Promise<void> {
    const ticking = this.#matchmaker.running.filter(({ process }) => !process.isPaused);
    if (ticking.length === 0) return this.advance(count * IDLE_TICK_MS);
    const lasts = ticking.map(({ ticks }) => ticks + count);
    const start = this.now;
    const isDone = ({ ticks, hasEnded, binding }: HostedRoom, index: number): boolean =>
      ticks >= lasts[index] ||
      (hasEnded && this.now >= start + (count * 1000) / binding.engine.compiled.settings.tickRate);
    await this.#scheduler.run(() => ticking.every(isDone), start + count * LONGEST_TICK_MS);
  }

  /** Lets this much time pass. */
  advance(ms: number): Promise<void> {
    return this.#scheduler.advance(ms);
  }

  /** Lets time pass until a promise settles or a condition holds. Throws if that takes longer than `withinMs`. */
  until<Value>(awaited: PromiseLike<Value> | (() => boolean), withinMs = LONGEST_WAIT_MS): Promise<Value> {
    return this.#scheduler.until(awaited, withinMs);
  }

  /** Holds the game's `onTick`, clock and physics still until every replica is exact, and throws if one never is. */
  async settle(withinMs = 30_000): Promise<void> {
    const end = this.now + withinMs;
    const { rooms } = this.#matchmaker;
    try {
      do {
        for (const { binding } of rooms) binding.loop.paused = true;
        await this.tick(Math.max(0, ...rooms.map(({ binding }) => binding.engine.compiled.settleTicks)) + 1);
      } while (this.now < end && this.#differences(true).length > 0);
    } finally {
      for (const { binding } of rooms) binding.loop.paused = false;
    }
    this.#assertNone(this.#differences(true));
  }

  /** Throws unless each replica is what the server would show it now. A value in motion may be off by its tolerance. */
  assertConverged(): void {
    this.#assertNone(this.#differences(false));
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    for (const client of this.#guests.keys()) client.session.stopResuming();
    this.#matchmaker.downUntil = Infinity;
    try {
      await this.advance(0);
      for (const hosted of this.#matchmaker.running) await hosted.close();
      for (const [client, { link }] of this.#guests) {
        link.cut(4000);
        client.session.leave();
      }
    } finally {
      this.#closed = true;
      this.#scheduler.time.clear();
    }
  }

  async #enter(guest: Guest, reconnectionToken?: string): Promise<ClientRoom> {
    const client = await openRoom(guest.game, virtualDialer(guest), reconnectionToken);
    this.#guests.set(client, guest);
    return client;
  }

  async #replace(rooms: readonly HostedRoom[]): Promise<void> {
    const matchmaker = this.#matchmaker;
    for (const hosted of rooms) if (!hosted.hasEnded) await hosted.shutDown();
    matchmaker.downUntil = 0;
    await this.#scheduler.finish(matchmaker.reopen(rooms));
  }

  #named(name: string): ReplicatedRoom {
    const hosted = this.#matchmaker.firstNamed(name);
    if (hosted) return hosted.room;
    throw new ReferenceError(`No room named "${name}" has been made yet: join it, or await sim.open("${name}")`);
  }

  /** With no room, all that are running. */
  #hosting(room: Room | undefined): HostedRoom[] {
    if (!room) return this.#matchmaker.running;
    const hosted = this.#matchmaker.rooms.find((each) => each.room === room);
    if (hosted) return [hosted];
    throw new TypeError('That room is not part of this simulation');
  }

  #differences(exactly: boolean): string[] {
    return [...this.#guests.keys()].flatMap((client) => {
      if (client.status === 'closed') return [];
      const { engine, seats } = (this.#matchmaker.byId(client.roomId) as HostedRoom).binding;
      const session = seats.get(client.sessionId)?.session;
      const found =
        session && client.status === 'connected'
          ? differencesOf(engine, session, client.parts.replica, exactly)
          : ['is not connected'];
      return found.map((difference) => `${client.sessionId} ${difference}`);
    });
  }

  #assertNone(differences: readonly string[]): void {
    if (differences.length === 0) return;
    const shown = differences.slice(0, MOST_DIFFERENCES).join('\n  ');
    const tick = this.#matchmaker.rooms.at(-1)?.room.world.tick;
    throw new AssertionError({
      message: `${differences.length} differences on tick ${tick} (seed ${this.#seed}):\n  ${shown}`,
    });
  }

  #guestOf(client: AnyClient): Guest {
    const guest = this.#guests.get(typed(client));
    if (guest) return guest;
    throw new TypeError('That client is not part of this simulation');
  }
}

/** Starts a room as Colyseus's matchmaker would, with no server around it. */
export function simulate<R extends Room>(RoomClass: new () => R, options?: SimulateOptions): Promise<Simulation<R>>;
/** Rooms by name, on one store. Each is made when a client joins it, or with `open`. */
export function simulate<Named extends Rooms>(
  classes: Classes<Named>,
  options?: SimulateOptions,
): Promise<SimulationOf<Named>>;
export async function simulate(
  given: RoomClass | Record<string, RoomClass>,
  options: SimulateOptions = {},
): Promise<unknown> {
  // A room updates its listing through the process's driver.
  if (!matchMaker.driver) await matchMaker.setup(new LocalPresence(), new LocalDriver());
  if (typeof given !== 'function') return new Simulation(given, options);
  const name = given.name || 'room';
  const simulation = new Simulation({ [name]: given }, options);
  await simulation.open(name);
  return simulation;
}
