import { type Codec, type CodecContext, readValue, writeValue } from '../codec/codec.ts';
import { WireError } from '../wire/errors.ts';
import type { ByteReader } from '../wire/reader.ts';
import type { ByteWriter } from '../wire/writer.ts';
import { CLEAR, type Collection, type Edit } from '../world/collections.ts';
import type { FieldLayout } from './layout.ts';

// A collection travels as a varint, twice the count plus one if it is whole, then that many entries or edits.

const OPS = ['set', 'insert', 'remove', 'clear'] as const;

export function writeWhole(
  writer: ByteWriter,
  field: FieldLayout,
  collection: Collection,
  context: CodecContext,
): void {
  writer.varUInt(collection.$size * 2 + 1);
  for (const [key, value] of collection.$entries()) {
    if (field.keyCodec) writeValue(writer, field.keyCodec, key, context);
    writeValue(writer, field.codec, value, context);
  }
}

export function writeEdits(
  writer: ByteWriter,
  field: FieldLayout,
  collection: Collection,
  context: CodecContext,
): void {
  const edits = collection.$edits;
  if (!edits) {
    writeWhole(writer, field, collection, context);
    return;
  }
  writer.varUInt(edits.length * 2);
  for (const edit of edits) {
    const index = edit.op === 'clear' || field.keyCodec ? 0 : (edit.key as number);
    writer.varUInt(index * OPS.length + OPS.indexOf(edit.op));
    if (edit.op !== 'clear' && field.keyCodec) writeValue(writer, field.keyCodec, edit.key, context);
    if ('value' in edit) writeValue(writer, field.codec, edit.value, context);
  }
}

function readEdit(reader: ByteReader, codec: Codec, keyCodec: Codec | undefined, context: CodecContext): Edit {
  const head = reader.varUInt();
  const op = OPS[head % OPS.length];
  if (op === 'clear') return CLEAR;
  const key = keyCodec ? readValue(reader, keyCodec, context) : Math.floor(head / OPS.length);
  return op === 'remove' ? { op, key } : { op: keyCodec ? 'set' : op, key, value: readValue(reader, codec, context) };
}

/** A whole collection reads as a clear and then each entry. */
export function readEdits(reader: ByteReader, field: FieldLayout, context: CodecContext): Edit[] {
  const { codec, keyCodec } = field;
  const head = reader.varUInt();
  const count = head >>> 1;
  if (count > reader.remaining) throw new WireError(`a count of ${count} is out of range`);
  const edits: Edit[] = head & 1 ? [CLEAR] : [];
  for (let i = 0; i < count; i++) {
    if (head & 1) {
      const key = keyCodec ? readValue(reader, keyCodec, context) : i;
      edits.push({ op: keyCodec ? 'set' : 'insert', key, value: readValue(reader, codec, context) });
    } else {
      edits.push(readEdit(reader, codec, keyCodec, context));
    }
  }
  return edits;
}
