import { readCode, wrapCode, writeCode } from '../codec/lane.ts';
import { WireError } from '../wire/errors.ts';
import type { ByteReader } from '../wire/reader.ts';
import type { ByteWriter } from '../wire/writer.ts';
import { BEND, type MotionLayout, startTickAt, teleportsAt, travelled, velocityAt } from './segments.ts';

// The flags byte. Bits 0 to 2 say which axes have a velocity, and bits 3 to 5 which have a bend in a whole segment, or
// a start difference in a change. A curve has its axes in bits 0 to 2, and its grain in bits 3 to 6.
const SECOND_THREE = 8;
const TELEPORT = 64;
const AGED = 128;
const CURVE = 128;

export const GRAINS = 16;
/** The grain of a change that is no curve. */
export const STRAIGHT = -1;
/** No number of a curve is farther from 0. */
export const LARGEST_DIFFERENCE = 2 ** 20;

/** The ticks that a curve of this grain is exact enough for. */
export const lifeOf = (grain: number): number => ((grain + 2) * (grain + 2)) / 4;

/**
 * Writes how many codes one step of a curve's start, velocity and bend is. Each curve builds on the last, so this keeps
 * to arithmetic that every engine rounds alike.
 */
export function stepsOf({ tolerance, start, velocity }: MotionLayout, grain: number, out: Float64Array): void {
  const life = lifeOf(grain);
  const drift = tolerance / velocity.divisor / life;
  out[0] = Math.max(1, Math.floor(tolerance / start.divisor / 3));
  out[1] = Math.max(1, Math.floor(drift));
  out[2] = Math.max(1, Math.floor((drift * BEND) / life));
}

/** A bit for each of the numbers at `at` that is not 0. */
function flagsOf(numbers: Int32Array, at: number, count: number): number {
  let flags = 0;
  for (let i = 0; i < count; i++) if (numbers[at + i] !== 0) flags |= 1 << i;
  return flags;
}

function writeVelocity(writer: ByteWriter, motion: MotionLayout, state: Int32Array, at: number): void {
  for (let i = at + motion.starts, end = i + motion.axes; i < end; i++)
    if (state[i] !== 0) writeCode(writer, motion.velocity, state[i]);
}

export function writeSegment(
  writer: ByteWriter,
  motion: MotionLayout,
  state: Int32Array,
  at: number,
  tick: number,
): void {
  const { starts, axes } = motion;
  const bendAt = at + starts + axes;
  const bends = motion.spins ? 0 : flagsOf(state, bendAt, axes);
  const moving = flagsOf(state, at + starts, axes) | (bends * SECOND_THREE);
  const teleports = state[at + teleportsAt(motion)];
  const age = moving ? (tick - state[at + startTickAt(motion)]) | 0 : 0;
  writer.u8(moving | (teleports ? TELEPORT : 0) | (age ? AGED : 0));
  for (let i = 0; i < starts; i++) writer.int(state[at + i], motion.start.bits >> 3);
  writeVelocity(writer, motion, state, at);
  for (let axis = 0; bends >> axis !== 0; axis++) if (bends & (1 << axis)) writer.varInt(state[bendAt + axis]);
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
  let next = at;
  for (let i = 0; i < motion.starts; i++) state[next++] = readCode(reader, motion.start);
  for (let axis = 0; axis < motion.axes; axis++)
    state[next++] = flags & (1 << axis) ? readCode(reader, motion.velocity) : 0;
  for (let bit = SECOND_THREE; next < at + startTickAt(motion); bit *= 2)
    state[next++] = flags & bit ? reader.varInt() : 0;
  state[next] = tick - (flags & AGED ? reader.varUInt() : 0);
  state[next + 1] = flags & TELEPORT ? reader.u8() : 0;
}

/** How a position's segment that starts on this tick differs from the one before. */
export interface SegmentChange {
  /**
   * Each axis's new start, less where the old segment had got to. A curve has three numbers for each axis, in its
   * steps: that, and the same for the velocity and the bend.
   */
  readonly difference: Int32Array;
  teleported: boolean;
  grain: number;
  /** A bit for each axis that a curve moves along. */
  curvedAxes: number;
}

/** Exponential-Golomb, of order 1: the small numbers that a curve is made of take 2, 4 or 6 bits. */
function writeSmall(writer: ByteWriter, value: number): void {
  const code = ((value << 1) ^ (value >> 31)) + 2;
  const width = 31 - Math.clz32(code);
  writer.bits(1 << (width - 1), width);
  writer.bits(code, width);
}

function readSmall(reader: ByteReader): number {
  let width = 1;
  while (!reader.bits(1)) if (++width > 22) throw new WireError('a curve is out of range');
  const zigzag = (1 << width) + reader.bits(width) - 2;
  return (zigzag >>> 1) ^ -(zigzag & 1);
}

export function writeSegmentChange(
  writer: ByteWriter,
  motion: MotionLayout,
  state: Int32Array,
  at: number,
  { difference, teleported, grain, curvedAxes }: SegmentChange,
): void {
  const { axes } = motion;
  if (grain === STRAIGHT) {
    const differences = flagsOf(difference, 0, axes) * SECOND_THREE;
    writer.u8(flagsOf(state, at + axes, axes) | differences | (teleported ? TELEPORT : 0));
    for (let axis = 0; axis < axes; axis++) if (difference[axis] !== 0) writer.varInt(difference[axis]);
    writeVelocity(writer, motion, state, at);
    return;
  }
  writer.u8(CURVE | (grain * SECOND_THREE) | curvedAxes);
  for (let axis = 0; axis < axes; axis++)
    if (curvedAxes & (1 << axis)) for (let i = 0; i < 3; i++) writeSmall(writer, difference[axis * 3 + i]);
  writer.endPack();
}

const steps = new Float64Array(3);

function readCurve(
  reader: ByteReader,
  motion: MotionLayout,
  state: Float64Array,
  at: number,
  age: number,
  flags: number,
): void {
  const { axes } = motion;
  stepsOf(motion, (flags >> 3) % GRAINS, steps);
  reader.endPack();
  for (let axis = 0, i = at; axis < axes; axis++, i++) {
    const moves = flags & (1 << axis);
    const start = state[i] + Math.round(travelled(motion, state, i, age)) + (moves && readSmall(reader) * steps[0]);
    const velocity = moves && Math.round(velocityAt(motion, state, i, age) / steps[1]) + readSmall(reader);
    const bend = moves && Math.round(state[i + axes * 2] / steps[2]) + readSmall(reader);
    state[i] = wrapCode(motion.start, start);
    state[i + axes] = (velocity * steps[1]) | 0;
    state[i + axes * 2] = (bend * steps[2]) | 0;
  }
  reader.endPack();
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
  const tickAt = at + axes * 3;
  const age = tick - state[tickAt];
  state[tickAt] = tick;
  if (flags & CURVE) {
    readCurve(reader, motion, state, at, age, flags);
    return;
  }
  for (let axis = 0, i = at; axis < axes; axis++, i++) {
    const difference = flags & (SECOND_THREE << axis) ? reader.varInt() : 0;
    state[i] = wrapCode(motion.start, state[i] + Math.round(travelled(motion, state, i, age)) + difference);
    state[i + axes * 2] = 0;
  }
  for (let axis = 0; axis < axes; axis++)
    state[at + axes + axis] = flags & (1 << axis) ? readCode(reader, motion.velocity) : 0;
  if (flags & TELEPORT) state[tickAt + 1] = (state[tickAt + 1] + 1) & 255;
}
