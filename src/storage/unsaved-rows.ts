import { grown } from '../wire/growth.ts';
import type { Column } from '../world/columns.ts';
import { LISTED, type Rows } from '../world/rows.ts';
import type { Table } from '../world/table.ts';
import { MOVED, type SavedPlan } from './saved-plan.ts';

/** The rows of one table that have changed since they were last recorded. Each row's own memory says how. */
export class UnsavedRows {
  readonly table: Table;
  readonly plan: SavedPlan;
  list = new Int32Array(0);
  count = 0;

  constructor(table: Table, plan: SavedPlan) {
    this.table = table;
    this.plan = plan;
  }

  /** Adds a tick's changes. */
  gather({ ints, dirty, dirtyCount, capacity, plan: row }: Rows): void {
    if (this.list.length < capacity) this.list = grown(this.list, capacity);
    const { list, plan } = this;
    const firstMark = plan.marks[0];
    const stride = row.ints;
    let { count } = this;
    for (let word = 0; word < plan.masks.length; word++) {
      const from = row.dirtyWords[word];
      const to = plan.marks[word];
      const mask = plan.masks[word];
      for (let n = 0; n < dirtyCount; n++) {
        const at = dirty[n] * stride;
        const bits = ints[at + from] & mask;
        if (bits === 0) continue;
        if (ints[at + firstMark] === 0) {
          list[count++] = dirty[n];
          ints[at + firstMark] = LISTED;
        }
        ints[at + to] |= bits;
      }
    }
    this.count = count;
  }

  /** Its flags, and the bits of its first fields. */
  marksAt(row: number): number {
    return this.table.ints[row * this.table.plan.ints + this.plan.marks[0]];
  }

  hasWrites(row: number): boolean {
    const { table, plan } = this;
    const at = row * table.plan.ints;
    return plan.marks.some((mark, word) => (table.ints[at + mark] & (word === 0 ? ~(MOVED | LISTED) : -1)) !== 0);
  }

  isWritten(row: number, { word, bit }: Column): boolean {
    return (this.table.ints[row * this.table.plan.ints + this.plan.marks[word]] & bit) !== 0;
  }

  clear(): void {
    const { list, count, table } = this;
    const { ints } = table;
    const stride = table.plan.ints;
    for (const mark of this.plan.marks) for (let n = 0; n < count; n++) ints[list[n] * stride + mark] = 0;
    this.count = 0;
  }
}
