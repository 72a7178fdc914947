import { numbersFrom, valueFrom } from '../../src/codec/blend.ts';
import { applyChange, between, type Course, changeBetween, courseOf } from '../../src/codec/course.ts';
import { SETTLE_SECONDS } from '../../src/protocol/datagrams.ts';
import type { FieldLayout } from '../../src/protocol/layout.ts';
import type { Replica } from '../replica/replica.ts';
import type { Row } from '../replica/row.ts';
import { storedValue } from '../replica/values.ts';

/** A rider's offset is known only to the tolerance of its fields, and by whole ticks, so it is smoothed this much. */
const SMOOTHING_MS = 100;

/** An entity, with the fields that say where it is and which way it faces. */
export interface Pose {
  readonly row: Row;
  readonly position: FieldLayout;
  readonly facing: FieldLayout | undefined;
}

/** Turns a vector by an angle or a rotation, or with a `sign` of -1 back. An angle is about z in 2D, and y in 3D. */
function turned(vector: readonly number[], course: Course | undefined, by: readonly number[], sign: number): number[] {
  if (!course) return [...vector];
  const half = course.turn ? (by[0] * Math.PI) / course.turn : by[0] / 2;
  const [flat, sine] = [vector.length === 2, Math.sin(half)];
  const [i, j, k, real] = course.rotates ? by : [0, flat ? 0 : sine, flat ? sine : 0, Math.cos(half)];
  const [x, y, z = 0] = vector;
  const [a, b, c, w] = [2 * (j * z - k * y), 2 * (k * x - i * z), 2 * (i * y - j * x), real * sign];
  return [x + w * a + j * c - k * b, y + w * b + k * a - i * c, z + w * c + i * b - j * a].slice(0, vector.length);
}

/** The same for an angle or a rotation. */
function composed(course: Course, facing: readonly number[], by: readonly number[], sign: number): number[] {
  const result: number[] = [];
  changeBetween(course, course.rotates ? [0, 0, 0, 1] : [0], 0, by, 0, result);
  applyChange(course, facing, 0, [...result], sign, result);
  return result;
}

/** Where one entity is on another, in that one's own frame. It comes from the newest state, in which nothing is guessed. */
export class Seat {
  readonly rider: Pose;
  readonly carrier: Pose;
  private readonly replica: Replica;
  private readonly course: Course | undefined;
  /** The offset and the facing that it is drawn with, and the latest known. */
  private shown: number[][] = [];
  private known: number[][] = [];
  private isTrusted = false;
  private readAt = 0;

  constructor(replica: Replica, rider: Pose, carrier: Pose) {
    this.replica = replica;
    this.rider = rider;
    this.carrier = carrier;
    this.course = carrier.facing && courseOf(carrier.facing);
  }

  /** The rider's position or facing, given how the carrier's fields are drawn. */
  read(field: FieldLayout, drawn: (field: FieldLayout) => unknown, now: number): unknown {
    const { carrier, course } = this;
    const [position, facing] = [carrier.position, carrier.facing].map((each) =>
      each ? numbersFrom(each.codec, drawn(each)) : [],
    );
    this.follow(now);
    const numbers =
      field === this.rider.position
        ? turned(this.shown[0], course, facing, 1).map((part, axis) => part + (position[axis] ?? 0))
        : composed(course as Course, this.shown[1], facing, 1);
    return valueFrom(field.codec, numbers);
  }

  private follow(now: number): void {
    const { rider, carrier, course } = this;
    const share = this.isTrusted ? 1 - Math.exp((this.readAt - now) / SMOOTHING_MS) : 1;
    // The two may travel on different channels, and then tell of different ticks.
    const agree = this.tickOf(rider) === this.tickOf(carrier);
    if (agree || this.known.length === 0) this.known = this.measure();
    this.isTrusted ||= agree;
    this.readAt = now;
    this.shown = this.known.map((target, i) => {
      const out: number[] = [];
      const [from = target] = [this.shown[i]];
      const along = i === 0 ? courseOf(rider.position) : (course as Course);
      if (from.every(Number.isFinite)) between(along, from, 0, target, 0, share, 0.5, out);
      return out.length > 0 ? out : target;
    });
  }

  private measure(): number[][] {
    const { rider, carrier, course, replica } = this;
    const newest = (row: Row, field?: FieldLayout): number[] =>
      field ? numbersFrom(field.codec, storedValue(replica, row, field)) : [];
    const [from, facing] = [newest(carrier.row, carrier.position), newest(carrier.row, carrier.facing)];
    const apart = newest(rider.row, rider.position).map((part, axis) => part - (from[axis] ?? 0));
    const offset = turned(apart, course, facing, -1);
    return rider.facing ? [offset, composed(course as Course, newest(rider.row, rider.facing), facing, -1)] : [offset];
  }

  /** An unreliable position that has not come for a short while may have been lost. After a longer one it is at rest. */
  private tickOf({ row, position: { section, motion } }: Pose): number {
    const { replica } = this;
    const newest = replica.newestTick(section);
    const sent = section.unreliable && !motion ? replica.numbers[row.at + section.tickAt] : newest;
    return newest - sent > SETTLE_SECONDS * replica.layout.parameters.tickRate ? newest : sent;
  }
}
