import type { CodecContext } from '../../codec/codec.ts';
import type { ArchetypeLayout } from '../../protocol/layout.ts';
import { writeTeamFieldsHead } from '../../protocol/notes.ts';
import { Holder, Op } from '../../protocol/records.ts';
import type { RoomModel } from '../../room/model.ts';
import type { Session } from '../../room/session.ts';
import { writeNetId } from '../../wire/net-id.ts';
import { pastTick } from '../../wire/ticks.ts';
import type { Rows } from '../../world/rows.ts';
import { compile } from '../../world/source.ts';
import type { EntityStore } from '../../world/store.ts';
import type { EncoderSource } from './encoder-source.ts';
import type { Parents } from './parents.ts';
import type { ChangeSink, EncoderCode, Encoding } from './sink.ts';
import type { TextTable } from './texts.ts';
import type { TickBuffer } from './tick-buffer.ts';

export interface CompiledEncoder {
  readonly layout: ArchetypeLayout;
  readonly source: EncoderSource;
  readonly code: EncoderCode;
  /** Compiled when a client first falls behind, so that the steady loop pays nothing for it. */
  journalled?: EncoderCode;
}

/** From a tick, up to but without another. */
export interface TickRange {
  from: number;
  to: number;
}

/** One room's use of an archetype's compiled encoder. */
interface Encoder {
  readonly rows: Rows;
  readonly compiled: CompiledEncoder;
  readonly tally: Float64Array;
  code: EncoderCode;
  bytes: number;
}

type Parts = Pick<RoomModel, 'store' | 'time' | 'stats' | 'sessions' | 'creations' | 'teleports'> & {
  readonly parents: Parents;
  /** The table that numbers an entity's public texts, or null if they go inline. */
  textsFor(slot: number): TextTable | null;
};

/** Runs a room's compiled encoders, and keeps the part of each row that is theirs. */
export class Encoders implements Encoding {
  tick = 0;
  seconds = 0;
  settlesAll = false;
  readonly stats: Encoding['stats'];
  readonly inline: CodecContext;
  private readonly parts: Parts;
  private readonly store: EntityStore;
  /** By table. Undefined for a local archetype. */
  private readonly byTable: readonly (Encoder | undefined)[];
  private readonly interner: CodecContext;
  private texts: TextTable | null = null;
  private addsTexts = false;
  private metered = false;

  constructor(parts: Parts, compiled: readonly (CompiledEncoder | undefined)[]) {
    const { store } = parts;
    this.parts = parts;
    this.store = store;
    this.stats = parts.stats;
    this.inline = store.context;
    this.interner = store.context.with({
      writeInterned: (buffer, text) => this.texts?.write(buffer as TickBuffer, text, this.addsTexts) ?? false,
    });
    this.byTable = compiled.map((each, index) => {
      if (!each) return undefined;
      const tally = new Float64Array(each.layout.fields.length);
      return { rows: store.tables[index], compiled: each, tally, code: each.code, bytes: 0 };
    });
  }

  beginTick(settlesAll: boolean): void {
    const { time } = this.parts;
    this.tick = time.tick | 0;
    this.seconds = time.seconds;
    this.settlesAll = settlesAll;
  }

  interning(slot: number, ownersWrite: boolean): CodecContext {
    this.texts = this.parts.textsFor(slot);
    // What an owner may have written never takes a place in the table, so no client can fill it.
    this.addsTexts = !ownersWrite || this.store.epochAt(slot) === 0;
    return this.interner;
  }

  isOwned(slot: number): boolean {
    return this.store.ownerSlotOf(slot) !== 0;
  }

  isTeleported(slot: number): boolean {
    return this.parts.teleports.isAfter(slot, this.parts.time.tick - 1);
  }

  generationAt(slot: number): number {
    return this.store.generationAt(slot);
  }

  /** Returns false for a local archetype. */
  drain(rows: Rows, sink: ChangeSink): boolean {
    const encoder = this.byTable[rows.index];
    if (!encoder) return false;
    const { compiled } = encoder;
    const code =
      sink.journal === null || this.metered
        ? encoder.code
        : (compiled.journalled ??= compile<EncoderCode>(compiled.source.generate('journalled')));
    const bytes = code.drain(rows, this, sink, encoder.tally);
    encoder.bytes += bytes;
    return true;
  }

  writeEnter(to: TickBuffer, slot: number, asOwner: boolean): TickBuffer {
    const { store } = this;
    const encoder = this.at(slot);
    const owner = store.ownerSlotOf(slot);
    const start = to.at;
    const holder = asOwner ? Holder.viewer : owner === 0 ? Holder.server : Holder.other;
    to.op(slot, Op.enter + encoder.compiled.layout.index * 3 + holder).varUInt(store.generationAt(slot));
    if (holder === Holder.other) writeNetId(to, store.netIdAt(owner));
    if (asOwner) this.writeOwnersPart(to, slot);
    encoder.code.enter(encoder.rows, store.rowAt(slot), this, to, asOwner, encoder.tally);
    if (this.parts.parents.toldOf(slot) !== 0) this.parts.parents.write(to, slot);
    // A client that is behind, or has resumed, may have it from before.
    this.parts.teleports.writeNote(to, slot, -Infinity);
    encoder.bytes += to.at - start;
    return to;
  }

  /** Where a deleted entity's last writes have taken it. Returns whether its owner can read that too. */
  writeEnd(to: TickBuffer, slot: number): boolean {
    const encoder = this.at(slot);
    const start = to.at;
    encoder.code.end?.(encoder.rows, this.store.rowAt(slot), this, to, encoder.tally);
    encoder.bytes += to.at - start;
    return encoder.compiled.source.endFitsOwner;
  }

  writeRefresh(to: TickBuffer, slot: number, asOwner: boolean, since: number): void {
    const encoder = this.at(slot);
    const start = to.at;
    encoder.code.refresh(encoder.rows, this.store.rowAt(slot), this, to, asOwner, since | 0, encoder.tally);
    if (this.parts.parents.changedAfter(slot, since)) this.parts.parents.write(to, slot);
    this.parts.teleports.writeNote(to, slot, since);
    encoder.bytes += to.at - start;
  }

  /** The last tick on which something of it that everyone sees was sent. */
  changedAt(slot: number): number {
    const { rows, compiled } = this.at(slot);
    const stamp = rows.ints[this.store.rowAt(slot) * rows.plan.ints + compiled.source.changedAt];
    return pastTick(stamp, this.parts.time.tick);
  }

  /** The last tick on which a segment of it that everyone sees started, or -Infinity if it has none. */
  segmentStartOf(slot: number): number {
    const { rows, compiled } = this.at(slot);
    const start = this.store.rowAt(slot) * rows.plan.ints;
    let latest = -Infinity;
    for (const at of compiled.source.segmentStartsAt)
      latest = Math.max(latest, pastTick(rows.ints[start + at], this.parts.time.tick));
    return latest;
  }

  movesByDatagram(slot: number): boolean {
    return this.at(slot).compiled.layout.fields.every(({ motion, section }) => !motion || section.unreliable);
  }

  hasTeamFields(slot: number): boolean {
    return (this.byTable[this.store.tableAt(slot).index]?.compiled.source.teamChangedAt ?? -1) >= 0;
  }

  /** What a teammate lacks who has the entity as of `since`. Unless it has had them since their renewal, that is all. */
  writeTeamFields(to: TickBuffer, slot: number, since: number): void {
    if (this.teamChangedAt(slot) <= since) return;
    const encoder = this.at(slot);
    const start = to.at;
    const isWhole = pastTick(encoder.rows.ints[this.teamStampsAt(slot) + 1], this.parts.time.tick) > since;
    if (isWhole) writeTeamFieldsHead(to, slot);
    encoder.code.team?.(encoder.rows, this.store.rowAt(slot), this, to, isWhole ? null : since | 0, encoder.tally);
    encoder.bytes += to.at - start;
  }

  /** The last tick on which any of its team fields was sent to the team. */
  teamChangedAt(slot: number): number {
    return pastTick(this.at(slot).rows.ints[this.teamStampsAt(slot)], this.parts.time.tick);
  }

  /** All of the team is sent its team fields whole. */
  noteRenewal(slot: number): void {
    const at = this.teamStampsAt(slot);
    this.at(slot).rows.ints.fill(this.tick, at, at + 2);
  }

  /** For news of it that is no field's. */
  noteChange(slot: number): void {
    const { rows, compiled } = this.at(slot);
    rows.ints[this.store.rowAt(slot) * rows.plan.ints + compiled.source.changedAt] = this.tick;
  }

  /** Narrows the range to the ticks from which a client that does not own it needs the same refresh as from `since`. */
  narrowToSameRefresh(slot: number, since: number, range: TickRange): void {
    const { rows, compiled } = this.at(slot);
    const { stampsAt } = compiled.source;
    const start = this.store.rowAt(slot) * rows.plan.ints;
    for (let i = 0; i < stampsAt.length; i++) {
      const stamp = pastTick(rows.ints[start + stampsAt[i]], this.parts.time.tick);
      if (stamp > since) range.to = Math.min(range.to, stamp);
      else range.from = Math.max(range.from, stamp);
    }
    const { parents, teleports } = this.parts;
    if (teleports.isAfter(slot, since)) range.to = Math.min(range.to, teleports.lastTick(slot));
    else if (teleports.isAfter(slot, range.from)) range.from = teleports.lastTick(slot);
    if (parents.changedAfter(slot, since)) range.to = Math.min(range.to, parents.changedAt(slot));
    else if (parents.changedAfter(slot, range.from)) range.from = parents.changedAt(slot);
  }

  routeOf(slot: number): number {
    const { rows, compiled } = this.at(slot);
    return rows.ints[this.store.rowAt(slot) * rows.plan.ints + compiled.source.routeAt];
  }

  /** Tells a row the address for its records from now on, and the tile that this holds for. */
  setRoute(slot: number, route: number, tile: { readonly a: number; readonly b: number; readonly c: number }): void {
    const { rows, compiled } = this.at(slot);
    const { routeAt, tileAt, tileAxes } = compiled.source;
    const at = this.store.rowAt(slot) * rows.plan.ints;
    rows.ints[at + routeAt] = route;
    if (tileAxes === 0) return;
    rows.ints[at + tileAt] = tile.a;
    rows.ints[at + tileAt + 1] = tile.b;
    if (tileAxes === 3) rows.ints[at + tileAt + 2] = tile.c;
  }

  bytesByArchetype(): Record<string, number> {
    return Object.fromEntries(this.all.map(({ compiled, bytes }) => [compiled.layout.name, bytes]));
  }

  /** Bytes by archetype and field. Counting them costs a little, so it starts with the first call. */
  bytesByField(): Record<string, Record<string, number>> {
    if (!this.metered) for (const each of this.all) each.code = compile(each.compiled.source.generate('metered'));
    this.metered = true;
    return Object.fromEntries(
      this.all.map(({ compiled: { layout }, tally }) => [
        layout.name,
        Object.fromEntries(layout.fields.map(({ name }, field) => [name, tally[field]])),
      ]),
    );
  }

  stopCountingFields(): void {
    this.metered = false;
    for (const each of this.all) each.code = each.compiled.code;
  }

  private get all(): Encoder[] {
    return this.byTable.filter((each) => each !== undefined);
  }

  private at(slot: number): Encoder {
    return this.byTable[this.store.tableAt(slot).index] as Encoder;
  }

  private teamStampsAt(slot: number): number {
    const { rows, compiled } = this.at(slot);
    return this.store.rowAt(slot) * rows.plan.ints + compiled.source.teamChangedAt;
  }

  /** The number that its creator gave it lets that client keep the handle that it has been using. */
  private writeOwnersPart(to: TickBuffer, slot: number): void {
    const { sessions, creations } = this.parts;
    to.varUInt(this.store.epochAt(slot)).varUInt(creations.numberFor(sessions.ownerAt(slot) as Session, slot));
  }
}
