import { DeclarationError } from '../codec/errors.ts';
import { type Lane, lane, readCode, wrapCode, writeCode } from '../codec/lane.ts';
import type { FieldDescription, MotionDescription } from '../shape/description.ts';
import type { ByteReader } from '../wire/reader.ts';
import type { ByteWriter } from '../wire/writer.ts';

// A segment is kept as numbers in this order, on both ends: the start's codes, the velocity's codes, the start
// tick and the teleport counter.

/** A segment is followed this long past the last tick for which it is known to hold, and then stands still. */
export const EXTRAPOLATION_MS = 250;

export interface TickRates {
  readonly tickRate: number;
  readonly maxTickDilation: number;
}

export interface MotionLayout {
  readonly axes: number;
  /** How many numbers a segment takes. */
  readonly size: number;
  readonly maxBytes: number;
  readonly position: Lane;
  /** Its divisor is the displacement each tick of one code. */
  readonly velocity: Lane;
  /** Position codes that one velocity code covers each tick. */
  readonly ratio: number;
  readonly tolerance: number;
  readonly maxAgeTicks: number;
}

export const startTickAt = ({ axes }: MotionLayout): number => axes * 2;
export const teleportsAt = ({ axes }: MotionLayout): number => axes * 2 + 1;

export function layOutMotion(field: FieldDescription, position: Lane, axes: number, room: TickRates): MotionLayout {
  const { tolerance, maxAge, ignoreTickDilation } = field.motion as MotionDescription;
  const roundingError = (position.divisor / 2) * Math.sqrt(axes);
  if (!(roundingError < tolerance)) {
    const advice = `the grid rounds it by up to ${roundingError}, which is more than its tolerance; raise that or grid.bits`;
    throw new DeclarationError('gridTooCoarse', `${field.shape}.${field.name}`, advice);
  }
  const maxAgeTicks = Math.max(1, Math.round(maxAge * room.tickRate));
  // Half a step on every axis, every tick, adds up to half the tolerance at maxAge.
  const step = tolerance / (maxAgeTicks * Math.sqrt(axes));
  const longestTick = (ignoreTickDilation ? 1 : room.maxTickDilation) / room.tickRate;
  const fastest = Math.ceil(((field.teleport ?? Infinity) * longestTick) / step);
  // With no teleport speed nothing bounds the velocity, so it is a varint.
  const bits = [8, 16, 24].find((width) => fastest < 2 ** (width - 1)) ?? 0;
  const limit = 2 ** ((bits || 32) - 1) - 1;
  const velocity = lane('linear', bits, -limit, limit, { divisor: step });
  return {
    axes,
    size: axes * 2 + 2,
    maxBytes: 7 + axes * 10,
    position,
    velocity,
    ratio: step / position.divisor,
    tolerance,
    maxAgeTicks,
  };
}

/** How far a segment goes along one axis in `age` ticks, in position codes. */
const travelled = (motion: MotionLayout, velocity: number, age: number): number => velocity * motion.ratio * age;

/** Where a segment has got to along one axis, in position codes. Both ends must compute exactly this. */
export const predictedCode = (motion: MotionLayout, start: number, velocity: number, age: number): number =>
  start + Math.round(travelled(motion, velocity, age));

// The flags byte: bits 0 to 2 say which axes have a velocity, bits 3 to 5 which have a start difference.
const FIRST_DIFFERENCE = 8;
const TELEPORT = 64;
const AGED = 128;

function velocityFlags({ axes }: MotionLayout, state: Int32Array, at: number): number {
  let flags = 0;
  for (let axis = 0; axis < axes; axis++) if (state[at + axes + axis] !== 0) flags |= 1 << axis;
  return flags;
}

function writeVelocity(writer: ByteWriter, { axes, velocity }: MotionLayout, state: Int32Array, at: number): void {
  for (let i = at + axes; i < at + axes * 2; i++) if (state[i] !== 0) writeCode(writer, velocity, state[i]);
}

function readVelocity(
  reader: ByteReader,
  { axes, velocity }: MotionLayout,
  flags: number,
  state: Float64Array,
  at: number,
): void {
  for (let axis = 0; axis < axes; axis++)
    state[at + axes + axis] = flags & (1 << axis) ? readCode(reader, velocity) : 0;
}

export function writeSegment(
  writer: ByteWriter,
  motion: MotionLayout,
  state: Int32Array,
  at: number,
  tick: number,
): void {
  const moving = velocityFlags(motion, state, at);
  const teleports = state[at + teleportsAt(motion)];
  const age = moving ? (tick - state[at + startTickAt(motion)]) | 0 : 0;
  writer.u8(moving | (teleports ? TELEPORT : 0) | (age ? AGED : 0));
  for (let axis = 0; axis < motion.axes; axis++) writer.int(state[at + axis], motion.position.bits >> 3);
  writeVelocity(writer, motion, state, at);
  if (age) writer.varUInt(age);
  if (teleports) writer.u8(teleports);
}

export function readSegment(
  reader: ByteReader,
  motion: MotionLayout,
  state: Float64Array,
  at: number,
  tick: number,
): void {
  const flags = reader.u8();
  for (let axis = 0; axis < motion.axes; axis++) state[at + axis] = readCode(reader, motion.position);
  readVelocity(reader, motion, flags, state, at);
  state[at + startTickAt(motion)] = tick - (flags & AGED ? reader.varUInt() : 0);
  state[at + teleportsAt(motion)] = flags & TELEPORT ? reader.u8() : 0;
}

/** How a segment that starts on this tick differs from the one before. */
export interface SegmentChange {
  /** The new start, less where the old segment had got to. */
  readonly difference: Int32Array;
  teleported: boolean;
}

export function writeSegmentChange(
  writer: ByteWriter,
  motion: MotionLayout,
  state: Int32Array,
  at: number,
  change: SegmentChange,
): void {
  const { difference } = change;
  let flags = velocityFlags(motion, state, at) | (change.teleported ? TELEPORT : 0);
  for (let axis = 0; axis < motion.axes; axis++) if (difference[axis] !== 0) flags |= FIRST_DIFFERENCE << axis;
  writer.u8(flags);
  for (let axis = 0; axis < motion.axes; axis++) if (difference[axis] !== 0) writer.varInt(difference[axis]);
  writeVelocity(writer, motion, state, at);
}

export function readSegmentChange(
  reader: ByteReader,
  motion: MotionLayout,
  state: Float64Array,
  at: number,
  tick: number,
): void {
  const { axes } = motion;
  const flags = reader.u8();
  const age = tick - state[at + axes * 2];
  for (let axis = 0; axis < axes; axis++) {
    const predicted = predictedCode(motion, state[at + axis], state[at + axes + axis], age);
    state[at + axis] = wrapCode(
      motion.position,
      predicted + (flags & (FIRST_DIFFERENCE << axis) ? reader.varInt() : 0),
    );
  }
  for (let axis = 0; axis < axes; axis++)
    state[at + axes + axis] = flags & (1 << axis) ? readCode(reader, motion.velocity) : 0;
  state[at + axes * 2] = tick;
  if (flags & TELEPORT) state[at + teleportsAt(motion)] = (state[at + teleportsAt(motion)] + 1) & 255;
}

/** The position along one axis at a tick, which may have a fraction. */
export function positionAt(
  motion: MotionLayout,
  state: ArrayLike<number>,
  at: number,
  axis: number,
  tick: number,
): number {
  const distance = travelled(motion, state[at + motion.axes + axis], tick - state[at + startTickAt(motion)]);
  return motion.position.offset + (state[at + axis] + distance) * motion.position.divisor;
}

/**
 * Writes where an entity is drawn at a whole tick, from the segments that hold on that tick and on the next. Between
 * two such points it goes straight, unless their teleport counters differ.
 */
export function drawnPointAt(
  motion: MotionLayout,
  segment: ArrayLike<number>,
  at: number,
  next: ArrayLike<number>,
  nextAt: number,
  tick: number,
  out: number[] | Float64Array,
): void {
  const { axes } = motion;
  let stops = segment[at + teleportsAt(motion)] === next[nextAt + teleportsAt(motion)];
  let squares = 0;
  for (let axis = 0; axis < axes; axis++) {
    out[axis] = positionAt(motion, segment, at, axis, Math.max(tick, segment[at + startTickAt(motion)]));
    stops &&= next[nextAt + axes + axis] === 0;
    squares += (out[axis] - positionAt(motion, next, nextAt, axis, tick)) ** 2;
  }
  // A segment may run past a stop by up to its tolerance, and must not be seen to back up to it.
  if (stops && squares <= motion.tolerance ** 2)
    for (let axis = 0; axis < axes; axis++) out[axis] = positionAt(motion, next, nextAt, axis, tick);
}
