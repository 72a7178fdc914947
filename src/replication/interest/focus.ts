import type { Vector2 } from '../../codec/codec.ts';
import type { RoomModel } from '../../room/model.ts';
import { NO_TEAM } from '../../room/teams.ts';
import { grown } from '../../wire/growth.ts';
import { type Grid, TILE_SLACK } from '../../world/grid.ts';
import { type AnyHandle, Handle } from '../../world/handle.ts';
import { type Buckets, EVERYWHERE, type Layer } from './buckets.ts';
import type { View } from './view.ts';
import type { Views } from './views.ts';

type Parts = Pick<RoomModel, 'scopes' | 'control' | 'teams' | 'viewSettings' | 'viewGrid'> & {
  readonly buckets: Buckets;
  readonly views: Views;
};

// As shares of a tile: how far a centre moves before its tiles are chosen again, and how much farther than it was
// taken a tile must be before it is dropped.
const DRIFT = 1 / 8;
const LINGER = 1 / 4;

/** The gap between a point and a tile along one axis, both in tiles. */
const gap = (point: number, tile: number): number =>
  point < tile ? tile - point : point > tile + 1 ? point - tile - 1 : 0;

function squaredGap(point: Float64Array, a: number, b: number, c: number): number {
  const x = gap(point[0], a);
  const y = gap(point[1], b);
  const z = gap(point[2], c);
  return x * x + y * y + z * z;
}

const isPlaced = (entity: AnyHandle | null): entity is AnyHandle => entity?.$table.plan.position !== undefined;

/** Chooses each view's buckets by its player's scopes, team and position. */
export class Focus {
  private readonly parts: Parts;
  private readonly views: Views;
  private readonly grid: Grid | undefined;
  private readonly viewRadius: number;
  // By the view's number.
  private readonly layers: (readonly Layer[])[] = [];
  /** The position that its followed entity had when its tiles were last chosen. */
  private chosenAt = new Float64Array(0);
  // The centre and the anchor, in tiles.
  private readonly now = new Float64Array(3);
  private readonly before = new Float64Array(3);

  constructor(parts: Parts, viewRadius: number) {
    this.parts = parts;
    this.views = parts.views;
    this.grid = parts.viewGrid;
    this.viewRadius = viewRadius;
  }

  update(): void {
    const { all } = this.views;
    const drift = this.grid ? this.grid.tileSize * DRIFT : 0;
    for (let i = 0; i < all.length; i++) {
      const view = all[i];
      const { followed } = view;
      if (view.version !== view.session.viewVersion || (followed !== null && followed.$row < 0)) {
        this.takeSettings(view);
        this.chooseBuckets(view, true);
      } else if (followed !== null) {
        const { numbers, plan } = followed.$table;
        const { followedAt } = view;
        const at = view.number * 3;
        const x = numbers[followedAt] - this.chosenAt[at];
        const y = numbers[followedAt + 1] - this.chosenAt[at + 1];
        const z = plan.positionAxes === 3 ? numbers[followedAt + 2] - this.chosenAt[at + 2] : 0;
        if (!(x * x + y * y + z * z <= drift * drift)) this.chooseBuckets(view, false);
      }
    }
  }

  private takeSettings(view: View): void {
    const { scopes, teams, viewSettings, buckets } = this.parts;
    const { session } = view;
    const seenAs = new Set([NO_TEAM, teams.idOf(session)]);
    this.layers[view.number] = [scopes.world, ...scopes.enteredBy(session)].flatMap((scope) =>
      Array.from(seenAs, (team) => buckets.layer(scope.$id, team)),
    );
    view.radius = viewSettings.of(session).radius ?? this.viewRadius;
    if (this.grid) this.findCentre(view, this.grid);
    view.version = session.viewVersion;
    this.views.noteChange(view);
  }

  private findCentre(view: View, grid: Grid): void {
    const { viewSettings } = this.parts;
    const { session } = view;
    const wanted = viewSettings.of(session).centre;
    if (wanted instanceof Handle && !wanted.exists) {
      // The entity that it followed is gone, so it goes back to its character, or stays where it is.
      const [x, y, z] = view.centre;
      const here: Vector2 = grid.dimensions === 3 ? ({ x, y, z } as Vector2) : { x, y };
      viewSettings.change(session, { centre: isPlaced(session.character) || !view.hasCentre ? null : here });
    }
    const own = [this.parts.control.bodyOf(session), session.character].find(isPlaced) ?? null;
    const centre = viewSettings.of(session).centre ?? own;
    if (centre instanceof Handle) view.follow(centre as AnyHandle);
    else view.restAt(centre);
  }

  private moveAnchor(view: View, grid: Grid): void {
    const { centre, anchor, followed, followedAt, number } = view;
    if (number * 3 >= this.chosenAt.length) this.chosenAt = grown(this.chosenAt, number * 6);
    for (let axis = 0; axis < 3; axis++) {
      this.now[axis] = (centre[axis] - grid.min) / grid.tileSize;
      this.before[axis] = (anchor[axis] - grid.min) / grid.tileSize;
      anchor[axis] = centre[axis];
      if (followed && axis < followed.$table.plan.positionAxes)
        this.chosenAt[number * 3 + axis] = followed.$table.numbers[followedAt + axis];
    }
  }

  private chooseBuckets(view: View, afresh: boolean): void {
    const { grid, views, now } = this;
    const { buckets } = this.parts;
    const layers = this.layers[view.number];
    if (grid) this.moveAnchor(view, grid);
    const reach = grid ? view.radius / grid.tileSize + TILE_SLACK + DRIFT : 0;
    const kept = (reach + LINGER) * (reach + LINGER);
    for (const bucket of view.watched) {
      if (bucket.layer === null) continue;
      const inRange =
        bucket.key === EVERYWHERE || (view.hasCentre && squaredGap(now, bucket.a, bucket.b, bucket.c) <= kept);
      if (!inRange || (afresh && !layers.includes(bucket.layer))) views.drop(view, bucket);
    }
    for (const layer of layers) {
      if (afresh) views.enter(view, buckets.inLayer(layer, EVERYWHERE));
      // Most layers, such as those of empty cells, have no tile to enter.
      const hasTiles = layer === buckets.world || layer.buckets.size > 1;
      if (grid && view.hasCentre && hasTiles) this.enterTiles(view, layer, grid, reach, afresh);
    }
  }

  private enterTiles(view: View, layer: Layer, grid: Grid, reach: number, afresh: boolean): void {
    const { now, before, views } = this;
    const { buckets } = this.parts;
    const last = grid.side - 1;
    const depth = grid.dimensions === 3 ? reach : 0;
    for (let c = Math.max(0, Math.floor(now[2] - depth)); c <= now[2] + depth && c <= last; c++) {
      for (let b = Math.max(0, Math.floor(now[1] - reach)); b <= now[1] + reach && b <= last; b++) {
        for (let a = Math.max(0, Math.floor(now[0] - reach)); a <= now[0] + reach && a <= last; a++) {
          // A tile that was in reach last time is watched already, which saves looking it up.
          if (squaredGap(now, a, b, c) > reach * reach || (!afresh && squaredGap(before, a, b, c) < reach * reach))
            continue;
          const key = grid.keyOf(a, b, c);
          const bucket = layer === buckets.world ? buckets.inLayer(layer, key) : layer.buckets.get(key);
          if (bucket) views.enter(view, bucket);
        }
      }
    }
  }
}
