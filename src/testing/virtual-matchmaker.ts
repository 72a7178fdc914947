import { pause } from '../storage/timers.ts';
import { HostedRoom, type RoomClass, type Surroundings } from './hosted-room.ts';
import { virtualNetwork } from './virtual-network.ts';
import { Unreachable } from './virtual-process.ts';

/** How long a process may be silent before another makes its room anew. */
const SILENCE_MS = 2000;

/** Where joins for one name and world go. */
interface Listing {
  /** An older room that finished opening after `hosted` did. Either may be the one that holds the world. */
  rival?: HostedRoom;
  readonly name: string;
  /** Those that made its latest room. */
  options: object;
  hosted?: HostedRoom;
  creating?: Promise<HostedRoom>;
}

/** Makes a simulation's rooms as they are asked for: one for each name and world. */
export class VirtualMatchmaker {
  /** In the order that they were made, with those that have ended. */
  readonly rooms: HostedRoom[] = [];
  readonly classes: Map<string, RoomClass>;
  /** Until then, no process is there to make a room. */
  downUntil = 0;
  private travellers = 0;
  private readonly around: Surroundings;
  private readonly baseOptions: object;
  private readonly listings = new Map<string, Listing>();

  constructor(around: Surroundings, classes: Readonly<Record<string, RoomClass>>, baseOptions: object) {
    this.around = around;
    this.classes = new Map(Object.entries(classes));
    this.baseOptions = baseOptions;
  }

  get running(): HostedRoom[] {
    return this.rooms.filter(({ hasEnded }) => !hasEnded);
  }

  /** Whether a hook that is under way may be waiting for another room, and so for virtual time. */
  get awaitsTime(): boolean {
    const bindings = this.running.map(({ binding }) => binding);
    const areTravelling =
      bindings.some(({ travel }) => travel.isUnderWay) && !bindings.some(({ travel }) => travel.isInHook);
    return areTravelling || bindings.some(({ engine }) => engine.saving?.hasWaitingSignIns);
  }

  nextTravellersId(): string {
    return `traveller${++this.travellers}`;
  }

  classOf(name: string): RoomClass {
    const found = this.classes.get(name);
    if (found) return found;
    throw new TypeError(`This simulation has no room named "${name}", only ${[...this.classes.keys()].join(', ')}`);
  }

  byId(roomId: string): HostedRoom | undefined {
    return this.rooms.find(({ room }) => room.roomId === roomId);
  }

  /** The latest room of the first world that was opened under this name, even if it has ended. */
  firstNamed(name: string): HostedRoom | undefined {
    return [...this.listings.values()].find((listing) => listing.name === name && listing.hosted)?.hosted;
  }

  /** A process that stays paused is taken for dead. */
  async answers({ process }: HostedRoom): Promise<boolean> {
    if (process.isPaused) await pause(this.around.scheduler.time, SILENCE_MS);
    return !process.isPaused;
  }

  async findOrCreate(name: string, options: object): Promise<HostedRoom> {
    const listing = await this.listingFor(name, options);
    if (listing.rival?.isOpen && !listing.hosted?.isOpen) listing.hosted = listing.rival;
    if (listing.hosted?.process.isPaused) await this.answers(listing.hosted);
    const { hosted, creating } = listing;
    if (hosted?.isOpen && !hosted.process.isPaused) return hosted;
    return creating ?? this.fill(listing, options);
  }

  /** Makes a room whether or not its world has one. */
  async create(name: string, options: object): Promise<HostedRoom> {
    return this.fill(await this.listingFor(name, options), options);
  }

  /** Opens again each world whose room is one of these, unless a client has done so. */
  async reopen(ended: readonly HostedRoom[]): Promise<void> {
    const listings = [...this.listings.values()].filter(({ hosted }) => hosted && ended.includes(hosted));
    await Promise.all(listings.map(({ name, options }) => this.findOrCreate(name, options)));
  }

  private async listingFor(name: string, options: object): Promise<Listing> {
    const world = await this.classOf(name).worldOf?.({ ...this.baseOptions, ...options });
    const key = JSON.stringify([name, world === null || world === undefined ? null : String(world)]);
    const listing = this.listings.get(key) ?? { name, options };
    this.listings.set(key, listing);
    return listing;
  }

  private async fill(listing: Listing, options: object): Promise<HostedRoom> {
    const { around, rooms } = this;
    if (around.scheduler.time.now() < this.downUntil) throw new Unreachable('the server is down');
    const hosted = new HostedRoom(around, this.classOf(listing.name), (process) =>
      virtualNetwork(this, around.scheduler, process),
    );
    const roomId = rooms.push(hosted) === 1 ? 'simulated' : `simulated${rooms.length}`;
    const creating = hosted.create(listing.name, roomId, { ...this.baseOptions, ...options }).then(() => hosted);
    listing.creating = creating;
    try {
      await creating;
      // One that was paused as it opened may have been taken over meanwhile.
      const isSuperseded = listing.hosted?.isOpen && rooms.indexOf(listing.hosted) > rooms.indexOf(hosted);
      if (isSuperseded) listing.rival = hosted;
      else Object.assign(listing, { hosted, options });
      return hosted;
    } finally {
      if (listing.creating === creating) listing.creating = undefined;
    }
  }
}
