import { capacityAbove, grown } from '../../world/table.ts';
import type { Viewer } from '../delivery/viewer.ts';
import { TextTable } from '../encode/texts.ts';

/** An entity stays in its cell until it is this far outside, as a share of the cell, so a border cannot flicker. */
export const CELL_SLACK = 1 / 16;
/** The key of the bucket for a layer's entities that have no place in the grid. */
export const EVERYWHERE = -1;

/**
 * Entities that exactly the same viewers see. Viewers watch buckets and not entities, so nothing is kept for a
 * pair of the two, and a change goes into one piece whoever sees it.
 */
export class Bucket {
  readonly id: number;
  /** Null for a bucket that holds one entity with a rule, or those that only their owners see. */
  readonly layer: Layer | null;
  readonly key: number;
  // Its cell's coordinates.
  a = 0;
  b = 0;
  c = 0;
  /** Slots. */
  readonly members: number[] = [];
  /** Viewers that have its members. */
  readonly watchers: Viewer[] = [];
  /** The same viewers, by number. */
  readonly watcherNumbers: number[] = [];
  /** Viewers that get its members with this tick's frame. */
  readonly joining: Viewer[] = [];
  /** This tick's pieces that hold all its members, each followed by the slot of the player who is left out of it. */
  snapshot: number[] | null = null;

  constructor(id: number, layer: Layer | null, key: number) {
    this.id = id;
    this.layer = layer;
    this.key = key;
  }

  addWatcher(viewer: Viewer): void {
    this.watchers.push(viewer);
    this.watcherNumbers.push(viewer.number);
  }

  removeWatcher(viewer: Viewer): void {
    const place = this.watcherNumbers.indexOf(viewer.number);
    removeAt(this.watchers, place);
    removeAt(this.watcherNumbers, place);
  }
}

/** What one team, or everyone, sees of one scope. */
export class Layer {
  readonly scope: number;
  readonly team: number;
  readonly texts: TextTable;
  readonly buckets = new Map<number, Bucket>();

  constructor(scope: number, team: number, texts: TextTable) {
    this.scope = scope;
    this.team = team;
    this.texts = texts;
  }
}

// What is kept for each slot, as of the last flush.
const BUCKET = 0;
const PLACE_IN_BUCKET = 1;
export const SHOWN_OWNER = 2;

/** The last tick on which it arrived, or changed bucket or owner. */
export const MOVED_AT = 3;
export const TRANSFERRED_AT = 4;
/** The last tick on which its owner may have had news of it. */
export const OWNER_NEWS_AT = 5;
const SLOT_INTS = 6;

/** Order is not kept. */
export function removeAt(items: unknown[], place: number): void {
  if (place < 0) return;
  items[place] = items[items.length - 1];
  items.pop();
}

/** A room's layers and buckets. They exist only while something is in them or looks at them. */
export class Buckets {
  spareTexts: number;
  readonly byId: (Bucket | null)[] = [];
  /** Each bucket's `watcherNumbers`, so that handing out a tick's pieces need not touch the buckets. */
  readonly watchersById: number[][] = [];
  private readonly freeIds: number[] = [];
  /** Nobody watches it. */
  readonly hidden = this.create(null, EVERYWHERE);
  private readonly world: Layer;
  private readonly side: number;
  private readonly layers = new Map<string, Layer>();
  private readonly maybeUnused: Bucket[] = [];
  private slots = new Int32Array(0);
  private textTables = 0;

  constructor(mostTexts: number, cellsAlongAnAxis: number) {
    this.spareTexts = mostTexts;
    this.side = cellsAlongAnAxis;
    this.world = new Layer(0, 0, new TextTable(this.textTables++, this));
  }

  layer(scope: number, team: number): Layer {
    return this.existingLayer(scope, team) ?? this.addLayer(scope, team);
  }

  existingLayer(scope: number, team: number): Layer | undefined {
    return scope === 0 && team === 0 ? this.world : this.layers.get(`${scope} ${team}`);
  }

  cell(layer: Layer, key: number): Bucket {
    let bucket = layer.buckets.get(key);
    if (bucket) return bucket;
    bucket = this.create(layer, key);
    bucket.a = key % this.side;
    bucket.b = Math.floor(key / this.side) % this.side;
    bucket.c = Math.floor(key / this.side / this.side);
    layer.buckets.set(key, bucket);
    return bucket;
  }

  create(layer: Layer | null, key: number): Bucket {
    const id = this.freeIds.pop() ?? this.byId.length;
    const bucket = new Bucket(id, layer, key);
    this.byId[id] = bucket;
    this.watchersById[id] = bucket.watcherNumbers;
    return bucket;
  }

  get(slot: number, column: number): number {
    return this.slots[slot * SLOT_INTS + column];
  }

  set(slot: number, column: number, value: number): void {
    this.slots[slot * SLOT_INTS + column] = value;
  }

  /** Null for an entity that no flush has placed: a new one, or a local one. */
  of(slot: number): Bucket | null {
    const at = slot * SLOT_INTS;
    return at < this.slots.length && this.slots[at + PLACE_IN_BUCKET] > 0 ? this.byId[this.slots[at + BUCKET]] : null;
  }

  insert(slot: number, bucket: Bucket): void {
    if ((slot + 1) * SLOT_INTS > this.slots.length) this.slots = grown(this.slots, capacityAbove(slot) * SLOT_INTS);
    this.set(slot, BUCKET, bucket.id);
    // Counted from 1, so that 0 means in no bucket.
    this.set(slot, PLACE_IN_BUCKET, bucket.members.push(slot));
  }

  extract(slot: number, bucket: Bucket): void {
    const place = this.get(slot, PLACE_IN_BUCKET);
    const last = bucket.members.pop() as number;
    if (last !== slot) {
      bucket.members[place - 1] = last;
      this.set(last, PLACE_IN_BUCKET, place);
    }
    this.set(slot, PLACE_IN_BUCKET, 0);
    this.review(bucket);
  }

  /** Has `sweep` check whether the bucket is still in use. */
  review(bucket: Bucket): void {
    if (bucket.members.length === 0 && bucket.watchers.length === 0) this.maybeUnused.push(bucket);
  }

  sweep(): void {
    while (this.maybeUnused.length > 0) {
      const bucket = this.maybeUnused.pop() as Bucket;
      const { layer, id, members, watchers, joining } = bucket;
      if (members.length + watchers.length + joining.length > 0 || bucket === this.hidden || this.byId[id] !== bucket)
        continue;
      this.byId[id] = null;
      this.freeIds.push(id);
      layer?.buckets.delete(bucket.key);
      if (!layer || layer === this.world || layer.buckets.size > 0) continue;
      layer.texts.release();
      this.layers.delete(`${layer.scope} ${layer.team}`);
    }
  }

  private addLayer(scope: number, team: number): Layer {
    const layer = new Layer(scope, team, new TextTable(this.textTables++, this));
    this.layers.set(`${scope} ${team}`, layer);
    return layer;
  }
}
