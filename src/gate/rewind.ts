import { DeclarationError } from '../codec/errors.ts';
import type { Drawing } from '../protocol/client-packets.ts';
import { SETTLE_SECONDS } from '../protocol/datagrams.ts';
import type { Connection, Sight } from '../room/connection.ts';
import { forgivenWait, rewindDepth } from '../room/limits.ts';
import type { RoomModel } from '../room/model.ts';
import type { Session } from '../room/session.ts';
import { demandInCatalog } from '../shape/catalog.ts';
import type { FieldToken, Shape } from '../shape/shapes.ts';
import { placesEntity } from '../shape/wire-plan.ts';
import { widenTick } from '../wire/ticks.ts';
import type { ChangeReader } from '../world/changes.ts';
import type { AnyHandle } from '../world/handle.ts';
import type { Rows } from '../world/rows.ts';
import type { Table } from '../world/table.ts';
import { PastField } from './past-field.ts';

type Parts = Pick<RoomModel, 'game' | 'layout' | 'limits' | 'store' | 'time' | 'teleports'>;

/** Who was looking, and at what time. */
export interface Look {
  readonly session: Session;
  readonly sight: Sight | null;
  readonly time: number;
  /** How many ticks before drawing one they have its news. */
  readonly notice: number;
  /** The ticks of its message's wait that do not count towards its age. */
  readonly waited: number;
}

/** Lag compensation: keeps the fields that messages name in `rewinds`, and reads them as a client drew them. */
export class Rewind implements ChangeReader {
  private readonly parts: Parts;
  private readonly all: PastField[] = [];
  private readonly forgivenWait: number;
  /** By table. */
  private readonly fields: Map<FieldToken, PastField>[];
  /** By table: its position, if that has a teleport speed and any of its fields is rewound. */
  private readonly positions: (PastField | undefined)[] = [];

  constructor(parts: Parts) {
    const { game, store } = parts;
    this.parts = parts;
    this.forgivenWait = forgivenWait(parts.layout);
    this.fields = store.tables.map(() => new Map());
    for (const token of new Set(game.model.messages.flatMap(({ message }) => message.options.rewinds ?? []))) {
      for (const table of store.tablesWith(token.shape)) {
        const field = this.keep(table, token);
        const placing = table.plan.model.wire.find(placesEntity);
        if (field) this.fields[table.index].set(token, field);
        if (placing?.source && placing.description.teleport !== undefined)
          this.positions[table.index] = this.keep(table, placing.source.token);
      }
    }
    if (this.all.length > 0) store.addReader(this);
  }

  readDirty(rows: Rows): void {
    for (const { history } of this.all) if (history.table === rows) history.list();
  }

  /** Once the tick is encoded. */
  record(): void {
    const { all } = this;
    for (let i = 0; i < all.length; i++) all[i].history.record(this.parts.time.tick);
  }

  /** For a message that came on the tick `cameAt`, and claims to have been drawing that time. */
  lookOf({ session, sight }: Connection, drawing: Drawing | undefined, cameAt: number | undefined): Look {
    const { tick, seconds } = this.parts.time;
    const waited = Math.min(tick - (cameAt ?? tick), this.forgivenWait);
    const notice = Math.max(1, (drawing?.delay ?? Infinity) / 1000 / seconds);
    return { session, sight, time: this.allowedTime(drawing?.tick, waited), notice, waited };
  }

  /** The time that a client claims, held between the capped age and the last tick sent. */
  allowedTime(claimed: number | undefined, waited = 0): number {
    const { limits, time } = this.parts;
    const newest = time.tick - 1;
    if (claimed === undefined) return newest;
    const wanted = widenTick(Math.floor(claimed), newest) + (claimed - Math.floor(claimed));
    return Math.min(newest, Math.max(wanted, newest - waited - limits.rewindAge / time.seconds));
  }

  read(look: Look, entity: AnyHandle, token: FieldToken): unknown {
    const { store } = this.parts;
    const slot = store.slotOf(entity);
    const field = this.fields[store.tableAt(slot).index].get(token);
    if (!field) {
      const advice = `asSeen() needs it in a message's \`rewinds\`, and an entity that has it`;
      throw new DeclarationError('badOption', `${token.shape.name}.${token.name}`, advice);
    }
    // An async handler may ask long after its message came.
    const time = this.allowedTime(look.time, look.waited);
    const tick = Math.floor(time);
    if (!this.couldSee(look, slot, tick)) return undefined;
    const { column, sent, table } = field;
    const row = store.rowAt(slot);
    // A client draws what it writes itself at once.
    if (sent?.writable && store.ownerSlotOf(slot) === look.session.slot)
      return column.kind === 'vector' ? table.plainValue(row, column) : entity[column.name];
    return field.read(row, time, look.notice, (netId) =>
      look.sight?.showed(netId, tick) ? store.entityOf(netId) : null,
    );
  }

  /** The entities with this shape for which `read` has an answer. */
  seen(look: Look, shape: Shape): AnyHandle[] {
    const { game, store } = this.parts;
    demandInCatalog(game, shape);
    const tick = Math.floor(this.allowedTime(look.time, look.waited));
    const found: AnyHandle[] = [];
    for (const { roster } of store.tablesWith(shape))
      for (const entity of roster.entries)
        if (entity && this.couldSee(look, store.slotOf(entity), tick)) found.push(entity);
    return found;
  }

  private couldSee({ sight }: Look, slot: number, tick: number): boolean {
    const { store, teleports } = this.parts;
    if (!sight?.showed(store.netIdAt(slot), tick) || teleports.isAfter(slot, tick)) return false;
    return !this.positions[store.tableAt(slot).index]?.hasJumpedSince(store.rowAt(slot), tick);
  }

  /** Undefined for a computed field that the archetype's builder has left out. */
  private keep(table: Table, token: FieldToken): PastField | undefined {
    const { layout, limits } = this.parts;
    const { plan } = table;
    const { wire, memberOf, name } = plan.model;
    const member = memberOf.get(token);
    const projections = wire.filter((each) => (each.source ? each.source === member : each.name === member?.name));
    const projection =
      projections.find((each) => each.name === member?.name) ??
      projections.find(({ description }) => !description.derived) ??
      projections.at(0);
    const column = projection ? plan.sourceOf(projection) : plan.columns.find((each) => each.member === member);
    if (!column) return undefined;
    const kept = this.all.find((each) => each.table === table && each.column === column);
    if (kept) return kept;
    const sent = projection && layout.archetypes.find((each) => each.name === name)?.fields[wire.indexOf(projection)];
    // The gap between two of an owner's writes may begin before the oldest time.
    const gap = sent?.writable ? Math.ceil(SETTLE_SECONDS * layout.parameters.tickRate) + 1 : 0;
    const field = new PastField(this.parts, table, column, sent, rewindDepth(limits, layout) + gap);
    this.all.push(field);
    return field;
  }
}
