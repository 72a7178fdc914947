import { grown } from '../wire/growth.ts';
import type { Column } from '../world/columns.ts';
import { CREATED, type Rows } from '../world/rows.ts';

/** One field's values over the last ticks, in a ring for each row. A row at rest costs nothing. */
export class History {
  readonly table: Rows;
  readonly column: Column;
  /** The field's teleport speed. */
  readonly fastest: number;
  private readonly depth: number;
  private readonly width: number;
  private values = new Float64Array(0);
  /** By row: the last tick that its ring holds. */
  private lastTicks = new Float64Array(0);

  constructor(table: Rows, column: Column, depth: number) {
    this.table = table;
    this.column = column;
    this.fastest =
      table.plan.model.wire.find((plan) => plan.source === column.member)?.description.teleport ?? Infinity;
    this.depth = depth;
    this.width = column.codecs[0].is.axes?.length ?? 1;
  }

  record(tick: number): void {
    const { table, column, depth, width } = this;
    if (this.lastTicks.length < table.capacity) {
      this.lastTicks = grown(this.lastTicks, table.capacity);
      this.values = grown(this.values, table.capacity * depth * width);
    }
    const { values, lastTicks } = this;
    for (let i = 0; i < table.dirtyCount; i++) {
      const row = table.dirty[i];
      const isNew = (table.flagsAt(row) & CREATED) !== 0;
      if (!isNew && !table.isWritten(row, column)) continue;
      const source = row * table.plan.numbers + column.at;
      for (let axis = 0; axis < width; axis++) {
        const before = isNew ? table.numbers[source + axis] : values[this.placeOf(row, lastTicks[row]) + axis];
        const from = isNew ? tick - depth + 1 : Math.max(lastTicks[row] + 1, tick - depth + 1);
        for (let past = from; past < tick; past++) values[this.placeOf(row, past) + axis] = before;
        values[this.placeOf(row, tick) + axis] = table.numbers[source + axis];
      }
      lastTicks[row] = tick;
    }
  }

  at(row: number, tick: number): number[] {
    const place = this.placeOf(row, Math.min(tick, this.lastTicks[row]));
    return [...this.values.subarray(place, place + this.width)];
  }

  private placeOf(row: number, tick: number): number {
    return (row * this.depth + (((tick % this.depth) + this.depth) % this.depth)) * this.width;
  }
}
