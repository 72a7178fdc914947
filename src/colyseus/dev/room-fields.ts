import type { Identities } from '../../engine/reload/identities.ts';
import { type AnyHandle, Handle } from '../../world/handle.ts';

// The entities that a room holds in fields of its own: alone, or in an array, a Set or a Map.

/** A Map's key, or a position. */
type Key = string | number;
type Collection = unknown[] | Set<unknown> | Map<unknown, unknown>;

export interface KeptField {
  readonly name: string;
  readonly entries: readonly (readonly [key: Key, id: number])[];
  readonly isSingle: boolean;
  /** What it held in place of an entity. */
  readonly empty?: { readonly value: null | undefined };
}

const isEntity = (value: unknown): value is AnyHandle => value instanceof Handle;
const isDead = (value: unknown): boolean => isEntity(value) && !value.exists;
const isNothing = (value: unknown): value is null | undefined => value === null || value === undefined;
const isKey = (key: unknown): key is Key => typeof key === 'string' || typeof key === 'number';
const isCollection = (value: unknown): value is Collection =>
  Array.isArray(value) || value instanceof Set || value instanceof Map;

function entriesOf(value: unknown): [unknown, unknown][] {
  if (value instanceof Map) return [...value];
  return [...(isCollection(value) ? [...value] : [value]).entries()];
}

function removeWhere(held: Collection, isUnwanted: (item: unknown, key: unknown) => boolean): void {
  if (Array.isArray(held)) {
    for (let i = held.length - 1; i >= 0; i--) if (isUnwanted(held[i], i)) held.splice(i, 1);
  } else {
    for (const [key, item] of held.entries()) if (isUnwanted(item, key)) held.delete(key);
  }
}

/** An array with gaps is one of slots, such as the seats at a table, where each entity has its own index. */
function putInArray(held: unknown[], entries: readonly (readonly [Key, AnyHandle])[], order: AnyHandle[]): void {
  for (const [index, entity] of entries) {
    if ((index as number) < held.length && isNothing(held[index as number])) held[index as number] = entity;
    else held.push(entity);
  }
  const ranks = new Map<unknown, number>(order.map((entity, rank) => [entity, rank]));
  const sorted = held.filter((item) => ranks.has(item)).sort((a, b) => Number(ranks.get(a)) - Number(ranks.get(b)));
  let next = 0;
  for (const [index, item] of held.entries()) if (ranks.has(item)) held[index] = sorted[next++];
}

/** Makes a room's fields hold the entities that they held before an edit, as each of those comes back. */
export class RoomFields {
  private readonly room: Record<string, unknown>;
  private readonly identities: Identities;
  private kept: readonly KeptField[] = [];
  private readonly settledIds = new Set<number>();

  constructor(room: object, identities: Identities) {
    this.room = room as Record<string, unknown>;
    this.identities = identities;
  }

  /** The entities that a field holds alone. */
  get named(): Set<unknown> {
    return new Set(this.all.map(([, value]) => value).filter(isEntity));
  }

  /** With the entities that are yet to come back. */
  capture(): KeptField[] {
    const kept = new Map(this.kept.map((field) => [field.name, field]));
    return this.current().map((field) => {
      const due = kept.get(field.name)?.entries.filter(([, id]) => !this.settledIds.has(id)) ?? [];
      return { ...field, entries: [...field.entries, ...due] };
    });
  }

  expect(kept: readonly KeptField[]): void {
    this.kept = kept;
  }

  /** These entities are back. */
  settle(ids: readonly number[]): void {
    this.restore(this.kept, ids);
    for (const id of ids) this.settledIds.add(id);
  }

  /** Takes back how `run` moves entities among the fields, such as a card that it deals from a deck. */
  unchangedBy<Result>(run: () => Result): Result {
    const before = this.current();
    try {
      return run();
    } finally {
      this.restore(
        before,
        before.flatMap(({ entries }) => entries.map(([, id]) => id)),
      );
    }
  }

  /** For a session id, as the key of a Map. */
  rename(from: string, to: string): void {
    this.kept = this.kept.map((field) => ({
      ...field,
      entries: field.entries.map(([key, id]) => [key === from ? to : key, id]),
    }));
    for (const [, held] of this.all) {
      if (!(held instanceof Map) || !isEntity(held.get(from))) continue;
      held.set(to, held.get(from));
      held.delete(from);
    }
  }

  /** Colyseus's accessors are not the game's. */
  private get all(): [string, unknown][] {
    return Object.entries(Object.getOwnPropertyDescriptors(this.room)).flatMap(([name, descriptor]) =>
      descriptor.writable ? [[name, descriptor.value]] : [],
    );
  }

  private current(): KeptField[] {
    return this.all.flatMap(([name, value]): KeptField | [] => {
      if (isNothing(value)) return { name, entries: [], isSingle: true, empty: { value } };
      if (!isEntity(value) && !isCollection(value)) return [];
      const entries = entriesOf(value).flatMap(([key, item]) =>
        isEntity(item) && item.exists && isKey(key) ? [[key, this.identities.idOf(item)] as const] : [],
      );
      return { name, entries, isSingle: isEntity(value) };
    });
  }

  /** Each of these entities ends up where `kept` has it, and nowhere else among those fields. */
  private restore(kept: readonly KeptField[], ids: readonly number[]): void {
    const back = new Set<unknown>(ids.flatMap((id) => this.identities.find(id) ?? []));
    const isStale = (item: unknown): boolean => back.has(item) || isDead(item);
    for (const { name, entries, isSingle, empty } of kept) {
      const held = this.room[name];
      const found = entries.flatMap(([key, id]) => {
        const entity = this.identities.find(id);
        return entity ? [[key, entity] as const] : [];
      });
      const due = found.filter(([, entity]) => back.has(entity));
      if (Array.isArray(held) && held.some(isNothing)) {
        for (const [index, item] of held.entries()) if (isStale(item)) held[index] = null;
      } else if (isCollection(held)) {
        removeWhere(held, (item, key) => isStale(item) && (!(held instanceof Map) || isKey(key)));
      }
      if (Array.isArray(held)) putInArray(held, due, due.length > 0 ? found.map(([, entity]) => entity) : []);
      else if (held instanceof Map) for (const [key, entity] of due) held.set(key, entity);
      else if (held instanceof Set) for (const [, entity] of due) held.add(entity);
      else if (isSingle && due.length > 0 && (isEntity(held) || isNothing(held))) this.room[name] = due[0][1];
      else if (empty && isStale(held)) this.room[name] = empty.value;
    }
    for (const [, held] of this.all)
      if (isCollection(held)) removeWhere(held, (item, key) => isDead(item) || isDead(key));
  }
}
