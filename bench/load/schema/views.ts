import type { StateView } from '@colyseus/schema';
import { WORLD } from '../rules.ts';
import type { Body } from './state.ts';

/** Cells each way from a viewer's own. */
const REACH = 2;
const CELL_SIZE = WORLD.radius / REACH;

interface Cell {
  readonly bodies: Set<Body>;
  readonly views: Set<StateView>;
}

/** A body's place in the grid. A character's has the view that follows it. */
export interface Placed {
  readonly body: Body;
  readonly view: StateView | undefined;
  cell: number;
}

/** Keeps each `StateView` filled, and does work only when something crosses a cell's border. */
export class Views {
  private readonly side: number;
  private readonly cells: readonly Cell[];

  constructor(worldSide: number) {
    this.side = Math.ceil(worldSide / CELL_SIZE) + 1;
    this.cells = Array.from({ length: this.side ** 2 }, () => ({ bodies: new Set(), views: new Set() }));
  }

  add(body: Body, x: number, z: number, view?: StateView): Placed {
    const cell = this.cellAt(x, z);
    this.cells[cell].bodies.add(body);
    for (const watching of this.cells[cell].views) watching.add(body);
    if (view) this.refocus(view, [], this.around(cell));
    return { body, view, cell };
  }

  /** Deleting the body from the state takes it out of the views. */
  remove({ body, view, cell }: Placed): void {
    this.cells[cell].bodies.delete(body);
    if (!view) return;
    for (const watched of this.around(cell)) watched.views.delete(view);
    view.dispose();
  }

  move(placed: Placed, x: number, z: number): void {
    const { body, view, cell } = placed;
    placed.cell = this.cellAt(x, z);
    if (placed.cell === cell) return;
    const from = this.cells[cell];
    const to = this.cells[placed.cell];
    from.bodies.delete(body);
    to.bodies.add(body);
    for (const watching of from.views) if (!to.views.has(watching)) watching.remove(body);
    for (const watching of to.views) if (!from.views.has(watching)) watching.add(body);
    if (view) this.refocus(view, this.around(cell), this.around(placed.cell));
  }

  private refocus(view: StateView, before: readonly Cell[], now: readonly Cell[]): void {
    for (const cell of before) {
      if (now.includes(cell)) continue;
      cell.views.delete(view);
      for (const body of cell.bodies) view.remove(body);
    }
    for (const cell of now) {
      if (cell.views.has(view)) continue;
      cell.views.add(view);
      for (const body of cell.bodies) view.add(body);
    }
  }

  private cellAt(x: number, z: number): number {
    return Math.floor(x / CELL_SIZE) * this.side + Math.floor(z / CELL_SIZE);
  }

  private around(centre: number): Cell[] {
    const { side } = this;
    const [a, b] = [Math.floor(centre / side), centre % side];
    const found: Cell[] = [];
    for (let i = Math.max(0, a - REACH); i <= Math.min(side - 1, a + REACH); i++) {
      for (let j = Math.max(0, b - REACH); j <= Math.min(side - 1, b + REACH); j++)
        found.push(this.cells[i * side + j]);
    }
    return found;
  }
}
