import { sameValue } from '../codec/codec.ts';
import { grown } from '../wire/growth.ts';
import type { RowPlace } from '../world/columns.ts';
import { CREATED, DELETED, type Rows } from '../world/rows.ts';

type Items = { [index: number]: unknown };

/** One part of a table's rows over the last ticks, in a ring for each row. A row that keeps its value costs nothing. */
export class History {
  readonly table: Rows;
  private readonly place: RowPlace;
  private readonly holdsFloats: boolean;
  private readonly depth: number;
  /** A float64 is kept as its two int32s, so that copying it boxes nothing. */
  private ring: Int32Array | unknown[];
  /** By row: the last tick that its ring holds. */
  private lastTicks = new Float64Array(0);
  /** The rows that may change on this tick. A new one is negated bit by bit. */
  private listed = new Int32Array(0);
  private listedCount = 0;

  constructor(table: Rows, place: RowPlace, depth: number) {
    this.table = table;
    this.holdsFloats = place.array === 'numbers';
    this.place = this.holdsFloats ? { array: 'ints', at: place.at * 2, count: place.count * 2 } : place;
    this.depth = depth;
    this.ring = place.array === 'objects' ? [] : new Int32Array(0);
  }

  /** Before the tick is encoded, which clears the list of dirty rows. */
  list(): void {
    const { table, depth, place } = this;
    if (this.lastTicks.length < table.capacity) {
      const size = table.capacity * depth * place.count;
      this.lastTicks = grown(this.lastTicks, table.capacity);
      this.listed = new Int32Array(table.capacity);
      if (Array.isArray(this.ring)) while (this.ring.length < size) this.ring.push(undefined);
      else this.ring = grown(this.ring, size);
    }
    this.listedCount = 0;
    for (let i = 0; i < table.dirtyCount; i++) {
      const row = table.dirty[i];
      const flags = table.flagsAt(row);
      if (!(flags & DELETED)) this.listed[this.listedCount++] = flags & CREATED ? ~row : row;
    }
  }

  /** Once it is encoded, when baselines hold what was sent. */
  record(tick: number): void {
    const { table, listed, depth, lastTicks } = this;
    const { array, at, count } = this.place;
    const values: Items = table[array];
    const ring: Items = this.ring;
    const stride = table.plan[array];
    while (this.listedCount > 0) {
      const entry = listed[--this.listedCount];
      const row = entry < 0 ? ~entry : entry;
      const source = row * stride + at;
      const last = entry < 0 ? -1 : this.indexOf(row, lastTicks[row]);
      let same = last >= 0;
      for (let i = 0; same && i < count; i++) same = ring[last + i] === values[source + i];
      if (same) continue;
      for (let past = Math.max(last < 0 ? 0 : lastTicks[row] + 1, tick - depth + 1); past < tick; past++) {
        const filled = this.indexOf(row, past);
        for (let i = 0; i < count; i++) ring[filled + i] = last < 0 ? values[source + i] : ring[last + i];
      }
      const now = this.indexOf(row, tick);
      for (let i = 0; i < count; i++) ring[now + i] = values[source + i];
      lastTicks[row] = tick;
    }
  }

  /** The tick on which it took its present value. */
  changedAt(row: number): number {
    return this.lastTicks[row];
  }

  changesOn(row: number, tick: number): boolean {
    return tick > 0 && !sameValue(this.at(row, tick - 1), this.at(row, tick));
  }

  /** Before its entity's creation, that is its first value. */
  at<Item = number>(row: number, tick: number): Item[] {
    const start = this.indexOf(row, Math.min(tick, this.lastTicks[row]));
    const items = this.ring.slice(start, start + this.place.count);
    return [...(this.holdsFloats ? new Float64Array((items as Int32Array).buffer) : items)] as Item[];
  }

  private indexOf(row: number, tick: number): number {
    return (row * this.depth + (tick % this.depth)) * this.place.count;
  }
}
