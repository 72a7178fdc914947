import { capacityAbove, grown } from '../wire/growth.ts';
import { type Column, DIRTY, type RowPlan, SLOT } from './columns.ts';
import type { UndoLog } from './undo-log.ts';

// What happened to a row on this tick, in its first dirty word beside its fields' bits. A row is in the dirty list
// exactly while that word is not 0.

/** It is listed for a bit in a later word, or because the last reader asked to see it again. */
export const LISTED = 1;
export const CREATED = 2;
export const DELETED = 4;
export const TRANSFERRED = 8;
/** Its scope or its audience changed, or something else that decides who sees it. */
export const PLACED = 16;

const TICKS_BETWEEN_SORTS = 32;
const LEAST_SORTED = 256;

// Steps of the undo log. They look the arrays up, since those are replaced as a table grows.

function restoreInt(rows: Rows, at: number, value: number): void {
  rows.ints[at] = value;
}

/** Rows join the dirty list at its end, and leave it only as the tick ends. */
function restoreFlags(rows: Rows, at: number, flags: number, dirtyCount: number): void {
  rows.ints[at] = flags;
  rows.dirtyCount = dirtyCount;
}

function restoreRow(rows: Rows, row: number, keptAt: number, objects: readonly unknown[]): void {
  const { ints } = rows.plan;
  rows.ints.set(rows.undoLog.numbers.subarray(keptAt, keptAt + ints), row * ints);
  for (let i = 0; i < objects.length; i++) rows.objects[row * objects.length + i] = objects[i];
}

/** The memory of one archetype in one room, and the list of its rows that changed on this tick. */
export class Rows {
  numbers = new Float64Array(0);
  ints = new Int32Array(0);
  objects: unknown[] = [];
  dirty = new Int32Array(0);
  dirtyCount = 0;
  readonly index: number;
  readonly plan: RowPlan;
  readonly undoLog: UndoLog;
  private readonly freeRows: number[] = [];
  private rowCount = 0;
  private ticksUnsorted = 0;

  constructor(index: number, plan: RowPlan, undoLog: UndoLog) {
    this.index = index;
    this.plan = plan;
    this.undoLog = undoLog;
  }

  get capacity(): number {
    return this.dirty.length;
  }

  takeRow(): number {
    if (this.undoLog.isOpen) this.keepNextRow();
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
    if (this.undoLog.isOpen) {
      this.keepRow(row);
      this.undoLog.keepEnd(this.freeRows);
    }
    this.clearObjects(row);
    this.freeRows.push(row);
  }

  /** In place of `freeRow`, for a deleted entity whose numbers and dirty bits are still to be read on this tick. */
  retireRow(row: number): void {
    if (this.undoLog.isOpen) this.keepRow(row);
    this.clearObjects(row);
    this.flag(row, DELETED);
  }

  slotAt(row: number): number {
    return this.ints[row * this.plan.ints + SLOT];
  }

  /** A field that is not a vector, in stored form. */
  storedAt(row: number, column: Column): unknown {
    const numeric = column.kind === 'number' || column.kind === 'choice';
    return numeric
      ? this.numbers[row * this.plan.numbers + column.at]
      : this.objects[row * this.plan.objects + column.at];
  }

  /** 0 for a row that is at rest. */
  flagsAt(row: number): number {
    return this.ints[row * this.plan.ints + DIRTY];
  }

  /** Whether anything has happened to it on this tick, or it is only listed to be seen again. */
  hasNews(row: number): boolean {
    const { ints, dirtyWords } = this.plan;
    return dirtyWords.some((at, word) => (this.ints[row * ints + at] & (word === 0 ? ~LISTED : -1)) !== 0);
  }

  /** Whether fields of it were written on this tick, and nothing else has happened to it. */
  hasOnlyWrites(row: number): boolean {
    const { ints, dirtyWords } = this.plan;
    const flags = this.flagsAt(row);
    let bits = flags & ~LISTED;
    for (let word = 1; word < dirtyWords.length; word++) bits |= this.ints[row * ints + dirtyWords[word]];
    return bits !== 0 && (flags & (CREATED | TRANSFERRED | PLACED)) === 0;
  }

  isWritten(row: number, column: Column): boolean {
    return (this.ints[row * this.plan.ints + column.wordAt] & column.bit) !== 0;
  }

  flag(row: number, flags: number): void {
    const at = row * this.plan.ints + DIRTY;
    if (this.undoLog.isOpen) this.keepFlags(row);
    if (this.ints[at] === 0) this.dirty[this.dirtyCount++] = row;
    this.ints[at] |= flags;
  }

  /** Replaces the row's flags, as its entity is created or deleted. */
  restart(row: number, flags: number): void {
    const at = row * this.plan.ints + DIRTY;
    if (this.undoLog.isOpen) this.keepFlags(row);
    if (this.ints[at] === 0) this.dirty[this.dirtyCount++] = row;
    this.ints[at] = flags;
  }

  flagWritten(row: number, column: Column): void {
    const { ints } = this;
    const start = row * this.plan.ints;
    if (this.undoLog.isOpen) this.keepWritten(row, column);
    if (ints[start + DIRTY] === 0) this.dirty[this.dirtyCount++] = row;
    ints[start + DIRTY] |= LISTED;
    ints[start + column.wordAt] |= column.bit;
  }

  /**
   * The last reader has left so many rows in the dirty list. Those that start moving join its end, so in time a pass
   * over it would jump about in memory, and take twice as long.
   */
  keepListed(count: number): void {
    this.dirtyCount = count;
    this.ticksUnsorted = (this.ticksUnsorted + 1) % TICKS_BETWEEN_SORTS;
    if (this.ticksUnsorted === 0 && count >= LEAST_SORTED) this.dirty.subarray(0, count).sort();
  }

  clearDirty(): void {
    const { ints, dirtyWords } = this.plan;
    while (this.dirtyCount > 0) {
      const start = this.dirty[--this.dirtyCount] * ints;
      for (let word = 0; word < dirtyWords.length; word++) this.ints[start + dirtyWords[word]] = 0;
    }
  }

  // Each of these notes in the undo log how something stands, ahead of a change to it.

  keepRow(row: number): void {
    const { ints, objects } = this.plan;
    const keptAt = this.undoLog.reserve(ints);
    const { numbers } = this.undoLog;
    for (let i = 0; i < ints; i++) numbers[keptAt + i] = this.ints[row * ints + i];
    this.undoLog.note(restoreRow, this, row, keptAt, this.objects.slice(row * objects, (row + 1) * objects));
  }

  protected keepInt(row: number, offset: number): void {
    const at = row * this.plan.ints + offset;
    this.undoLog.note(restoreInt, this, at, this.ints[at]);
  }

  private keepWritten(row: number, column: Column): void {
    this.keepFlags(row);
    if (column.word > 0) this.keepInt(row, column.wordAt);
  }

  private keepFlags(row: number): void {
    const at = row * this.plan.ints + DIRTY;
    this.undoLog.note(restoreFlags, this, at, this.ints[at], this.dirtyCount);
  }

  private keepNextRow(): void {
    const { undoLog, freeRows, rowCount } = this;
    const row = freeRows.at(-1) ?? rowCount;
    undoLog.keepEnd(freeRows);
    // A row that was freed on this tick still tells readers whose it was.
    if (row < rowCount) this.keepInt(row, SLOT);
    undoLog.note(this.giveBack, row, rowCount);
  }

  private readonly giveBack = (row: number, rowCount: number): void => {
    if (row < this.rowCount) this.clearObjects(row);
    this.rowCount = rowCount;
  };

  private clearObjects(row: number): void {
    const { objects } = this.plan;
    for (let i = 0; i < objects; i++) this.objects[row * objects + i] = undefined;
  }
}
