import { TextTable } from '../encode/texts.ts';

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
  // Its tile's coordinates.
  readonly a: number;
  readonly b: number;
  readonly c: number;
  /** Slots, kept by `Published`. A member keeps its place, so there are gaps, which hold 0. The last is never one. */
  readonly members: number[] = [];
  /** How many members it has. */
  size = 0;
  /** Places that were gaps once. */
  private readonly gaps: number[] = [];
  // The numbers of viewers, kept by `Views`.
  /** Those that have its members. */
  readonly watchers: number[] = [];
  /** Those that get its members with this tick's frame. */
  readonly entering: number[] = [];

  constructor(id: number, layer: Layer | null, key: number, side: number) {
    this.id = id;
    this.layer = layer;
    this.key = key;
    this.a = key % side;
    this.b = Math.floor(key / side) % side;
    this.c = Math.floor(key / side / side);
  }

  /** Returns its place. */
  add(slot: number): number {
    const { members, gaps } = this;
    let place = gaps.pop() ?? members.length;
    while (place > members.length || (place === members.length && gaps.length > 0))
      place = gaps.pop() ?? members.length;
    members[place] = slot;
    this.size++;
    return place;
  }

  remove(place: number): void {
    const { members } = this;
    members[place] = 0;
    this.size--;
    if (place < members.length - 1) this.gaps.push(place);
    while (members.length > this.size && members[members.length - 1] === 0) members.pop();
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

/** A room's layers and buckets. They exist only while something is in them or looks at them. */
export class Buckets {
  readonly byId: (Bucket | null)[] = [];
  /** Each bucket's `watchers`, so that handing out a tick's pieces need not touch the buckets. */
  readonly watchersById: number[][] = [];
  /** Nobody watches it. */
  readonly hidden: Bucket;
  /** What everyone sees of the whole room. A view watches each of its tiles in reach, however empty. */
  readonly world: Layer;
  private readonly side: number;
  /** By scope, then by team. */
  private readonly layers = new Map<number, Map<number, Layer>>();
  private readonly freeIds: number[] = [];
  private readonly maybeUnused: Bucket[] = [];
  private readonly textAllowance: { spareTexts: number };
  private textTables = 0;

  constructor(mostTexts: number, tilesAlongAnAxis: number) {
    this.textAllowance = { spareTexts: mostTexts };
    this.side = tilesAlongAnAxis;
    this.hidden = this.createAlone();
    this.world = this.createLayer(0, 0);
  }

  layer(scope: number, team: number): Layer {
    return this.existingLayer(scope, team) ?? this.createLayer(scope, team);
  }

  existingLayer(scope: number, team: number): Layer | undefined {
    return scope === 0 && team === 0 ? this.world : this.layers.get(scope)?.get(team);
  }

  inLayer(layer: Layer, key: number): Bucket {
    let bucket = layer.buckets.get(key);
    if (!bucket) layer.buckets.set(key, (bucket = this.create(layer, key)));
    return bucket;
  }

  /** A bucket that is in no layer. */
  createAlone(): Bucket {
    return this.create(null, EVERYWHERE);
  }

  /** Has `sweep` check whether the bucket is still in use. */
  review(bucket: Bucket): void {
    if (bucket.members.length === 0 && bucket.watchers.length === 0) this.maybeUnused.push(bucket);
  }

  sweep(): void {
    while (this.maybeUnused.length > 0) {
      const bucket = this.maybeUnused.pop() as Bucket;
      const { layer, id, members, watchers, entering } = bucket;
      if (members.length + watchers.length + entering.length > 0 || bucket === this.hidden || this.byId[id] !== bucket)
        continue;
      this.byId[id] = null;
      this.freeIds.push(id);
      if (layer?.buckets.delete(bucket.key) && layer.buckets.size === 0 && layer !== this.world)
        this.deleteLayer(layer);
    }
  }

  private create(layer: Layer | null, key: number): Bucket {
    const bucket = new Bucket(this.freeIds.pop() ?? this.byId.length, layer, key, this.side);
    this.byId[bucket.id] = bucket;
    this.watchersById[bucket.id] = bucket.watchers;
    return bucket;
  }

  private createLayer(scope: number, team: number): Layer {
    const layer = new Layer(scope, team, new TextTable(this.textTables++, this.textAllowance));
    this.layers.set(scope, (this.layers.get(scope) ?? new Map()).set(team, layer));
    return layer;
  }

  private deleteLayer({ scope, team, texts }: Layer): void {
    const ofScope = this.layers.get(scope);
    texts.release();
    if (ofScope?.delete(team) && ofScope.size === 0) this.layers.delete(scope);
  }
}
