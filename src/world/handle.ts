import { inspect } from 'node:util';
import type { Shape } from '../shape/shapes.ts';
import type { Table } from './table.ts';

export const DELETED_ROW = -1;

export function throwDeleted(name: string): never {
  throw new ReferenceError(`This ${name} was deleted; check \`exists\` before using a handle that you kept`);
}

/** What every server handle inherits. Each archetype's constructor and accessors are compiled: see handle-source.ts. */
export abstract class Handle {
  declare readonly $table: Table;
  declare $row: number;
  declare readonly netId: number;

  get exists(): boolean {
    return this.$row !== DELETED_ROW;
  }

  get archetype(): Shape {
    return this.$table.plan.model.archetype;
  }

  get owner(): Handle | null {
    return this.$table.store.ownerOf(this.$table.store.slotOf(this));
  }

  get scope(): unknown {
    return this.$table.store.host.scopeOf(this.$table.store.slotOf(this));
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

  [inspect.custom](): string {
    return `${this.archetype.name} ${this.exists ? inspect(this.toJSON()) : '(deleted)'}`;
  }
}

/** A handle, with its fields reachable by name. */
export type AnyHandle = Handle & Record<string, unknown>;
