import { crc32 } from 'node:zlib';
import type { Json, Placing } from '../../room/images/image.ts';
import { FORMAT_VERSION, type Segment, StorageError } from '../database.ts';
import type { StoredHead } from '../endings.ts';

// A segment is a checksum, the length of a JSON header, that header, and rows of float64s. It names its own fields, so
// that segments which different catalogs wrote can follow each other. docs/stored-format.md has the details.

/** A field that is in the rows: one number, one for each axis, or the place of its value among the choices. */
export interface NumberField {
  readonly name: string;
  readonly axes?: readonly string[];
  readonly choices?: readonly Json[];
}

/** Entities of one archetype. Each has a row: its id, and then the numbers. */
export interface Block {
  readonly archetype: string;
  readonly numbers: readonly NumberField[];
  readonly count: number;
  /** Each row's rank by age, if the rows are whole entities. Without it they change entities that are there already. */
  readonly order?: readonly number[];
  /** These alternate between a row's index and what it has. */
  readonly places?: readonly (number | Placing)[];
  readonly values: Readonly<Record<string, readonly Json[]>>;
}

export interface Header {
  readonly version: number;
  /** It replaces the one before. */
  readonly head?: StoredHead;
  readonly deleted: readonly number[];
  readonly blocks: readonly Block[];
}

const PREFIX_BYTES = 8;
const rowsAt = (headerBytes: number): number => PREFIX_BYTES + Math.ceil(headerBytes / 8) * 8;
/** It starts from the segment's number, so that one in the wrong place fails too. */
const checksumOf = ({ number, bytes }: Segment): number => crc32(bytes.subarray(4), number % 2 ** 32);

export function packSegment(number: number, header: string, rows: readonly Float64Array[]): Segment {
  const headerBytes = Buffer.byteLength(header);
  const start = rowsAt(headerBytes);
  const bytes = Buffer.allocUnsafeSlow(rows.reduce((sum, { byteLength }) => sum + byteLength, start));
  bytes.writeUInt32LE(headerBytes, 4);
  bytes.fill(0, PREFIX_BYTES + bytes.write(header, PREFIX_BYTES), start);
  const numbers = new Float64Array(bytes.buffer, start);
  let at = 0;
  for (const part of rows) numbers.set(part, (at += part.length) - part.length);
  bytes.writeUInt32LE(checksumOf({ number, bytes }), 0);
  return { number, bytes };
}

/** `label` says whose it is. */
export function unpackSegment(segment: Segment, label: string): { header: Header; rows: Float64Array } {
  const bytes = Buffer.from(segment.bytes.buffer, segment.bytes.byteOffset, segment.bytes.length);
  if (bytes.length < PREFIX_BYTES || bytes.readUInt32LE(0) !== checksumOf(segment))
    throw new StorageError('damaged', `The ${label} is damaged: segment ${segment.number} fails its checksum`);
  const headerBytes = bytes.readUInt32LE(4);
  const header: Header = JSON.parse(bytes.toString('utf8', PREFIX_BYTES, PREFIX_BYTES + headerBytes));
  if (header.version !== FORMAT_VERSION)
    throw new StorageError('newer', `The ${label} is in format ${header.version}, which needs a later Shapewire`);
  // A copy, since float64s must be aligned.
  return { header, rows: new Float64Array(new Uint8Array(bytes.subarray(rowsAt(headerBytes))).buffer) };
}
