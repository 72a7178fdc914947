import { grown } from './growth.ts';
import { encodeUtf8 } from './utf8.ts';

const floats = new DataView(new ArrayBuffer(8));
const floatBytes = new Uint8Array(floats.buffer);

/** Below this many bytes a loop beats `set`, which needs a view of the source. */
const SHORT_COPY = 48;

/** Copies `from[start..end)` to `to` at `at`, and returns the position after it. */
export function copyBytes(from: Uint8Array, start: number, end: number, to: Uint8Array, at: number): number {
  if (end - start > SHORT_COPY) {
    to.set(from.subarray(start, end), at);
    return at + end - start;
  }
  for (let i = start; i < end; i++) to[at++] = from[i];
  return at;
}

/** A growing little-endian buffer, meant to be reused: `take` is the only call that hands bytes out. */
export class ByteWriter {
  bytes: Uint8Array = new Uint8Array(128);
  at = 0;
  /** Bits still free in the byte before `at`. */
  private spareBits = 0;

  reserve(count: number): void {
    if (this.at + count <= this.bytes.length) return;
    this.bytes = grown(this.bytes, Math.max(this.bytes.length * 2, this.at + count));
  }

  u8(value: number): this {
    this.reserve(1);
    this.bytes[this.at++] = value;
    return this;
  }

  /** The low `size` bytes of a 32-bit integer, signed or not. */
  int(value: number, size: number): this {
    this.reserve(size);
    for (let i = 0; i < size; i++) this.bytes[this.at++] = value >> (i * 8);
    return this;
  }

  varUInt(value: number): this {
    this.reserve(5);
    let rest = value >>> 0;
    for (; rest > 127; rest >>>= 7) this.bytes[this.at++] = rest | 128;
    this.bytes[this.at++] = rest;
    return this;
  }

  varInt(value: number): this {
    return this.varUInt((value << 1) ^ (value >> 31));
  }

  f32(value: number): this {
    floats.setFloat32(0, value, true);
    return this.raw(floatBytes, 0, 4);
  }

  f64(value: number): this {
    floats.setFloat64(0, value, true);
    return this.raw(floatBytes, 0, 8);
  }

  raw(bytes: Uint8Array, start = 0, end = bytes.length): this {
    this.reserve(end - start);
    this.at = copyBytes(bytes, start, end, this.bytes, this.at);
    return this;
  }

  text(text: string): this {
    const bytes = encodeUtf8(text);
    return this.varUInt(bytes.length).raw(bytes);
  }

  /** Adds to the open pack, least significant bit first. `endPack` must come before any other write. */
  bits(value: number, count: number): void {
    for (let left = count, rest = value; left > 0; ) {
      if (this.spareBits === 0) {
        this.u8(0);
        this.spareBits = 8;
      }
      const taken = Math.min(left, this.spareBits);
      this.bytes[this.at - 1] |= (rest & ((1 << taken) - 1)) << (8 - this.spareBits);
      this.spareBits -= taken;
      rest >>>= taken;
      left -= taken;
    }
  }

  endPack(): void {
    this.spareBits = 0;
  }

  /** A copy of what was written. The writer starts again. */
  take(): Uint8Array {
    const taken = this.bytes.slice(0, this.at);
    this.at = 0;
    return taken;
  }
}
