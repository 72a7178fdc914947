import { slotOf } from '../wire/net-id.ts';
import { type Grid, squaredDistance } from './grid.ts';
import type { EntityStore } from './store.ts';
import type { Table } from './table.ts';

const NOWHERE = -1;

/**
 * One table's entities by tile, for game code. Interest keeps tiles too, but only as of the last flush and split
 * by audience; this one is exact at any moment, and is built only for tables that a game asks about.
 */
export class NeighbourIndex {
  private readonly grid: Grid;
  private readonly table: Table;
  private readonly store: EntityStore;
  private readonly tiles = new Map<number, number[]>();
  /** By row. */
  private readonly tileOf: number[] = [];
  private readonly placeInTile: number[] = [];
  private readonly isPending: boolean[] = [];
  private readonly pending: number[] = [];
  private readonly point = new Float64Array(3);

  constructor(grid: Grid, store: EntityStore, table: Table) {
    this.grid = grid;
    this.table = table;
    this.store = store;
    table.observe((row, column) => {
      if (column === null || column === table.plan.position) this.moved(row);
    });
    for (const handle of table.roster.entries) if (handle) this.moved(this.store.rowAt(slotOf(handle.netId)));
  }

  /** Calls `visit` with the slot of each entity within `radius` of `centre`. It must not change the world. */
  search(centre: Float64Array, radius: number, visit: (slot: number, squared: number) => void): void {
    this.catchUp();
    const { grid, table, point } = this;
    const visitTile = (rows: readonly number[] | undefined): void => {
      if (!rows) return;
      for (const row of rows) {
        grid.readRow(table, row, point);
        const squared = squaredDistance(point, centre);
        if (squared <= radius * radius) visit(table.slotAt(row), squared);
      }
    };
    const reach = (axis: number, sign: number): number =>
      grid.tileAlong(centre[axis] + (axis < grid.dimensions ? sign * radius : 0));
    const [a0, a1, b0, b1, c0, c1] = [reach(0, -1), reach(0, 1), reach(1, -1), reach(1, 1), reach(2, -1), reach(2, 1)];
    if ((a1 - a0 + 1) * (b1 - b0 + 1) * (c1 - c0 + 1) > this.tiles.size) {
      for (const rows of this.tiles.values()) visitTile(rows);
      return;
    }
    for (let c = c0; c <= c1; c++) {
      for (let b = b0; b <= b1; b++) for (let a = a0; a <= a1; a++) visitTile(this.tiles.get(grid.keyOf(a, b, c)));
    }
  }

  private moved(row: number): void {
    while (this.tileOf.length <= row) {
      this.tileOf.push(NOWHERE);
      this.placeInTile.push(0);
      this.isPending.push(false);
    }
    if (!this.isPending[row]) this.pending.push(row);
    this.isPending[row] = true;
  }

  private catchUp(): void {
    const { store, table, pending } = this;
    while (pending.length > 0) {
      const row = pending.pop() as number;
      const slot = table.slotAt(row);
      this.isPending[row] = false;
      this.grid.readRow(table, row, this.point);
      const alive = store.isLive(slot) && store.tableAt(slot) === table && store.rowAt(slot) === row;
      const key = alive ? this.grid.keyAt(this.point) : NOWHERE;
      if (key !== this.tileOf[row]) this.place(row, key);
    }
  }

  private place(row: number, key: number): void {
    const from = this.tiles.get(this.tileOf[row]);
    if (from) {
      const last = from.pop() as number;
      if (last !== row) from[(this.placeInTile[last] = this.placeInTile[row])] = last;
      if (from.length === 0) this.tiles.delete(this.tileOf[row]);
    }
    this.tileOf[row] = key;
    if (key === NOWHERE) return;
    const to = this.tiles.get(key) ?? [];
    if (to.length === 0) this.tiles.set(key, to);
    this.placeInTile[row] = to.push(row) - 1;
  }
}
