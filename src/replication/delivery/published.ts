import type { RoomTime } from '../../room/time.ts';
import { capacityAbove, grown } from '../../wire/growth.ts';
import { slotOf } from '../../wire/net-id.ts';
import { pastTick } from '../../wire/ticks.ts';
import type { EntityStore } from '../../world/store.ts';
import type { Bucket, Buckets } from '../interest/buckets.ts';
import type { View } from '../interest/view.ts';
import { Moves } from './moves.ts';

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
  readonly moves = new Moves();
  private readonly store: EntityStore;
  private readonly time: RoomTime;
  private readonly buckets: Buckets;
  private slots = new Int32Array(0);

  constructor({ store, time }: { store: EntityStore; time: RoomTime }, buckets: Buckets) {
    this.store = store;
    this.time = time;
    this.buckets = buckets;
  }

  /** Null for a new entity, or a local one. */
  bucketOf(slot: number): Bucket | null {
    const { slots } = this;
    const at = slot * SLOT_INTS;
    return at < slots.length && slots[at + PLACE_IN_BUCKET] > 0 ? this.buckets.byId[slots[at + BUCKET]] : null;
  }

  /** Its place among its bucket's members. */
  placeOf(slot: number): number {
    return this.slots[slot * SLOT_INTS + PLACE_IN_BUCKET] - 1;
  }

  bucketBefore(move: number): Bucket {
    return this.buckets.byId[this.moves.bucketAt(move)] as Bucket;
  }

  /** The slot of the player, or 0. */
  ownerOf(slot: number): number {
    return this.slots[slot * SLOT_INTS + OWNER];
  }

  /** The last tick on which it arrived, or changed bucket or owner. */
  movedAt(slot: number): number {
    return pastTick(this.slots[slot * SLOT_INTS + MOVED_AT], this.time.tick);
  }

  transferredAt(slot: number): number {
    return pastTick(this.slots[slot * SLOT_INTS + TRANSFERRED_AT], this.time.tick);
  }

  /** The last tick on which its owner may have had news of it. */
  ownerNewsAt(slot: number): number {
    return pastTick(this.slots[slot * SLOT_INTS + OWNER_NEWS_AT], this.time.tick);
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
    slots[slot * SLOT_INTS + PLACE_IN_BUCKET] = bucket.add(slot) + 1;
    slots[slot * SLOT_INTS + MOVED_AT] = tick;
  }

  extract(slot: number, bucket: Bucket): void {
    bucket.remove(this.placeOf(slot));
    this.slots[slot * SLOT_INTS + PLACE_IN_BUCKET] = 0;
    this.buckets.review(bucket);
  }

  /** It is about to change bucket or owner, or to go. */
  noteMove(slot: number, from: Bucket, tick: number): void {
    const at = slot * SLOT_INTS + MOVED_AT;
    this.moves.add(slot, from.id, this.placeOf(slot), this.ownerOf(slot), this.slots[at]);
    this.slots[at] = tick;
  }

  noteOwner(slot: number, tick: number): void {
    const { slots } = this;
    slots[slot * SLOT_INTS + OWNER] = this.store.ownerSlotOf(slot);
    slots[slot * SLOT_INTS + TRANSFERRED_AT] = slots[slot * SLOT_INTS + OWNER_NEWS_AT] = tick;
  }

  noteOwnerNews(slot: number, tick: number): void {
    this.slots[slot * SLOT_INTS + OWNER_NEWS_AT] = tick;
  }
}
