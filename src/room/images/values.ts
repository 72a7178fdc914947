import { loadValue, type Members } from '../../codec/codec.ts';
import type { Collection } from '../../world/collections.ts';
import type { Column } from '../../world/columns.ts';
import type { Rows } from '../../world/rows.ts';
import type { Json } from './image.ts';

// The server's exact values as JSON. What JSON lacks is an object with one key, which starts with `$` as no member of a
// struct can. So a value says what it is, and can be read without the codec that it was written in.

/** The id under which an image knows an entity, or 0 for null. */
export type IdOf = (netId: number) => number;

export const numberToJson = (value: number): Json =>
  Number.isFinite(value) && !Object.is(value, -0) ? value : { $number: value === 0 ? '-0' : String(value) };

/** For a game's value in which each entity is a `{ $entity }` already. */
export function toJson(value: unknown): Json {
  if (typeof value === 'string' || typeof value === 'boolean' || value === null) return value;
  if (typeof value === 'number') return numberToJson(value);
  if (typeof value === 'bigint') return { $bigint: String(value) };
  if (value === undefined) return { $undefined: true };
  if (value instanceof Uint8Array) return { $bytes: Buffer.from(value).toString('base64') };
  if (Array.isArray(value)) return value.map(toJson);
  const members: Record<string, Json> = {};
  for (const [key, member] of Object.entries(value)) if (member !== undefined) members[key] = toJson(member);
  return members;
}

export function fieldToJson(rows: Rows, row: number, column: Column, idOf: IdOf): Json {
  const [codec] = column.codecs;
  if (column.kind === 'vector') {
    const at = row * rows.plan.numbers + column.at;
    const axes = codec.is.axes as string[];
    return Object.fromEntries(axes.map((axis, i) => [axis, numberToJson(rows.numbers[at + i])]));
  }
  const stored = rows.storedAt(row, column);
  if (typeof stored === 'string') return stored;
  if (column.kind === 'choice') return codec.is.choices?.[stored as number] as Json;
  const tag = (netId: number): Json => {
    const id = idOf(netId);
    return id === 0 ? null : { $entity: id };
  };
  const convert = (value: unknown): Json => toJson(column.refers ? loadValue(codec, value, tag) : value);
  if (!column.rules) return convert(stored);
  const entries = (stored as Collection).$entries();
  if (!column.rules.key) return Array.from(entries, ([, item]) => convert(item));
  return { $entries: Array.from(entries, ([key, value]) => [toJson(key), convert(value)]) };
}

export function namesEntity(json: Json, isWanted: (id: number) => boolean): boolean {
  if (typeof json !== 'object' || json === null) return false;
  if ('$entity' in json) return isWanted(json.$entity as number);
  return Object.values(json).some((inner) => namesEntity(inner, isWanted));
}

/** A dictionary becomes a `Map`. What is not well formed is left as it is, and then fits no codec. */
export function fromJson(json: Json, entityOf: (id: number) => unknown): unknown {
  if (typeof json !== 'object' || json === null) return json;
  const inner = (each: Json): unknown => fromJson(each, entityOf);
  if (Array.isArray(json)) return json.map(inner);
  const members: Members = {};
  for (const key in json) {
    const member = (json as Record<string, Json>)[key];
    if (key[0] === '$' || key === '__proto__') return untag(key, member, json, inner, entityOf);
    members[key] = typeof member === 'object' ? inner(member) : member;
  }
  return members;
}

function untag(
  tag: string,
  content: Json,
  whole: Json,
  inner: (json: Json) => unknown,
  entityOf: (id: number) => unknown,
): unknown {
  if (tag === '$undefined') return undefined;
  if (tag === '$entity' && typeof content === 'number') return entityOf(content);
  if (tag === '$entries' && Array.isArray(content) && content.every((pair) => Array.isArray(pair) && pair.length === 2))
    return new Map(content.map(([key, value]) => [inner(key), inner(value)]));
  if (typeof content !== 'string') return whole;
  if (tag === '$number' && /^(NaN|-?Infinity|-0)$/.test(content)) return Number(content);
  if (tag === '$bigint' && /^-?\d+$/.test(content)) return BigInt(content);
  if (tag === '$bytes' && content.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(content))
    return new Uint8Array(Buffer.from(content, 'base64'));
  return whole;
}
