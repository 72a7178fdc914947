import { blob, bytes, interned, str } from './bytes.ts';
import { type Codec, type CodecSpec, isCodec } from './codec.ts';
import { list, nullable, optional, record, struct } from './composites.ts';
import { requireArgument } from './errors.ts';
import {
  angle,
  bits,
  bool,
  enumeration,
  f16,
  f32,
  f64,
  type IntegerCodec,
  i8,
  i16,
  i32,
  quant,
  quantize,
  quantizeAngle,
  snorm,
  u8,
  u16,
  u32,
  unorm,
  varInt,
  varUInt,
} from './numbers.ts';
import { entityRef, ref, tickLo } from './references.ts';
import { quat3 } from './rotation.ts';
import { union, unionOf, variantsOf } from './union.ts';
import { pos2, pos3, vec2, vec3, vector2, vector3, vel2, vel3 } from './vectors.ts';

/** Every codec. docs/codecs.md gives each one's formula. */
export const codec = Object.freeze({
  ...{ bool, bits, enum: enumeration, u8, u16, u32, i8, i16, i32, varUInt, varInt, f16, f32, f64 },
  ...{ quant, quantize, unorm, snorm, angle, quantizeAngle },
  ...{ vec2, vec3, vector2, vector3, pos2, pos3, vel2, vel3, quat3 },
  ...{ tickLo, entityRef, ref, str, interned, blob, bytes, list, struct, union, optional, nullable },
});

const DEEPEST = 16;

/** Rebuilds a codec from a catalog. The factories check the arguments, as they do for a declaration. */
export function codecFromSpec([name, ...args]: CodecSpec, depth = 0): Codec {
  requireArgument(depth < DEEPEST, name, `codecs nest at most ${DEEPEST} deep`);
  const inner = (spec: unknown): Codec => codecFromSpec(spec as CodecSpec, depth + 1);
  if (name === 'saturate') return (inner(args[0]) as IntegerCodec).saturate();
  if (name === 'entityRef' && args.length > 0) return ref(args[0] as string);
  if (name === 'enum') return enumeration(args[0] as string[], args[1] as number);
  const members = (specs: unknown): Record<string, Codec> =>
    Object.fromEntries((specs as [string, CodecSpec][]).map(([key, spec]) => [key, inner(spec)]));
  if (name === 'struct') return (depth === 0 ? record : struct)(members(args[0]));
  if (name === 'union') {
    const variants = [...variantsOf([name, ...args])];
    return unionOf(args[0] as string, new Map(variants.map(([key, spec]) => [key, record(members(spec[1]))])));
  }
  requireArgument(Object.hasOwn(codec, name), name, 'there is no such codec');
  const known = codec[name as keyof typeof codec] as Codec | ((...args: unknown[]) => Codec);
  return isCodec(known) ? known : known(...args.map((arg) => (Array.isArray(arg) ? inner(arg) : arg)));
}
