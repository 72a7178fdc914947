import type { Grid } from '../../world/grid.ts';
import type { Reusable } from '../reusable.ts';

// Which tiles are within a distance of a point. Both are in tiles, and a row is the tiles that share `b` and `c`.

/** The gap between a point and a tile along one axis. */
const gap = (point: number, tile: number): number => Math.max(0, tile - point, point - tile - 1);

/** How far from the point, along a row, its tiles are within the distance. NaN if none of them is. */
function widthAlong(point: Float64Array, distance: number, b: number, c: number): number {
  const y = gap(point[1], b);
  const z = gap(point[2], c);
  return Math.sqrt(distance * distance - y * y - z * z);
}

const firstWithin = (point: number, distance: number): number => Math.ceil(point - distance - 1);

export function isInReach(point: Float64Array, distance: number, a: number, b: number, c: number): boolean {
  const width = widthAlong(point, distance, b, c);
  return a >= firstWithin(point[0], width) && a <= point[0] + width;
}

/** Lists the keys of the tiles that are in reach of `point`, and not of `other`. It takes time for each row. */
export function listReach(
  grid: Grid,
  distance: number,
  point: Float64Array,
  other: Float64Array | null,
  keys: Reusable<number>,
): void {
  const last = grid.side - 1;
  const depth = grid.dimensions === 3 ? distance : 0;
  const firstC = depth > 0 ? Math.max(0, firstWithin(point[2], depth)) : Math.floor(point[2]);
  keys.count = 0;
  for (let c = firstC | 0; c <= point[2] + depth && c <= last; c++) {
    for (let b = Math.max(0, firstWithin(point[1], distance)) | 0; b <= point[1] + distance && b <= last; b++) {
      const width = widthAlong(point, distance, b, c);
      const otherWidth = other === null ? NaN : widthAlong(other, distance, b, c);
      const otherA = other === null ? NaN : other[0];
      for (let a = Math.max(0, firstWithin(point[0], width)) | 0; a <= point[0] + width && a <= last; a++) {
        if (a >= firstWithin(otherA, otherWidth) && a <= otherA + otherWidth)
          a = Math.min(otherA + otherWidth, last) | 0;
        else keys.push(grid.keyOf(a, b, c));
      }
    }
  }
}
