import type { RoomTime } from '../../room/time.ts';
import { capacityAbove, grown } from '../../wire/growth.ts';
import type { Bucket } from '../interest/buckets.ts';
import type { View } from '../interest/view.ts';
import type { WatchLog } from '../interest/views.ts';
import type { Published } from './published.ts';

/** One tick's moves, each with what held before it. They are written over when the ring comes round. */
interface MovesOfTick {
  tick: number;
  count: number;
  /** Null where the entity was created. */
  readonly buckets: (Bucket | null)[];
  readonly owners: number[];
  /** How many ticks earlier the entity's move before was, and its place among those of that tick. */
  readonly ages: number[];
  readonly places: number[];
}

interface WatchChange {
  readonly tick: number;
  readonly bucket: Bucket;
  readonly watched: boolean;
}

/** Who had which entity in view over the last ticks. Only a room that rewinds keeps it. */
export class PastSight implements WatchLog {
  private readonly time: RoomTime;
  private readonly published: Published;
  private readonly ring: readonly MovesOfTick[];
  /** By slot: the place of its last move among those of that tick. */
  private places = new Int32Array(0);
  private readonly watches = new WeakMap<View, WatchChange[]>();

  constructor(time: RoomTime, published: Published, ticks: number) {
    this.time = time;
    this.published = published;
    this.ring = Array.from({ length: ticks }, () => ({
      tick: 0,
      count: 0,
      buckets: [],
      owners: [],
      ages: [],
      places: [],
    }));
  }

  /** Ahead of a change of the entity's bucket or owner. A new one comes from null. */
  noteMove(slot: number, from: Bucket | null): void {
    const { tick } = this.time;
    const moves = this.ring[tick % this.ring.length];
    if (moves.tick !== tick) moves.count = 0;
    if (slot >= this.places.length) this.places = grown(this.places, capacityAbove(slot));
    const place = moves.count++;
    moves.tick = tick;
    moves.buckets[place] = from;
    moves.owners[place] = from ? this.published.ownerOf(slot) : 0;
    moves.ages[place] = from ? Math.min(tick - this.published.movedAt(slot), this.ring.length) : 0;
    moves.places[place] = this.places[slot];
    this.places[slot] = place;
  }

  noteWatch(view: View, bucket: Bucket, watched: boolean): void {
    const { tick } = this.time;
    const changes = this.watches.get(view) ?? [];
    if (changes.length === 0) this.watches.set(view, changes);
    if (changes[0]?.tick < tick - this.ring.length * 2) {
      const kept = changes.findIndex((change) => change.tick >= tick - this.ring.length);
      changes.splice(0, kept < 0 ? changes.length : kept);
    }
    changes.push({ tick, bucket, watched });
  }

  /** Whether the entity was in the view as that tick was sent, which is within the ring. */
  wasInView(view: View, slot: number, tick: number): boolean {
    const { published, ring } = this;
    let bucket = published.bucketOf(slot);
    let owner = published.ownerOf(slot);
    let place = this.places[slot];
    for (let movedAt = published.movedAt(slot); bucket && movedAt > tick; ) {
      const moves = ring[movedAt % ring.length];
      bucket = moves.buckets[place];
      owner = moves.owners[place];
      movedAt -= moves.ages[place];
      place = moves.places[place];
    }
    return bucket !== null && (owner === view.session.slot || this.wasWatched(view, bucket, tick));
  }

  private wasWatched(view: View, bucket: Bucket, tick: number): boolean {
    const changes = this.watches.get(view) ?? [];
    let watched = view.watched.has(bucket);
    for (let i = changes.length - 1; i >= 0 && changes[i].tick > tick; i--)
      if (changes[i].bucket === bucket) watched = !changes[i].watched;
    return watched;
  }
}
