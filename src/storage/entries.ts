import type { ImageEntity, Json } from '../room/images/image.ts';
import { Absent } from '../world/references.ts';
import type { EntityStore } from '../world/store.ts';
import { Listed } from './log/ledger.ts';

/** What saving knows of one entity. */
export class Entry extends Listed {
  /** The same for all its life, in any world or account. */
  readonly id: number;
  /** 0 for a dormant one. */
  readonly slot: number;
  /** Its rank by age, or 0 until it has one. */
  order = 0;
  /** Its `Placing` as last written. */
  place = '';
  /** The round in which it was last written whole. */
  round = 0;
  /** Its stored fields that this catalog does not have. */
  unknown: Readonly<Record<string, Json>> | undefined = undefined;
  /** The dormant entities that it contains. */
  inside: Entry[] | undefined = undefined;
  /** All of an entity that this catalog cannot make, and that is kept for one which can. */
  dormant: ImageEntity | undefined = undefined;

  constructor(id: number, slot: number) {
    super();
    this.id = id;
    this.slot = slot;
  }
}

const FEWEST_TO_PRUNE = 64;

/** The lasting ids of a room's saved entities, and of those elsewhere that its fields refer to. */
export class Entries {
  private readonly store: EntityStore;
  private readonly bySlot: (Entry | undefined)[] = [];
  private readonly byId = new Map<number, Entry>();
  /** By id; and each one's id, by its net id. */
  private readonly absent = new Map<number, Absent>();
  private readonly absentIds = new Map<number, number>();
  private absences = 0;
  private pruneAt = FEWEST_TO_PRUNE;
  private lastId: number;
  private lastOrder = 0;

  /** Ids count up from a random start, so that rooms need not agree on them. */
  constructor(store: EntityStore, random: () => number) {
    this.store = store;
    this.lastId = Math.floor(random() * 2 ** 26) * 2 ** 26 + Math.floor(random() * 2 ** 26);
  }

  get isEmpty(): boolean {
    return this.byId.size === 0;
  }

  at(slot: number): Entry | undefined {
    return this.bySlot[slot];
  }

  withId(id: number): Entry | undefined {
    return this.byId.get(id);
  }

  ensure(slot: number): Entry {
    return this.bySlot[slot] ?? this.add(slot, this.newId());
  }

  add(slot: number, id: number): Entry {
    const entry = new Entry(id, slot);
    while (this.bySlot.length < slot) this.bySlot.push(undefined);
    this.bySlot[slot] = entry;
    this.byId.set(id, entry);
    return entry;
  }

  remove(entry: Entry): void {
    this.bySlot[entry.slot] = undefined;
    this.byId.delete(entry.id);
  }

  newId(): number {
    do this.lastId++;
    while (this.byId.has(this.lastId));
    return this.lastId;
  }

  newOrder(): number {
    return ++this.lastOrder;
  }

  noteOrder(order: number): void {
    this.lastOrder = Math.max(this.lastOrder, order);
  }

  /** What a field holds for an entity that is not in the room. */
  absentFor(id: number): Absent {
    let absent = this.absent.get(id);
    if (!absent) this.absent.set(id, (absent = new Absent(++this.absences)));
    this.absentIds.set(absent.netId, id);
    return absent;
  }

  /** The net id that fields have held for it, if any have. */
  netIdWhileAbsent(id: number): number | undefined {
    return this.absent.size === 0 ? undefined : this.absent.get(id)?.netId;
  }

  idOfAbsent(netId: number): number {
    return this.absentIds.get(netId) ?? 0;
  }

  /** Forgets those that no field refers to, once there are enough for that to be worth a search. */
  pruneAbsent(): void {
    if (this.absent.size < this.pruneAt) return;
    for (const [id, { netId }] of this.absent) {
      if (this.store.references.isHeld(netId)) continue;
      this.absent.delete(id);
      this.absentIds.delete(netId);
    }
    this.pruneAt = 2 * this.absent.size + FEWEST_TO_PRUNE;
  }
}
