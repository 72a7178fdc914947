import type { Codec, Members } from '../../codec/codec.ts';
import { misfit, ValueError } from '../../codec/errors.ts';
import { variantFor } from '../../codec/union.ts';
import type { Column } from '../../world/columns.ts';
import type { Table } from '../../world/table.ts';
import type { Json } from './image.ts';

// Whether a value from an image is one that a field can hold, with nothing of it lost.

const memberNamesOf = (codec: Codec): readonly string[] | undefined =>
  codec.kind === 'struct' ? (codec.spec[1] as string[][]).map(([name]) => name) : codec.is.axes;

/** A codec would drop the members that it does not know without a word. */
function fitValue(codec: Codec, value: unknown, where: string, ticksLater: number): unknown {
  // Tick 0 is a field's default, and stands for never.
  if (codec.kind === 'tickLo') return typeof value === 'number' && value !== 0 ? value + ticksLater : value;
  if (codec.kind === 'union') return fitVariant(codec, value, where, ticksLater);
  const { parts } = codec.is;
  const names = memberNamesOf(codec);
  if (!names && parts && codec.kind !== 'list')
    return value == null ? value : fitValue(parts[0], value, where, ticksLater);
  if (typeof value !== 'object' || value === null) return value;
  if (!names)
    return parts && Array.isArray(value) ? value.map((item) => fitValue(parts[0], item, where, ticksLater)) : value;
  if (Object.getPrototypeOf(value) !== Object.prototype) misfit(where, 'an object', value);
  for (const key in value) if (!names.includes(key)) throw new ValueError(`${where} has no member "${key}"`);
  if (!parts) return value;
  const fitted = names.map((name, i) => [name, fitValue(parts[i], (value as Members)[name], where, ticksLater)]);
  return Object.fromEntries(fitted);
}

function fitVariant(union: Codec, value: unknown, where: string, ticksLater: number): unknown {
  const variant = typeof value === 'object' && value !== null && variantFor(union, value as Members);
  if (!variant) return value;
  const tag = union.spec[1] as string;
  const { [tag]: name, ...members } = value as Members;
  return { [tag]: name, ...(fitValue(variant, members, where, ticksLater) as Members) };
}

/** Most values are their own JSON, and a write checks all that there is to check of them. */
export function needsNoAdapting({ kind, codecs }: Column, json: Json): boolean {
  if (typeof json !== 'object')
    return kind === 'number' || kind === 'choice' || (kind === 'value' && typeof json === 'string');
  if (kind !== 'vector') return false;
  const axes = codecs[0].is.axes as string[];
  let count = 0;
  for (const key in json) if (key !== axes[count++] || typeof (json as Members)[key] !== 'number') return false;
  return true;
}

/** The value to give the field, with each tick in it moved. It checks only what a write would not. */
export function adapt(column: Column, value: unknown, ticksLater: number): unknown {
  const { codecs, rules, where } = column;
  if (column.kind === 'bigint') return Number.isSafeInteger(value) ? BigInt(value as number) : value;
  if (column.kind === 'number')
    return typeof value === 'bigint' && Number.isSafeInteger(Number(value)) ? Number(value) : value;
  const one = (each: unknown): unknown => fitValue(codecs[0], each, where, ticksLater);
  if (!rules) return one(value);
  if (!rules.key) return Array.isArray(value) ? value.map(one) : misfit(where, 'a list', value);
  if (!(value instanceof Map)) misfit(where, 'a dictionary', value);
  return Array.from(value, ([key, entry]) => [key, one(entry)]);
}

/** Throws what a write of this value would. */
export function demandFit(table: Table, column: Column, value: unknown): void {
  if (column.rules) table.newCollection(0, column, value);
  else table.checked(column, value);
}
