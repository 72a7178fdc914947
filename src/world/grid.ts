import type { Vector2, Vector3 } from '../codec/codec.ts';
import type { Table } from './table.ts';

export type GridAxes = 'xy' | 'xz' | 'xyz';

/** Cells stay countable in a float64, and small enough grids keep their keys in small integers. */
const MOST_CELLS_PER_AXIS = 2 ** 17;

export const MOST_VIEW_CELLS = 100_000;

/** Cuts space into cells. Points are arrays of three numbers in the grid's own axes; an unused axis is at `min`. */
export class Grid {
  readonly min: number;
  readonly max: number;
  readonly axes: GridAxes;
  readonly dimensions: number;
  readonly cellSize: number;
  readonly side: number;

  constructor(min: number, max: number, axes: GridAxes, cellSize: number) {
    this.min = min;
    this.max = max;
    this.axes = axes;
    this.dimensions = axes.length;
    this.cellSize = Math.max(cellSize, (max - min) / MOST_CELLS_PER_AXIS);
    this.side = Math.floor((max - min) / this.cellSize) + 1;
  }

  /** Which member of a position with `size` axes lies along a grid axis, or -1 if none does. */
  memberFor(axis: number, size: number): number {
    if (axis >= this.dimensions || axis >= size) return -1;
    return this.axes === 'xz' && axis === 1 && size === 3 ? 2 : axis;
  }

  /** A position outside the bounds counts as on them, as it does on the wire. */
  clamp(value: number): number {
    return value >= this.min ? Math.min(value, this.max) : this.min;
  }

  cellAlong(value: number): number {
    return Math.floor((this.clamp(value) - this.min) / this.cellSize);
  }

  cellsAround(radius: number): number {
    return Math.min(this.side, (2 * radius) / this.cellSize + 1) ** this.dimensions;
  }

  keyOf(a: number, b: number, c: number): number {
    return a + this.side * (b + this.side * c);
  }

  keyAt(point: Float64Array): number {
    return this.keyOf(this.cellAlong(point[0]), this.cellAlong(point[1]), this.cellAlong(point[2]));
  }

  /** Reads a placed entity's position into `point`. */
  readRow(table: Table, row: number, point: Float64Array): void {
    const column = table.plan.position as NonNullable<Table['plan']['position']>;

    const at = row * table.plan.numbers + column.at;
    for (let axis = 0; axis < 3; axis++) {
      const member = this.memberFor(axis, table.plan.positionAxes);
      point[axis] = this.clamp(member < 0 ? 0 : table.numbers[at + member]);
    }
  }

  readPoint(given: Vector2 | Vector3, point: Float64Array): void {
    const { x, y, z } = given as Vector3;
    if (typeof x !== 'number' || typeof y !== 'number') throw new TypeError('A point is { x, y } or { x, y, z }');
    point[0] = this.clamp(x);
    point[1] = this.clamp(this.axes === 'xz' ? (z ?? y) : y);
    point[2] = this.clamp(this.axes === 'xyz' ? (z ?? 0) : 0);
  }
}

export const squaredDistance = (a: Float64Array, b: Float64Array): number =>
  (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]) + (a[2] - b[2]) * (a[2] - b[2]);
