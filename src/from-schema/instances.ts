// A class's defaults are whatever its constructor leaves in a new instance. One that takes arguments is run without them,
// or with stand-ins, and what came from those is left out.
import type { Members } from '../codec/codec.ts';
import { classOf, type SchemaClass, schemaFieldsOf } from './metadata.ts';

/** How often a constructor may use a stand-in. It ends a loop such as `while (node.next)`. */
const MOST_USES = 10_000;
const FROM_NOTHING = /undefined|NaN|\[object Object\]/;

const standIns = new WeakSet<object>();

function standIn<Value extends object>(value: Value): Value {
  standIns.add(value);
  return value;
}

/** It has every member, can be called, is empty, and is NaN as a number. */
function anything(): object {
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

/** Schema's own constructor, the last in the chain, takes values and needs none. */
function arityOf(schema: object): number {
  const parent = Object.getPrototypeOf(schema);
  return parent === Function.prototype ? 0 : Math.max((schema as SchemaClass).length, arityOf(parent));
}

function isFromStandIn(value: unknown): boolean {
  if (typeof value === 'string') return FROM_NOTHING.test(value);
  return Number.isNaN(value) || standIns.has(value as object);
}

/** Also in the instances that it holds, to which a constructor passes its arguments on. */
function forgetStandIns(instance: Members, seen = new Set<unknown>()): Members {
  seen.add(instance);
  const sent = schemaFieldsOf(instance.constructor as SchemaClass).map(({ name }) => name);
  for (const key of [...sent, ...Object.keys(instance)]) {
    const value = instance[key];
    if (isFromStandIn(value)) instance[key] = undefined;
    else if (sent.includes(key) && classOf(value) && !seen.has(value)) forgetStandIns(value as Members, seen);
  }
  return instance;
}

/** Schema's setters refuse a stand-in. An instance of this class has plain properties in their place. */
function withoutChecks(schema: SchemaClass): SchemaClass {
  // The `initialize` of a class from `schema()` runs only for that very class.
  if (Reflect.get(schema, '_initialize')) return schema;
  const Unchecked = class extends (schema as new () => object) {};
  for (const { name } of schemaFieldsOf(schema)) Object.defineProperty(Unchecked.prototype, name, { writable: true });
  return Unchecked;
}

export interface Maker {
  make(): Members;
  /** What is left may still have been worked out from a missing argument. */
  readonly lacksArguments: boolean;
}

/** Finds the plainest arguments with which the constructor runs to its end. With none, throws what it first threw. */
function makerOfClass(schema: SchemaClass): Maker {
  const arity = arityOf(schema);
  const each = (argument: () => object): object[] => Array.from({ length: Math.max(arity, 1) }, argument);
  const unchecked = withoutChecks(schema);
  const errors: unknown[] = [];
  const ways: (() => Members)[] = [
    () => Reflect.construct(schema, []),
    () =>
      Reflect.construct(
        schema,
        each(() => standIn({})),
      ),
    () => Reflect.construct(schema, each(anything), unchecked),
  ];
  for (const construct of ways) {
    const lacksArguments = arity > 0 || errors.length > 0;
    const make = lacksArguments ? () => forgetStandIns(construct()) : construct;
    try {
      make();
      return { make, lacksArguments };
    } catch (error) {
      errors.push(error);
    }
  }
  throw errors[0];
}

/** `defaults` stands in for the constructor, unless all that it does is give the constructor a sample's arguments. */
export function makerOf(schema: SchemaClass, defaults?: () => object): Maker {
  if (!defaults) return makerOfClass(schema);
  const given = { make: defaults as () => Members, lacksArguments: false };
  if (!(defaults() instanceof schema)) return given;
  try {
    const own = makerOfClass(schema);
    return own.lacksArguments ? own : given;
  } catch {
    return given;
  }
}
