// A class's defaults are whatever its constructor leaves in a new instance. One that takes arguments is run without them,
// or with stand-ins, and what came from those is left out.
import type { Members } from '../codec/codec.ts';
import { type SchemaClass, schemaFieldsOf } from './metadata.ts';
import { anything, Cleaner, standIn } from './stand-ins.ts';

/** What a class from `schema()` has in place of a constructor. It runs only for that very class. */
const initializerOf = (schema: object): { length: number } | undefined => Reflect.get(schema, '_initialize');

/** Schema's own constructor, the last in the chain, takes values and needs none. */
function arityOf(schema: object): number {
  const parent = Object.getPrototypeOf(schema);
  if (parent === Function.prototype) return 0;
  return Math.max((schema as SchemaClass).length, initializerOf(schema)?.length ?? 0, arityOf(parent));
}

/** Schema's setters refuse a stand-in. An instance of this class has plain properties in their place. */
function withoutChecks(schema: SchemaClass): SchemaClass {
  if (initializerOf(schema)) return schema;
  const Unchecked = class extends (schema as new () => object) {};
  for (const { name } of schemaFieldsOf(schema)) Object.defineProperty(Unchecked.prototype, name, { writable: true });
  return Unchecked;
}

export interface Maker {
  /** `given` is what the game gave `create`. If that is an instance, its constructor has run, and is not run again. */
  make(given?: Members): Members;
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
    const cleaner = new Cleaner(lacksArguments);
    const make = (given?: Members): Members => (given instanceof schema ? given : cleaner.clean(construct()));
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
  const given = { make: () => defaults() as Members, lacksArguments: false };
  if (!(defaults() instanceof schema)) return given;
  try {
    const own = makerOfClass(schema);
    return own.lacksArguments ? own : given;
  } catch {
    return given;
  }
}

/** Cancels each timer that `run` starts, and tells `onTimer`. It would work on an instance that is thrown away. */
export function withoutTimers<Result>(run: () => Result, onTimer?: () => void): Result {
  const real = { setTimeout, setInterval };
  let isRunning = true;
  for (const [name, start] of Object.entries(real)) {
    Reflect.set(globalThis, name, (...args: unknown[]) => {
      const timer = Reflect.apply(start, globalThis, args);
      // A module that was loaded meanwhile may have kept this function.
      if (!isRunning) return timer;
      clearInterval(timer);
      onTimer?.();
      return timer;
    });
  }
  try {
    return run();
  } finally {
    isRunning = false;
    Object.assign(globalThis, real);
  }
}
