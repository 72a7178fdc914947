import type { Members } from '../../src/codec/codec.ts';
import { Collection } from '../../src/world/collections.ts';
import { TrackedList } from '../../src/world/list.ts';
import { LastingQuery } from '../lasting-query.ts';
import { liveRow, rowOf } from '../replica/row.ts';

type Opaque = { readonly '~shapes': unknown } | { readonly '~named'?: unknown; toJSON(): unknown; exists: boolean };

/** A selector's result as a component gets it: lists and queries are arrays, and dictionaries are maps. */
export type Snapshot<Value> = Value extends Opaque | string | number | boolean | bigint | null | undefined
  ? Value
  : Value extends readonly unknown[]
    ? { readonly [Index in keyof Value]: Snapshot<Value[Index]> }
    : Value extends Iterable<[infer Key, infer Entry]> & ({ containsKey: unknown } | ReadonlyMap<unknown, unknown>)
      ? ReadonlyMap<Key, Snapshot<Entry>>
      : Value extends Iterable<infer Item> & { readonly count: number }
        ? readonly Snapshot<Item>[]
        : HasMethods<Value> extends true
          ? Value
          : { readonly [Key in keyof Value]: Snapshot<Value[Key]> };

type Method = (...args: never[]) => unknown;
type HasMethods<Value> = Value extends Method
  ? true
  : [Extract<Value[keyof Value], Method>] extends [never]
    ? false
    : true;

type NoField = 'exists' | 'archetype' | 'owner' | 'isMine' | 'parent' | 'children' | 'is' | 'override' | 'toJSON';

/** An entity's `netId` and all of its fields. */
export type Fields<Entity> = Entity extends unknown
  ? { readonly [Key in keyof Entity as Exclude<Key, NoField | `~${string}` | symbol>]: Snapshot<Entity[Key]> }
  : never;

export function fieldsOf(entity: unknown): Members {
  const { handle } = liveRow(entity);
  return Object.assign({ netId: handle.netId }, handle);
}

/** React's elements are plain objects too, and are its own business. */
const isPlain = (value: unknown): value is Members =>
  !!value && Object.getPrototypeOf(value) === Object.prototype && !('$$typeof' in (value as object)) && !rowOf(value);

const idOf = (item: unknown): unknown => (isPlain(item) ? (item.netId ?? item.id) : undefined);

/**
 * A copy of a value that later packets leave alone. Each part of it that equals the same part of the last copy is that
 * very part, so `===` tells what has changed. Entities, and instances of the game's own classes, are not copied.
 */
export function snapshot(value: unknown, last: unknown, within: unknown[] = []): unknown {
  if (typeof value !== 'object' || value === null || within.includes(value)) return value;
  within.push(value);
  let copy: unknown = value;
  if (Array.isArray(value) || value instanceof TrackedList || value instanceof LastingQuery)
    copy = ofItems([...value], last, within);
  else if (value instanceof Map || value instanceof Collection)
    copy = ofEntries(value as Map<never, never>, last, within);
  else if (isPlain(value)) copy = ofMembers(value, last, within);
  else if (last?.constructor === value.constructor && (value instanceof Set || value instanceof Uint8Array))
    copy = same([...value], [...(last as Iterable<unknown>)]) ? last : value;
  within.pop();
  return copy === value && value instanceof Set ? new Set(value) : copy;
}

const same = (a: readonly unknown[], b: readonly unknown[]): boolean =>
  a.length === b.length && a.every((item, index) => Object.is(item, b[index]));

function ofItems(items: unknown[], last: unknown, within: unknown[]): unknown {
  const before: unknown[] = Array.isArray(last) ? last : [];
  let byId: Map<unknown, unknown> | undefined;
  const copy = items.map((item, index) => {
    const id = idOf(item);
    // A row that has only moved is still the same row.
    const moved = id !== undefined && id !== idOf(before[index]);
    const match = moved ? (byId ??= new Map(before.map((each) => [idOf(each), each]))).get(id) : before[index];
    return snapshot(item, match, within);
  });
  return before === last && same(copy, before) ? last : copy;
}

function ofEntries(entries: Iterable<[unknown, unknown]>, last: unknown, within: unknown[]): unknown {
  const before = last instanceof Map ? last : undefined;
  const copy = new Map([...entries].map(([key, entry]) => [key, snapshot(entry, before?.get(key), within)]));
  return before && same([...copy].flat(), [...before].flat()) ? last : copy;
}

function ofMembers(members: Members, last: unknown, within: unknown[]): unknown {
  const before = isPlain(last) ? last : undefined;
  const copy = { ...members };
  const keys = Object.keys(copy);
  let isSame = !!before && same(keys, Object.keys(before));
  for (const key of keys) {
    copy[key] = snapshot(copy[key], before?.[key], within);
    isSame &&= Object.is(copy[key], before?.[key]);
  }
  return isSame ? last : copy;
}
