import {
  type Claim,
  type ClaimOptions,
  type Commit,
  type Database,
  type Key,
  type Kind,
  LEASE_MS,
  labelOf,
  NOTHING_STORED,
  type Stored,
} from '../database.ts';
import { retired, takenOver } from './refusals.ts';

interface Holder {
  expiresAt: number;
  commits: number;
  readonly wanted: Set<Entry>;
}

interface Entry {
  readonly key: Key;
  stored: Stored;
  epoch: number;
  holder: Holder | undefined;
}

/** A database that lasts as long as this object, for the simulator. */
export class MemoryDatabase implements Database {
  private readonly now: () => number;
  private readonly holders = new Map<string, Holder>();
  private readonly entries = new Map<string, Entry>();

  constructor(now: () => number) {
    this.now = now;
  }

  async enrol(holder: string): Promise<void> {
    if (!this.holders.has(holder))
      this.holders.set(holder, { expiresAt: this.now() + LEASE_MS, commits: 0, wanted: new Set() });
  }

  async claim(id: string, key: Key, { ask, takeOver }: ClaimOptions = {}): Promise<Claim> {
    const holder = this.holderOf(id);
    const other = this.entries.get(labelOf(key))?.holder;
    if (other && other !== holder) {
      const isExpired = this.now() >= other.expiresAt;
      if (ask) other.wanted.add(this.entries.get(labelOf(key)) as Entry);
      if (!isExpired || !takeOver) return { state: 'held', isExpired };
      this.remove(other);
    }
    const entry = this.entries.get(labelOf(key)) ?? { key, stored: NOTHING_STORED, epoch: 0, holder };
    this.entries.set(labelOf(key), entry);
    entry.holder = holder;
    holder.wanted.delete(entry);
    return { state: 'claimed', epoch: ++entry.epoch, stored: entry.stored };
  }

  async commit({ holder: id, number, writes }: Commit): Promise<readonly Key[]> {
    const holder = this.holderOf(id);
    const due = number > holder.commits ? writes : [];
    for (const { key, epoch } of due) {
      const entry = this.entries.get(labelOf(key));
      if (entry?.holder !== holder || entry.epoch !== epoch) throw takenOver(key);
    }
    for (const { key, tick, first, next, segments, release } of due) {
      const entry = this.entries.get(labelOf(key)) as Entry;
      const kept = [...entry.stored.segments, ...segments].filter(({ number }) => number >= first);
      entry.stored = { tick, first, next, segments: kept };
      if (release) this.free(entry);
    }
    holder.commits = Math.max(holder.commits, number);
    holder.expiresAt = this.now() + LEASE_MS;
    return Array.from(holder.wanted, ({ key }) => key);
  }

  async retire(id: string): Promise<void> {
    const holder = this.holders.get(id);
    if (holder) this.remove(holder);
  }

  async read(key: Key): Promise<Stored> {
    return this.entries.get(labelOf(key))?.stored ?? NOTHING_STORED;
  }

  async names(kind: Kind): Promise<string[]> {
    const found = [...this.entries.values()].filter(
      ({ key, stored }) => key.kind === kind && stored.next > stored.first,
    );
    return found.map(({ key }) => key.name).sort();
  }

  async close(): Promise<void> {}

  private holderOf(id: string): Holder {
    const holder = this.holders.get(id);
    if (holder) return holder;
    throw retired();
  }

  private remove(holder: Holder): void {
    for (const [id, each] of this.holders) if (each === holder) this.holders.delete(id);
    for (const entry of this.entries.values()) if (entry.holder === holder) this.free(entry);
  }

  private free(entry: Entry): void {
    entry.holder?.wanted.delete(entry);
    entry.holder = undefined;
    if (entry.stored.first === entry.stored.next) this.entries.delete(labelOf(entry.key));
  }
}
