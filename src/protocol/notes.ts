import { WireError } from '../wire/errors.ts';
import { readNetId, writeNetId } from '../wire/net-id.ts';
import type { ByteReader } from '../wire/reader.ts';
import type { ByteWriter } from '../wire/writer.ts';
import { Note, noteByte } from './records.ts';
import { Refusal } from './refusal.ts';

// The notes of a state frame that have no codec of their own. Each reader starts after the note's first byte.

export interface Clock {
  readonly tick: number;
  /** How many nominal ticks long a tick is now. */
  readonly dilation: number;
}

export function writeClock(writer: ByteWriter, tick: number, dilation: number): void {
  writer
    .u8(noteByte(Note.clock))
    .varUInt(Math.floor(tick / 2 ** 32))
    .varUInt(tick)
    .u8(dilation);
}

export function readClock(reader: ByteReader): Clock {
  const tick = reader.varUInt() * 2 ** 32 + reader.varUInt();
  const dilation = reader.u8();
  if (!Number.isSafeInteger(tick) || dilation === 0) throw new WireError('the clock is out of range');
  return { tick, dilation };
}

/** An interned text is named by its table and its number there. Table 0, the commonest, is left out. */
export function writeTextId(writer: ByteWriter, table: number, index: number): void {
  writer.varUInt(index * 2 + (table === 0 ? 1 : 2));
  if (table !== 0) writer.varUInt(table);
}

/** The most texts in one table, and in one room. */
export const MOST_TEXTS = 2 ** 20;

export const textKey = (table: number, index: number): number => table * MOST_TEXTS + index;

/** `head` is the first varint, which is never 0. */
export const readTextKey = (reader: ByteReader, head: number): number =>
  textKey(head & 1 ? 0 : reader.varUInt(), (head - 1) >>> 1);

/** The message is named so that a reply can be read past even after its caller has given up. A request has none. */
export function writeReplyHead(writer: ByteWriter, call: number, message = -1): void {
  writer
    .u8(noteByte(Note.reply))
    .varUInt(call)
    .varUInt(message + 1);
}

export const readReplyHead = (reader: ByteReader): { call: number; message: number } => ({
  call: reader.varUInt(),
  message: reader.varUInt() - 1,
});

export const LONGEST_REASON = 256;

function writeReason(writer: ByteWriter, code: string, message: string): void {
  writer.text(code.slice(0, LONGEST_REASON)).text(message === code ? '' : message.slice(0, LONGEST_REASON));
}

function readReason(reader: ByteReader): Refusal {
  const code = reader.text(LONGEST_REASON * 3);
  return new Refusal(code, reader.text(LONGEST_REASON * 3) || code);
}

export function writeRefusedCall(writer: ByteWriter, call: number, code: string, message: string): void {
  writeReason(writer.u8(noteByte(Note.refusedCall)).varUInt(call), code, message);
}

export const readRefusedCall = (reader: ByteReader): { call: number; refusal: Refusal } => ({
  call: reader.varUInt(),
  refusal: readReason(reader),
});

/** `subject` is a message's name, a field's, or empty. */
export function writeRefused(writer: ByteWriter, subject: string, code: string, message: string): void {
  writeReason(writer.u8(noteByte(Note.refused)).text(subject), code, message);
}

export const readRefused = (reader: ByteReader): { subject: string; refusal: Refusal } => ({
  subject: reader.text(LONGEST_REASON),
  refusal: readReason(reader),
});

export const LONGEST_SCOPE_NAME = 128;

/** The area that a player is in, then its active cells, each with its master's net id. Empty outside any area. */
export type Place = readonly { readonly name: string; readonly master: number }[];

export function writePlace(writer: ByteWriter, place: Place): void {
  writer.u8(noteByte(Note.place)).varUInt(place.length);
  for (const { name, master } of place) writeNetId(writer.text(name), master);
}

export const readPlace = (reader: ByteReader): Place =>
  Array.from({ length: reader.count(Infinity) }, () => ({
    name: reader.text(LONGEST_SCOPE_NAME),
    master: readNetId(reader),
  }));

/** The entity in this slot has this parent, or with 0 none. An enter record says that it has none, unless one follows. */
export function writeParent(writer: ByteWriter, slot: number, parentId: number): void {
  writeNetId(writer.u8(noteByte(Note.parent)).varUInt(slot), parentId);
}

export const readParent = (reader: ByteReader): { slot: number; parentId: number } => ({
  slot: reader.varUInt(),
  parentId: readNetId(reader),
});

/** All of the team sections of the entity in this slot follow. An enter record or a new owner hides them again. */
export const writeTeamFieldsHead = (writer: ByteWriter, slot: number): ByteWriter =>
  writer.u8(noteByte(Note.team)).varUInt(slot);

/** Hides the team fields of what this player owns, or with 0 of what anyone else does. Its slot is 0. */
export function writeParting(writer: ByteWriter, playerId: number): void {
  writeNetId(writeTeamFieldsHead(writer, 0), playerId);
}

/** From this term of control on, the player's inputs steer this entity, or with 0 none. */
export function writeControl(writer: ByteWriter, term: number, netId: number): void {
  writeNetId(writer.u8(noteByte(Note.control)).varUInt(term), netId);
}

export const readControl = (reader: ByteReader): { term: number; netId: number } => ({
  term: reader.varUInt(),
  netId: readNetId(reader),
});

/** The segments of the entities in these slots ended `age` ticks ago, and their next ones are still to come. */
export function writeHalts(writer: ByteWriter, age: number, slots: number[]): void {
  writer.u8(noteByte(Note.halt)).varUInt(age).varUInt(slots.length);
  slots.sort((a, b) => a - b);
  for (let i = 0; i < slots.length; i++) writer.varUInt(slots[i] - (slots[i - 1] ?? 0));
}

export function readHalts(reader: ByteReader): { age: number; slots: number[] } {
  const age = reader.varUInt();
  const slots: number[] = [];
  for (let left = reader.varUInt(), slot = 0; left > 0; left--) slots.push((slot += reader.varUInt()));
  return { age, slots };
}

/** `length` bytes of datagram entries follow. */
export const writeUnreliableNote = (writer: ByteWriter, length: number): ByteWriter =>
  writer.u8(noteByte(Note.unreliable)).varUInt(length);
