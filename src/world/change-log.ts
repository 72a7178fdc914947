import type { Column } from './columns.ts';
import type { AnyHandle } from './handle.ts';
import type { ErrorReporter, Unsubscribe } from './listeners.ts';
import type { Table } from './table.ts';

/** Gathers writes to the tables that have `onChange` listeners, and reports each entity once a tick. */
export class ChangeLog {
  private changes = new Map<AnyHandle, string[]>();

  listen(table: Table, listener: (entity: AnyHandle, fields: readonly string[]) => void): Unsubscribe {
    table.observe(this.record);
    return table.onChange.add(listener);
  }

  /** What a listener writes is sent in this tick, and reported in the next. */
  dispatch(report: ErrorReporter): void {
    const { changes } = this;
    if (changes.size === 0) return;
    this.changes = new Map();
    for (const [entity, fields] of changes) if (entity.exists) entity.$table.onChange.call(report, entity, fields);
  }

  private readonly record = (table: Table, row: number, column: Column | null): void => {
    if (table.onChange.isEmpty || !column?.member) return;
    const entity = table.handleAt(row);
    const fields = this.changes.get(entity);
    if (!fields) this.changes.set(entity, [column.name]);
    else if (!fields.includes(column.name)) fields.push(column.name);
  };
}
