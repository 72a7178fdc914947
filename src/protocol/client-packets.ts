import { type CodecContext, type Members, readValue, writeValue } from '../codec/codec.ts';
import { WireError } from '../wire/errors.ts';
import { readNetId, writeNetId } from '../wire/net-id.ts';
import type { ByteReader } from '../wire/reader.ts';
import type { ByteWriter } from '../wire/writer.ts';
import { Collection } from '../world/collections.ts';
import { readEdits, writeEdits } from './edits.ts';
import { type ArchetypeLayout, type FieldLayout, type Layout, type MessageLayout, readMessageOf } from './layout.ts';
import { LONGEST_SCOPE_NAME } from './notes.ts';
import { LEAST_CHARGE, REPLAY_MARKS, type ReplayMark } from './stream.ts';

// Everything that a client sends. On the WebSocket each packet follows the two bytes of `CLIENT_PREFIX`.

/** Colyseus's `ROOM_DATA_BYTES`, and the message type that this protocol takes for itself. */
export const CLIENT_PREFIX = [17, 127] as const;

export const PacketKind = {
  hello: 0,
  command: 1,
  call: 2,
  request: 3,
  writes: 4,
  inputs: 5,
  ping: 6,
  channel: 7,
  offer: 8,
  replay: 9,
  ack: 10,
  mismatch: 11,
} as const;

export interface Hello {
  readonly kind: 'hello';
  /** Empty for a client that wants the catalog. */
  readonly hash: string;
  /** It still has the replica of an earlier connection. */
  readonly resuming: boolean;
}

export interface MessagePacket {
  readonly kind: 'command' | 'call';
  /** 0 for a command. */
  readonly call: number;
  readonly message: MessageLayout;
  readonly payload: Readonly<Record<string, unknown>>;
  /** The epoch of the entity that the sender must own. */
  readonly epoch: number;
  /** Only for a message that rewinds. */
  readonly drawing: Drawing | undefined;
}

/** What a sender was drawing. */
export interface Drawing {
  /** The low 32 bits of the tick, and a fraction. */
  readonly tick: number;
  /** Its render delay in milliseconds, up to 255. */
  readonly delay: number;
}

/** A value in stored form. For a collection: its edits when read, and the collection itself when written. */
export type FieldValue = readonly [field: FieldLayout, value: unknown];

export type Request =
  | { readonly type: 'own'; readonly entity: number }
  | { readonly type: 'release' | 'delete'; readonly entity: number; readonly epoch: number }
  /** An empty name leaves the area. */
  | { readonly type: 'area' | 'activate' | 'deactivate'; readonly name: string }
  | {
      readonly type: 'create';
      readonly archetype: ArchetypeLayout;
      readonly cell: string;
      readonly values: readonly FieldValue[];
    };

export interface WriteRecord {
  readonly entity: number;
  readonly archetype: ArchetypeLayout;
  readonly epoch: number;
  readonly values: readonly FieldValue[];
}

export interface WritesPacket {
  readonly kind: 'writes';
  /** The last state frame that the client had applied, which shows whether it knew of a server's write. */
  readonly seenTick: number;
  /** Counts up across both channels, so that a late write never undoes a newer one. */
  readonly sequence: number;
  readonly records: readonly WriteRecord[];
}

export interface InputsPacket {
  readonly kind: 'inputs';
  readonly message: MessageLayout;
  /** The term of control that they were made in. */
  readonly term: number;
  /** The number of the first input. The packet repeats all that are not yet acknowledged. */
  readonly first: number;
  readonly inputs: readonly Readonly<Record<string, unknown>>[];
  /** How many packets of the reliable stream must have come before these may. The socket needs no telling. */
  readonly after?: number;
}

/** How often a client has predicted one field wrongly since it last said so, and the latest case as JSON. */
export interface MismatchPacket {
  readonly kind: 'mismatch';
  readonly message: MessageLayout;
  readonly count: number;
  readonly field: string;
  readonly predicted: string;
  readonly actual: string;
}

export type ClientPacket =
  | Hello
  | MessagePacket
  | WritesPacket
  | InputsPacket
  | MismatchPacket
  | { readonly kind: 'request'; readonly call: number; readonly request: Request }
  | { readonly kind: 'replay'; readonly mark: ReplayMark }
  /** For `received`, see flow.ts. It is 0 in a datagram. */
  | { readonly kind: 'ping'; readonly id: number; readonly received: number }
  | { readonly kind: 'ack'; readonly received: number }
  /** Whether datagrams get through in both directions. */
  | { readonly kind: 'channel'; readonly works: boolean }
  | { readonly kind: 'offer'; readonly sdp: string };

export const MOST_INPUTS_PER_PACKET = 64;
/** In bytes. */
export const LONGEST_MISMATCH_TEXT = 240;
const HAS_AFTER = 128;
const LONGEST_OFFER = 8192;
const REQUESTS = ['own', 'release', 'delete', 'area', 'activate', 'deactivate', 'create'] as const;
const BOOLEANS = [false, true];

/** Applying a write or an input costs much the same however few bytes it took, so each counts as at least so many. */
const RECORD_CHARGE = 12;
const VALUE_CHARGE = 4;

function editCount(value: unknown): number {
  return value instanceof Collection ? (value.$edits?.length ?? value.$size + 1) : (value as unknown[]).length;
}

export function leastChargeOf({ values }: WriteRecord): number {
  let charge = RECORD_CHARGE + VALUE_CHARGE * Math.max(1, values.length);
  for (const [field, value] of values) if (field.kind === 'collection') charge += VALUE_CHARGE * editCount(value);
  return charge;
}

/** What a packet of this length takes of `limits.bytesPerSecond`. */
export function chargeOf(packet: ClientPacket, length: number): number {
  const writes = packet.kind === 'writes' ? packet.records.reduce((sum, each) => sum + leastChargeOf(each), 0) : 0;
  return Math.max(length, LEAST_CHARGE, packet.kind === 'inputs' ? packet.inputs.length * VALUE_CHARGE : writes);
}

function writeValues(writer: ByteWriter, values: readonly FieldValue[], context: CodecContext): void {
  writer.varUInt(values.length);
  for (const [field, value] of values.toSorted(([a], [b]) => a.index - b.index)) {
    writer.varUInt(field.index);
    if (value instanceof Collection) writeEdits(writer, field, value, context);
    else writeValue(writer, field.codec, value, context);
  }
}

function readValues(reader: ByteReader, { fields }: ArchetypeLayout, context: CodecContext): FieldValue[] {
  const values: FieldValue[] = [];
  for (let left = reader.count(fields.length), last = -1; left > 0; left--) {
    const field = reader.pick(fields);
    if (field.index <= last) throw new WireError('fields are out of order');
    last = field.index;
    values.push([
      field,
      field.kind === 'collection' ? readEdits(reader, field, context) : readValue(reader, field.codec, context),
    ]);
  }
  return values;
}

export function writeWriteRecord(writer: ByteWriter, record: WriteRecord, context: CodecContext): void {
  writeNetId(writer, record.entity);
  writeValues(writer.varUInt(record.archetype.index).varUInt(record.epoch), record.values, context);
}

function writeRequest(writer: ByteWriter, request: Request, context: CodecContext): void {
  writer.u8(REQUESTS.indexOf(request.type));
  if ('entity' in request) writeNetId(writer, request.entity);
  if ('epoch' in request) writer.varUInt(request.epoch);
  if ('name' in request) writer.text(request.name);
  if ('values' in request)
    writeValues(writer.varUInt(request.archetype.index).text(request.cell), request.values, context);
}

function readRequest(reader: ByteReader, layout: Layout, context: CodecContext): Request {
  const type = reader.pick(REQUESTS);
  if (type === 'own') return { type, entity: readNetId(reader) };
  if (type === 'release' || type === 'delete') return { type, entity: readNetId(reader), epoch: reader.varUInt() };
  if (type !== 'create') return { type, name: reader.text(LONGEST_SCOPE_NAME) };
  const archetype = reader.pick(layout.archetypes);
  return { type, archetype, cell: reader.text(LONGEST_SCOPE_NAME), values: readValues(reader, archetype, context) };
}

export function writePacket(writer: ByteWriter, packet: ClientPacket, context: CodecContext): ByteWriter {
  writer.u8(PacketKind[packet.kind]);
  switch (packet.kind) {
    case 'hello':
      return writer.text(packet.hash).u8(Number(packet.resuming));
    case 'command':
    case 'call': {
      const { description, fields, index } = packet.message;
      if (packet.kind === 'call') writer.varUInt(packet.call);
      writer.varUInt(index);
      if (description.owns !== undefined) writer.varUInt(packet.epoch);
      if (description.timed) {
        const { tick, delay } = packet.drawing as Drawing;
        writer
          .int(Math.floor(tick), 4)
          .u8((tick - Math.floor(tick)) * 256)
          .u8(Math.min(delay, 255));
      }
      writeValue(writer, fields, packet.payload, context);
      return writer;
    }
    case 'request':
      writeRequest(writer.varUInt(packet.call), packet.request, context);
      return writer;
    case 'writes':
      writer.int(packet.seenTick, 4).varUInt(packet.sequence);
      for (const record of packet.records) writeWriteRecord(writer, record, context);
      return writer;
    case 'inputs':
      writer.varUInt(packet.message.index).varUInt(packet.term).varUInt(packet.first);
      if (packet.after) writer.u8(packet.inputs.length + HAS_AFTER).varUInt(packet.after);
      else writer.u8(packet.inputs.length);
      for (const input of packet.inputs) writeValue(writer, packet.message.fields, input, context);
      return writer;
    case 'replay':
      return writer.u8(REPLAY_MARKS.indexOf(packet.mark));
    case 'ping':
      return writer.varUInt(packet.id).varUInt(packet.received);
    case 'ack':
      return writer.varUInt(packet.received);
    case 'channel':
      return writer.u8(Number(packet.works));
    case 'offer':
      return writer.text(packet.sdp);
    case 'mismatch':
      writer.varUInt(packet.message.index).varUInt(packet.count);
      return writer.text(packet.field).text(packet.predicted).text(packet.actual);
  }
}

function readMessage(
  reader: ByteReader,
  kind: MessagePacket['kind'],
  layout: Layout,
  context: CodecContext,
): MessagePacket {
  const call = kind === 'call' ? reader.varUInt() : 0;
  const message = readMessageOf(reader, layout, kind === 'call' ? 'rpc' : 'command');
  const epoch = message.description.owns === undefined ? 0 : reader.varUInt();
  const drawing = message.description.timed
    ? { tick: reader.int(4) + reader.u8() / 256, delay: reader.u8() }
    : undefined;
  return { kind, call, message, epoch, drawing, payload: readValue(reader, message.fields, context) as Members };
}

function readWrites(reader: ByteReader, layout: Layout, context: CodecContext): WritesPacket {
  const seenTick = reader.int(4);
  const sequence = reader.varUInt();
  const records: WriteRecord[] = [];
  while (reader.remaining > 0) {
    const entity = readNetId(reader);
    const archetype = reader.pick(layout.archetypes);
    records.push({ entity, archetype, epoch: reader.varUInt(), values: readValues(reader, archetype, context) });
  }
  return { kind: 'writes', seenTick, sequence, records };
}

function readBody(reader: ByteReader, layout: Layout, context: CodecContext): ClientPacket {
  switch (reader.u8()) {
    case PacketKind.hello:
      return { kind: 'hello', hash: reader.text(64), resuming: reader.pick(BOOLEANS) };
    case PacketKind.command:
      return readMessage(reader, 'command', layout, context);
    case PacketKind.call:
      return readMessage(reader, 'call', layout, context);
    case PacketKind.request:
      return { kind: 'request', call: reader.varUInt(), request: readRequest(reader, layout, context) };
    case PacketKind.writes:
      return readWrites(reader, layout, context);
    case PacketKind.inputs: {
      const message = readMessageOf(reader, layout, 'input');
      const term = reader.varUInt();
      const first = reader.varUInt();
      const head = reader.u8();
      const length = head % HAS_AFTER;
      const after = head < HAS_AFTER ? 0 : reader.varUInt();
      if (length > MOST_INPUTS_PER_PACKET) throw new WireError('too many inputs');
      const inputs: Members[] = [];
      while (inputs.length < length) inputs.push(readValue(reader, message.fields, context) as Members);
      return { kind: 'inputs', message, term, first, inputs, after };
    }
    case PacketKind.replay:
      return { kind: 'replay', mark: reader.pick(REPLAY_MARKS) };
    case PacketKind.ping:
      return { kind: 'ping', id: reader.varUInt(), received: reader.varUInt() };
    case PacketKind.ack:
      return { kind: 'ack', received: reader.varUInt() };
    case PacketKind.channel:
      return { kind: 'channel', works: reader.pick(BOOLEANS) };
    case PacketKind.offer:
      return { kind: 'offer', sdp: reader.text(LONGEST_OFFER) };
    case PacketKind.mismatch: {
      const message = readMessageOf(reader, layout, 'input');
      const count = reader.varUInt();
      const [field, predicted, actual] = [0, 1, 2].map(() => reader.text(LONGEST_MISMATCH_TEXT));
      return { kind: 'mismatch', message, count, field, predicted, actual };
    }
    default:
      throw new WireError('unknown kind of packet');
  }
}

/** Decodes a whole packet, or throws a `WireError`. It changes nothing. */
export function readPacket(reader: ByteReader, layout: Layout, context: CodecContext): ClientPacket {
  const packet = readBody(reader, layout, context);
  reader.end();
  return packet;
}
