import { loadValue } from '../codec/codec.ts';
import type { FieldDefinition } from './field.ts';

const noEntity = (): null => null;

/** What a field holds when nothing gives it a value, as a game would write it. A `local()` runs its function. */
export function defaultOf({ codec, initial, collection, bigint }: FieldDefinition): unknown {
  if (!codec) return typeof initial === 'function' ? initial() : (initial ?? null);
  if (initial !== undefined) return initial;
  if (collection) return [];
  return bigint ? 0n : loadValue(codec, codec.is.initial, noEntity);
}
