import type { Members } from '../src/codec/codec.ts';
import { typed } from '../src/codec/typed.ts';
import { Collection, type ReadonlyDictionary, type ReadonlyList } from '../src/world/collections.ts';
import { TrackedList } from '../src/world/list.ts';
import { type Unsubscribe, unsubscribeAll } from '../src/world/listeners.ts';

type Copied<Value> =
  Value extends ReadonlyDictionary<infer Key, infer Entry>
    ? ReadonlyMap<Key, Entry>
    : Value extends ReadonlyList<infer Item>
      ? readonly Item[]
      : Value;

/** The named fields of an entity, as they were. A list is an array, and a dictionary a `Map`. */
export type Previous<Of, Name extends keyof Of> = { readonly [Key in Name]: Copied<Of[Key]> };

export type ChangeListener<Of, Name extends keyof Of = never> = (
  entity: Of,
  fields: readonly string[],
  previous: Previous<Of, Name>,
) => void;

export interface ChangeOptions<Name = string> {
  /** The fields that the listener gets in `previous`, as they were when it last ran for the entity, or when that entered. */
  readonly previous?: readonly Name[];
}

const NOTHING = Object.freeze({});

/** Subscribes a change listener. Only one that asks for previous values has any kept, so decoding knows nothing of them. */
export function listenWithPrevious(
  listener: ChangeListener<never>,
  { previous: names }: ChangeOptions = {},
  onEnter: (listener: (entity: Members) => void) => Unsubscribe,
  onChange: (listener: (entity: never, fields: readonly string[]) => unknown) => Unsubscribe,
): Unsubscribe {
  if (!names) return onChange((entity, fields) => listener(entity, fields, NOTHING));
  const kept = new WeakMap<Members, Members>();
  const keep = (entity: Members, changed: readonly string[] = names): Members => {
    const before = kept.get(entity);
    const now: Members = {};
    for (const name of names) {
      const value = entity[name];
      if (!(value instanceof Collection)) now[name] = value;
      else if (before?.[name] && !changed.includes(name)) now[name] = before[name];
      else now[name] = value instanceof TrackedList ? [...value] : new Map(typed<[unknown, unknown][]>(value));
    }
    kept.set(entity, now);
    return before ?? now;
  };
  return unsubscribeAll([onEnter(keep), onChange((entity, fields) => listener(entity, fields, keep(entity, fields)))]);
}
