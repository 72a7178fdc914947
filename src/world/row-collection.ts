import type { CodecContext } from '../codec/codec.ts';
import { misfit } from '../codec/errors.ts';
import { keepBeforeEdit } from './collection-undo.ts';
import type { Collection, CollectionHost, CollectionRules, Edit } from './collections.ts';
import type { Column } from './columns.ts';
import { TrackedDictionary } from './dictionary.ts';
import { throwDeleted } from './handle.ts';
import { TrackedList } from './list.ts';
import type { Rows } from './rows.ts';
import { TrackedSet } from './set.ts';

/** What a collection needs of its table. */
export interface CollectionTable extends Rows {
  readonly context: CodecContext;
  entityOf(netId: number): unknown;
  refuseStatic(column: Column): never;
  /** For a column that refers to entities, before the edit is made. */
  countEdit(row: number, column: Column, edit: Edit): void;
  clearDeadEntries(): void;
  edited(row: number, column: Column): void;
}

/** Ties a collection to its entity's row. */
class RowHost implements CollectionHost {
  readonly collection: Collection;
  readonly context: CollectionHost['context'];
  readonly entityOf: CollectionHost['entityOf'];
  private readonly table: CollectionTable;
  private readonly row: number;
  private readonly column: Column;

  constructor(table: CollectionTable, row: number, column: Column) {
    this.table = table;
    this.row = row;
    this.column = column;
    this.context = table.context;
    this.entityOf = table.entityOf;
    const rules = column.rules as CollectionRules;
    const List = column.member?.definition.unique ? TrackedSet : TrackedList;
    this.collection = new (rules.key ? TrackedDictionary : List)(rules, this);
  }

  beforeRead(): void {
    const { table } = this;
    if (table.storedAt(this.row, this.column) !== this.collection) throwDeleted(table.plan.model.name);
  }

  beforeEdit(): void {
    this.beforeRead();
    if (this.table.plan.model.static && this.column.member?.replicated) this.table.refuseStatic(this.column);
  }

  beforeSearch(): void {
    if (this.column.refers) this.table.clearDeadEntries();
  }

  applying(edit: Edit): void {
    const { undoLog } = this.table;
    if (undoLog.isOpen) keepBeforeEdit(undoLog, this.collection, edit);
    if (this.column.refers) this.table.countEdit(this.row, this.column, edit);
  }

  edited(): void {
    this.table.edited(this.row, this.column);
  }
}

export function collectionFor(table: CollectionTable, row: number, column: Column, entries: unknown): Collection {
  const iterable = typeof entries === 'object' && entries !== null && Symbol.iterator in entries;
  if (!iterable) misfit(column.where, 'its entries', entries);
  const { collection } = new RowHost(table, row, column);
  collection.$fill(entries as Iterable<unknown>);
  return collection;
}
