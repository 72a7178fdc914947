import type { CodecContext } from '../codec/codec.ts';
import { misfit, ValueError } from '../codec/errors.ts';
import { renamed } from '../codec/references.ts';
import { defaultOf } from '../shape/defaults.ts';
import { ticksAfter } from '../wire/ticks.ts';
import type { Collection, Edit } from './collections.ts';
import { type Column, DIRTY, type RowPlan } from './columns.ts';
import type { TickSource } from './context.ts';
import type { AnyHandle, HandleTable } from './handle.ts';
import type { ErrorReporter } from './listeners.ts';
import { Roster } from './query.ts';
import type { References } from './references.ts';
import { type CollectionTable, collectionFor } from './row-collection.ts';
import { Rows } from './rows.ts';
import { localToJson } from './showing.ts';
import type { UndoLog } from './undo-log.ts';
import type { ValueIndex } from './value-index.ts';

/**
 * Hears of each write, perhaps before the value is stored. `column` is null when the row's entity was created or
 * deleted, and when a change to the row was undone.
 */
export type WriteObserver = (row: number, column: Column | null) => void;

/** Among an entity's first values undefined means the default, so this stands for an optional that is to be absent. */
export const EXPLICITLY_UNDEFINED = Symbol('undefined');

/** An archetype's compiled handles. */
export interface HandleCode {
  /** Checks the values and fills a row from them. If it throws, it has stored nothing. */
  fill(table: Table, row: number, values: object): void;
  create(table: Table, row: number, netId: number): AnyHandle;
  /** Points a handle at a row, or with `DELETED_ROW` cuts it off. */
  bind(handle: AnyHandle, row: number, netId?: number): void;
  /** Runs the computed values of a dirty row whose inputs changed. Undefined where there are none. */
  derive: ((table: Table, row: number, handle: AnyHandle) => void) | undefined;
}

/** What handles show of the room around the world. */
export interface Surroundings {
  readonly time: TickSource;
  readonly report: ErrorReporter;
  scopeOf(slot: number): unknown;
  /** What a `Player` handle has besides its fields. */
  playerAt(slot: number): { readonly character: unknown; readonly roles: readonly string[] };
}

/** What a table needs of the store that holds it. */
export interface TableHost {
  readonly surroundings: Surroundings;
  /** In it a deleted entity is stored as null. */
  readonly fieldContext: CodecContext;
  readonly references: References;
  readonly undoLog: UndoLog;
  readonly writingForOwner: boolean;
  entityOf(netId: number): AnyHandle | null;
  handleAt(slot: number): AnyHandle;
  ownerOf(slot: number): AnyHandle | null;
  parentOf(slot: number): AnyHandle | null;
  childrenOf(slot: number): AnyHandle[];
  indexOf(column: Column): ValueIndex<AnyHandle>;
}

// What `writing` keeps among the undo log's numbers.
const KEPT_ROW = 0;
const KEPT_FLAGS = 1;
const KEPT_WORD = 2;
const KEPT_DIRTY_COUNT = 3;
const KEPT_VALUE = 4;

/** The entities of one archetype in one room. Compiled handles call the methods here only off their fast path. */
export class Table extends Rows implements HandleTable, CollectionTable {
  readonly roster = new Roster<AnyHandle>();
  readonly code: HandleCode;
  readonly context: CodecContext;
  readonly entityOf: TableHost['entityOf'];
  readonly surroundings: Surroundings;
  /** Whether a setter must call `writing`: for an observer, or for the undo log. One test serves both. */
  watched = false;
  private isObserved = false;
  private readonly host: TableHost;
  private readonly observers: WriteObserver[] = [];
  private readonly indexed: readonly Column[];
  private readonly referring: readonly Column[];
  /** They hold dead references. Finding those takes a search, so one search serves all of a tick's deletions. */
  private readonly withDeadEntries = new Set<Collection>();

  constructor(host: TableHost, index: number, plan: RowPlan, code: HandleCode) {
    super(index, plan, host.undoLog);
    this.host = host;
    this.code = code;
    this.context = host.fieldContext;
    this.entityOf = host.entityOf;
    this.surroundings = host.surroundings;
    this.indexed = plan.columns.filter((column) => column.member?.definition.indexed);
    this.referring = plan.columns.filter((column) => column.refers);
  }

  handleAt(row: number): AnyHandle {
    return this.host.handleAt(this.slotAt(row));
  }

  ownerAt(row: number): AnyHandle | null {
    return this.host.ownerOf(this.slotAt(row));
  }

  scopeAt(row: number): unknown {
    return this.surroundings.scopeOf(this.slotAt(row));
  }

  parentAt(row: number): AnyHandle | null {
    return this.host.parentOf(this.slotAt(row));
  }

  childrenAt(row: number): AnyHandle[] {
    return this.host.childrenOf(this.slotAt(row));
  }

  plainValue(row: number, column: Column): unknown {
    if (column.kind === 'value') return this.storedAt(row, column);
    if (column.kind === 'bigint') return String(this.storedAt(row, column));
    if (column.kind === 'local') return localToJson(this.storedAt(row, column));
    const value = this.handleAt(row)[column.name];
    if (column.kind !== 'collection') return column.kind === 'vector' ? { ...(value as object) } : value;
    this.clearDeadEntries();
    const entries = [...(value as Collection).$entries()];
    return column.rules?.key ? entries : entries.map(([, item]) => item);
  }

  observe(observer: WriteObserver): void {
    this.observers.push(observer);
    this.watched = this.isObserved = true;
  }

  followUndoLog(mayBeOpen: boolean): void {
    this.watched = mayBeOpen === true || this.isObserved === true;
  }

  /** Enters a filled row in the indexes, and counts its references. */
  attach(row: number, handle: AnyHandle): void {
    const { indexed, referring, host } = this;
    for (let i = 0; i < indexed.length; i++) host.indexOf(indexed[i]).add(this.storedAt(row, indexed[i]), handle);
    for (let i = 0; i < referring.length; i++) {
      let allExist = true;
      for (const stored of this.valuesAt(row, referring[i]))
        allExist = host.references.add(this.slotAt(row), referring[i], stored) && allExist;
      if (!allExist) this.clearDead(row, referring[i]);
    }
    if (this.watched) this.notifyReplaced(row);
  }

  detach(row: number, handle: AnyHandle): void {
    const { indexed, referring, host } = this;
    for (let i = 0; i < indexed.length; i++) host.indexOf(indexed[i]).remove(this.storedAt(row, indexed[i]), handle);
    for (let i = 0; i < referring.length; i++) {
      for (const stored of this.valuesAt(row, referring[i]))
        host.references.remove(this.slotAt(row), referring[i], stored);
      this.undoLog.remove(this.withDeadEntries, this.storedAt(row, referring[i]) as Collection);
    }
    if (this.watched) this.notifyReplaced(row);
  }

  /** A column's one stored value, or its collection's. */
  valuesAt(row: number, column: Column): unknown[] {
    const stored = this.storedAt(row, column);
    return column.rules ? Array.from((stored as Collection).$entries(), ([, value]) => value) : [stored];
  }

  /**
   * What a setter does ahead of storing a new value, while the table is watched. It is one function, too long for V8
   * to inline, or a setter that handlers use would grow too large to be inlined in a game's loops.
   */
  writing(row: number, column: Column): void {
    const { undoLog, plan, observers } = this;
    if (undoLog.isOpen) {
      const keptAt = undoLog.reserve(KEPT_VALUE + column.width);
      undoLog.numbers[keptAt + KEPT_ROW] = row;
      undoLog.numbers[keptAt + KEPT_FLAGS] = this.ints[row * plan.ints + DIRTY];
      undoLog.numbers[keptAt + KEPT_WORD] = this.ints[row * plan.ints + column.wordAt];
      undoLog.numbers[keptAt + KEPT_DIRTY_COUNT] = this.dirtyCount;
      if (column.width > 0) undoLog.numbers[keptAt + KEPT_VALUE] = this.numbers[row * plan.numbers + column.at];
      if (column.width > 1) undoLog.numbers[keptAt + KEPT_VALUE + 1] = this.numbers[row * plan.numbers + column.at + 1];
      if (column.width > 2) undoLog.numbers[keptAt + KEPT_VALUE + 2] = this.numbers[row * plan.numbers + column.at + 2];
      if (column.width > 3) undoLog.numbers[keptAt + KEPT_VALUE + 3] = this.numbers[row * plan.numbers + column.at + 3];
      const object = column.width === 0 ? this.objects[row * plan.objects + column.at] : undefined;
      undoLog.note(this.undoWrite, column, keptAt, object);
    }
    for (let i = 0; i < observers.length; i++) observers[i](row, column);
  }

  /** For a change that no setter made: it claims, flags and notifies as one would. */
  edited(row: number, column: Column): void {
    if (column.claimAt >= 0) this.claim(row, column);
    this.flagWritten(row, column);
    if (this.isObserved) this.notify(row, column);
  }

  /** Notes a server write to a field that the owner may write too: the owner is sent it, whatever it was before. */
  claim(row: number, column: Column): void {
    if (this.host.writingForOwner || this.ownerAt(row) === null) return;
    this.setClaim(row, column, this.surroundings.time.tick);
    this.flagWritten(row, column);
  }

  claimAll(row: number): void {
    for (const column of this.plan.columns) if (column.claimAt >= 0) this.claim(row, column);
  }

  /** Moves the claims that were made after one tick to another. */
  renewClaims(row: number, after: number, tick: number): void {
    for (const column of this.plan.columns)
      if (column.claimAt >= 0 && ticksAfter(this.claimOf(row, column), after) > 0) this.setClaim(row, column, tick);
  }

  /** The low 32 bits of the tick of the server's last write to a field that the owner may write too. */
  claimOf(row: number, column: Column): number {
    return this.ints[row * this.plan.ints + column.claimAt];
  }

  setClaim(row: number, column: Column, tick: number): void {
    if (this.undoLog.isOpen) this.keepInt(row, column.claimAt);
    this.ints[row * this.plan.ints + column.claimAt] = tick;
  }

  /** A game's value in stored form. Throws unless it fits every codec that it is stored or sent in. */
  checked(column: Column, given: unknown): unknown {
    const { codecs, where } = column;
    const value = given === EXPLICITLY_UNDEFINED ? undefined : given;
    if (column.kind === 'bigint') return typeof value === 'bigint' ? value : misfit(where, 'a bigint', value);
    for (let i = 1; i < codecs.length; i++) codecs[i].is.store(value, where, this.context);
    return codecs[0].is.store(value, where, this.context);
  }

  initial({ member, codecs }: Column): unknown {
    return defaultOf(member?.definition ?? { kind: 'computed', codec: codecs[0] });
  }

  reindex(row: number, column: Column, stored: unknown): void {
    const index = this.host.indexOf(column);
    index.remove(this.storedAt(row, column), this.handleAt(row));
    index.add(stored, this.handleAt(row));
  }

  /** Writes a value that refers to entities. */
  relink(row: number, column: Column, stored: unknown): void {
    const { references } = this.host;
    references.remove(this.slotAt(row), column, this.storedAt(row, column));
    references.add(this.slotAt(row), column, stored);
    if (column.member?.definition.indexed) this.reindex(row, column, stored);
    if (this.watched) this.writing(row, column);
    this.objects[row * this.plan.objects + column.at] = stored;
    if (column.claimAt >= 0) this.claim(row, column);
    this.flagWritten(row, column);
  }

  countEdit(row: number, column: Column, edit: Edit): void {
    const { references } = this.host;
    const collection = this.storedAt(row, column) as Collection;
    const slot = this.slotAt(row);
    if (edit.op === 'clear') for (const stored of this.valuesAt(row, column)) references.remove(slot, column, stored);
    else if (edit.op !== 'insert' && collection.$has(edit.key))
      references.remove(slot, column, collection.$at(edit.key));
    if ('value' in edit && !references.add(slot, column, edit.value))
      this.undoLog.add(this.withDeadEntries, collection);
  }

  /** Writes null over a field's references to deleted entities, also on a static archetype. */
  clearDead(row: number, column: Column): void {
    if (column.rules) this.undoLog.add(this.withDeadEntries, this.storedAt(row, column) as Collection);
    else this.redirect(row, column, this.unlessDead);
  }

  clearDeadEntries(): void {
    for (const collection of this.withDeadEntries) {
      this.undoLog.remove(this.withDeadEntries, collection);
      collection.$redirect(this.unlessDead);
    }
  }

  /** Replaces each net id in a field, also on a static archetype. */
  redirect(row: number, column: Column, to: (netId: number) => number | null): void {
    const stored = this.storedAt(row, column);
    if (column.rules) (stored as Collection).$redirect(to);
    else this.relink(row, column, renamed(column.codecs[0], stored, to));
  }

  newCollection(row: number, column: Column, entries: unknown): Collection {
    return collectionFor(this, row, column, entries);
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

  private readonly unlessDead = (netId: number): number | null => (this.host.references.lasts(netId) ? netId : null);

  private notify(row: number, column: Column | null): void {
    for (const observer of this.observers) observer(row, column);
  }

  /** An observer may come between a change and its undoing, so the step is noted even if there is none yet. */
  private notifyReplaced(row: number): void {
    this.undoLog.note(this.notifyUndone, row);
    if (this.isObserved) this.notify(row, null);
  }

  private readonly notifyUndone = (row: number): void => this.notify(row, null);

  private readonly undoWrite = (column: Column, keptAt: number, object: unknown): void => {
    const { plan, ints } = this;
    const kept = this.undoLog.numbers.subarray(keptAt, keptAt + KEPT_VALUE + column.width);
    const row = kept[KEPT_ROW] | 0;
    ints[row * plan.ints + DIRTY] = kept[KEPT_FLAGS];
    ints[row * plan.ints + column.wordAt] = kept[KEPT_WORD];
    // A float here would change the field's representation in every table.
    this.dirtyCount = kept[KEPT_DIRTY_COUNT] | 0;
    if (column.width === 0) this.objects[row * plan.objects + column.at] = object;
    else this.numbers.set(kept.subarray(KEPT_VALUE), row * plan.numbers + column.at);
    this.notify(row, null);
  };
}
