import { capacityAbove, grown } from '../../wire/growth.ts';
import { slotOf } from '../../wire/net-id.ts';
import type { EntityStore } from '../../world/store.ts';
import type { Bucket, Buckets } from '../interest/buckets.ts';
import type { View } from '../interest/view.ts';
import { Reusable } from '../reusable.ts';

// The int32s that are kept for each slot.
const BUCKET = 0;
/** Counted from 1, so that 0 means in no bucket. */
const PLACE_IN_BUCKET = 1;
const OWNER = 2;
const MOVED_AT = 3;
const TRANSFERRED_AT = 4;
const OWNER_NEWS_AT = 5;
const SLOT_INTS = 6;

/** Each entity's bucket and owner as clients were last told them. Only the router changes this. */
export class Published {
  /** This tick's moves, transfers and deletions: each one's slot, and its bucket and owner before. */
  readonly moves = { slots: new Reusable<number>(), from: new Reusable<Bucket>(), owners: new Reusable<number>() };
  private readonly store: EntityStore;
  private readonly buckets: Buckets;
  private slots = new Int32Array(0);

  constructor(store: EntityStore, buckets: Buckets) {
    this.store = store;
    this.buckets = buckets;
  }

  /** Null for a new entity, or a local one. */
  bucketOf(slot: number): Bucket | null {
    const { slots } = this;
    const at = slot * SLOT_INTS;
    return at < slots.length && slots[at + PLACE_IN_BUCKET] > 0 ? this.buckets.byId[slots[at + BUCKET]] : null;
  }

  /** The slot of the player, or 0. */
  ownerOf(slot: number): number {
    return this.slots[slot * SLOT_INTS + OWNER];
  }

  /** The last tick on which it arrived, or changed bucket or owner. */
  movedAt(slot: number): number {
    return this.slots[slot * SLOT_INTS + MOVED_AT];
  }

  transferredAt(slot: number): number {
    return this.slots[slot * SLOT_INTS + TRANSFERRED_AT];
  }

  /** The last tick on which its owner may have had news of it. */
  ownerNewsAt(slot: number): number {
    return this.slots[slot * SLOT_INTS + OWNER_NEWS_AT];
  }

  /** Whether the view's player owns the entity, or the view watches its bucket. */
  isInView(view: View, netId: number): boolean {
    const slot = slotOf(netId);
    const bucket = this.store.entityOf(netId) && this.bucketOf(slot);
    return bucket !== null && (this.ownerOf(slot) === view.session.slot || view.watched.has(bucket));
  }

  insert(slot: number, bucket: Bucket, tick: number): void {
    if ((slot + 1) * SLOT_INTS > this.slots.length) this.slots = grown(this.slots, capacityAbove(slot) * SLOT_INTS);
    const { slots } = this;
    slots[slot * SLOT_INTS + BUCKET] = bucket.id;
    slots[slot * SLOT_INTS + PLACE_IN_BUCKET] = bucket.members.push(slot);
    slots[slot * SLOT_INTS + MOVED_AT] = tick;
  }

  extract(slot: number, bucket: Bucket): void {
    const { slots } = this;
    const place = slots[slot * SLOT_INTS + PLACE_IN_BUCKET];
    const last = bucket.members.pop() as number;
    if (last !== slot) {
      bucket.members[place - 1] = last;
      slots[last * SLOT_INTS + PLACE_IN_BUCKET] = place;
    }
    slots[slot * SLOT_INTS + PLACE_IN_BUCKET] = 0;
    this.buckets.review(bucket);
  }

  /** It is about to change bucket or owner, or to go. */
  noteMove(slot: number, from: Bucket, tick: number): void {
    this.slots[slot * SLOT_INTS + MOVED_AT] = tick;
    this.moves.slots.push(slot);
    this.moves.from.push(from);
    this.moves.owners.push(this.ownerOf(slot));
  }

  noteOwner(slot: number, tick: number): void {
    const { slots } = this;
    slots[slot * SLOT_INTS + OWNER] = this.store.ownerSlotOf(slot);
    slots[slot * SLOT_INTS + TRANSFERRED_AT] = slots[slot * SLOT_INTS + OWNER_NEWS_AT] = tick;
  }

  noteOwnerNews(slot: number, tick: number): void {
    this.slots[slot * SLOT_INTS + OWNER_NEWS_AT] = tick;
  }

  endTick(): void {
    const { moves } = this;
    moves.slots.count = moves.from.count = moves.owners.count = 0;
  }
}
