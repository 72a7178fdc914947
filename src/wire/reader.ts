import { WireError } from './errors.ts';
import { decodeUtf8 } from './utf8.ts';

const floats = new DataView(new ArrayBuffer(8));

/** Reads untrusted bytes: every read is bounded, and throws a `WireError` rather than run past the end. */
export class ByteReader {
  bytes: Uint8Array;
  at: number;
  /** Bits not yet read in the byte before `at`. */
  private spareBits = 0;

  constructor(bytes: Uint8Array, at = 0) {
    this.bytes = bytes;
    this.at = at;
  }

  get remaining(): number {
    return this.bytes.length - this.at;
  }

  u8(): number {
    if (this.at >= this.bytes.length) throw new WireError('truncated');
    return this.bytes[this.at++];
  }

  /** `size` bytes as the low bits of a signed 32-bit integer. */
  int(size: number): number {
    const { bytes, at } = this;
    if (at + size > bytes.length) throw new WireError('truncated');
    let value = 0;
    for (let i = 0; i < size; i++) value |= bytes[at + i] << (i * 8);
    this.at = at + size;
    return value;
  }

  varUInt(): number {
    const { bytes } = this;
    let value = 0;
    for (let shift = 0; shift < 35; shift += 7) {
      if (this.at >= bytes.length) throw new WireError('truncated');
      const byte = bytes[this.at++];
      value |= (byte & 127) << shift;
      if (byte < (shift === 28 ? 16 : 128)) return value >>> 0;
    }
    throw new WireError('an integer is wider than 32 bits');
  }

  varInt(): number {
    const zigzag = this.varUInt();
    return (zigzag >>> 1) ^ -(zigzag & 1);
  }

  /** A count of things that take at least a byte each, so a forged count is refused before anything is allocated. */
  count(most: number): number {
    const count = this.varUInt();
    if (count > most || count > this.remaining) throw new WireError(`a count of ${count} is out of range`);
    return count;
  }

  /** The entry of `choices` that the next integer names. */
  pick<T>(choices: readonly T[]): T {
    const index = this.varUInt();
    if (index >= choices.length) throw new WireError(`index ${index} is not in the catalog`);
    return choices[index];
  }

  f32(): number {
    floats.setInt32(0, this.int(4), true);
    return floats.getFloat32(0, true);
  }

  f64(): number {
    floats.setInt32(0, this.int(4), true);
    floats.setInt32(4, this.int(4), true);
    return floats.getFloat64(0, true);
  }

  /** A view of the next bytes, not a copy. */
  raw(length: number): Uint8Array {
    if (length > this.remaining) throw new WireError('truncated');
    this.at += length;
    return this.bytes.subarray(this.at - length, this.at);
  }

  text(maxBytes: number): string {
    return decodeUtf8(this.raw(this.count(maxBytes)));
  }

  bits(count: number): number {
    let value = 0;
    for (let done = 0; done < count; ) {
      if (this.spareBits === 0) {
        this.u8();
        this.spareBits = 8;
      }
      const taken = Math.min(count - done, this.spareBits);
      value |= ((this.bytes[this.at - 1] >> (8 - this.spareBits)) & ((1 << taken) - 1)) << done;
      this.spareBits -= taken;
      done += taken;
    }
    return value;
  }

  endPack(): void {
    this.spareBits = 0;
  }

  end(): void {
    if (this.remaining > 0) throw new WireError('trailing bytes');
  }
}
