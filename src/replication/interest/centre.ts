import type { Vector2 } from '../../codec/codec.ts';
import type { Column } from '../../world/columns.ts';
import type { Grid } from '../../world/grid.ts';
import { type AnyHandle, Handle } from '../../world/handle.ts';

/** A place that a view looks from: an entity that it follows, or a point. */
export class Centre {
  readonly followed: AnyHandle | null;
  /** In tiles: where it was when its tiles were last chosen, and the time before. */
  readonly anchor = new Float64Array(3);
  readonly formerAnchor = new Float64Array(3);
  /** Where the followed entity's position is in its table's numbers. */
  private readonly followedAt: number = 0;
  // That position when its tiles were last chosen.
  private chosenX = NaN;
  private chosenY = NaN;
  private chosenZ = NaN;
  private readonly grid: Grid;
  private readonly last = new Float64Array(3);

  constructor(grid: Grid, at: AnyHandle | Vector2) {
    this.grid = grid;
    this.followed = at instanceof Handle ? (at as AnyHandle) : null;
    if (this.followed) {
      const { plan } = this.followed.$table;
      this.followedAt = this.followed.$row * plan.numbers + (plan.position as Column).at;
    } else {
      grid.readPoint(at as Vector2, this.last);
    }
  }

  /** In the grid's axes. */
  get point(): Float64Array {
    const { followed } = this;
    if (followed?.exists) this.grid.readRow(followed.$table, followed.$row, this.last);
    return this.last;
  }

  /** Its entity has been deleted. */
  get isLost(): boolean {
    return this.followed !== null && this.followed.$row < 0;
  }

  /** Whether it is farther than this from where its tiles were last chosen. */
  hasMoved(distance: number): boolean {
    const { followed, followedAt } = this;
    if (followed === null) return false;
    const { numbers, plan } = followed.$table;
    const x = numbers[followedAt] - this.chosenX;
    const y = numbers[followedAt + 1] - this.chosenY;
    const z = plan.positionAxes === 3 ? numbers[followedAt + 2] - this.chosenZ : 0;
    return !(x * x + y * y + z * z <= distance * distance);
  }

  moveAnchor(): void {
    const { point, anchor, formerAnchor, followed, followedAt, grid } = this;
    for (let axis = 0; axis < 3; axis++) {
      formerAnchor[axis] = anchor[axis];
      anchor[axis] = (point[axis] - grid.min) / grid.tileSize;
    }
    if (followed === null) return;
    const { numbers, plan } = followed.$table;
    this.chosenX = numbers[followedAt];
    this.chosenY = numbers[followedAt + 1];
    if (plan.positionAxes === 3) this.chosenZ = numbers[followedAt + 2];
  }
}
