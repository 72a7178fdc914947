import { deny } from '../gate/denial.ts';

const MOST_DEPTH = 64;
/** The decoder compiles a function for each. */
const MOST_RECORD_TYPES = 128;
const RECORD = 0x72;
/** Undefined, a date and a typed array. Others make cycles, shared references or regular expressions. */
const EXTENSIONS = [0x00, 0xff, 0x74];
/** Nil, false and true. */
const CONSTANTS = [0xc0, 0xc2, 0xc3];

/**
 * Walks the MessagePack of Colyseus's own messages, with msgpackr's records, and builds nothing. What passes costs
 * Colyseus time and memory in proportion to its length. It throws a `Denial`.
 */
export class PackedMessage {
  private readonly bytes: Buffer;
  private at: number;
  /** How many fields each record type has. */
  private readonly records: number[] = [];
  private recordTypes = 0;

  constructor(bytes: Buffer, at: number) {
    this.bytes = bytes;
    this.at = at;
  }

  /** A message's type or a request's number: a string, or a number in Schema's little-endian form. */
  label(): string {
    const token = this.number(1);
    if (token < 0x80) return String(token);
    if (token >= 0xe0) return String(token - 0x100);
    if (token >= 0xa0 && token < 0xc0) return this.take(token - 0xa0).toString();
    if (token >= 0xd9 && token <= 0xdb) return this.take(this.littleEndian(1 << (token - 0xd9))).toString();
    if (token >= 0xcc && token <= 0xce) return String(this.littleEndian(1 << (token - 0xcc)));
    if (token < 0xd0 || token > 0xd2) deny('malformed', 'a message type is a string or a whole number');
    const width = 1 << (token - 0xd0);
    return String(this.take(width).readIntLE(0, width));
  }

  /** The rest is nothing, or one value. */
  checkPayload(): void {
    if (this.at < this.bytes.length) this.value(0);
    if (this.at < this.bytes.length) deny('malformed', 'bytes follow the payload');
  }

  /** Returns the length of an array, and otherwise -1. */
  private value(depth: number): number {
    if (depth > MOST_DEPTH) deny('malformed', `a payload nests at most ${MOST_DEPTH} deep`);
    const token = this.number(1);
    if (token >= 0x90 && token < 0xa0) return this.values(token - 0x90, depth);
    if (token === 0xdc || token === 0xdd) return this.values(this.number(2 << (token - 0xdc)), depth);
    if (token < 0x80) this.values(this.records[token] ?? 0, depth);
    else if (token < 0x90) this.values(2 * (token - 0x80), depth);
    else if (token < 0xc0) this.skip(token - 0xa0);
    else if (token === 0xca || token === 0xcb) this.skip(4 << (token - 0xca));
    else if (token >= 0xcc && token <= 0xd3) this.skip(1 << (token & 3));
    else if (token >= 0xc4 && token <= 0xc6) this.skip(this.number(1 << (token - 0xc4)));
    else if (token >= 0xc7 && token <= 0xc9) this.extension(this.number(1 << (token - 0xc7)));
    else if (token === 0xd4 && this.bytes[this.at] === RECORD) this.record(depth);
    else if (token >= 0xd4 && token <= 0xd8) this.extension(1 << (token - 0xd4));
    else if (token >= 0xd9 && token <= 0xdb) this.skip(this.number(1 << (token - 0xd9)));
    else if (token === 0xde || token === 0xdf) this.values(2 * this.number(2 << (token - 0xde)), depth);
    else if (token < 0xe0 && !CONSTANTS.includes(token)) deny('malformed', 'a payload has an unknown token');
    return -1;
  }

  private values(count: number, depth: number): number {
    for (let i = 0; i < count; i++) this.value(depth + 1);
    return count;
  }

  private record(depth: number): void {
    const token = 0x40 | (this.number(2) & 0x3f);
    const fields = this.value(depth + 1);
    if (fields < 0 || ++this.recordTypes > MOST_RECORD_TYPES) deny('malformed', 'a payload has a bad record type');
    this.records[token] = fields;
    this.values(fields, depth);
  }

  private extension(length: number): void {
    if (!EXTENSIONS.includes(this.number(1))) deny('malformed', 'a payload has an unknown extension');
    this.skip(length);
  }

  private number(width: number): number {
    return this.bytes.readUIntBE(this.skip(width), width);
  }

  private littleEndian(width: number): number {
    return this.bytes.readUIntLE(this.skip(width), width);
  }

  private take(length: number): Buffer {
    return this.bytes.subarray(this.skip(length), this.at);
  }

  /** Returns where the skipped bytes start. */
  private skip(length: number): number {
    if (length > this.bytes.length - this.at) deny('malformed', 'a message ends too soon');
    this.at += length;
    return this.at - length;
  }
}
