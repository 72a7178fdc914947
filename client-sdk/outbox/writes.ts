import { numbersFrom } from '../../src/codec/blend.ts';
import { sameValue } from '../../src/codec/codec.ts';
import { misfit } from '../../src/codec/errors.ts';
import { fromCode, toCode } from '../../src/codec/lane.ts';
import { isRotation, packRotation } from '../../src/codec/rotation.ts';
import type { FieldValue } from '../../src/protocol/client-packets.ts';
import { SETTLE_SECONDS } from '../../src/protocol/datagrams.ts';
import type { ArchetypeLayout, FieldLayout } from '../../src/protocol/layout.ts';
import type { FieldToken } from '../../src/shape/shapes.ts';
import { PROVISIONAL_SLOT } from '../../src/wire/net-id.ts';
import { Collection, type Edit } from '../../src/world/collections.ts';
import { Listeners } from '../../src/world/listeners.ts';
import { ABSENT } from '../binding/archetypes.ts';
import { asUnhandled, type Unhandled } from '../binding/codecs.ts';
import type { OwnWrites } from '../replica/effects.ts';
import type { HandleWriter } from '../replica/handle.ts';
import type { Replica } from '../replica/replica.ts';
import type { Row, Table } from '../replica/row.ts';
import { storedValue } from '../replica/values.ts';
import type { RowRecord } from './outgoing.ts';
import { Unconfirmed } from './unconfirmed.ts';
import type { WritePacker } from './write-packer.ts';

export interface WritesHost {
  warn(message: string): void;
  unhandled(subject: string, refusal: Unhandled): void;
  readonly datagramsWork: boolean;
  /** There is something to send. */
  wake(): void;
}

/** Whether `override` works on a field, by its propagation. */
function mayOverride({ description: { propagates }, section }: FieldLayout, row: Row): boolean {
  if (propagates === 'toEcsOnly') return false;
  return row.mine || (!row.hides(section) && (propagates === 'both' || propagates === 'toGameOnly'));
}

function sameOnWire({ lane, codec }: FieldLayout, a: unknown, b: unknown): boolean {
  if (!lane || a === undefined) return sameValue(a, b);
  const [first, second] = [numbersFrom(codec, a), numbersFrom(codec, b)];
  if (isRotation(codec)) return packRotation(first, 0) === packRotation(second, 0);
  return first.every((part, i) => toCode(lane, part) === toCode(lane, second[i]));
}

/** How much of an entity's writes go now: all, none, or some fields, which then go reliably. */
export type Share = boolean | ((field: FieldLayout) => boolean);

export interface Quota {
  shareOf(row: Row): Share;
  spend?(row: Row, charge: number): void;
}

/** In `Writes.pending`: the write has not gone out on either channel. */
const UNSENT = -1;

/** A client's own writes: they show at once, and those that the server would accept are sent. */
export class Writes implements HandleWriter, OwnWrites {
  /** Hears of each value that did not come from the game's own objects: the server's, or an `override`. */
  readonly onImposed = new Listeners<[Row, FieldLayout]>();
  private readonly replica: Replica;
  private readonly packer: WritePacker;
  private readonly host: WritesHost;
  private readonly unconfirmed: Unconfirmed;
  /** For each write: `UNSENT`, or when it went in a datagram and so is still to settle. */
  private readonly pending = new Map<Row, Map<FieldLayout, number>>();
  /** While a resumed view arrives: the writes that the server has yet to take, each with its entity's epoch. */
  private held: Map<Row, Map<FieldLayout, number>> | null = null;
  /** Those with a field that has come to be held since the last frame. */
  private newlyHeld = new Set<Row>();
  private editable: readonly Collection[] = [];

  constructor(replica: Replica, packer: WritePacker, host: WritesHost) {
    this.replica = replica;
    this.packer = packer;
    this.host = host;
    this.unconfirmed = new Unconfirmed(replica);
  }

  get isIdle(): boolean {
    return this.pending.size === 0;
  }

  override(row: Row, named: FieldToken | string, value: unknown): boolean {
    const { table } = row;
    const field =
      typeof named === 'string' ? table.fields.find(({ name }) => name === named) : table.fieldOf.get(named);
    const where = typeof named === 'string' ? `${table.name}.${named}` : `${named.shape.name}.${named.name}`;
    let problem: string | undefined;
    if (!field || field.description.derived) problem = `clients are not sent that field of ${table.name}`;
    else if (field.kind === 'collection') problem = 'a collection changes only inside a mapping';
    else if (!mayOverride(field, row))
      problem = `it is ${field.description.propagates}${row.mine ? '' : ', and not yours'}`;
    if (problem || !field) {
      this.host.warn(`override(${where}) changed nothing: ${problem}`);
      return false;
    }
    if (!this.write(row, field, value)) return false;
    this.onImposed.call(this.replica.report, row, field);
    return true;
  }

  /** Returns false if the value does not fit the server's codec, though it fits this client's. */
  write(row: Row, field: FieldLayout, value: unknown): boolean {
    const { replica } = this;
    const where = `${field.description.shape}.${field.name}`;
    let stored: unknown;
    try {
      stored = field.codec.is.store(value, where, replica.context);
    } catch (error) {
      this.host.unhandled(row.table.name, asUnhandled(error));
      return false;
    }
    const before = storedValue(replica, row, field);
    if (sameValue(before, stored)) return true;
    // The server would refuse the whole packet, and with it the writes to other entities.
    const { lane, codec } = field;
    if (lane && !numbersFrom(codec, stored).every((part) => Number.isFinite(part + fromCode(lane, toCode(lane, part)))))
      misfit(where, 'finite numbers', value);
    row.override(field, stored);
    if (!sameOnWire(field, before, stored)) this.edited(row, field);
    row.table.announceChange(row, field.name);
    return true;
  }

  /** Lets these collections be edited while `edit` runs. */
  editing<Result>(collections: readonly Collection[], edit: () => Result): Result {
    this.editable = collections;
    try {
      return edit();
    } finally {
      this.editable = [];
    }
  }

  mayEdit(collection: Collection): boolean {
    return this.editable.includes(collection);
  }

  edited(row: Row, field: FieldLayout): void {
    if (!row.mine || !field.writable || field.index === ABSENT) return;
    // Until the room has confirmed the entity, or sent it again, the two may hold different entries for edits to apply to.
    if (field.kind === 'collection' && (row.slot === PROVISIONAL_SLOT || this.held))
      (row.objects[field.at] as Collection).$edits = null;
    this.pending.set(row, (this.pending.get(row) ?? new Map()).set(field, UNSENT));
    if (this.held && !this.holds(row, field)) this.newlyHeld.add(row);
    this.hold(row, field, row.epoch);
    this.host.wake();
  }

  /**
   * A resumed view is older than these writes, so it must not replace them. If the server has written such a field
   * meanwhile, it turns the write down when that is replayed, and sends its value once more.
   */
  beginHolding(untaken: readonly RowRecord[]): void {
    this.held = new Map();
    for (const { row, values, epoch } of untaken) for (const [field] of values) this.hold(row, field, epoch);
  }

  endHolding(): void {
    this.held = null;
    this.newlyHeld.clear();
  }

  takeNewlyHeld(): ReadonlySet<Row> {
    const rows = this.newlyHeld;
    this.newlyHeld = new Set();
    return rows;
  }

  /** The request that creates this entity has gone out with its values. */
  created(row: Row): void {
    this.unconfirmed.noteSent(
      row,
      row.table.fields.filter(({ index }) => index !== ABSENT),
    );
  }

  outlasts(row: Row, field: FieldLayout, edits: readonly Edit[] | undefined): boolean {
    if (row.mine && this.holds(row, field)) return true;
    const collection = edits && (row.objects[field.at] as Collection);
    const verdict = this.unconfirmed.judge(row, field, edits);
    this.pending.get(row)?.delete(field);
    collection?.$sent();
    if (!verdict?.isEcho && !this.onImposed.isEmpty) this.onImposed.call(this.replica.report, row, field);
    if (verdict?.resend) {
      if (collection) collection.$edits = null;
      this.edited(row, field);
    }
    return verdict?.isBehind ?? false;
  }

  afterFrame(): void {
    this.unconfirmed.afterFrame();
  }

  /** How many entities of each table have writes that wait. */
  countByTable(): Map<Table, number> {
    const counts = new Map<Table, number>();
    for (const { table } of this.pending.keys()) counts.set(table, (counts.get(table) ?? 0) + 1);
    return counts;
  }

  /**
   * Sends what is due, or what the quota lets through, the longest wait first. With `settle` it goes reliably, so that
   * it arrives ahead of what is sent next.
   */
  flush(now: number, settle: boolean, quota?: Quota): void {
    if (this.isIdle) return;
    const reliable: RowRecord[] = [];
    const unreliable: RowRecord[] = [];
    const served: [Row, Map<FieldLayout, number>][] = [];
    for (const entry of this.pending) {
      const [row, fields] = entry;
      const share = row.alive && row.mine && (quota?.shareOf(row) ?? true);
      // A datagram could overtake the request that creates its entity.
      const isNew = row.slot === PROVISIONAL_SLOT;
      if (row.alive && isNew && share) this.unconfirmed.noteSent(row, fields.keys());
      const records = share ? this.collect(row, fields, now, settle || isNew, isNew || share) : [];
      for (const [record, byDatagram] of records) {
        (byDatagram ? unreliable : reliable).push(record);
        quota?.spend?.(row, this.packer.chargeOf(record));
      }
      if (!row.alive || !row.mine || fields.size === 0 || records.length > 0) this.pending.delete(row);
      if (records.length > 0 && fields.size > 0) served.push(entry);
    }
    for (const [row, fields] of served) this.pending.set(row, fields);
    this.packer.send(unreliable, true);
    this.packer.send(reliable, false);
    for (const { values } of reliable) for (const [, value] of values) if (value instanceof Collection) value.$sent();
  }

  private holds(row: Row, field: FieldLayout): boolean {
    return this.held?.get(row)?.get(field) === row.epoch;
  }

  private hold(row: Row, field: FieldLayout, epoch: number): void {
    this.held?.set(row, (this.held.get(row) ?? new Map()).set(field, epoch));
  }

  private collect(
    row: Row,
    fields: Map<FieldLayout, number>,
    now: number,
    settle: boolean,
    share: Exclude<Share, false>,
  ): [RowRecord, byDatagram: boolean][] {
    const records: [RowRecord, boolean][] = [];
    const record = (list: readonly FieldLayout[]): RowRecord => ({
      row,
      entity: row.handle.netId,
      archetype: row.table.layout as ArchetypeLayout,
      epoch: row.epoch,
      values: list.map((field): FieldValue => [field, storedValue(this.replica, row, field)]),
    });
    const byDatagram = (field: FieldLayout): boolean => field.section.unreliable && this.host.datagramsWork && !settle;
    const due = [...fields].filter(([field, sentAt]) =>
      share !== true
        ? share(field)
        : !byDatagram(field) || (sentAt !== UNSENT && now - sentAt >= SETTLE_SECONDS * 1000),
    );
    if (due.length > 0) records.push([record(due.map(([field]) => field)), false]);
    for (const [field] of due) fields.delete(field);
    if (share !== true) return records;
    // A datagram repeats every unsettled field of its shape, so that it corrects any that were lost.
    for (const section of new Set([...fields].flatMap(([field, sentAt]) => (sentAt === UNSENT ? field.section : [])))) {
      records.push([record(section.fields.filter((field) => fields.has(field))), true]);
    }
    for (const [field, sentAt] of fields) if (sentAt === UNSENT) fields.set(field, now);
    return records;
  }
}
