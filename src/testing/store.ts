import { type Database, type Kind, labelOf, StorageError } from '../storage/database.ts';
import { MemoryDatabase } from '../storage/drivers/memory.ts';
import { seededRandom } from './random.ts';
import type { VirtualProcess } from './virtual-process.ts';
import { VirtualTime } from './virtual-time.ts';

/** The database that all rooms of a simulation share. It can be passed on to the next. */
export interface SimulatedStore {
  /** While true, every call fails and changes nothing. */
  down: boolean;
  /** Virtual milliseconds from a call to its answer. It takes effect halfway. With 0, no time has to pass. */
  latency: number;
  /** The share of calls, from 0 to 1, that take effect and then fail as if they had not. */
  lostAcknowledgements: number;
  /** The worlds or the accounts that are stored. */
  names(kind: Kind): Promise<string[]>;
}

/** One process's way to the store. */
export interface StoreConnection {
  readonly database: Database;
  /** Frees all that the process holds, as SQLite does once it is dead. */
  retireHolders(): void;
}

/** A room that is turned away is taken to try again within this time, or else to have given up. */
const LONGEST_RETRY_MS = 2000;

/** What a process cannot have until virtual time has passed, each with when it will have stopped waiting. */
type Awaited = Map<unknown, number>;

export class Store implements SimulatedStore {
  down = false;
  latency = 0;
  lostAcknowledgements = 0;
  /** Counts over every simulation that it has served, so that no two processes draw the same names. */
  connections = 0;
  readonly memory = new MemoryDatabase(() => this.timeBefore + this.time.now());
  private time = new VirtualTime();
  private timeBefore = 0;
  private random = seededRandom(0);
  private readonly awaited = new Map<VirtualProcess, Awaited>();

  /** Whether a hook that is under way may be waiting for the store, and so for virtual time. */
  get isAwaited(): boolean {
    const now = this.time.now();
    return [...this.awaited].some(([{ isDead }, awaited]) => !isDead && [...awaited.values()].some((end) => end > now));
  }

  names(kind: Kind): Promise<string[]> {
    return this.memory.names(kind);
  }

  /** Its clock goes on from where the last simulation's stopped. */
  serve(time: VirtualTime, seed: number): void {
    this.timeBefore += this.time.now();
    this.time = time;
    this.random = seededRandom(seed ^ 0x570e);
    this.awaited.clear();
  }

  connect(process: VirtualProcess): StoreConnection {
    const { memory } = this;
    const holders = new Set<string>();
    const awaited: Awaited = new Map();
    const call = <Value>(work: () => Promise<Value>): Promise<Value> => this.call(process, awaited, work);
    this.awaited.set(process, awaited);
    this.connections++;
    const database: Database = {
      enrol: (holder) =>
        call(() => {
          holders.add(holder);
          return memory.enrol(holder);
        }),
      claim: (holder, key, options) =>
        call(async () => {
          const claim = await memory.claim(holder, key, options);
          if (claim.state === 'held') awaited.set(labelOf(key), this.time.now() + LONGEST_RETRY_MS);
          else awaited.delete(labelOf(key));
          return claim;
        }),
      commit: (commit) => call(() => memory.commit(commit)),
      retire: (holder) => call(() => memory.retire(holder)),
      read: (key) => call(() => memory.read(key)),
      names: (kind) => call(() => memory.names(kind)),
      close: async () => {},
    };
    const retireHolders = (): void => {
      for (const holder of holders) void memory.retire(holder);
    };
    return { database, retireHolders };
  }

  /** The call of a process that has died is lost on its way, in either direction, and never settles. */
  private async call<Value>(process: VirtualProcess, awaited: Awaited, work: () => Promise<Value>): Promise<Value> {
    const half = this.latency / 2;
    const travel = (arrive: (task: () => void) => void): Promise<void> =>
      new Promise((resolve) => (half > 0 ? this.time.after(half, () => arrive(resolve)) : arrive(resolve)));
    if (half > 0) awaited.set(work, Infinity);
    await travel((task) => task());
    if (process.isDead) return new Promise(() => {});
    const [outcome] = await Promise.allSettled([this.apply(work)]);
    await travel(process.run);
    awaited.delete(work);
    if (outcome.status === 'fulfilled') return outcome.value;
    if (outcome.reason?.code === 'unavailable') awaited.set(this, this.time.now() + LONGEST_RETRY_MS);
    throw outcome.reason;
  }

  private async apply<Value>(work: () => Promise<Value>): Promise<Value> {
    if (this.down) throw new StorageError('unavailable', 'The simulated store is down');
    const value = await work();
    if (this.lostAcknowledgements > 0 && this.random() < this.lostAcknowledgements)
      throw new StorageError('unavailable', "The simulated store's answer was lost");
    return value;
  }
}
