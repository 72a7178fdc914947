import { str } from '../codec/bytes.ts';
import type { Codec, Members } from '../codec/codec.ts';
import { list, nullable, optional, struct } from '../codec/composites.ts';
import { DeclarationError } from '../codec/errors.ts';
import { bool, enumeration, f64, varInt, varUInt } from '../codec/numbers.ts';
import { union } from '../codec/union.ts';

interface Issue {
  readonly message: string;
}
type Outcome = { readonly value: unknown; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

/** The part of a zod schema that is used, classic or mini. Naming it here keeps zod out of a client's bundle. */
export interface Schema<Input = unknown, Output = unknown> {
  readonly '~standard': {
    readonly validate: (value: unknown) => Outcome | Promise<Outcome>;
    readonly types?: { readonly input: Input; readonly output: Output } | undefined;
  };
}

export const isSchema = (value: unknown): value is Schema =>
  typeof value === 'object' && value !== null && '~standard' in value;

const isExactlyOptional = ({ _zod }: Zod): boolean => _zod?.traits.has('$ZodExactOptional') === true;

/** A discriminated union's objects, each with a value of its tag. Those of a union inside it count as its own. */
function variantsIn({ _zod }: Zod, tag: string): [unknown, Zod][] {
  if (_zod?.def.type === 'union') return _zod.def.options.flatMap((option) => variantsIn(option, tag));
  return [...(_zod?.def.shape?.[tag]?._zod?.values ?? [undefined])].map((name) => [name, { _zod }]);
}

/** A struct decodes an absent member as undefined, which `exactOptional()` refuses, so its key is taken out. */
function withoutAbsent({ _zod }: Zod, value: unknown): unknown {
  if (!_zod || typeof value !== 'object' || value === null) return value;
  const { type, shape, element, innerType, in: input, discriminator: tag } = _zod.def;
  if (tag) return withoutAbsent(new Map(variantsIn({ _zod }, tag)).get((value as Members)[tag]) ?? {}, value);
  if (type === 'array' && Array.isArray(value)) return value.map((item) => withoutAbsent(element, item));
  if (type !== 'object' || Object.getPrototypeOf(value) !== Object.prototype)
    return withoutAbsent(innerType ?? input ?? {}, value);
  const members: Record<string, unknown> = {};
  for (const [key, member] of Object.entries(value)) {
    const of = shape[key] ?? {};
    if (member !== undefined || !of._zod?.optin) members[key] = withoutAbsent(of, member);
  }
  return members;
}

export function validate(schema: Schema, value: unknown): Outcome {
  // A message's field has no key of its own to leave out.
  if (value === undefined && isExactlyOptional(schema as Zod)) return { value };
  const outcome = schema['~standard'].validate(withoutAbsent(schema as Zod, value));
  if (!(outcome instanceof Promise)) return outcome;
  // zod also answers with a promise when a check throws.
  outcome.catch(() => {});
  throw new TypeError('a zod check threw or is async; do async work in the handler');
}

interface Definition {
  type: string;
  format?: string;
  check?: string;
  value?: number;
  checks?: Zod[];
  shape: Record<string, Zod>;
  element: Zod;
  innerType: Zod;
  in: Zod;
  catchall?: Zod;
  discriminator?: string;
  options: Zod[];
}
interface Zod {
  _zod?: { def: Definition; traits: Set<string>; optin?: string; values?: Set<unknown> };
}

const LONGEST_TEXT = 0xffff;

/** An integer that is known to fit 32 bits is a varint. Any other number keeps all its precision. */
function numberCodec(definition: Definition): Codec {
  const rules = [definition, ...(definition.checks ?? []).map((check) => check._zod?.def as Definition)];
  const has = (format: string): boolean => rules.some((rule) => rule.format === format);
  const bounds = (check: string): number[] => rules.flatMap((rule) => (rule.check === check ? [rule.value ?? 0] : []));
  const low = Math.max(...bounds('greater_than'));
  const high = Math.min(...bounds('less_than'));
  if (has('uint32') || (has('safeint') && low >= 0 && high < 2 ** 32)) return varUInt;
  return has('int32') || (has('safeint') && low >= -(2 ** 31) && high < 2 ** 31) ? varInt : f64;
}

export function defaultCodecOf(schema: unknown, where: string): Codec {
  const zod = (schema as Zod)._zod;
  const inner = (part: Zod, path = ''): Codec => defaultCodecOf(part, where + path);
  const refuse = (kind: string): never => {
    const advice = `a ${kind} schema has no default codec; write field(codec).check(schema)`;
    throw new DeclarationError('noDefaultCodec', where, advice);
  };
  const members = ({ catchall, shape }: Definition, tag?: string): Record<string, Codec> => {
    // A struct has no place for the other keys that a loose object promises to keep.
    if (catchall && catchall._zod?.def.type !== 'never') refuse('loose object');
    return Object.fromEntries(
      Object.entries(shape).flatMap(([key, of]) => (key === tag ? [] : [[key, inner(of, `.${key}`)]])),
    );
  };
  const tag = zod?.def.discriminator;
  if (tag) {
    const variants = variantsIn(schema as Zod, tag);
    const names = new Set(variants.map(([name]) => name).filter((name) => typeof name === 'string'));
    if (names.size < variants.length) refuse('union (unless of objects, each tagged by its own string)');
    return union(
      tag,
      Object.fromEntries(variants.map(([name, of]) => [name, members(of._zod?.def as Definition, tag)])),
    );
  }
  const values = [...(zod?.values ?? [])];
  switch (zod?.def.type) {
    case 'boolean':
      return bool;
    case 'number':
      return numberCodec(zod.def);
    case 'string':
      return str(LONGEST_TEXT);
    case 'array':
      return list(inner(zod.def.element), 0, 255);
    case 'object':
      return struct(members(zod.def));
    case 'optional':
    case 'default':
    case 'prefault':
      return optional(inner(zod.def.innerType));
    case 'nonoptional': {
      const { def } = zod.def.innerType._zod ?? {};
      return inner(def?.type === 'optional' ? def.innerType : zod.def.innerType);
    }
    case 'nullable':
      return nullable(inner(zod.def.innerType));
    case 'readonly':
    case 'catch':
      return inner(zod.def.innerType);
    case 'pipe':
      return inner(zod.def.in);
  }
  if (values.length > 0 && values.every((value) => typeof value === 'string')) return enumeration(values);
  if (values.length > 0 && values.every((value) => typeof value === 'boolean')) return bool;
  if (values.length > 0 && values.every((value) => typeof value === 'number')) {
    return values.every((value) => value === (value | 0)) ? varInt : f64;
  }
  return refuse(zod?.def.type ?? 'non-zod');
}
