import { WireError } from '../wire/errors.ts';
import type { ByteReader } from '../wire/reader.ts';
import { type Codec, type CodecBehaviour, type CodecContext, type CodecSpec, defineCodec } from './codec.ts';
import { DeclarationError, misfit, requireArgument } from './errors.ts';
import { fromCode, type Lane, lane, maxBytesOf, readCode, toCode, writeCode } from './lane.ts';

export interface IntegerCodec extends Codec<number, 'plain'> {
  /** Clamps on the wire, and counts it, where the plain codec throws. The server keeps the true value. */
  saturate(): Codec<number, 'saturating'>;
}

export function readNumber(reader: ByteReader, of: Lane, context: CodecContext): number {
  const code = readCode(reader, of);
  const value = fromCode(of, code);
  if (context.strict && !Number.isFinite(value)) throw new WireError('a number is not finite');
  if (context.strict && (code < of.low || code > of.high)) throw new WireError('a code is out of range');
  return value;
}

function numberBehaviour(of: Lane, saturating = false): CodecBehaviour {
  const whole = of.form === 'integer';
  const expected = !whole ? 'a number' : saturating ? 'an integer' : `an integer from ${of.low} to ${of.high}`;
  const inRange = (value: number): boolean => value >= of.low && value <= of.high;
  return {
    lane: of,
    saturating,
    maxBytes: maxBytesOf(of),
    initial: 0,
    store(value, where) {
      const fits = typeof value === 'number' && (!whole || (Number.isInteger(value) && (saturating || inRange(value))));
      return fits ? value : misfit(where, expected, value);
    },
    write(writer, value: number, context) {
      if (saturating && !inRange(value)) context.onClamp?.();
      writeCode(writer, of, toCode(of, value));
    },
    read: (reader, context) => readNumber(reader, of, context),
  };
}

const number = (spec: CodecSpec, of: Lane): Codec<number, never> => defineCodec(spec, numberBehaviour(of));

function integer(spec: CodecSpec, bits: number, signed: boolean, packed = false): IntegerCodec {
  const span = 2 ** (bits || 32);
  const of = lane('integer', bits, signed ? -span / 2 : 0, (signed ? span / 2 : span) - 1, { packed });
  const saturate = (): Codec<number, 'saturating'> => defineCodec(['saturate', spec], numberBehaviour(of, true));
  return defineCodec(spec, numberBehaviour(of), { saturate });
}

export const u8: IntegerCodec = integer(['u8'], 8, false);
export const u16: IntegerCodec = integer(['u16'], 16, false);
export const u32: IntegerCodec = integer(['u32'], 32, false);
export const i8: IntegerCodec = integer(['i8'], 8, true);
export const i16: IntegerCodec = integer(['i16'], 16, true);
export const i32: IntegerCodec = integer(['i32'], 32, true);
export const varUInt: IntegerCodec = integer(['varUInt'], 0, false);
export const varInt: IntegerCodec = integer(['varInt'], 0, true);
export const f16: Codec<number, 'quantized'> = number(['f16'], lane('half', 16, 0, 0xffff));
export const f32: Codec<number, 'plain'> = number(['f32'], lane('float', 32, -Infinity, Infinity));
export const f64: Codec<number, 'plain'> = number(['f64'], lane('float', 64, -Infinity, Infinity));

function requirePackWidth(factory: string, width: number): void {
  requireArgument(Number.isInteger(width) && width >= 1 && width <= 24, factory, `bits must be 1 to 24, not ${width}`);
}

export function bits(width: number): IntegerCodec {
  requirePackWidth('bits', width);
  return integer(['bits', width], width, false, true);
}

function choice<T>(spec: CodecSpec, choices: readonly T[], width: number): Codec<T, 'plain'> {
  const codes = new Map(choices.map((value, code) => [value, code]));
  return defineCodec(spec, {
    lane: lane('integer', width, 0, 2 ** width - 1, { packed: true }),
    choices,
    maxBytes: Math.ceil(width / 8),
    initial: choices[0],
    store: (value, where) => (codes.has(value as T) ? value : misfit(where, `one of ${choices.join(', ')}`, value)),
    write: (writer, value: T) => writer.bits(codes.get(value) as number, width),
    read(reader, context) {
      const code = reader.bits(width);
      if (context.strict && code >= choices.length) throw new WireError(`enum code ${code} has no name`);
      return choices[code] ?? code;
    },
  });
}

export const bool: Codec<boolean, 'plain'> = choice(['bool'], [false, true], 1);

export function enumeration<const Name extends string>(names: readonly Name[], width?: number): Codec<Name, 'plain'> {
  const valid = Array.isArray(names) && names.length > 0 && names.every((name) => typeof name === 'string');
  requireArgument(valid && new Set(names).size === names.length, 'enum', 'give a list of different strings');
  const needed = Math.max(1, Math.ceil(Math.log2(names.length)));
  requirePackWidth('enum', width ?? needed);
  if (width !== undefined && width < needed) {
    const advice = `${names.length} names do not fit in ${width} bits; give it ${needed}`;
    throw new DeclarationError('enumTooWide', `codec.enum(${names[0]}, …)`, advice);
  }
  const choices = Object.freeze([...names]);
  return choice(['enum', choices, width ?? needed], choices, width ?? needed);
}

export type Width = 8 | 16 | 24 | 32;

export function requireWidth(factory: string, width: number, widest = 32): void {
  const allowed = [8, 16, 24, 32].filter((each) => each <= widest);
  requireArgument(allowed.includes(width), factory, `bits must be one of ${allowed.join(', ')}, not ${width}`);
}

function requireRange(factory: string, min: number, max: number): void {
  const holds = Number.isFinite(min) && Number.isFinite(max) && Number.isFinite(max - min) && min < max;
  requireArgument(holds, factory, `min and max must be finite with min below max, not ${min} and ${max}`);
}

export function quant(min: number, max: number, width: Width): Codec<number, 'quantized'> {
  requireRange('quant', min, max);
  requireWidth('quant', width);
  const of = lane('linear', width, 0, 2 ** width - 1, { offset: min, divisor: (max - min) / 2 ** width });
  return number(['quant', min, max, width], of);
}

export function quantize(min: number, max: number, width: 8 | 16 | 24): Codec<number, 'quantized'> {
  requireRange('quantize', min, max);
  requireWidth('quantize', width, 24);
  const steps = 2 ** width - 2;
  const of = lane('linear', width, 0, steps, { offset: min, divisor: max - min, multiplier: steps, top: max });
  return number(['quantize', min, max, width], of);
}

export function unorm(width: Width): Codec<number, 'quantized'> {
  requireWidth('unorm', width);
  return number(['unorm', width], lane('linear', width, 0, 2 ** width - 1, { multiplier: 2 ** width - 1 }));
}

export function snorm(width: Width): Codec<number, 'quantized'> {
  requireWidth('snorm', width);
  const limit = 2 ** (width - 1) - 1;
  return number(['snorm', width], lane('linear', width, -limit, limit, { multiplier: limit }));
}

const turn = (form: 'radians' | 'degrees', width: number, divisor: number): Lane =>
  lane(form, width, -(2 ** (width - 1)), 2 ** (width - 1) - 1, { divisor, multiplier: 2 ** width });

export function angle(width: Width): Codec<number, 'quantized' | 'turning'> {
  requireWidth('angle', width);
  return number(['angle', width], turn('radians', width, 2 * Math.PI));
}

export function quantizeAngle(width: 8 | 16): Codec<number, 'quantized' | 'turning'> {
  requireWidth('quantizeAngle', width, 16);
  return number(['quantizeAngle', width], turn('degrees', width, 360));
}
