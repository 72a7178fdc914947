import type { Vector2 } from '../codec/codec.ts';
import { DeclarationError } from '../codec/errors.ts';
import type { Shape } from '../shape/shapes.ts';
import type { Grid } from '../world/grid.ts';
import type { AnyHandle } from '../world/handle.ts';
import { NeighbourIndex } from '../world/neighbours.ts';
import type { EntityStore } from '../world/store.ts';
import type { Table } from '../world/table.ts';
import type { Scope } from './scope.ts';
import type { Scopes } from './scopes.ts';

interface Parts {
  readonly store: EntityStore;
  readonly scopes: Scopes;
  readonly grid: Grid | undefined;
}

/** Answers `world.near`, from an index for each table that it has been asked about. */
export class Neighbourhoods {
  private readonly parts: Parts;
  private readonly indexes = new Map<Table, NeighbourIndex>();

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** Nearest first. */
  search(point: Vector2, radius: number, shape: Shape, scope: Scope | undefined): AnyHandle[] {
    const { store, scopes, grid } = this.parts;
    if (!grid) throw new DeclarationError('missingGrid', 'near()', 'give the room a `grid`');
    if (!(radius >= 0)) throw new RangeError(`A radius is at least 0, not ${radius}`);
    const centre = new Float64Array(3);
    grid.readPoint(point, centre);
    const placed = store.tablesWith(shape).filter((table) => table.plan.position);
    if (placed.length === 0)
      throw new DeclarationError('notAPosition', shape.name, 'near() needs position() or motion()');
    const home = scope && scopes.seenThrough(scope);
    const found: [slot: number, squared: number][] = [];
    for (const table of placed) {
      if (!this.indexes.has(table)) this.indexes.set(table, new NeighbourIndex(grid, store, table));
      this.indexes.get(table)?.search(centre, radius, (slot, squared) => {
        if (!home || scopes.homeOf(slot) === home) found.push([slot, squared]);
      });
    }
    return found.sort((a, b) => a[1] - b[1] || a[0] - b[0]).map(([slot]) => store.handleAt(slot));
  }
}
