import { numbersFrom, valueFrom } from '../../src/codec/blend.ts';
import { applyChange, between, type Course, changeBetween, courseOf } from '../../src/codec/course.ts';
import { SETTLE_SECONDS } from '../../src/protocol/datagrams.ts';
import type { FieldLayout } from '../../src/protocol/layout.ts';
import type { Timeline } from '../drawn/timeline.ts';
import type { Replica } from '../replica/replica.ts';
import type { Row } from '../replica/row.ts';
import { storedValue } from '../replica/values.ts';

/** A rider's offset is known only to the tolerance of its fields, and by whole ticks, so it is smoothed this much. */
const SMOOTHING_MS = 100;

/** A carrier that is drawn this near to its newest position is not moving. */
const STILL = 0.01;

type Reader = (row: Row, field: FieldLayout) => unknown;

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
  read(field: FieldLayout, drawn: (field: FieldLayout) => unknown, world: Timeline, now: number): unknown {
    const { carrier, course } = this;
    const [position, facing] = [carrier.position, carrier.facing].map((each) =>
      each ? numbersFrom(each.codec, drawn(each)) : [],
    );
    this.follow(position, world, now);
    const numbers =
      field === this.rider.position
        ? turned(this.shown[0], course, facing, 1).map((part, axis) => part + (position[axis] ?? 0))
        : composed(course as Course, this.shown[1], facing, 1);
    return valueFrom(field.codec, numbers);
  }

  private follow(drawnAt: readonly number[], world: Timeline, now: number): void {
    const { rider, carrier, course, replica } = this;
    const newest: Reader = (row, field) => storedValue(replica, row, field);
    const newestAt = numbersFrom(carrier.position.codec, newest(carrier.row, carrier.position));
    const isStill = newestAt.every((part, axis) => Math.abs(part - drawnAt[axis]) < STILL);
    const share = this.isTrusted ? 1 - Math.exp((this.readAt - now) / SMOOTHING_MS) : 1;
    // The two may travel on different channels, and then tell of different ticks.
    const agree = this.tickOf(rider, isStill) === this.tickOf(carrier, isStill);
    if (agree || this.known.length === 0)
      this.known = this.measure(agree ? newest : (row, field) => world.sampled(row, field));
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

  private measure(read: Reader): number[][] {
    const { rider, carrier, course } = this;
    const at = (row: Row, field?: FieldLayout): number[] => (field ? numbersFrom(field.codec, read(row, field)) : []);
    const [from, facing] = [at(carrier.row, carrier.position), at(carrier.row, carrier.facing)];
    const apart = at(rider.row, rider.position).map((part, axis) => part - (from[axis] ?? 0));
    const offset = turned(apart, course, facing, -1);
    return rider.facing ? [offset, composed(course as Course, at(rider.row, rider.facing), facing, -1)] : [offset];
  }

  /** An unreliable position that has not come may have been lost, unless that was long ago and nothing moves. */
  private tickOf({ row, position: { section, motion } }: Pose, isStill: boolean): number {
    const { replica } = this;
    const newest = replica.newestTick(section);
    const sent = section.unreliable && !motion ? replica.numbers[row.at + section.tickAt] : newest;
    return isStill && newest - sent > SETTLE_SECONDS * replica.layout.parameters.tickRate ? newest : sent;
  }
}
