import type { Codec } from '../codec/codec.ts';
import { applyChange, type Course, changeBetween, courseOf } from '../codec/course.ts';
import { DeclarationError } from '../codec/errors.ts';
import { fromCode, type Lane, lane, toCode } from '../codec/lane.ts';
import { packRotation, ROTATION_ROUNDING, unpackRotationTo } from '../codec/rotation.ts';
import type { FieldDescription, MotionDescription } from '../shape/description.ts';

// A segment is kept as numbers in this order, on both ends: the start's codes, the velocity's, the bend's, the start
// tick and the teleport counter. That of an angle or a rotation is a spin: it has one start code, and no bend.

/** A segment is followed this long past the last tick for which it is known to hold, and then stands still. */
export const EXTRAPOLATION_MS = 250;
/** A bend of this many codes adds one code to a segment's mean velocity on each tick. */
export const BEND = 64;

export interface TickRates {
  readonly tickRate: number;
  readonly maxTickDilation: number;
}

export interface MotionLayout {
  readonly course: Course;
  /** It is an angle or a rotation, and no position. */
  readonly spins: boolean;
  /** How many codes the start has, and so where the velocity is. */
  readonly starts: number;
  /** How many the velocity has, and a position's bend. */
  readonly axes: number;
  /** How many numbers a segment takes. */
  readonly size: number;
  readonly maxBytes: number;
  readonly start: Lane;
  /** Its divisor is the displacement each tick of one code. */
  readonly velocity: Lane;
  /** Position codes that one velocity code covers each tick. */
  readonly ratio: number;
  /** In the course's unit, which for a rotation is radians. */
  readonly tolerance: number;
  /** The farthest that rounding moves a start, in the same unit. */
  readonly rounding: number;
  readonly maxAgeTicks: number;
}

type State = ArrayLike<number>;
type Point = number[] | Float64Array;

export const startTickAt = ({ size }: MotionLayout): number => size - 2;
export const teleportsAt = ({ size }: MotionLayout): number => size - 1;

export function layOutMotion(field: FieldDescription, codec: Codec, start: Lane, room: TickRates): MotionLayout {
  const { tolerance: declared, maxAge, ignoreTickDilation } = field.motion as MotionDescription;
  const course = courseOf({ codec });
  const turn = course.rotates ? 2 * Math.PI : course.turn;
  const axes = Math.min(course.width, 3);
  const unit = turn ? turn / 360 : 1;
  const tolerance = declared * unit;
  const rounding = course.rotates ? ROTATION_ROUNDING : (start.divisor / start.multiplier / 2) * Math.sqrt(axes);
  if (!(rounding < tolerance)) {
    const [what, cure] = turn ? [codec, 'its bits'] : ['the grid', 'grid.bits'];
    const advice = `${what} rounds it by up to ${rounding / unit}, which is more than its tolerance; raise that`;
    const where = `${field.shape}.${field.name}`;
    throw new DeclarationError(
      turn ? 'badOption' : 'gridTooCoarse',
      where,
      course.rotates ? advice : `${advice} or ${cure}`,
    );
  }
  const maxAgeTicks = Math.max(1, Math.round(maxAge * room.tickRate));
  // Half a step on every axis, every tick, adds up to half the tolerance at maxAge.
  const step = tolerance / (maxAgeTicks * Math.sqrt(axes));
  const longestTick = (ignoreTickDilation ? 1 : room.maxTickDilation) / room.tickRate;
  const fastest = Math.ceil(((field.teleport ?? Infinity) * longestTick) / step);
  // With no teleport speed nothing bounds the velocity, so it is a varint.
  const bits = [8, 16, 24].find((width) => fastest < 2 ** (width - 1)) ?? 0;
  const limit = 2 ** ((bits || 32) - 1) - 1;
  return {
    course,
    spins: turn > 0,
    starts: turn ? 1 : axes,
    axes,
    size: turn ? axes + 3 : axes * 3 + 2,
    maxBytes: 7 + axes * 15,
    start,
    velocity: lane('linear', bits, -limit, limit, { divisor: step }),
    ratio: step / start.divisor,
    tolerance,
    rounding,
    maxAgeTicks,
  };
}

/** How far a position has gone along the axis whose start is at `at`, in its codes. Both ends compute exactly this. */
export const travelled = ({ axes, ratio }: MotionLayout, state: State, at: number, age: number): number =>
  (state[at + axes] + (state[at + axes * 2] * age) / BEND) * (ratio * age);

/** And its velocity by then, in that one's codes. */
export const velocityAt = ({ axes }: MotionLayout, state: State, at: number, age: number): number =>
  state[at + axes] + (2 * state[at + axes * 2] * age) / BEND;

export function isMoving({ starts, size }: MotionLayout, state: State, at: number): boolean {
  for (let i = at + starts; i < at + size - 2; i++) if (state[i] !== 0) return true;
  return false;
}

/** One of the codes of a segment that starts at this point. */
export const startCodeOf = ({ course, start }: MotionLayout, point: State, index: number): number =>
  course.rotates ? packRotation(point, 0) : toCode(start, point[index]);

const change = new Float64Array(4);

/** Writes where a segment has got to after `age` ticks, which may have a fraction. */
export function pointAfter(motion: MotionLayout, state: State, at: number, age: number, out: Point): void {
  const { start, course, axes } = motion;
  if (motion.spins) {
    if (course.rotates) unpackRotationTo(state[at], out);
    else out[0] = fromCode(start, state[at]);
    for (let axis = 0; axis < axes; axis++) change[axis] = state[at + 1 + axis] * motion.velocity.divisor;
    // At rest it is exactly its code.
    if (isMoving(motion, state, at)) applyChange(course, out, 0, change, age, out);
  } else
    for (let axis = 0; axis < axes; axis++)
      out[axis] = start.offset + (state[at + axis] + travelled(motion, state, at + axis, age)) * start.divisor;
}

const stop = new Float64Array(4);

/**
 * Writes how an entity is drawn at a whole tick, from the segments that hold on that tick and on the next. Between
 * two such points it goes straight, unless their teleport counters differ.
 */
export function drawnPointAt(
  motion: MotionLayout,
  segment: State,
  at: number,
  next: State,
  nextAt: number,
  tick: number,
  out: Point,
): void {
  pointAfter(motion, segment, at, Math.max(0, tick - segment[at + startTickAt(motion)]), out);
  if (segment[at + teleportsAt(motion)] !== next[nextAt + teleportsAt(motion)] || isMoving(motion, next, nextAt))
    return;
  // A segment may run past a stop by up to its tolerance, and must not be seen to back up to it.
  pointAfter(motion, next, nextAt, 0, stop);
  if (changeBetween(motion.course, out, 0, stop, 0, change) <= motion.tolerance)
    for (let i = 0; i < motion.course.width; i++) out[i] = stop[i];
}
