// What a constructor is given in place of its arguments, and how to tell what it made of that.
import type { Members } from '../codec/codec.ts';
import { classOf, type SchemaClass, schemaFieldsOf } from './metadata.ts';

/** How often a constructor may use a stand-in. It ends a loop such as `while (node.next)`. */
const MOST_USES = 10_000;
/** How far a property is searched. It may lead to all of a game's data. */
const MOST_DEPTH = 4;
const FROM_NOTHING = /undefined|NaN|\[object Object\]/;

const standIns = new WeakSet<object>();

export function standIn<Value extends object>(value: Value): Value {
  standIns.add(value);
  return value;
}

/** It has every member, can be called, is empty, and is NaN as a number. */
export function anything(): object {
  let uses = 0;
  const itself = (): object => {
    if (++uses > MOST_USES) throw new RangeError('it does not end without its arguments');
    return proxy;
  };
  const special: Record<PropertyKey, unknown> = {
    __proto__: null,
    [Symbol.toPrimitive]: () => Number.NaN,
    [Symbol.iterator]: () => [].values(),
  };
  const proxy: object = new Proxy(Object.bind(null), {
    get: (_, key) => (typeof key === 'symbol' || key === 'then' ? special[key] : itself()),
    set: () => true,
    apply: itself,
    construct: itself,
  });
  return standIn(proxy);
}

const isMissing = (value: unknown): boolean => Number.isNaN(value) || standIns.has(value as object);

function partsOf(value: object): unknown[] {
  if (ArrayBuffer.isView(value)) return [];
  if (value instanceof Map || value instanceof Set) return [...value.keys(), ...value.values()];
  return Object.keys(value).map((key) => Object.getOwnPropertyDescriptor(value, key)?.value);
}

function leadsTo(start: unknown, isWanted: (value: unknown) => boolean): boolean {
  const seen = new Set([start]);
  let level = [start];
  for (let depth = 0; depth <= MOST_DEPTH; depth++) {
    if (level.some(isWanted)) return true;
    level = level
      .flatMap((value) => (typeof value === 'object' && value ? partsOf(value) : []))
      .filter((value) => !seen.has(value) && seen.add(value));
  }
  return false;
}

/**
 * Takes out of a class's instances what would be wrong in an entity: whatever came from a missing argument, and helpers
 * that hold the instance itself, which is thrown away. The first instance shows which properties need searching.
 */
export class Cleaner {
  private readonly lacksArguments: boolean;
  /** No others are searched, which saves time, and spares a random id that happens to have "NaN" in it. */
  private readonly suspects = new Set<string>();
  private hasLearnt = false;

  constructor(lacksArguments: boolean) {
    this.lacksArguments = lacksArguments;
  }

  clean(instance: Members): Members {
    if (!this.hasLearnt || this.lacksArguments || this.suspects.size > 0) this.visit(instance, new Set());
    this.hasLearnt = true;
    return instance;
  }

  private readonly isFromNothing = (value: unknown): boolean =>
    this.lacksArguments && (typeof value === 'string' ? FROM_NOTHING.test(value) : isMissing(value));

  /** Also the instances that it holds, to which a constructor passes its arguments on. */
  private visit(instance: Members, seen: Set<unknown>): void {
    seen.add(instance);
    const sent = schemaFieldsOf(instance.constructor as SchemaClass).map(({ name }) => name);
    for (const key of new Set([...sent, ...Object.keys(instance)])) {
      const value = instance[key];
      const held = sent.includes(key) ? contentsOf(value) : undefined;
      const isWrong = (): boolean =>
        held?.some(this.isFromNothing) ?? leadsTo(value, (each) => seen.has(each) || this.isFromNothing(each));
      const isSuspect = !this.hasLearnt || this.suspects.has(key);
      if ((this.lacksArguments && isMissing(value)) || (isSuspect && isWrong())) {
        this.suspects.add(key);
        instance[key] = undefined;
      } else for (const each of held ?? []) if (classOf(each) && !seen.has(each)) this.visit(each as Members, seen);
    }
  }
}

/** A collection's entries and keys, or else the value itself. */
function contentsOf(value: unknown): unknown[] {
  const isCollection = typeof value === 'object' && value !== null && Symbol.iterator in value;
  return isCollection ? [...(value as Iterable<unknown>)].flat() : [value];
}
