import type { CompiledGame } from '../engine/compile.ts';

export const COMPILED = Symbol('what the class was compiled from');

/** Undefined for a class that is not one of ours. */
export const compiledOf = (klass: object | undefined): CompiledGame | undefined =>
  klass && Reflect.get(klass, COMPILED);
