import { blend } from '../codec/blend.ts';
import { DeclarationError } from '../codec/errors.ts';
import type { Realm } from '../room/realm.ts';
import type { FieldToken } from '../shape/shapes.ts';
import { widenTick } from '../wire/ticks.ts';
import { type Column, DIRTY, FRESH } from '../world/columns.ts';
import type { AnyHandle } from '../world/handle.ts';
import { grown, type Table } from '../world/table.ts';

/** One field's values over the last ticks, in a ring for each row. A row at rest costs nothing. */
class History {
  readonly table: Table;
  readonly column: Column;
  /** The field's teleport speed. */
  readonly fastest: number;
  private readonly depth: number;
  private readonly width: number;
  private values = new Float64Array(0);
  /** By row: the last tick that its ring holds. */
  private lastTicks = new Float64Array(0);

  constructor(table: Table, column: Column, depth: number) {
    this.table = table;
    this.column = column;
    this.fastest =
      table.plan.model.wire.find((plan) => plan.source === column.member)?.description.teleport ?? Infinity;
    this.depth = depth;
    this.width = column.codecs[0].is.axes?.length ?? 1;
  }

  record(tick: number): void {
    const { table, column, depth, width } = this;
    if (this.lastTicks.length < table.dirty.length) {
      this.lastTicks = grown(this.lastTicks, table.dirty.length);
      this.values = grown(this.values, table.dirty.length * depth * width);
    }
    const { values, lastTicks } = this;
    for (let i = 0; i < table.dirtyCount; i++) {
      const row = table.dirty[i];
      const fresh = (table.ints[row * table.plan.ints + DIRTY] & FRESH) !== 0;
      if (!fresh && !(table.ints[row * table.plan.ints + column.wordAt] & column.bit)) continue;
      const source = row * table.plan.numbers + column.at;
      for (let axis = 0; axis < width; axis++) {
        const before = fresh ? table.numbers[source + axis] : values[this.placeOf(row, lastTicks[row]) + axis];
        const from = fresh ? tick - depth + 1 : Math.max(lastTicks[row] + 1, tick - depth + 1);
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

/** Lag compensation: keeps the fields that messages name in `rewinds`, and reads them at a past time. */
export class Rewind {
  private readonly realm: Realm;
  private readonly histories: History[] = [];
  /** How many nominal ticks long a tick is now. */
  dilation = 1;

  constructor(realm: Realm) {
    this.realm = realm;
    const depth = Math.ceil(realm.limits.rewindAge * realm.layout.parameters.tickRate) + 2;
    for (const token of new Set(realm.game.model.messages.flatMap(({ message }) => message.options.rewinds ?? []))) {
      for (const table of realm.store.tablesWith(token.shape)) {
        const column = table.plan.columns.find(({ member }) => member?.token === token) as Column;
        this.histories.push(new History(table, column, depth));
      }
    }
  }

  record(): void {
    if (this.histories.length === 0) return;
    for (const history of this.histories) history.record(this.realm.store.context.tick);
  }

  /** The time that a client claims, held between the capped age and the last tick sent. */
  allowedTime(claimed: number | undefined): number {
    const { store, limits, layout } = this.realm;
    const newest = store.context.tick - 1;
    if (claimed === undefined) return newest;
    const time = widenTick(Math.floor(claimed), newest) + (claimed - Math.floor(claimed));
    return Math.min(newest, Math.max(time, newest - (limits.rewindAge * layout.parameters.tickRate) / this.dilation));
  }

  read(entity: AnyHandle, token: FieldToken, time: number): unknown {
    const { store, layout } = this.realm;
    const slot = store.slotOf(entity);
    const table = store.tableAt(slot);
    const history = this.histories.find((each) => each.table === table && each.column.member?.token === token);
    if (!history) {
      const advice = `asSeen() needs it in a message's \`rewinds\`, and an entity that has it`;
      throw new DeclarationError('badOption', `${token.shape.name}.${token.name}`, advice);
    }
    const { column } = history;
    const row = store.rowAt(slot);
    if (table.ints[row * table.plan.ints + DIRTY] & FRESH) return table.plainValue(row, column);
    // An async handler may ask long after its message came.
    const allowed = this.allowedTime(time);
    const tick = Math.floor(allowed);
    const longestStep = (history.fastest * this.dilation) / layout.parameters.tickRate;
    const [codec] = column.codecs;
    const counts = !codec.is.axes && typeof codec.is.lane === 'object' && codec.is.lane.form === 'integer';
    return blend(codec, history.at(row, tick), history.at(row, tick + 1), counts ? 0 : allowed - tick, longestStep);
  }
}
