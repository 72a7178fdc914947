import type { Vector2 } from '../codec/codec.ts';
import { DeclarationError } from '../codec/errors.ts';
import { type Grid, MOST_VIEW_TILES } from '../world/grid.ts';
import { type AnyHandle, Handle } from '../world/handle.ts';
import type { EntityStore } from '../world/store.ts';
import type { Session } from './session.ts';

export interface ViewSetting {
  /** None is the player's character. */
  readonly centres: readonly (AnyHandle | Vector2)[];
  /** Undefined, like the next, is the room's own. */
  readonly radius: number | undefined;
  readonly bytesPerSecond: number | undefined;
}

const UNSET: ViewSetting = { centres: [], radius: undefined, bytesPerSecond: undefined };

const isSame = (a: ViewSetting, b: ViewSetting): boolean =>
  a.radius === b.radius &&
  a.bytesPerSecond === b.bytesPerSecond &&
  a.centres.length === b.centres.length &&
  a.centres.every((centre, i) => centre === b.centres[i]);

/** What a game has said of each player's view. */
export class ViewSettings {
  private readonly store: EntityStore;
  private readonly grid: Grid | undefined;
  private readonly bySession = new WeakMap<Session, ViewSetting>();

  /** `grid` is undefined where distance hides nothing. */
  constructor(store: EntityStore, grid: Grid | undefined) {
    this.store = store;
    this.grid = grid;
  }

  of(session: Session): ViewSetting {
    return this.bySession.get(session) ?? UNSET;
  }

  change(session: Session, { centres, radius, bytesPerSecond }: Partial<ViewSetting>): void {
    if (centres !== undefined || radius !== undefined) this.checkRange(centres, radius);
    if (bytesPerSecond !== undefined && !(bytesPerSecond > 0)) throw new RangeError('bytesPerSecond must be above 0');
    const before = this.of(session);
    const next = {
      centres: centres?.map((centre) => (centre instanceof Handle ? centre : { ...centre })) ?? before.centres,
      radius: radius ?? before.radius,
      bytesPerSecond: bytesPerSecond ?? before.bytesPerSecond,
    };
    // A game may give a player's centres on every tick.
    if (isSame(before, next)) return;
    this.store.undoLog.set(this.bySession, session, next);
    session.invalidateView(this.store.undoLog);
  }

  private checkRange(centres: readonly unknown[] = [], radius = 0): void {
    const { grid, store } = this;
    if (!grid) throw new DeclarationError('missingGrid', 'setView()', 'give the room a `grid` and a `viewRadius`');
    if (!(radius >= 0 && grid.tilesAround(radius) <= MOST_VIEW_TILES)) {
      throw new RangeError(`A view of radius ${radius} must cover 0 to ${MOST_VIEW_TILES} tiles; raise grid.cellSize`);
    }
    for (const centre of centres) {
      if (!(centre instanceof Handle)) grid.readPoint((centre ?? {}) as Vector2, new Float64Array(3));
      else if (!store.tableAt(store.slotOf(centre)).plan.position) {
        throw new DeclarationError('notAPosition', centre.archetype.name, 'a centre needs position() or motion()');
      }
    }
  }
}
