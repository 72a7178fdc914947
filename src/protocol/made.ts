import { readNetId, writeNetId } from '../wire/net-id.ts';
import type { ByteReader } from '../wire/reader.ts';
import type { ByteWriter } from '../wire/writer.ts';
import { Note, noteByte } from './records.ts';

// An event note that names an input, a command or an RPC tells a client what one of its own has led to, so that it can
// pair that with what it predicted.

export const MadeKind = { end: 0, spawn: 1, event: 2 } as const;

export interface MadeNote {
  /** The index of the input, command or RPC. */
  readonly message: number;
  /** An input's number, or a message's count in the reliable stream. */
  readonly key: number;
  /** After `end` nothing more comes of this key, nor of an earlier input. After `event` the note has an event. */
  readonly kind: number;
  /** For a spawn. */
  readonly archetype: number;
  readonly netId: number;
}

export function writeMade(writer: ByteWriter, { message, key, kind, archetype, netId }: MadeNote): void {
  writer.u8(noteByte(Note.event)).varUInt(message).varUInt(key).u8(kind);
  if (kind === MadeKind.spawn) writeNetId(writer.varUInt(archetype), netId);
}

/** The reader is past the message's index. */
export function readMade(reader: ByteReader, message: number): MadeNote {
  const key = reader.varUInt();
  const kind = reader.pick(Object.values(MadeKind));
  const spawns = kind === MadeKind.spawn;
  return { message, key, kind, archetype: spawns ? reader.varUInt() : 0, netId: spawns ? readNetId(reader) : 0 };
}
