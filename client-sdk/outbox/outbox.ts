import { numbersFrom } from '../../src/codec/blend.ts';
import { sameValue } from '../../src/codec/codec.ts';
import { misfit } from '../../src/codec/errors.ts';
import { fromCode, toCode } from '../../src/codec/lane.ts';
import { isRotation, packRotation } from '../../src/codec/rotation.ts';
import {
  type FieldValue,
  type WriteRecord,
  type WritesPacket,
  writeWriteRecord,
} from '../../src/protocol/client-packets.ts';
import { MOST_ENTRY_BYTES, SETTLE_SECONDS } from '../../src/protocol/datagrams.ts';
import type { ArchetypeLayout, FieldLayout } from '../../src/protocol/layout.ts';
import type { FieldToken } from '../../src/shape/shapes.ts';
import { PROVISIONAL_SLOT } from '../../src/wire/net-id.ts';
import { ByteWriter } from '../../src/wire/writer.ts';
import { Collection } from '../../src/world/collections.ts';
import { Listeners } from '../../src/world/listeners.ts';
import type { Copy } from '../replica/copy.ts';
import type { Replica } from '../replica/replica.ts';
import { Unconfirmed } from './unconfirmed.ts';

export interface OutboxHost {
  warn(message: string): void;
  readonly datagramsWork: boolean;
  readonly messageBytes: number;
  send(packet: WritesPacket, unreliably: boolean): void;
  /** There is something to send. */
  wake(): void;
}

/** Whether `override` works on a field, by its propagation. */
function mayOverride({ description: { propagates, audience } }: FieldLayout, mine: boolean): boolean {
  if (propagates === 'toEcsOnly') return false;
  return mine || (audience !== 'owner' && (propagates === 'both' || propagates === 'toGameOnly'));
}

function sameOnWire({ lane, codec }: FieldLayout, a: unknown, b: unknown): boolean {
  if (!lane || a === undefined) return sameValue(a, b);
  const [first, second] = [numbersFrom(codec, a), numbersFrom(codec, b)];
  if (isRotation(codec)) return packRotation(first, 0) === packRotation(second, 0);
  return first.every((part, i) => toCode(lane, part) === toCode(lane, second[i]));
}

/** In `Outbox.pending`: the write has not gone out on either channel. */
const UNSENT = -1;
/** The most that a packet takes besides its records. */
const HEADER_BYTES = 10;

/** A client's own writes: they show at once, and those that the server would accept are sent. */
export class Outbox {
  /** Hears of each value that did not come from the game's own objects: the server's, or an `override`. */
  readonly onImposed = new Listeners<[Copy, FieldLayout]>();
  readonly unconfirmed: Unconfirmed;
  private readonly replica: Replica;
  private readonly host: OutboxHost;
  /** For each write: `UNSENT`, or when it went in a datagram and so is still to settle. */
  private readonly pending = new Map<Copy, Map<FieldLayout, number>>();
  private readonly measure = new ByteWriter();
  private sequence = 0;

  constructor(replica: Replica, host: OutboxHost) {
    this.replica = replica;
    this.host = host;
    this.unconfirmed = new Unconfirmed(replica, this);
    replica.onReceive.add((copy, field) => {
      this.pending.get(copy)?.delete(field);
      if (!this.onImposed.isEmpty && !this.unconfirmed.tracks(copy, field))
        this.onImposed.call(replica.host.report, copy, field);
    });
  }

  get isIdle(): boolean {
    return this.pending.size === 0;
  }

  override(copy: Copy, named: FieldToken | string, value: unknown): boolean {
    const { kind } = copy;
    const field =
      typeof named === 'string' ? kind.layout?.fields.find(({ name }) => name === named) : kind.fieldOf.get(named);
    const where = typeof named === 'string' ? `${kind.name}.${named}` : `${named.shape.name}.${named.name}`;
    let problem: string | undefined;
    if (!field || field.description.derived) problem = `clients are not sent that field of ${kind.name}`;
    else if (field.kind === 'collection') problem = 'a collection changes only inside a mapping';
    else if (!mayOverride(field, copy.mine))
      problem = `it is ${field.description.propagates}${copy.mine ? '' : ', and not yours'}`;
    if (problem || !field) {
      this.host.warn(`override(${where}) changed nothing: ${problem}`);
      return false;
    }
    this.write(copy, field, value);
    this.onImposed.call(this.replica.host.report, copy, field);
    return true;
  }

  write(copy: Copy, field: FieldLayout, value: unknown): void {
    const { replica } = this;
    const where = `${field.description.shape}.${field.name}`;
    const stored = field.codec.is.store(value, where, replica.context);
    const before = replica.storedValue(copy, field);
    if (sameValue(before, stored)) return;
    // The server would refuse the whole packet, and with it the writes to other entities.
    const { lane, codec } = field;
    if (lane && !numbersFrom(codec, stored).every((part) => Number.isFinite(part + fromCode(lane, toCode(lane, part)))))
      misfit(where, 'finite numbers', value);
    (copy.overrides ??= new Map()).set(field, stored);
    if (!sameOnWire(field, before, stored)) this.enqueue(copy, field);
    replica.announceChange(copy, [field.name]);
  }

  enqueue(copy: Copy, field: FieldLayout): void {
    if (!copy.mine || !field.writable) return;
    // Until the room has confirmed the entity, the two may hold different entries for edits to apply to.
    if (field.kind === 'collection' && copy.slot === PROVISIONAL_SLOT)
      (copy.objects[field.at] as Collection).$edits = null;
    this.pending.set(copy, (this.pending.get(copy) ?? new Map()).set(field, UNSENT));
    this.host.wake();
  }

  keepWrites(copy: Copy): void {
    this.unconfirmed.keep(copy);
  }

  restoreWrites(): void {
    this.unconfirmed.restore();
  }

  /** Sends what is due. With `settle`, everything goes reliably, so that it arrives ahead of what is sent next. */
  flush(now: number, settle: boolean): void {
    const reliable: WriteRecord[] = [];
    const unreliable: WriteRecord[] = [];
    for (const [copy, fields] of this.pending) {
      // A datagram could overtake the request that creates its entity.
      const isNew = copy.slot === PROVISIONAL_SLOT;
      if (copy.alive && isNew) this.unconfirmed.noteSent(copy, [...fields.keys()]);
      if (copy.alive && copy.mine) this.collect(copy, fields, now, settle || isNew, reliable, unreliable);
      if (!copy.alive || !copy.mine || fields.size === 0) this.pending.delete(copy);
    }
    this.send(unreliable, true);
    this.send(reliable, false);
    for (const { values } of reliable) for (const [, value] of values) if (value instanceof Collection) value.$sent();
  }

  /** The server sends a new connection all of its values, which replace whatever was not sent. */
  reset(): void {
    for (const copy of this.pending.keys()) if (copy.slot !== PROVISIONAL_SLOT) this.pending.delete(copy);
    this.sequence = 0;
  }

  private collect(
    copy: Copy,
    fields: Map<FieldLayout, number>,
    now: number,
    settle: boolean,
    reliable: WriteRecord[],
    unreliable: WriteRecord[],
  ): void {
    const record = (list: readonly FieldLayout[]): WriteRecord => ({
      entity: copy.handle.netId,
      archetype: copy.kind.layout as ArchetypeLayout,
      epoch: copy.epoch,
      values: list.map((field): FieldValue => [field, this.replica.storedValue(copy, field)]),
    });
    const byDatagram = (field: FieldLayout): boolean => field.section.unreliable && this.host.datagramsWork && !settle;
    const due = [...fields].filter(
      ([field, sentAt]) => !byDatagram(field) || (sentAt !== UNSENT && now - sentAt >= SETTLE_SECONDS * 1000),
    );
    if (due.length > 0) reliable.push(record(due.map(([field]) => field)));
    for (const [field] of due) fields.delete(field);
    // A datagram repeats every unsettled field of its shape, so that it corrects any that were lost.
    for (const section of new Set([...fields].flatMap(([field, sentAt]) => (sentAt === UNSENT ? field.section : [])))) {
      unreliable.push(record(section.fields.filter((field) => fields.has(field))));
    }
    for (const [field, sentAt] of fields) if (sentAt === UNSENT) fields.set(field, now);
  }

  private send(records: readonly WriteRecord[], unreliably: boolean): void {
    const most = Math.min(MOST_ENTRY_BYTES, this.host.messageBytes - HEADER_BYTES);
    let batch: WriteRecord[] = [];
    let size = 0;
    for (const record of records) {
      const bytes = this.sizeOf(record);
      if (bytes > most && !unreliably) {
        this.sendLarge(record);
        continue;
      }
      if (size + bytes > most) {
        this.emit(batch, unreliably);
        [batch, size] = [[], 0];
      }
      batch.push(record);
      size += bytes;
    }
    this.emit(batch, unreliably);
  }

  /** What is more than one message holds goes field by field, and a collection's edits in parts. */
  private sendLarge(record: WriteRecord): void {
    const { values } = record;
    const [[, first]] = values;
    const fits = this.sizeOf(record) <= this.host.messageBytes - HEADER_BYTES;
    const edits = !fits && first instanceof Collection ? (first.$edits ?? first.$asEdits()) : [];
    if (!fits && values.length > 1) {
      for (const value of values) this.sendLarge({ ...record, values: [value] });
    } else if (edits.length > 1) {
      for (const half of [edits.slice(0, edits.length >> 1), edits.slice(edits.length >> 1)]) {
        (first as Collection).$edits = half;
        this.sendLarge(record);
      }
    } else {
      this.emit([record], false);
    }
  }

  private sizeOf(record: WriteRecord): number {
    this.measure.at = 0;
    writeWriteRecord(this.measure, record, this.replica.context);
    return this.measure.at;
  }

  private emit(records: WriteRecord[], unreliably: boolean): void {
    if (records.length === 0) return;
    this.sequence = (this.sequence + 1) >>> 0;
    this.host.send({ kind: 'writes', seenTick: this.replica.tick, sequence: this.sequence, records }, unreliably);
  }
}
