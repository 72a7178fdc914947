import { WireError } from '../../src/wire/errors.ts';
import { ByteReader } from '../../src/wire/reader.ts';
import { encodeUtf8 } from '../../src/wire/utf8.ts';
import type { ByteWriter } from '../../src/wire/writer.ts';

// The MessagePack of Colyseus's own messages. msgpackr, which the server uses, would add 12 kB to every page.
// Outside a payload, as for a message's type, Colyseus writes the same tokens little-endian.

const UNDEFINED = 0x00;
const TIMESTAMP = 0xff;

/** Lenient, as msgpackr writes half a surrogate pair as it stands. */
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

export class Unpacker extends ByteReader {
  isLittleEndian = true;

  value(): unknown {
    const token = this.u8();
    if (token < 0x80) return token;
    if (token < 0x90) return this.object(token - 0x80);
    if (token < 0xa0) return this.array(token - 0x90);
    if (token < 0xc0) return this.string(token - 0xa0);
    if (token < 0xc4) return token === 0xc0 ? null : token === 0xc3;
    if (token < 0xc7) return this.raw(this.uint(1 << (token - 0xc4)));
    if (token < 0xca) return this.extension(this.uint(1 << (token - 0xc7)));
    if (token === 0xca) return this.view(4).getFloat32(0, this.isLittleEndian);
    if (token === 0xcb) return this.view(8).getFloat64(0, this.isLittleEndian);
    if (token < 0xd4) {
      const size = 1 << (token & 3);
      const value = token < 0xd0 ? this.big(size) : BigInt.asIntN(size * 8, this.big(size));
      return size === 8 ? value : Number(value);
    }
    if (token < 0xd9) return this.extension(1 << (token - 0xd4));
    if (token < 0xdc) return this.string(this.uint(1 << (token - 0xd9)));
    if (token < 0xde) return this.array(this.uint(2 << (token - 0xdc)));
    return token < 0xe0 ? this.object(this.uint(2 << (token - 0xde))) : token - 0x100;
  }

  /** The rest, which may be nothing. */
  payload(): unknown {
    this.isLittleEndian = false;
    return this.remaining > 0 ? this.value() : undefined;
  }

  string(length: number): string {
    return decoder.decode(this.raw(length));
  }

  private array(length: number): unknown[] {
    return Array.from({ length }, () => this.value());
  }

  private object(length: number): object {
    return Object.fromEntries(Array.from({ length }, () => [this.value(), this.value()]));
  }

  private extension(length: number): Date | undefined {
    const type = this.u8();
    if (type !== UNDEFINED && type !== TIMESTAMP) throw new WireError(`MessagePack extension ${type} is not known`);
    const all = this.big(length);
    if (type === UNDEFINED) return undefined;
    const secondsBits = length === 12 ? 64 : 34;
    const seconds = Number((length === 12 ? BigInt.asIntN : BigInt.asUintN)(secondsBits, all));
    return new Date(length < 4 ? NaN : seconds * 1000 + Number(all >> BigInt(secondsBits)) / 1e6);
  }

  private uint(size: number): number {
    return Number(this.big(size));
  }

  private big(size: number): bigint {
    const bytes = [...this.raw(size)];
    return (this.isLittleEndian ? bytes.reverse() : bytes).reduce((sum, byte) => (sum << 8n) | BigInt(byte), 0n);
  }

  private view(size: number): DataView {
    return new DataView(Uint8Array.from(this.raw(size)).buffer);
  }
}

/** What has no form of its own goes as msgpackr would send it. */
function plainOf(value: object): unknown {
  if (value instanceof Set) return [...value];
  if (value instanceof Error) return [value.name, value.message, value.cause];
  if (value instanceof RegExp) return [value.source, value.flags];
  if (value instanceof ArrayBuffer) return new Uint8Array(value);
  if (value instanceof Date || ArrayBuffer.isView(value)) return value;
  return (value as { toJSON?(): unknown }).toJSON?.() ?? value;
}

export function pack(writer: ByteWriter, whole: unknown, isLittleEndian = false): void {
  const int = (size: number, value: number | bigint): void => {
    for (let i = 0; i < size; i++)
      writer.u8(Number((BigInt(value) >> BigInt(8 * (isLittleEndian ? i : size - 1 - i))) & 255n));
  };
  const sized = (token: number, size: number, value: number | bigint): void => {
    writer.u8(token);
    int(size, value);
  };
  /** `wide` is the token for 16 bits, and the next is for 32. */
  const head = (length: number, short: number, shortLimit: number, wide: number): void => {
    if (length < shortLimit) writer.u8(short + length);
    else if (length < 0x10000) sized(wide, 2, length);
    else sized(wide + 1, 4, length);
  };
  const number = (value: number): void => {
    if (value === value >>> 0) head(value, 0, 0x80, 0xcd);
    else if (value === (value | 0)) sized(0xd2, 4, value);
    else sized(0xcb, 8, new BigUint64Array(Float64Array.of(value).buffer)[0]);
  };
  const write = (given: unknown): void => {
    const value = typeof given === 'object' && given ? plainOf(given) : given;
    if (typeof value === 'number') number(value);
    else if (typeof value === 'bigint') {
      if (value >= 2n ** 64n || value < -(2n ** 63n)) throw new RangeError(`${value} is wider than 64 bits`);
      sized(value < 0 ? 0xd3 : 0xcf, 8, value);
    } else if (typeof value === 'string') {
      const bytes = encodeUtf8(value);
      head(bytes.length, 0xa0, 32, 0xda);
      writer.raw(bytes);
    } else if (typeof value === 'boolean' || value === null) writer.u8(value === null ? 0xc0 : 0xc2 + Number(value));
    else if (typeof value !== 'object') writer.u8(0xd4).u8(UNDEFINED).u8(0);
    else if (value instanceof Date) {
      const seconds = Math.floor(value.getTime() / 1000);
      if (Number.isNaN(seconds)) writer.u8(0xd4).u8(TIMESTAMP).u8(0xff);
      else {
        writer.u8(0xc7).u8(12);
        sized(TIMESTAMP, 4, value.getUTCMilliseconds() * 1e6);
        int(8, seconds);
      }
    } else if (ArrayBuffer.isView(value)) {
      head(value.byteLength, 0, 0, 0xc5);
      writer.raw(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
    } else if (Array.isArray(value)) {
      head(value.length, 0x90, 16, 0xdc);
      for (const each of value) write(each);
    } else {
      const entries = value instanceof Map ? [...value] : Object.entries(value);
      head(entries.length, 0x80, 16, 0xde);
      for (const each of entries.flat()) write(each);
    }
  };
  write(whole);
}
