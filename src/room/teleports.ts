import { isRotation } from '../codec/rotation.ts';
import { isPosition, isVelocity } from '../codec/vectors.ts';
import type { Layout } from '../protocol/layout.ts';
import { Note, noteByte } from '../protocol/records.ts';
import { teleportEntry, writeTeleport } from '../protocol/teleports.ts';
import type { FieldToken } from '../shape/shapes.ts';
import type { ByteWriter } from '../wire/writer.ts';
import type { Column, RowPlan } from '../world/columns.ts';
import { CREATED } from '../world/rows.ts';
import type { EntityStore } from '../world/store.ts';
import type { RoomTime } from './time.ts';

interface Parts {
  readonly store: EntityStore;
  readonly layout: Layout;
  readonly time: RoomTime;
}

/** Datagrams overtake frames, so they tell of a teleport too, until its frame has surely come. */
const REPEATED_SECONDS = 2;

/** The field that places the entity, or else the only one that could be its position. */
function positionOf({ position, columns, model }: RowPlan, token: FieldToken | undefined): Column {
  const vectors = columns.filter(
    ({ kind, member, codecs: [codec] }) => kind === 'vector' && member && !isRotation(codec) && !isVelocity(codec),
  );
  const candidates =
    token === undefined
      ? [
          position ? [position] : [],
          vectors.filter(({ name }) => name === 'position'),
          vectors.filter(({ codecs }) => isPosition(codecs[0])),
          vectors,
        ]
      : [vectors.filter(({ member }) => member?.token === token)];
  const found = candidates.find(({ length }) => length > 0);
  if (found?.length === 1) return found[0];
  const names = vectors.map(({ name }) => name).join(', ');
  throw new TypeError(
    names
      ? `teleport() needs the token of one of a ${model.name}'s vectors as its third argument: ${names}`
      : `teleport() needs a position or a vector, and a ${model.name} has none`,
  );
}

/** The tick of each entity's last teleport. It keeps nothing for one that has had none. */
export class Teleports {
  private readonly parts: Parts;
  private readonly ticks = new Map<number, number>();
  private readonly positions = new Map<RowPlan, Column>();

  constructor(parts: Parts) {
    this.parts = parts;
  }

  teleport(slot: number, position: unknown, token: FieldToken | undefined): void {
    const { store, time } = this.parts;
    const table = store.tableAt(slot);
    const row = store.rowAt(slot);
    const column = token === undefined ? this.usualPosition(table.plan) : positionOf(table.plan, token);
    store.handleAt(slot)[column.name] = position;
    // Nobody has seen it anywhere else.
    if (table.flagsAt(row) & CREATED || !table.plan.model.description) return;
    // An owner who moves it must be sent back even to where the room has it already.
    table.edited(row, column);
    store.flagPlaced(slot);
    store.undoLog.set(this.ticks, slot, time.tick);
  }

  /** -Infinity if there has been none. */
  lastTick(slot: number): number {
    return this.ticks.size === 0 ? -Infinity : (this.ticks.get(slot) ?? -Infinity);
  }

  isAfter(slot: number, tick: number): boolean {
    return this.ticks.size > 0 && this.lastTick(slot) > tick;
  }

  /** Writes nothing unless it was teleported after that tick. */
  writeNote(to: ByteWriter, slot: number, since: number): void {
    if (this.isAfter(slot, since))
      writeTeleport(to.u8(noteByte(Note.teleport)), this.parts.store.netIdAt(slot), this.lastTick(slot));
  }

  /** For a datagram that has values of the entity. Writes nothing unless it was teleported lately. */
  writeEntry(to: ByteWriter, slot: number): void {
    if (this.ticks.size === 0) return;
    const { store, layout, time } = this.parts;
    if (this.isAfter(slot, time.tick - Math.ceil(REPEATED_SECONDS / time.seconds)))
      writeTeleport(to.varUInt(teleportEntry(layout)), store.netIdAt(slot), this.lastTick(slot));
  }

  forget(slot: number): void {
    if (this.ticks.size > 0) this.ticks.delete(slot);
  }

  private usualPosition(plan: RowPlan): Column {
    if (!this.positions.has(plan)) this.positions.set(plan, positionOf(plan, undefined));
    return this.positions.get(plan) as Column;
  }
}
