import { loadValue } from '../codec/codec.ts';
import { misfit, ValueError } from '../codec/errors.ts';
import type { Collection, CollectionHost, CollectionRules } from './collections.ts';
import { AWAKE, type Column, DETOUR, DIRTY, ROUTE, type RowPlan, SLOT } from './columns.ts';
import { TrackedDictionary } from './dictionary.ts';
import { type AnyHandle, throwDeleted } from './handle.ts';
import type { HandleCode } from './handle-source.ts';
import { TrackedList } from './list.ts';
import { Listeners } from './listeners.ts';
import { Roster } from './query.ts';
import type { EntityStore } from './store.ts';

/** Hears of each write. `column` is null when the row's entity was created or deleted. */
export type WriteObserver = (table: Table, row: number, column: Column | null) => void;

/** Doubles while that is cheap, and then grows by an eighth, so that a large world wastes little. */
export const capacityAbove = (count: number): number => count + Math.max(16, Math.min(count, 4096), count >> 3);

export function grown<Typed extends Float64Array | Int32Array>(array: Typed, length: number): Typed {
  const larger = new (array.constructor as new (length: number) => Typed)(length);
  larger.set(array);
  return larger;
}

/** The rows of one archetype in one room. Compiled handles call the methods here only off their fast path. */
export class Table {
  numbers = new Float64Array(0);
  ints = new Int32Array(0);
  objects: unknown[] = [];
  /** The rows that the next flush must look at. */
  dirty = new Int32Array(0);
  dirtyCount = 0;
  observed = false;
  readonly roster = new Roster<AnyHandle>();
  readonly onCreate = new Listeners<[AnyHandle]>();
  readonly onDelete = new Listeners<[AnyHandle]>();
  readonly onChange = new Listeners<[AnyHandle, readonly string[]]>();
  readonly onTransfer = new Listeners<[AnyHandle, AnyHandle | null]>();
  readonly indexed: readonly Column[];
  readonly index: number;
  readonly store: EntityStore;
  readonly plan: RowPlan;
  readonly code: HandleCode;
  private readonly observers: WriteObserver[] = [];
  private readonly freeRows: number[] = [];
  private readonly collectionRules = new Map<Column, CollectionRules>();
  private rowCount = 0;

  constructor(store: EntityStore, index: number, plan: RowPlan, code: HandleCode) {
    this.store = store;
    this.index = index;
    this.plan = plan;
    this.code = code;
    this.indexed = plan.columns.filter((column) => column.member?.definition.indexed);
  }

  takeRow(): number {
    if (this.freeRows.length > 0) return this.freeRows.pop() as number;
    if (this.rowCount === this.dirty.length) {
      const capacity = capacityAbove(this.rowCount);
      this.ints = grown(this.ints, capacity * this.plan.ints);
      this.numbers = new Float64Array(this.ints.buffer);
      this.objects = this.objects.concat(new Array(capacity * this.plan.objects - this.objects.length).fill(undefined));
      this.dirty = grown(this.dirty, capacity);
    }

    return this.rowCount++;
  }

  freeRow(row: number): void {
    const { objects } = this.plan;
    for (let i = 0; i < objects; i++) this.objects[row * objects + i] = undefined;
    this.freeRows.push(row);
  }

  slotAt(row: number): number {
    return this.ints[row * this.plan.ints + SLOT];
  }

  handleAt(row: number): AnyHandle {
    return this.store.handleAt(this.slotAt(row));
  }

  /** Puts the row in the dirty list, with these flags. */
  wake(row: number, flags: number): void {
    const at = row * this.plan.ints + DIRTY;
    if (this.ints[at] === 0) this.dirty[this.dirtyCount++] = row;
    this.ints[at] |= flags;
  }

  /** Replaces the row's flags, as its entity is created or deleted. */
  restart(row: number, flags: number): void {
    this.wake(row, flags);
    this.ints[row * this.plan.ints + DIRTY] = flags;
  }

  /** Has the next flush work out again who sees the row. */
  reroute(row: number, flags: number): void {
    this.wake(row, flags);
    this.ints[row * this.plan.ints + ROUTE] = DETOUR;
  }

  /** What a setter does once it has stored a new value. `at` is where the row's int32s start. */
  written(row: number, at: number, bit: number, column: Column): void {
    const { ints } = this;
    const dirty = ints[at];
    if (dirty === 0) this.dirty[this.dirtyCount++] = row;
    ints[at] = dirty | bit;
    if (this.observed === true) this.notify(row, column);
  }

  /** The same, for any column. */
  edited(row: number, column: Column): void {
    this.touch(row, column);
    if (this.observed) this.notify(row, column);
  }

  private touch(row: number, column: Column): void {
    this.wake(row, AWAKE);
    this.ints[row * this.plan.ints + column.wordAt] |= column.bit;
  }

  /** Notes a server write to a field that the owner may write too: the owner is sent it, whatever it was before. */
  claim(row: number, column: Column): void {
    if (this.store.writingForOwner || this.store.ownerSlotOf(this.slotAt(row)) === 0) return;
    this.ints[row * this.plan.ints + column.claimAt] = this.store.context.tick;
    this.touch(row, column);
  }

  claimAll(row: number): void {
    for (const column of this.plan.columns) if (column.claimAt >= 0) this.claim(row, column);
  }

  observe(observer: WriteObserver): void {
    if (!this.observers.includes(observer)) this.observers.push(observer);
    this.observed = true;
  }

  notify(row: number, column: Column | null): void {
    for (const observer of this.observers) observer(this, row, column);
  }

  /** A game's value in stored form. Throws unless it fits every codec that it is stored or sent in. */
  checked(column: Column, value: unknown): unknown {
    const { codecs, where } = column;
    if (column.kind === 'bigint') return typeof value === 'bigint' ? value : misfit(where, 'a bigint', value);
    for (let i = 1; i < codecs.length; i++) codecs[i].is.store(value, where, this.store.context);
    return codecs[0].is.store(value, where, this.store.context);
  }

  initial({ member, kind, codecs }: Column): unknown {
    const initial = member?.definition.initial;
    if (kind === 'local') return typeof initial === 'function' ? initial() : (initial ?? null);
    if (initial !== undefined) return initial;
    if (kind === 'collection') return [];
    return kind === 'bigint' ? 0n : loadValue(codecs[0], codecs[0].is.initial, this.store.entityOf);
  }

  /** What an index holds for a row: the stored number or value. */
  keyAt(row: number, column: Column): unknown {
    const numeric = column.kind === 'number' || column.kind === 'choice';
    return numeric
      ? this.numbers[row * this.plan.numbers + column.at]
      : this.objects[row * this.plan.objects + column.at];
  }

  /** A copy of a field that is fit for JSON: net ids stand for entities. */
  plainValue(row: number, column: Column): unknown {
    if (column.kind === 'value') return this.keyAt(row, column);
    if (column.kind === 'bigint') return String(this.keyAt(row, column));
    const value = this.handleAt(row)[column.name];
    if (column.kind !== 'collection') return column.kind === 'vector' ? { ...(value as object) } : value;
    const entries = [...(value as Collection).$entries()];
    return value instanceof TrackedList ? entries.map(([, item]) => item) : entries;
  }

  reindex(row: number, column: Column, key: unknown): void {
    const index = this.store.indexOf(column);
    index.remove(this.keyAt(row, column), this.handleAt(row));
    index.add(key, this.handleAt(row));
  }

  /** Gives a row that no client has seen other first values. Unlike a write, this works on a static archetype. */
  refill(row: number, values: object): void {
    const handle = this.handleAt(row);
    for (const column of this.indexed) this.store.indexOf(column).remove(this.keyAt(row, column), handle);
    try {
      this.code.fill(this, row, values);
    } finally {
      for (const column of this.indexed) this.store.indexOf(column).add(this.keyAt(row, column), handle);
    }
    if (this.observed) this.notify(row, null);
  }

  newCollection(row: number, column: Column, values: unknown): Collection {
    const { where, codecs, member } = column;
    if (typeof values !== 'object' || !values || !(Symbol.iterator in values)) misfit(where, 'its entries', values);
    let rules = this.collectionRules.get(column);
    if (!rules) {
      rules = { where, codecs, key: member?.definition.collection?.key, max: member?.definition.collection?.max ?? 0 };
      this.collectionRules.set(column, rules);
    }
    const host = new RowHost(this, row, column);
    host.collection = rules.key ? new TrackedDictionary(rules, host) : new TrackedList(rules, host);
    host.collection.$fill(values as Iterable<unknown>);
    return host.collection;
  }

  refuseStatic({ where }: Column): never {
    throw new ValueError(
      `${where} cannot change: ${this.plan.model.name} is static, so give it its values in create()`,
    );
  }

  refuseAxes(column: Column, ...values: unknown[]): void {
    this.checked(column, Object.fromEntries(values.map((value, i) => [column.codecs[0].is.axes?.[i], value])));
  }

  refuseUnknown(key: string): never {
    throw new ValueError(`${this.plan.model.name} has no field ${JSON.stringify(key)}`);
  }
}

class RowHost implements CollectionHost {
  collection: Collection | undefined;
  readonly context: CollectionHost['context'];
  readonly entityOf: CollectionHost['entityOf'];
  private readonly table: Table;
  private readonly row: number;
  private readonly column: Column;

  constructor(table: Table, row: number, column: Column) {
    this.table = table;
    this.row = row;
    this.column = column;
    this.context = table.store.context;
    this.entityOf = table.store.entityOf;
  }

  beforeRead(): void {
    const { table, row } = this;
    const alive = table.keyAt(row, this.column) === this.collection && table.store.isLive(table.slotAt(row));
    if (!alive) throwDeleted(table.plan.model.name);
  }

  beforeEdit(): void {
    this.beforeRead();
    if (this.table.plan.model.static && this.column.member?.replicated) this.table.refuseStatic(this.column);
  }

  edited(): void {
    const { table, row, column } = this;
    if (column.claimAt >= 0) table.claim(row, column);
    table.edited(row, column);
  }
}
