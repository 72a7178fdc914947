import { turnOf, wrapTurn } from './blend.ts';
import type { Codec } from './codec.ts';
import type { Lane } from './lane.ts';
import { isRotation } from './rotation.ts';

// Smoothing, prediction and rewind must agree on how a field gets from one value to the next, so all of them use this.
// A value is `width` numbers at an offset in an array. Nothing here allocates, and `out` may be one of the inputs.

/** How a field gets from one value to the next. */
export interface Course {
  /** How many numbers a value has: 0 for text, a reference, a collection and the like. */
  readonly width: number;
  /** Otherwise it steps: it keeps each value until the tick of the next. */
  readonly glides: boolean;
  /** A whole turn in the field's unit, or 0 if it is no angle. */
  readonly turn: number;
  readonly rotates: boolean;
  /** Its `teleport` speed, or Infinity. */
  readonly fastest: number;
  /** How much longer than it was a step can look, once both its ends are rounded. */
  readonly rounding: number;
}

/** A field as it is sent, such as a `FieldLayout`. One that is not sent has only its codec. */
interface Projected {
  readonly codec: Codec;
  readonly lane?: Lane | undefined;
  readonly description?: { readonly teleport?: number; readonly collection?: unknown };
}

type Numbers = ArrayLike<number>;
type Out = number[] | Float64Array;

export function courseOf({ codec, lane: sent, description }: Projected): Course {
  const { lane, axes } = codec.is;
  const width = lane && !description?.collection ? (axes?.length ?? 1) : 0;
  return {
    width,
    // What counts or names something steps. What measures something glides.
    glides: width > 1 || (width > 0 && (lane as Lane).form !== 'integer'),
    turn: turnOf(codec),
    rotates: isRotation(codec),
    fastest: description?.teleport ?? Infinity,
    rounding: lane === 'position' && sent ? sent.divisor * 2 : 0,
  };
}

/** Whether covering this distance in this time is a jump. One that is not finite always is. */
export const isJump = ({ fastest, rounding }: Course, distance: number, seconds: number): boolean =>
  !(distance < Infinity) || distance > fastest * seconds + rounding;

/**
 * Writes the change that leads from one value to the other, the short way round, and returns its length: for a
 * rotation, in radians. Changes can be scaled and added. If either value is not finite it is zeros, of infinite length.
 */
export function changeBetween(course: Course, from: Numbers, a: number, to: Numbers, b: number, out: Out): number {
  const { width, turn } = course;
  if (course.rotates) {
    multiply(to[b], to[b + 1], to[b + 2], to[b + 3], from, a, -1, out, 0);
    const sine = Math.sqrt(out[0] ** 2 + out[1] ** 2 + out[2] ** 2);
    // As an axis whose length is the angle.
    const scale = sine && (2 * Math.atan(sine / out[3])) / sine;
    for (let i = 0; i < 4; i++) out[i] *= i < 3 ? scale : 0;
  } else for (let i = 0; i < width; i++) out[i] = wrapTurn(to[b + i] - from[a + i], turn);
  let squares = 0;
  for (let i = 0; i < width; i++) squares += out[i] ** 2;
  if (squares < Infinity) return Math.sqrt(squares);
  out.fill(0, 0, width);
  return Infinity;
}

/** Writes the value with `share` of a change applied to it. */
export function applyChange(
  course: Course,
  value: Numbers,
  at: number,
  change: Numbers,
  share: number,
  out: Out,
  outAt = 0,
): void {
  if (course.rotates) {
    const angle = Math.sqrt(change[0] ** 2 + change[1] ** 2 + change[2] ** 2);
    const half = (angle * share) / 2;
    const scale = angle && Math.sin(half) / angle;
    multiply(change[0] * scale, change[1] * scale, change[2] * scale, Math.cos(half), value, at, 1, out, outAt);
  } else
    for (let i = 0; i < course.width; i++) out[outAt + i] = wrapTurn(value[at + i] + change[i] * share, course.turn);
}

const change = new Float64Array(4);

/**
 * Writes the value `share` of the way from one to the other, which are `seconds` apart. A field that steps, and any
 * jump, keeps the first value until `share` is 1.
 */
export function between(
  course: Course,
  from: Numbers,
  a: number,
  to: Numbers,
  b: number,
  share: number,
  seconds: number,
  out: Out,
): void {
  if (
    course.glides &&
    share > 0 &&
    share < 1 &&
    !isJump(course, changeBetween(course, from, a, to, b, change), seconds)
  )
    applyChange(course, from, a, change, share, out);
  else for (let i = 0; i < course.width; i++) out[i] = share >= 1 ? to[b + i] : from[a + i];
}

/** The quaternion (x, y, z, w) times another, or with a `sign` of -1 times its inverse. */
function multiply(
  x: number,
  y: number,
  z: number,
  w: number,
  other: Numbers,
  at: number,
  sign: number,
  out: Out,
  outAt: number,
): void {
  const i = other[at] * sign;
  const j = other[at + 1] * sign;
  const k = other[at + 2] * sign;
  const real = other[at + 3];
  out[outAt] = w * i + x * real + y * k - z * j;
  out[outAt + 1] = w * j - x * k + y * real + z * i;
  out[outAt + 2] = w * k + x * j - y * i + z * real;
  out[outAt + 3] = w * real - x * i - y * j - z * k;
}
