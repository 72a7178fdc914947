import { BY_RULE, OWNER_ALONE } from '../../room/audiences.ts';
import type { Realm } from '../../room/realm.ts';
import type { Grid } from '../../world/grid.ts';
import { AUDIENCE, type EntityStore, SCOPE } from '../../world/store.ts';
import { type Bucket, type Buckets, CELL_SLACK, EVERYWHERE } from './buckets.ts';

/** Says which bucket an entity belongs in, from its scope, its audience and its position. */
export class Placement {
  /** By slot: the bucket of each entity that has a rule. */
  readonly ruled = new Map<number, Bucket>();
  private readonly realm: Realm;
  private readonly store: EntityStore;
  private readonly buckets: Buckets;
  private readonly grid: Grid | undefined;
  private readonly point = new Float64Array(3);

  constructor(realm: Realm, buckets: Buckets, grid: Grid | undefined) {
    this.realm = realm;
    this.store = realm.store;
    this.buckets = buckets;
    this.grid = grid;
  }

  bucketFor(slot: number, current: Bucket | null): Bucket {
    const { buckets } = this;
    const audience = this.store.get(slot, AUDIENCE);
    if (audience === OWNER_ALONE) return buckets.hidden;
    if (audience === BY_RULE) return this.ruled.get(slot) ?? buckets.hidden;
    return buckets.cell(buckets.layer(this.scopeOf(slot), audience), this.cellOf(slot, current));
  }

  /** The id of the scope whose players see the entity. */
  scopeOf(slot: number): number {
    const { scopes } = this.realm;
    return this.store.get(slot, SCOPE) === 0 ? 0 : scopes.seenThrough(scopes.at(slot)).$id;
  }

  /** The key of the entity's cell. It keeps the cell of `current` while it is within the slack. */
  cellOf(slot: number, current: Bucket | null): number {
    const { grid, point, store } = this;
    const table = store.tableAt(slot);
    if (!grid || !table.plan.position) return EVERYWHERE;
    grid.readRow(table, store.rowAt(slot), point);
    if (!current || current.key === EVERYWHERE) return grid.keyAt(point);
    const stays = this.isNearCell(0, current.a) && this.isNearCell(1, current.b) && this.isNearCell(2, current.c);
    return stays ? current.key : grid.keyAt(point);
  }

  private isNearCell(axis: number, cell: number): boolean {
    const { min, cellSize } = this.grid as Grid;
    return Math.abs((this.point[axis] - min) / cellSize - cell - 0.5) <= 0.5 + CELL_SLACK;
  }
}
