import { Collection } from '../world/collections.ts';
import { TrackedDictionary } from '../world/dictionary.ts';
import { Handle } from '../world/handle.ts';

/** What is inside a value. It is read only as far as it is iterated. */
export class Parts {
  /** False for a list, whose keys are its indexes. */
  readonly areKeyed: boolean;
  readonly entries: Iterable<readonly [key: unknown, value: unknown]>;

  constructor(areKeyed: boolean, entries: Parts['entries']) {
    this.areKeyed = areKeyed;
    this.entries = entries;
  }
}

function* numbered(items: Iterable<unknown>): Parts['entries'] {
  let index = 0;
  for (const item of items) yield [index++, item];
}

/** A local field can hold anything, so its getters are left unread. */
function* propertiesOf(object: object): Parts['entries'] {
  for (const key of Object.keys(object)) {
    const property = Object.getOwnPropertyDescriptor(object, key);
    if (property && 'value' in property) yield [key, property.value];
  }
}

/** Undefined for a value that has none, such as a number, a text or an entity. */
export function partsOf(value: unknown): Parts | undefined {
  if (typeof value !== 'object' || value === null || value instanceof Handle || value instanceof Date) return undefined;
  if (value instanceof Parts) return value;
  if (value instanceof Map || value instanceof TrackedDictionary) return new Parts(true, value);
  const isList = Array.isArray(value) || value instanceof Set || value instanceof Collection;
  return isList || (ArrayBuffer.isView(value) && Symbol.iterator in value)
    ? new Parts(false, numbered(value as Iterable<unknown>))
    : new Parts(true, propertiesOf(value));
}
