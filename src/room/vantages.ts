import type { Vector2 } from '../codec/codec.ts';
import { slotOf } from '../wire/net-id.ts';
import { type Grid, squaredDistance } from '../world/grid.ts';
import { type AnyHandle, Handle } from '../world/handle.ts';
import type { EntityStore } from '../world/store.ts';
import type { Control } from './control.ts';
import type { Scopes } from './scopes.ts';
import type { Session } from './session.ts';
import type { ViewSettings } from './view-settings.ts';

interface Parts {
  readonly store: EntityStore;
  readonly scopes: Scopes;
  readonly control: Control;
  readonly viewSettings: ViewSettings;
  readonly viewGrid: Grid | undefined;
  readonly viewRadius: number | undefined;
}

const isPlaced = (entity: AnyHandle | null): entity is AnyHandle => entity?.$table.plan.position !== undefined;

function pointOf(grid: Grid, at: AnyHandle | Vector2): Float64Array {
  const point = new Float64Array(3);
  if (at instanceof Handle) grid.readRow(at.$table, at.$row, point);
  else grid.readPoint(at as Vector2, point);
  return point;
}

/** Where each player looks from at this moment, and how far, whether or not they are connected. */
export class Vantages {
  private readonly parts: Parts;
  private readonly point = new Float64Array(3);

  constructor(parts: Parts) {
    this.parts = parts;
  }

  radiusOf(session: Session): number {
    return this.parts.viewSettings.of(session).radius ?? this.parts.viewRadius ?? 0;
  }

  /** What their view follows unless it is given a centre. */
  ownOf(session: Session): AnyHandle | undefined {
    return [this.parts.control.bodyOf(session), session.character].find(isPlaced);
  }

  /** Those that the game has given, less the entities that have gone. */
  givenTo(session: Session): (AnyHandle | Vector2)[] {
    return this.parts.viewSettings.of(session).centres.filter((each) => !(each instanceof Handle) || each.exists);
  }

  centresOf(session: Session): (AnyHandle | Vector2)[] {
    const given = this.givenTo(session);
    const own = this.ownOf(session);
    if (given.length === 0) return own ? [own] : [];
    const here = given.filter((each) => !this.isInAnotherArea(session, each));
    return here.length > 0 ? here : given;
  }

  /** A test of whether an entity is within their radius. It is good until a centre moves. */
  reachOf(session: Session): (slot: number) => boolean {
    const { store, viewGrid: grid } = this.parts;
    if (!grid) return () => true;
    const { point } = this;
    const centres = this.centresOf(session).map((each) => pointOf(grid, each));
    const most = this.radiusOf(session) ** 2;
    const isNear = (centre: Float64Array): boolean => squaredDistance(centre, point) <= most;
    return (slot) => {
      const root = store.tree.rootOf(slot);
      const table = store.tableAt(root);
      if (!table.plan.position) return true;
      grid.readRow(table, store.rowAt(root), point);
      return centres.some(isNear);
    };
  }

  /** Areas share their coordinates, so a teammate in a cave would otherwise show the field that lies over it. */
  private isInAnotherArea(session: Session, centre: AnyHandle | Vector2): boolean {
    if (!(centre instanceof Handle)) return false;
    const { scopes } = this.parts;
    const home = scopes.homeOf(slotOf(centre.netId));
    return home !== scopes.world && (home.area ?? home) !== scopes.areaOf(session);
  }
}
