import type { Vector2 } from '../codec/codec.ts';
import { DeclarationError } from '../codec/errors.ts';
import { type Grid, MOST_VIEW_TILES } from '../world/grid.ts';
import { type AnyHandle, Handle } from '../world/handle.ts';
import type { EntityStore } from '../world/store.ts';
import type { Session } from './session.ts';

export interface ViewSetting {
  /** Null is the player's character. */
  readonly centre: AnyHandle | Vector2 | null;
  /** Undefined, like the next, is the room's own. */
  readonly radius: number | undefined;
  readonly bytesPerSecond: number | undefined;
}

const UNSET: ViewSetting = { centre: null, radius: undefined, bytesPerSecond: undefined };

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

  change(session: Session, { centre, radius, bytesPerSecond }: Partial<ViewSetting>): void {
    if (centre !== undefined || radius !== undefined) this.checkRange(centre, radius);
    if (bytesPerSecond !== undefined && !(bytesPerSecond > 0)) throw new RangeError('bytesPerSecond must be above 0');
    const before = this.of(session);
    this.store.undoLog.set(this.bySession, session, {
      centre:
        centre === undefined ? before.centre : centre === null || centre instanceof Handle ? centre : { ...centre },
      radius: radius ?? before.radius,
      bytesPerSecond: bytesPerSecond ?? before.bytesPerSecond,
    });
    session.invalidateView(this.store.undoLog);
  }

  private checkRange(centre: unknown, radius = 0): void {
    const { grid, store } = this;
    if (!grid) throw new DeclarationError('missingGrid', 'setView()', 'give the room a `grid` and a `viewRadius`');
    if (!(radius >= 0 && grid.tilesAround(radius) <= MOST_VIEW_TILES)) {
      throw new RangeError(`A view of radius ${radius} must cover 0 to ${MOST_VIEW_TILES} tiles; raise grid.cellSize`);
    }
    if (!(centre instanceof Handle)) centre && grid.readPoint(centre as Vector2, new Float64Array(3));
    else if (!store.tableAt(store.slotOf(centre)).plan.position) {
      throw new DeclarationError('notAPosition', centre.archetype.name, 'a centre needs position() or motion()');
    }
  }
}
