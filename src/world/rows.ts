import { capacityAbove, grown } from '../wire/growth.ts';
import { type Column, DIRTY, type RowPlan, SLOT } from './columns.ts';

// What happened to a row on this tick, in its first dirty word beside its fields' bits. A row is in the dirty list
// exactly while that word is not 0.

/** It is listed for a bit in a later word, or because the last reader asked to see it again. */
export const LISTED = 1;
export const CREATED = 2;
export const DELETED = 4;
export const TRANSFERRED = 8;
/** Its scope or its audience changed, or something else that decides who sees it. */
export const PLACED = 16;

/** The memory of one archetype in one room, and the list of its rows that changed on this tick. */
export class Rows {
  numbers = new Float64Array(0);
  ints = new Int32Array(0);
  objects: unknown[] = [];
  dirty = new Int32Array(0);
  dirtyCount = 0;
  readonly index: number;
  readonly plan: RowPlan;
  private readonly freeRows: number[] = [];
  private rowCount = 0;

  constructor(index: number, plan: RowPlan) {
    this.index = index;
    this.plan = plan;
  }

  get capacity(): number {
    return this.dirty.length;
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

  isWritten(row: number, column: Column): boolean {
    return (this.ints[row * this.plan.ints + column.wordAt] & column.bit) !== 0;
  }

  flag(row: number, flags: number): void {
    const at = row * this.plan.ints + DIRTY;
    if (this.ints[at] === 0) this.dirty[this.dirtyCount++] = row;
    this.ints[at] |= flags;
  }

  /** Replaces the row's flags, as its entity is created or deleted. */
  restart(row: number, flags: number): void {
    const at = row * this.plan.ints + DIRTY;
    if (this.ints[at] === 0) this.dirty[this.dirtyCount++] = row;
    this.ints[at] = flags;
  }

  flagWritten(row: number, column: Column): void {
    this.flag(row, LISTED);
    this.ints[row * this.plan.ints + column.wordAt] |= column.bit;
  }

  clearDirty(): void {
    const { ints, dirtyWords } = this.plan;
    while (this.dirtyCount > 0) {
      const start = this.dirty[--this.dirtyCount] * ints;
      for (let word = 0; word < dirtyWords.length; word++) this.ints[start + dirtyWords[word]] = 0;
    }
  }
}
