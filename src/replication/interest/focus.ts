import type { Vector2 } from '../../codec/codec.ts';
import type { RoomModel } from '../../room/model.ts';
import type { Scope } from '../../room/scope.ts';
import { NO_TEAM } from '../../room/teams.ts';
import { slotOf } from '../../wire/net-id.ts';
import { type Grid, TILE_SLACK } from '../../world/grid.ts';
import { type AnyHandle, Handle } from '../../world/handle.ts';
import { Reusable } from '../reusable.ts';
import { type Buckets, EVERYWHERE, type Layer } from './buckets.ts';
import { Centre } from './centre.ts';
import { isInReach, listReach } from './reach.ts';
import type { View } from './view.ts';
import type { Views } from './views.ts';

type Parts = Pick<RoomModel, 'scopes' | 'teams' | 'vantages' | 'viewSettings' | 'viewGrid'> & {
  readonly buckets: Buckets;
  readonly views: Views;
};

// As shares of a tile: how far a centre moves before its tiles are chosen again, and how much farther than it was
// taken a tile must be before it is dropped.
const DRIFT = 1 / 8;
const LINGER = 1 / 4;

/** An entity among a view's centres, and the scope that it was in when they were chosen. */
interface Lookout {
  readonly entity: AnyHandle;
  readonly scope: Scope;
}

/** Chooses each view's buckets by its player's scopes, team and position. */
export class Focus {
  private readonly parts: Parts;
  private readonly views: Views;
  private readonly grid: Grid | undefined;
  /** By the view's number. */
  private readonly layers: (readonly Layer[])[] = [];
  /** By the view's number. A view that was given one centre, or none, has none. */
  private readonly lookouts: (readonly Lookout[])[] = [];
  /** Those of one view's centres whose tiles are to be chosen again. */
  private readonly moved = new Reusable<Centre>();
  /** The keys of the tiles that one centre is taking or dropping. */
  private readonly tiles = new Reusable<number>();
  /** The place of the centre that last kept a tile, which is likely to keep the next too. */
  private keeper = 0;

  constructor(parts: Parts) {
    this.parts = parts;
    this.views = parts.views;
    this.grid = parts.viewGrid;
  }

  update(): void {
    const { all } = this.views;
    const drift = this.grid ? this.grid.tileSize * DRIFT : 0;
    for (let i = 0; i < all.length; i++) {
      const view = all[i];
      const { centres } = view;
      let isStale = view.version !== view.session.viewVersion || this.hasLookoutLeft(view);
      for (let c = 0; c < centres.length && !isStale; c++) isStale = centres[c].isLost;
      if (isStale) {
        this.takeSettings(view);
        this.chooseAfresh(view);
        continue;
      }
      for (let c = 0; c < centres.length; c++) if (centres[c].hasMoved(drift)) this.moved.push(centres[c]);
      if (this.moved.count > 0) this.follow(view, this.grid as Grid);
    }
  }

  private hasLookoutLeft({ number }: View): boolean {
    const lookouts = this.lookouts[number];
    for (let i = 0; i < lookouts.length; i++) {
      const { entity, scope } = lookouts[i];
      if (!entity.exists || this.parts.scopes.at(slotOf(entity.netId)) !== scope) return true;
    }
    return false;
  }

  private takeSettings(view: View): void {
    const { scopes, teams, vantages, buckets } = this.parts;
    const { session } = view;
    const seenAs = new Set([NO_TEAM, teams.idOf(session)]);
    this.layers[view.number] = [scopes.world, ...scopes.enteredBy(session)].flatMap((scope) =>
      Array.from(seenAs, (team) => buckets.layer(scope.$id, team)),
    );
    view.radius = vantages.radiusOf(session);
    this.lookouts[view.number] = [];
    if (this.grid) view.centres = this.findCentres(view, this.grid);
    view.version = session.viewVersion;
    this.views.noteChange(view);
  }

  private findCentres({ number, session, centres: former }: View, grid: Grid): Centre[] {
    const { viewSettings, vantages, scopes } = this.parts;
    const centres = vantages.givenTo(session);
    if (centres.length < viewSettings.of(session).centres.length) {
      // With the last entity that it followed gone, it goes back to its character, or stays where it is.
      if (centres.length === 0 && !vantages.ownOf(session) && former.length > 0) {
        const [x, y, z] = former[0].point;
        centres.push(grid.dimensions === 3 ? ({ x, y, z } as Vector2) : { x, y });
      }
      viewSettings.change(session, { centres });
    }
    if (centres.length > 1) {
      const entities = centres.filter((each): each is AnyHandle => each instanceof Handle);
      this.lookouts[number] = entities.map((entity) => ({ entity, scope: scopes.at(slotOf(entity.netId)) }));
    }
    return vantages.centresOf(session).map((each) => new Centre(grid, each));
  }

  /** In tiles: how far from a centre's anchor a tile is taken. */
  private reachOf(view: View, grid: Grid): number {
    return view.radius / grid.tileSize + TILE_SLACK + DRIFT;
  }

  private chooseAfresh(view: View): void {
    const { grid, views } = this;
    const layers = this.layers[view.number];
    const reach = grid ? this.reachOf(view, grid) : 0;
    for (const centre of view.centres) centre.moveAnchor();
    for (const bucket of view.watched) {
      const { layer, key, a, b, c } = bucket;
      if (layer === null) continue;
      if (!layers.includes(layer) || (key !== EVERYWHERE && !this.isKept(view, reach + LINGER, a, b, c)))
        views.drop(view, bucket);
    }
    for (const layer of layers) views.enter(view, this.parts.buckets.inLayer(layer, EVERYWHERE));
    if (grid) for (const { anchor } of view.centres) this.enterTiles(view, grid, anchor, null);
  }

  /** Takes and drops only the tiles around the centres that have moved, so the others cost nothing. */
  private follow(view: View, grid: Grid): void {
    const { moved } = this;
    for (let i = 0; i < moved.count; i++) moved.items[i].moveAnchor();
    for (let i = 0; i < moved.count; i++) {
      const { anchor, formerAnchor } = moved.items[i];
      this.dropTiles(view, grid, anchor, formerAnchor);
      this.enterTiles(view, grid, anchor, formerAnchor);
    }
    moved.count = 0;
  }

  private isKept({ centres }: View, distance: number, a: number, b: number, c: number): boolean {
    for (let i = 0; i < centres.length; i++) {
      const place = (this.keeper + i) % centres.length;
      if (!isInReach(centres[place].anchor, distance, a, b, c)) continue;
      this.keeper = place;
      return true;
    }
    return false;
  }

  private dropTiles(view: View, grid: Grid, now: Float64Array, before: Float64Array): void {
    const { tiles } = this;
    const layers = this.layers[view.number];
    const kept = this.reachOf(view, grid) + LINGER;
    listReach(grid, kept, before, now, tiles);
    for (let i = 0; i < tiles.count; i++) {
      for (let l = 0; l < layers.length; l++) {
        const bucket = layers[l].buckets.get(tiles.items[i]);
        if (bucket && view.watched.has(bucket) && !this.isKept(view, kept, bucket.a, bucket.b, bucket.c))
          this.views.drop(view, bucket);
      }
    }
  }

  /** A tile that was in reach before is watched already. */
  private enterTiles(view: View, grid: Grid, now: Float64Array, before: Float64Array | null): void {
    const { views, tiles } = this;
    const { buckets } = this.parts;
    const layers = this.layers[view.number];
    listReach(grid, this.reachOf(view, grid), now, before, tiles);
    for (let l = 0; l < layers.length; l++) {
      const layer = layers[l];
      // Most layers, such as those of empty cells, have no tile to enter.
      if (layer !== buckets.world && layer.buckets.size <= 1) continue;
      for (let i = 0; i < tiles.count; i++) {
        const key = tiles.items[i];
        const bucket = layer === buckets.world ? buckets.inLayer(layer, key) : layer.buckets.get(key);
        if (bucket) views.enter(view, bucket);
      }
    }
  }
}
