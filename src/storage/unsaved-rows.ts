import { grown } from '../wire/growth.ts';
import type { Column } from '../world/columns.ts';
import { LISTED, type Rows } from '../world/rows.ts';
import type { Table } from '../world/table.ts';
import { MOVED, type SavedPlan } from './saved-plan.ts';

const SPARE = 65_536;

/** The rows of one table that have changed since they were last recorded. Each row's own memory says how. */
export class UnsavedRows {
  readonly table: Table;
  readonly plan: SavedPlan;
  /** Those of them that were created, deleted, transferred or placed. */
  readonly moved: number[] = [];
  private list = new Int32Array(0);
  private count = 0;
  private copies = new Float64Array(0);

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
        if ((ints[at + to] & bits) === bits) continue;
        const marks = ints[at + firstMark];
        if (marks === 0) list[count++] = dirty[n];
        if ((bits & MOVED) !== 0 && (marks & MOVED) === 0) this.moved.push(dirty[n]);
        ints[at + firstMark] = marks | LISTED;
        ints[at + to] |= bits;
      }
    }
    this.count = count;
  }

  /** `id` is that of an entity which is stored with the world, and 0 for any other. */
  noteWorldsId(row: number, id: number): void {
    this.table.numbers[row * this.table.plan.numbers + this.plan.idAt] = id;
  }

  hasWrites(row: number): boolean {
    const { table, plan } = this;
    const at = row * table.plan.ints;
    return plan.marks.some((mark, word) => (table.ints[at + mark] & (word === 0 ? ~(MOVED | LISTED) : -1)) !== 0);
  }

  isWritten(row: number, { word, bit }: Column): boolean {
    return (this.table.ints[row * this.table.plan.ints + this.plan.marks[word]] & bit) !== 0;
  }

  /**
   * Empties the list. Most rows are the world's, with only numbers written, and need nothing but their own memory: it
   * returns those as the rows of a block, which last until the next call. `other` gets each of the rest.
   */
  drain(other: (row: number) => void): Float64Array {
    const { list, count, table, plan } = this;
    const { ints, numbers } = table;
    const { marks, otherMasks, idAt } = plan;
    const { offsets } = plan.layout;
    const stride = table.plan.numbers;
    const most = count * (offsets.length + 1);
    // It is let go after a burst, such as a load.
    if (this.copies.length < most || this.copies.length > 8 * most + SPARE) this.copies = new Float64Array(2 * most);
    const { copies } = this;
    let length = 0;
    for (let n = 0; n < count; n++) {
      const start = list[n] * stride;
      let others = 0;
      for (let word = 0; word < marks.length; word++) others |= ints[2 * start + marks[word]] & otherMasks[word];
      if (others !== 0 || numbers[start + idAt] === 0) {
        other(list[n]);
      } else {
        copies[length++] = numbers[start + idAt];
        for (let i = 0; i < offsets.length; i++) copies[length++] = numbers[start + offsets[i]];
      }
      for (let word = 0; word < marks.length; word++) ints[2 * start + marks[word]] = 0;
    }
    this.count = this.moved.length = 0;
    return copies.subarray(0, length);
  }
}
