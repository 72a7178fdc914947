// A replica keeps codes. These turn them into values, only as they are read.
import { loadValue } from '../../src/codec/codec.ts';
import { fromCode, type Lane } from '../../src/codec/lane.ts';
import { isRotation, unpackRotation } from '../../src/codec/rotation.ts';
import type { FieldLayout } from '../../src/protocol/layout.ts';
import { positionAt } from '../../src/protocol/segments.ts';
import type { Collection } from '../../src/world/collections.ts';
import type { Replica } from './replica.ts';
import type { Row } from './row.ts';

/** A field as a game reads it. */
export function gameValue(replica: Replica, row: Row, field: FieldLayout): unknown {
  const stored = storedValue(replica, row, field);
  return field.kind === 'value' && stored !== undefined ? loadValue(field.codec, stored, replica.entityOf) : stored;
}

/** A field in stored form. Undefined where it is not for this client. */
export function storedValue(replica: Replica, row: Row, field: FieldLayout): unknown {
  if (row.hides(field.section)) return undefined;
  return row.overrides?.has(field) ? row.overrides.get(field) : receivedValue(replica, row, field);
}

/** What the server sent for a field, in stored form, whatever this client has set since. */
export function receivedValue(replica: Replica, row: Row, field: FieldLayout): unknown {
  if (!field.lane) return row.objects[field.at];
  const { axes, choices } = field.codec.is;
  const first = numberOf(replica, row, field, 0);
  if (!axes) return choices?.[first] ?? first;
  if (isRotation(field.codec)) return unpackRotation(first);
  const y = numberOf(replica, row, field, 1);
  return axes.length === 2 ? { x: first, y } : { x: first, y, z: numberOf(replica, row, field, 2) };
}

/** A copy of a field that is fit for JSON: net ids stand for entities. */
export const plainValue = (replica: Replica, row: Row, field: FieldLayout): unknown =>
  asPlain(field, storedValue(replica, row, field));

export function asPlain(field: FieldLayout, stored: unknown): unknown {
  if (field.kind !== 'collection' || stored === undefined) return stored;
  const entries = [...(stored as Collection).$entries()];
  return field.keyCodec ? entries : entries.map(([, item]) => item);
}

function numberOf(replica: Replica, row: Row, field: FieldLayout, axis: number): number {
  const at = row.at + field.at;
  // An owner is not sent the segments of what it moves itself, so it never extrapolates them.
  if (!field.motion || (row.mine && field.writable)) return fromCode(field.lane as Lane, replica.numbers[at + axis]);
  return positionAt(field.motion, replica.numbers, at, axis, replica.newestTick(field.section));
}
