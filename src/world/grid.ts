import type { Vector2, Vector3 } from '../codec/codec.ts';
import type { Column } from './columns.ts';
import type { Rows } from './rows.ts';
import { literal } from './source.ts';

export type GridAxes = 'xy' | 'xz' | 'xyz';

/** Tiles stay countable in a float64, and small enough grids keep their keys in small integers. */
const MOST_TILES_PER_AXIS = 2 ** 17;

export const MOST_VIEW_TILES = 100_000;

/** An entity stays in its tile until it is this far outside, as a share of the tile, so a border cannot flicker. */
export const TILE_SLACK = 1 / 16;

/** Cuts space into tiles. Points are arrays of three numbers in the grid's own axes; an unused axis is at `min`. */
export class Grid {
  readonly min: number;
  readonly max: number;
  readonly axes: GridAxes;
  readonly dimensions: number;
  readonly tileSize: number;
  readonly side: number;

  constructor(min: number, max: number, axes: GridAxes, tileSize: number) {
    this.min = min;
    this.max = max;
    this.axes = axes;
    this.dimensions = axes.length;
    this.tileSize = Math.max(tileSize, (max - min) / MOST_TILES_PER_AXIS);
    this.side = Math.floor((max - min) / this.tileSize) + 1;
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

  tileAlong(value: number): number {
    return Math.floor((this.clamp(value) - this.min) / this.tileSize);
  }

  /** Whether a coordinate is out of a tile by more than the slack. */
  hasLeft(value: number, tile: number): boolean {
    return Math.abs((this.clamp(value) - this.min) * (1 / this.tileSize) - tile - 0.5) > 0.5 + TILE_SLACK;
  }

  /** `hasLeft` as source text, with the grid's numbers built in. `value` is read more than once. */
  hasLeftSource(value: string, tile: string): string {
    const [min, max] = [literal(this.min), literal(this.max)];
    const clamped = `(${value} >= ${min} ? ${value} <= ${max} ? ${value} : ${max} : ${min})`;
    return `Math.abs((${clamped} - ${min}) * ${1 / this.tileSize} - ${tile} - 0.5) > ${0.5 + TILE_SLACK}`;
  }

  tilesAround(radius: number): number {
    return Math.min(this.side, (2 * radius) / this.tileSize + 1) ** this.dimensions;
  }

  keyOf(a: number, b: number, c: number): number {
    return a + this.side * (b + this.side * c);
  }

  keyAt(point: Float64Array): number {
    return this.keyOf(this.tileAlong(point[0]), this.tileAlong(point[1]), this.tileAlong(point[2]));
  }

  /** Reads a placed entity's position into `point`. */
  readRow(table: Rows, row: number, point: Float64Array): void {
    const column = table.plan.position as Column;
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
