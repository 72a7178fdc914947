// A replica keeps codes. These turn them into values, only as they are read.
import { loadValue } from '../../src/codec/codec.ts';
import { fromCode } from '../../src/codec/lane.ts';
import { isRotation, unpackRotationTo } from '../../src/codec/rotation.ts';
import type { FieldLayout } from '../../src/protocol/layout.ts';
import { pointAfter, startTickAt } from '../../src/protocol/segments.ts';
import type { Collection } from '../../src/world/collections.ts';
import type { Replica } from './replica.ts';
import type { Row } from './row.ts';

const point = new Float64Array(4);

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
  const { codec, motion, lane, width } = field;
  const { numbers } = replica;
  const at = row.at + field.at;
  if (motion) {
    const age = replica.newestTick(field.section) - numbers[at + startTickAt(motion)];
    // An owner is not sent the segments of what it moves itself, so it never extrapolates them.
    pointAfter(motion, numbers, at, row.mine && field.writable ? 0 : age, point);
  } else if (isRotation(codec)) unpackRotationTo(numbers[at], point);
  else for (let axis = 0; axis < width; axis++) point[axis] = fromCode(lane, numbers[at + axis]);
  return codec.is.choices?.[point[0]] ?? pointAsValue(point, codec.is.axes?.length);
}

/** A number, a vector or a rotation, by how many numbers it has. */
export function pointAsValue(point: Float64Array, width = 1): unknown {
  if (width === 1) return point[0];
  if (width === 2) return { x: point[0], y: point[1] };
  if (width === 3) return { x: point[0], y: point[1], z: point[2] };
  return { x: point[0], y: point[1], z: point[2], w: point[3] };
}

/** A copy of a field that is fit for JSON: net ids stand for entities. */
export const plainValue = (replica: Replica, row: Row, field: FieldLayout): unknown =>
  asPlain(field, storedValue(replica, row, field));

export function asPlain(field: FieldLayout, stored: unknown): unknown {
  if (field.kind !== 'collection' || stored === undefined) return stored;
  const entries = [...(stored as Collection).$entries()];
  return field.keyCodec ? entries : entries.map(([, item]) => item);
}
