import type { Identities } from '../../engine/reload/identities.ts';
import { type AnyHandle, Handle } from '../../world/handle.ts';

// The entities that a room holds in fields of its own: alone, or in an array, a Set or a Map.

type Key = string | number | undefined;

export interface KeptField {
  readonly name: string;
  readonly entries: readonly (readonly [key: Key, id: number])[];
  readonly isSingle: boolean;
  /** What it held in place of an entity. */
  readonly empty?: { readonly value: null | undefined };
}

type Fields = Record<string, unknown>;

const isEntity = (value: unknown): value is AnyHandle => value instanceof Handle;
const isDead = (value: unknown): boolean => isEntity(value) && !value.exists;

/** Colyseus's accessors are not the game's. */
const fieldsOf = (room: object): [string, unknown][] =>
  Object.entries(Object.getOwnPropertyDescriptors(room)).flatMap(([name, descriptor]) =>
    descriptor.writable ? [[name, descriptor.value]] : [],
  );

function entriesOf(value: unknown): [unknown, unknown][] {
  if (value instanceof Map) return [...value];
  return (Array.isArray(value) || value instanceof Set ? [...value] : [value]).map((item) => [undefined, item]);
}

/** Those that a field holds alone. */
export const namedBy = (room: object): Set<unknown> =>
  new Set(
    fieldsOf(room)
      .map(([, value]) => value)
      .filter(isEntity),
  );

export function keepFields(room: object, identities: Identities): KeptField[] {
  return fieldsOf(room).flatMap(([name, value]): KeptField | [] => {
    if (value === null || value === undefined) return { name, entries: [], isSingle: true, empty: { value } };
    const entries = entriesOf(value).flatMap(([key, item]) =>
      isEntity(item) && item.exists && ['string', 'number', 'undefined'].includes(typeof key)
        ? [[key as Key, identities.idOf(item)] as const]
        : [],
    );
    return entries.length > 0 ? { name, entries, isSingle: isEntity(value) } : [];
  });
}

function removeDead(held: unknown): void {
  if (held instanceof Map || held instanceof Set) {
    for (const [key, item] of held.entries()) if (isDead(key) || isDead(item)) held.delete(key);
  } else if (Array.isArray(held)) {
    for (let i = held.length - 1; i >= 0; i--) if (isDead(held[i])) held.splice(i, 1);
  }
}

/** Takes out the entities that are gone, and puts in those that `find` has. Returns what it has not found. */
export function restoreFields(
  room: object,
  kept: readonly KeptField[],
  find: (id: number) => AnyHandle | undefined,
  rename: (key: Key) => Key = (key) => key,
): KeptField[] {
  const fields = room as Fields;
  for (const [, held] of fieldsOf(room)) removeDead(held);
  return kept.flatMap(({ name, entries, isSingle, empty }) => {
    const held = fields[name];
    if (empty && isEntity(held)) fields[name] = empty.value;
    const listed = new Set(Array.isArray(held) ? held : []);
    const missing = entries.filter(([key, id]) => {
      const entity = find(id);
      if (!entity) return true;
      if (held instanceof Map) held.set(rename(key), entity);
      else if (held instanceof Set) held.add(entity);
      else if (Array.isArray(held) && !listed.has(entity)) held.push(entity);
      else if (isSingle && (isEntity(held) || held === null || held === undefined)) fields[name] = entity;
      return false;
    });
    return missing.length > 0 ? { name, entries: missing, isSingle } : [];
  });
}
