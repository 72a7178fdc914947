import { blend } from '../codec/blend.ts';
import { DeclarationError } from '../codec/errors.ts';
import type { RoomModel } from '../room/model.ts';
import type { FieldToken } from '../shape/shapes.ts';
import { widenTick } from '../wire/ticks.ts';
import type { ChangeReader } from '../world/changes.ts';
import type { Column } from '../world/columns.ts';
import type { AnyHandle } from '../world/handle.ts';
import { CREATED, type Rows } from '../world/rows.ts';
import { History } from './history.ts';

type Parts = Pick<RoomModel, 'game' | 'layout' | 'limits' | 'store' | 'time'>;

/** Lag compensation: keeps the fields that messages name in `rewinds`, and reads them at a past time. */
export class Rewind implements ChangeReader {
  private readonly parts: Parts;
  private readonly histories: History[] = [];

  constructor(parts: Parts) {
    const { game, layout, limits, store } = parts;
    this.parts = parts;
    const depth = Math.ceil(limits.rewindAge * layout.parameters.tickRate) + 2;
    for (const token of new Set(game.model.messages.flatMap(({ message }) => message.options.rewinds ?? []))) {
      for (const table of store.tablesWith(token.shape)) {
        const column = table.plan.columns.find(({ member }) => member?.token === token) as Column;
        this.histories.push(new History(table, column, depth));
      }
    }
    if (this.histories.length > 0) store.addReader(this);
  }

  readDirty(rows: Rows): void {
    for (const history of this.histories) if (history.table === rows) history.record(this.parts.time.tick);
  }

  /** The time that a client claims, held between the capped age and the last tick sent. */
  allowedTime(claimed: number | undefined): number {
    const { limits, time } = this.parts;
    const newest = time.tick - 1;
    if (claimed === undefined) return newest;
    const wanted = widenTick(Math.floor(claimed), newest) + (claimed - Math.floor(claimed));
    return Math.min(newest, Math.max(wanted, newest - limits.rewindAge / time.seconds));
  }

  read(entity: AnyHandle, token: FieldToken, seenAt: number): unknown {
    const { store, time } = this.parts;
    const slot = store.slotOf(entity);
    const table = store.tableAt(slot);
    const history = this.histories.find((each) => each.table === table && each.column.member?.token === token);
    if (!history) {
      const advice = `asSeen() needs it in a message's \`rewinds\`, and an entity that has it`;
      throw new DeclarationError('badOption', `${token.shape.name}.${token.name}`, advice);
    }
    const { column } = history;
    const row = store.rowAt(slot);
    if (table.flagsAt(row) & CREATED) return table.plainValue(row, column);
    // An async handler may ask long after its message came.
    const allowed = this.allowedTime(seenAt);
    const tick = Math.floor(allowed);
    const longestStep = history.fastest * time.seconds;
    const [codec] = column.codecs;
    const counts = !codec.is.axes && typeof codec.is.lane === 'object' && codec.is.lane.form === 'integer';
    return blend(codec, history.at(row, tick), history.at(row, tick + 1), counts ? 0 : allowed - tick, longestStep);
  }
}
