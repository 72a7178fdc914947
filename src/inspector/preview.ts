import { Collection } from '../world/collections.ts';
import type { Column } from '../world/columns.ts';
import { TrackedDictionary } from '../world/dictionary.ts';
import { type AnyHandle, Handle } from '../world/handle.ts';

const DECIMALS = 1000;

const cut = (text: string, room: number): string =>
  text.length > room ? `${text.slice(0, Math.max(0, room))}…` : text;

/** Stops reading items once `room` characters are used, so a long or circular value costs no more than a short one. */
function listed<Item>(items: Iterable<Item>, room: number, write: (item: Item, room: number) => string): string {
  let text = '';
  for (const item of items) {
    if (text !== '') text += ', ';
    if (text.length >= room) return `${text}…`;
    text += write(item, room - text.length);
  }
  return text;
}

function writeEntry([key, value]: readonly [unknown, unknown], room: number): string {
  const name = typeof key === 'string' ? cut(key, room) : write(key, room);
  return `${name}: ${write(value, room - name.length)}`;
}

/** A local field can hold anything, so its getters are left unread. */
function* propertiesOf(object: object): Iterable<[string, unknown]> {
  for (const key of Object.keys(object)) yield [key, Object.getOwnPropertyDescriptor(object, key)?.value];
}

/** Each level takes some room for its brackets, which also bounds the depth. */
const BRACKETS = 8;

function write(value: unknown, room: number): string {
  if (typeof value === 'string') return JSON.stringify(cut(value, room));
  if (typeof value === 'function') return 'a function';
  if (typeof value === 'number' && !Number.isInteger(value))
    return String(Math.abs(value) < 1 ? Number(value.toPrecision(3)) : Math.round(value * DECIMALS) / DECIMALS);
  if (typeof value !== 'object' || value === null) return String(value);
  if (value instanceof Handle) return `${value.archetype.name} #${value.netId}`;
  if (value instanceof Date) return String(value.toJSON());
  const inside = room - BRACKETS;
  if (value instanceof Map || value instanceof TrackedDictionary) return `{${listed(value, inside, writeEntry)}}`;
  const isList = Array.isArray(value) || value instanceof Set || value instanceof Collection;
  if (isList || (ArrayBuffer.isView(value) && Symbol.iterator in value))
    return `[${listed(value as Iterable<unknown>, inside, write)}]`;
  return `{${listed(propertiesOf(value), inside, writeEntry)}}`;
}

/** A field's true value, as text of about `room` characters at most. */
export function preview(entity: AnyHandle, column: Column, room: number): string {
  if (column.kind === 'vector') {
    // The handle's getter would make a live view, and keep it for as long as the entity lives.
    const { numbers, plan } = entity.$table;
    const at = entity.$row * plan.numbers + column.at;
    return `(${column.codecs[0].is.axes?.map((_, axis) => write(numbers[at + axis], room)).join(', ')})`;
  }
  const value = entity[column.name];
  return typeof value === 'string' && value !== '' ? cut(value, room) : write(value, room);
}
