import type { Vector2 } from '../../codec/codec.ts';
import { Op } from '../../protocol/records.ts';
import { RateLimit } from '../../room/rate.ts';
import type { Realm } from '../../room/realm.ts';
import type { Column } from '../../world/columns.ts';
import type { Grid } from '../../world/grid.ts';
import { type AnyHandle, Handle } from '../../world/handle.ts';
import { guarded } from '../../world/listeners.ts';
import { grown } from '../../world/table.ts';
import type { Router } from '../delivery/router.ts';
import type { Viewer } from '../delivery/viewer.ts';
import type { Settings } from '../options.ts';
import { type Bucket, CELL_SLACK, EVERYWHERE, type Layer, removeAt, SHOWN_OWNER } from './buckets.ts';

// As shares of a cell: how far a centre moves before its cells are chosen again, and how much farther than it was
// taken a cell must be before it is dropped.
const DRIFT = 1 / 8;
const LINGER = 1 / 4;
/** Seconds of an unused budget that a client may spend at once. */
const BUDGET_BURST_SECONDS = 0.25;

/** The gap between a point and a cell along one axis, both in cells. */
const gap = (point: number, cell: number): number =>
  point < cell ? cell - point : point > cell + 1 ? point - cell - 1 : 0;

function squaredGap(point: Float64Array, a: number, b: number, c: number): number {
  const x = gap(point[0], a);
  const y = gap(point[1], b);
  const z = gap(point[2], c);
  return x * x + y * y + z * z;
}

/**
 * Decides which buckets each viewer watches. A bucket is dropped before the tick's changes are routed and entered
 * after, so a viewer never gets a change from a place that it may no longer see.
 */
export class Interest {
  private readonly realm: Realm;
  private readonly router: Router;
  private readonly settings: Settings;
  private readonly joined: Bucket[] = [];
  /** By slot: the cell that each entity with a rule was last in. */
  private readonly homes = new Map<number, Bucket>();
  /** By viewer: the position that its followed entity had when its cells were last chosen. */
  private chosenAt = new Float64Array(0);
  // The centre and the anchor, in cells.
  private readonly now = new Float64Array(3);
  private readonly before = new Float64Array(3);

  constructor(realm: Realm, router: Router, settings: Settings) {
    this.realm = realm;
    this.router = router;
    this.settings = settings;
  }

  focus(viewers: readonly Viewer[]): void {
    const { grid, store } = this.router;
    const drift = grid ? grid.cellSize * DRIFT : 0;
    for (let i = 0; i < viewers.length; i++) {
      const viewer = viewers[i];
      const table = viewer.followedTable;
      if (viewer.outlook !== viewer.session.outlook || (table !== null && !store.isLive(viewer.followed))) {
        this.adoptOutlook(viewer);
        this.chooseBuckets(viewer, true);
      } else if (table !== null) {
        const { numbers } = table;
        const { followedAt } = viewer;
        const at = viewer.number * 3;
        const x = numbers[followedAt] - this.chosenAt[at];
        const y = numbers[followedAt + 1] - this.chosenAt[at + 1];
        const z = table.plan.positionAxes === 3 ? numbers[followedAt + 2] - this.chosenAt[at + 2] : 0;
        if (!(x * x + y * y + z * z <= drift * drift)) this.chooseBuckets(viewer, false);
      }
    }
  }

  /** Asks each rule about each viewer that is in range of its entity. */
  applyRules(): void {
    const { router, realm } = this;
    const { buckets, placement, store } = router;
    const { ruled } = placement;
    for (const [slot, rule] of realm.audiences.rules) {
      if (!router.encoders[store.tableAt(slot).index]) continue;
      let bucket = ruled.get(slot);
      if (!bucket) ruled.set(slot, (bucket = buckets.create(null, EVERYWHERE)));
      const key = placement.cellOf(slot, this.homes.get(slot) ?? null);
      const home = buckets.existingLayer(placement.scopeOf(slot), 0)?.buckets.get(key);
      if (home) this.homes.set(slot, home);
      const entity = store.handleAt(slot);
      const passes = (viewer: Viewer): boolean =>
        entity.exists && !viewer.session.left && guarded(realm.report, rule, viewer.session.player, entity) === true;
      const allowed = new Set(home ? [...home.watchers, ...home.joining].filter(passes) : []);
      if (!entity.exists) continue;
      for (const viewer of [...bucket.watchers]) if (!allowed.delete(viewer)) this.drop(viewer, bucket);
      for (const viewer of allowed) if (viewer.connection.viewer === viewer) this.join(viewer, bucket);
    }
  }

  /** Makes watchers of those who entered, once the tick's changes have gone to those who were there already. */
  admitJoiners(): void {
    while (this.joined.length > 0) {
      const bucket = this.joined.pop() as Bucket;
      while (bucket.joining.length > 0) bucket.addWatcher(bucket.joining.pop() as Viewer);
    }
  }

  /** Takes apart the buckets of entities that were deleted or no longer have a rule. */
  dissolveRules(): void {
    const { buckets } = this.router;
    const { ruled } = this.router.placement;
    for (const [slot, bucket] of ruled) {
      if (bucket.members.length > 0) continue;
      for (const viewer of bucket.watchers.splice(0)) viewer.watched.delete(bucket);
      buckets.review(bucket);
      ruled.delete(slot);
      this.homes.delete(slot);
    }
  }

  forget(viewer: Viewer): void {
    for (const bucket of viewer.watched) {
      bucket.removeWatcher(viewer);
      removeAt(bucket.joining, bucket.joining.indexOf(viewer));
      this.router.buckets.review(bucket);
    }
    viewer.watched.clear();
  }

  private adoptOutlook(viewer: Viewer): void {
    const { area, cells, team, view, outlook } = viewer.session;
    const scopes = [0, ...(area ? [area, ...cells] : []).map((scope) => scope.$id)];
    viewer.layers = scopes.flatMap((scope) =>
      (team === 0 ? [0] : [0, team]).map((each) => this.router.buckets.layer(scope, each)),
    );
    viewer.radius = view.radius ?? this.settings.viewRadius ?? 0;
    viewer.outlook = outlook;
    viewer.hasNotes = viewer.needsCare = true;
    if (this.router.grid) this.findCentre(viewer, this.router.grid);
    const rate = view.bytesPerSecond ?? this.settings.bytesPerSecond ?? Infinity;
    if (rate === viewer.budgetRate) return;
    const burst = rate * Math.max(BUDGET_BURST_SECONDS, 1 / this.settings.tickRate);
    viewer.budget = rate === Infinity ? null : new RateLimit(rate, burst, this.realm.now);
    viewer.budgetRate = rate;
  }

  private findCentre(viewer: Viewer, grid: Grid): void {
    const { store } = this.realm;
    const { view, character } = viewer.session;
    const placed = (entity: AnyHandle | null): boolean => entity?.$table.plan.position !== undefined;
    if (view.centre instanceof Handle && !view.centre.exists) {
      // The entity that it followed is gone, so it goes back to its character, or stays where it is.
      const [x, y, z] = viewer.centre;
      view.centre =
        placed(character) || !viewer.hasCentre ? null : grid.dimensions === 3 ? ({ x, y, z } as Vector2) : { x, y };
    }
    const centre = view.centre ?? (placed(character) ? character : null);
    viewer.hasCentre = centre !== null;
    viewer.followedTable = null;
    if (centre instanceof Handle) {
      const { plan } = centre.$table;
      viewer.followed = store.slotOf(centre);
      viewer.followedTable = centre.$table;
      viewer.followedAt = centre.$row * plan.numbers + (plan.position as Column).at;
    } else if (centre) {
      grid.readPoint(centre as Vector2, viewer.centre);
    }
  }

  private moveAnchor(viewer: Viewer, grid: Grid): void {
    const { centre, anchor, followedTable, followedAt, number } = viewer;
    if (number * 3 >= this.chosenAt.length) this.chosenAt = grown(this.chosenAt, number * 6);
    for (let axis = 0; axis < 3; axis++) {
      this.now[axis] = (centre[axis] - grid.min) / grid.cellSize;
      this.before[axis] = (anchor[axis] - grid.min) / grid.cellSize;
      anchor[axis] = centre[axis];
      if (followedTable && axis < followedTable.plan.positionAxes)
        this.chosenAt[number * 3 + axis] = followedTable.numbers[followedAt + axis];
    }
  }

  private chooseBuckets(viewer: Viewer, afresh: boolean): void {
    const { grid, buckets } = this.router;
    const { now } = this;
    if (grid) this.moveAnchor(viewer, grid);
    const reach = grid ? viewer.radius / grid.cellSize + CELL_SLACK + DRIFT : 0;
    const kept = (reach + LINGER) * (reach + LINGER);
    for (const bucket of viewer.watched) {
      if (bucket.layer === null) continue;
      const inRange =
        bucket.key === EVERYWHERE || (viewer.hasCentre && squaredGap(now, bucket.a, bucket.b, bucket.c) <= kept);
      if (!inRange || (afresh && !viewer.layers.includes(bucket.layer))) this.drop(viewer, bucket);
    }
    for (const layer of viewer.layers) {
      if (afresh) this.join(viewer, buckets.cell(layer, EVERYWHERE));
      if (grid && viewer.hasCentre) this.joinCells(viewer, layer, grid, reach, afresh);
    }
  }

  private joinCells(viewer: Viewer, layer: Layer, grid: Grid, reach: number, afresh: boolean): void {
    const { now, before } = this;
    const last = grid.side - 1;
    const depth = grid.dimensions === 3 ? reach : 0;
    for (let c = Math.max(0, Math.floor(now[2] - depth)); c <= now[2] + depth && c <= last; c++) {
      for (let b = Math.max(0, Math.floor(now[1] - reach)); b <= now[1] + reach && b <= last; b++) {
        for (let a = Math.max(0, Math.floor(now[0] - reach)); a <= now[0] + reach && a <= last; a++) {
          // A cell that was in reach last time is watched already, which saves looking it up.
          if (squaredGap(now, a, b, c) > reach * reach || (!afresh && squaredGap(before, a, b, c) < reach * reach))
            continue;
          this.join(viewer, this.router.buckets.cell(layer, grid.keyOf(a, b, c)));
        }
      }
    }
  }

  private join(viewer: Viewer, bucket: Bucket): void {
    if (viewer.watched.has(bucket)) return;
    viewer.watched.add(bucket);
    viewer.entering.push(bucket);
    viewer.needsCare = true;
    if (bucket.joining.push(viewer) === 1) this.joined.push(bucket);
  }

  private drop(viewer: Viewer, bucket: Bucket): void {
    const { buckets } = this.router;
    viewer.watched.delete(bucket);
    viewer.dropped.push(bucket);
    viewer.needsCare = true;
    bucket.removeWatcher(viewer);
    buckets.review(bucket);
    if (viewer.backlog) return;
    for (const slot of bucket.members)
      if (buckets.get(slot, SHOWN_OWNER) !== viewer.slot) this.router.records.to(viewer.address).op(slot, Op.leave);
  }
}
