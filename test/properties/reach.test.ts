import { seededRandom } from 'shapewire/testing';
import { describe, expect, it } from 'vitest';
import { isInReach, listReach } from '../../src/replication/interest/reach.ts';
import { Reusable } from '../../src/replication/reusable.ts';
import { Grid } from '../../src/world/grid.ts';

/** By the tile's nearest point. */
function isNear(point: Float64Array, distance: number, tile: number[]): boolean {
  const gaps = tile.map((low, axis) => Math.min(Math.max(point[axis], low), low + 1) - point[axis]);
  return gaps.reduce((sum, gap) => sum + gap * gap, 0) <= distance * distance;
}

describe('the tiles in reach of one point and not of another', () => {
  it.each(['xy', 'xyz'] as const)('are those that a scan of an %s grid finds', (axes) => {
    const random = seededRandom(1);
    const grid = new Grid(0, 7.5, axes, 1);
    const tiles = Array.from({ length: grid.side ** grid.dimensions }, (_, key) =>
      [0, 1, 2].map((axis) => Math.floor(key / grid.side ** axis) % grid.side),
    );
    // Halves put points on borders, and tiles at exactly the distance.
    const upTo = (most: number) => (random() < 0.5 ? Math.round(random() * most * 2) / 2 : random() * most);
    const anywhere = () => Float64Array.from([0, 1, 2], (axis) => (axis < grid.dimensions ? upTo(grid.max) : 0));
    const keys = new Reusable<number>();
    for (let run = 0; run < 200; run++) {
      const [point, other, distance] = [anywhere(), run % 4 === 0 ? null : anywhere(), 0.5 + Math.round(upTo(9)) / 2];
      const near = tiles.filter((tile) => isNear(point, distance, tile));
      const expected = near.filter((tile) => !(other && isNear(other, distance, tile)));
      listReach(grid, distance, point, other, keys);
      expect(keys.items.slice(0, keys.count)).toEqual(expected.map(([a, b, c]) => grid.keyOf(a, b, c)));
      expect(tiles.filter(([a, b, c]) => isInReach(point, distance, a, b, c))).toEqual(near);
    }
  });
});
