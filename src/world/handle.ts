import type { Shape } from '../shape/shapes.ts';
import type { Column } from './columns.ts';
import type { Rows } from './rows.ts';
import { INSPECT, inspectEntity, titleOf } from './showing.ts';

export const DELETED_ROW = -1;

export function throwDeleted(name: string): never {
  throw new ReferenceError(`This ${name} was deleted; check \`exists\` before using a handle that you kept`);
}

/** A class's accessor, to be given to each instance as its own. */
export function asOwn(prototype: object, name: string): PropertyDescriptor {
  const { get, set } = Object.getOwnPropertyDescriptor(prototype, name) as PropertyDescriptor;
  return { get, set, enumerable: true };
}

/** What a handle needs of its table. */
export interface HandleTable extends Rows {
  ownerAt(row: number): AnyHandle | null;
  scopeAt(row: number): unknown;
  parentAt(row: number): AnyHandle | null;
  childrenAt(row: number): AnyHandle[];
  /** A copy of a field that is fit for JSON: net ids stand for entities. */
  plainValue(row: number, column: Column): unknown;
}

/** What every server handle inherits. Each archetype's constructor and accessors are compiled: see handle-source.ts. */
export abstract class Handle {
  declare readonly $table: HandleTable;
  declare readonly $row: number;
  declare readonly netId: number;

  get exists(): boolean {
    return this.$row !== DELETED_ROW;
  }

  get archetype(): Shape {
    return this.$table.plan.model.archetype;
  }

  get owner(): AnyHandle | null {
    return this.$table.ownerAt(liveRow(this));
  }

  get scope(): unknown {
    return this.$table.scopeAt(liveRow(this));
  }

  // A field may have either of these names, and then hides it. So the engine itself asks the store.

  get parent(): unknown {
    return this.$table.parentAt(liveRow(this));
  }

  get children(): unknown {
    return this.$table.childrenAt(liveRow(this));
  }

  is(shape: Shape | string): boolean {
    const { model, shapeNames } = this.$table.plan;
    return typeof shape === 'string' ? shapeNames.has(shape) : model.shapes.has(shape);
  }

  toJSON(): Record<string, unknown> {
    const json: Record<string, unknown> = { netId: this.netId };
    if (!this.exists) return json;
    for (const column of this.$table.plan.columns) {
      if (column.member) json[column.name] = this.$table.plainValue(this.$row, column);
    }
    return json;
  }

  get [Symbol.toStringTag](): string | undefined {
    // A console asks the prototypes too.
    return Object.hasOwn(this, 'constructor') ? undefined : titleOf(this);
  }
}

Object.defineProperty(Handle.prototype, INSPECT, { value: inspectEntity });

const liveRow = (handle: Handle): number => (handle.exists ? handle.$row : throwDeleted(handle.archetype.name));

/** A handle, with its fields reachable by name. */
export type AnyHandle = Handle & Record<string, unknown>;
