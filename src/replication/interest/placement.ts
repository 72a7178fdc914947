import { BY_RULE, EVERYONE, OWNER_ALONE } from '../../room/audiences.ts';
import type { Joins } from '../../room/joins.ts';
import type { RoomModel } from '../../room/model.ts';
import type { Scopes } from '../../room/scopes.ts';
import type { Grid } from '../../world/grid.ts';
import type { EntityStore } from '../../world/store.ts';
import type { Published } from '../delivery/published.ts';
import type { TextTable } from '../encode/texts.ts';
import { type Bucket, type Buckets, EVERYWHERE } from './buckets.ts';
import type { Views } from './views.ts';

/** Those who are in both audiences. A player is in one team. */
function narrower(a: number, b: number): number {
  if (a === EVERYONE || a === b) return b;
  if (b === EVERYONE) return a;
  return a !== OWNER_ALONE && b !== OWNER_ALONE && (a === BY_RULE || b === BY_RULE) ? BY_RULE : OWNER_ALONE;
}

/** Says which bucket an entity belongs in, from its scope, its audience and its position, and those of its parents. */
export class Placement {
  private readonly store: EntityStore;
  private readonly scopes: Scopes;
  private readonly joins: Joins;
  private readonly grid: Grid | undefined;
  private readonly buckets: Buckets;
  private readonly views: Views;
  private readonly published: Published;
  private readonly ruleBucketOf: (slot: number) => Bucket | undefined;
  private readonly point = new Float64Array(3);

  constructor(
    { store, scopes, joins, viewGrid }: Pick<RoomModel, 'store' | 'scopes' | 'joins' | 'viewGrid'>,
    buckets: Buckets,
    views: Views,
    published: Published,
    ruleBucketOf: Placement['ruleBucketOf'],
  ) {
    this.store = store;
    this.scopes = scopes;
    this.joins = joins;
    this.grid = viewGrid;
    this.buckets = buckets;
    this.views = views;
    this.published = published;
    this.ruleBucketOf = ruleBucketOf;
  }

  bucketFor(slot: number, current: Bucket | null): Bucket {
    const { buckets } = this;
    const audience = this.audienceOf(slot);
    if (audience === OWNER_ALONE) return buckets.hidden;
    if (audience === BY_RULE) return this.ruleBucketOf(this.nearestNarrowed(slot)) ?? buckets.hidden;
    const root = this.store.tree.rootOf(slot);
    const tile = this.tileOf(root, root === slot ? current : this.published.bucketOf(root));
    return this.views.bucketIn(buckets.layer(this.scopeOf(slot), audience), tile);
  }

  /** Where a root has got to within its layer. Undefined if that is a tile which nobody watches. */
  bucketAfterMove(slot: number, current: Bucket): Bucket | undefined {
    const tile = this.tileOf(slot, current);
    return tile === current.key ? current : this.views.watchedIn(current.layer ?? undefined, tile);
  }

  /** The table for an entity's public texts. Null where its audience is not a whole layer's. */
  textsFor(slot: number): TextTable | null {
    const audience = this.audienceOf(slot);
    return audience < 0 ? null : this.buckets.layer(this.scopeOf(slot), audience).texts;
  }

  /** The id of the scope whose players see the entity. */
  scopeOf(slot: number): number {
    return this.store.scopeIdAt(slot) === 0 ? 0 : this.scopes.homeOf(slot).$id;
  }

  /** The key of the entity's tile. It keeps the tile of `current` while it is within the slack. */
  tileOf(slot: number, current: Bucket | null): number {
    const { grid, point, store } = this;
    const table = store.tableAt(slot);
    if (!grid || !table.plan.position) return EVERYWHERE;
    grid.readRow(table, store.rowAt(slot), point);
    if (!current || current.key === EVERYWHERE) return grid.keyAt(point);
    const left =
      grid.hasLeft(point[0], current.a) || grid.hasLeft(point[1], current.b) || grid.hasLeft(point[2], current.c);
    return left ? grid.keyAt(point) : current.key;
  }

  /** Its own audience within those of its parents. With a rule anywhere among them, that is `BY_RULE` at most. */
  audienceOf(slot: number): number {
    const { store } = this;
    if (this.joins.hides(slot)) return OWNER_ALONE;
    let audience = store.audienceAt(slot);
    for (let above = store.tree.parentOf(slot); above !== 0; above = store.tree.parentOf(above)) {
      if (!store.tableAt(above).plan.model.description) return OWNER_ALONE;
      audience = narrower(audience, store.audienceAt(above));
    }
    return audience;
  }

  /** Itself or its nearest parent that is not for everyone. */
  private nearestNarrowed(slot: number): number {
    const { store } = this;
    let at = slot;
    while (store.audienceAt(at) === EVERYONE) at = store.tree.parentOf(at);
    return at;
  }
}
