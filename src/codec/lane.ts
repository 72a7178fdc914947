import type { ByteReader } from '../wire/reader.ts';
import type { ByteWriter } from '../wire/writer.ts';
import { fromHalf, toHalf } from './half.ts';

export type LaneForm = 'integer' | 'linear' | 'radians' | 'degrees' | 'half' | 'float';

/**
 * How one number travels, as data: the server compiles it into its loops, and clients, which may not compile
 * code, interpret it. A quantized code is `round((value − offset) / divisor · multiplier)`.
 */
export interface Lane {
  readonly form: LaneForm;
  /** 0 for a variable-length integer. */
  readonly bits: number;
  /** In the section's pack of bits, and not in bytes of its own. */
  readonly packed: boolean;
  readonly low: number;
  readonly high: number;
  readonly offset: number;
  readonly divisor: number;
  readonly multiplier: number;
  /** What the highest code reads as, where rounding would otherwise miss the end of the range. Else NaN. */
  readonly top: number;
}

export function lane(form: LaneForm, bits: number, low: number, high: number, rest: Partial<Lane> = {}): Lane {
  const { packed = false, offset = 0, divisor = 1, multiplier = 1, top = NaN } = rest;
  return Object.freeze({ form, bits, packed, low, high, offset, divisor, multiplier, top });
}

/** Adding this and truncating rounds half away from zero. With 0.5, the float just under a half would round up. */
export const ALMOST_HALF = 0.49999999999999994;

export const roundAway = (value: number): number => Math.trunc(value + (value < 0 ? -ALMOST_HALF : ALMOST_HALF));

/** The low bits of an integer, as this lane's signed or unsigned code. */
export function wrapCode(of: Lane, code: number): number {
  const unused = (32 - of.bits) & 31;
  return of.low < 0 ? (code << unused) >> unused : (code << unused) >>> unused;
}

export function toCode(of: Lane, value: number): number {
  if (of.form === 'float') return of.bits === 32 ? Math.fround(value) : value;
  if (of.form === 'half') return toHalf(value);
  const share = (value - of.offset) / of.divisor;
  if (of.form === 'radians') return wrapCode(of, roundAway(share * of.multiplier));
  if (of.form === 'degrees') return wrapCode(of, roundAway((share - Math.floor(share)) * of.multiplier));
  return Math.min(Math.max(roundAway(share * of.multiplier), of.low), of.high) || 0;
}

export function fromCode(of: Lane, code: number): number {
  if (of.form === 'integer' || of.form === 'float') return code;
  if (of.form === 'half') return fromHalf(code);
  if (code >= of.high && !Number.isNaN(of.top)) return of.top;
  return of.offset + of.divisor * (Math.max(code, of.low) / of.multiplier);
}

export function writeCode(writer: ByteWriter, of: Lane, code: number): void {
  if (of.packed) writer.bits(code, of.bits);
  else if (of.form === 'float') writer[of.bits === 32 ? 'f32' : 'f64'](code);
  else if (of.bits > 0) writer.int(code, of.bits >> 3);
  else writer[of.low < 0 ? 'varInt' : 'varUInt'](code);
}

export function readCode(reader: ByteReader, of: Lane): number {
  if (of.packed) return reader.bits(of.bits);
  if (of.form === 'float') return of.bits === 32 ? reader.f32() : reader.f64();
  if (of.bits > 0) return wrapCode(of, reader.int(of.bits >> 3));
  return of.low < 0 ? reader.varInt() : reader.varUInt();
}

export const maxBytesOf = (of: Lane): number => (of.bits === 0 ? 5 : Math.ceil(of.bits / 8));

/** Wide quantized values move a little at a time, so a change record carries the difference. */
export const travelsAsDifference = (of: Lane): boolean =>
  of.bits >= 16 && (of.form === 'linear' || of.form === 'radians' || of.form === 'degrees');
