import { str } from '../codec/bytes.ts';
import type { Codec } from '../codec/codec.ts';
import { list, nullable, optional, struct } from '../codec/composites.ts';
import { DeclarationError } from '../codec/errors.ts';
import { bool, enumeration, f64, varInt, varUInt } from '../codec/numbers.ts';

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

export function validate(schema: Schema, value: unknown): Outcome {
  const outcome = schema['~standard'].validate(value);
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
}
interface Zod {
  _zod?: { def: Definition; values?: Set<unknown> };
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
      return struct(Object.fromEntries(Object.entries(zod.def.shape).map(([key, of]) => [key, inner(of, `.${key}`)])));
    case 'optional':
    case 'default':
    case 'prefault':
      return optional(inner(zod.def.innerType));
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
  const advice = `a ${zod?.def.type ?? 'non-zod'} schema has no default codec; write field(codec).check(schema)`;
  throw new DeclarationError('noDefaultCodec', where, advice);
}
