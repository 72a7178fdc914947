import { applyChange, between, type Course, changeBetween } from '../../src/codec/course.ts';
import { fromCode, type Lane } from '../../src/codec/lane.ts';
import { unpackRotation } from '../../src/codec/rotation.ts';
import { BUNCHED_TICKS } from '../../src/protocol/datagrams.ts';
import type { FieldLayout } from '../../src/protocol/layout.ts';
import {
  drawnPointAt,
  type MotionLayout,
  pointAfter,
  startCodeOf,
  startTickAt,
  teleportsAt,
} from '../../src/protocol/segments.ts';
import type { Replica } from '../replica/replica.ts';
import type { Row } from '../replica/row.ts';
import { pointAsValue } from '../replica/values.ts';

/** The error of a wrong extrapolation fades over at most this long. */
const LONGEST_FADE_MS = 500;

const point = new Float64Array(4);
const next = new Float64Array(4);

/** What a gliding field has been, from a little before the render time to the newest news. */
export abstract class Track {
  /** Each sample is a tick and then `stride - 1` numbers. */
  protected readonly samples: number[] = [];
  protected readonly row: Row;
  protected readonly field: FieldLayout;
  protected readonly course: Course;
  protected readonly stride: number;

  constructor(row: Row, field: FieldLayout, course: Course) {
    this.row = row;
    this.field = field;
    this.course = course;
    this.stride = 1 + (field.motion?.size ?? course.width + 1);
  }

  get lastTick(): number {
    return this.samples[this.samples.length - this.stride];
  }

  /** Adds what the replica holds now. The last value was still right at `restedAt`, and is drawn until `leftAt`. */
  abstract record(replica: Replica, tick: number, drawnAt: number, restedAt: number, leftAt: number): void;

  abstract at(replica: Replica, time: number, tickMs: number): unknown;

  /** The last sample at or before a tick, or else the first. */
  protected find(tick: number): number {
    const { samples, stride } = this;
    let at = samples.length - stride;
    while (at > 0 && samples[at] > tick) at -= stride;
    return at;
  }

  /** Drops what a sample of this tick replaces, and what will not be drawn again. */
  protected trim(tick: number, drawnAt: number): void {
    const { samples, stride } = this;
    while (samples.length > 0 && samples[samples.length - stride] >= tick) samples.length -= stride;
    const stale = this.find(drawnAt);
    if (stale >= stride * 4) samples.length = samples.copyWithin(0, stale).length - stale;
  }
}

/** A field that is sent as its values. Ahead of its numbers, a sample has the ticks that the step to it may have taken. */
export class ValueTrack extends Track {
  record({ numbers }: Replica, tick: number, drawnAt: number, restedAt: number, leftAt: number): void {
    const { samples, stride, field, course } = this;
    const at = this.row.at + field.at;
    this.trim(tick, drawnAt);
    const last = samples.length - stride;
    if (last >= 0 && samples[last] < leftAt)
      for (let i = 0; i < stride; i++) samples.push(i ? samples[last + i] : leftAt);
    // An owner's writes arrive in bunches, and are already held to the speed.
    samples.push(tick, field.writable && this.row.ownerId ? tick - restedAt + BUNCHED_TICKS : tick - restedAt);
    if (course.rotates) samples.push(...Object.values(unpackRotation(numbers[at])));
    else for (let i = 0; i < course.width; i++) samples.push(fromCode(field.lane as Lane, numbers[at + i]));
  }

  at(replica: Replica, time: number, tickMs: number): unknown {
    const { samples, course, stride } = this;
    const from = this.find(time);
    const to = Math.min(from + stride, samples.length - stride);
    const jump = replica.teleportIn(this.row, samples[from], samples[to]);
    const ticks = samples[to] - samples[from];
    const share = jump === undefined ? ticks && (time - samples[from]) / ticks : Number(time >= jump);
    between(course, samples, from + 2, samples, to + 2, share, (samples[to + 1] * tickMs) / 1000, point);
    return pointAsValue(point, course.width);
  }
}

/** A field that is sent as segments. Where news shows that it was drawn wrongly, it carries on from there. */
export class SegmentTrack extends Track {
  private readonly motion = this.field.motion as MotionLayout;
  /** Of the last read. */
  private time = NaN;
  /** Its teleport counter and its point, from the first news that may change them until the next read. */
  private guess: number[] | undefined;
  private fade: { readonly error: readonly number[]; readonly from: number; readonly ticks: number } | undefined;

  record({ numbers }: Replica, _tick: number, drawnAt: number): void {
    const { samples, motion } = this;
    const at = this.row.at + this.field.at;
    const start = numbers[at + startTickAt(motion)];
    if (start <= this.time + 2) this.keepGuess();
    this.trim(start, drawnAt);
    samples.push(start);
    for (let i = 0; i < motion.size; i++) samples.push(numbers[at + i]);
  }

  /** It stands still from this tick on, until its next segment comes. */
  halt(tick: number): void {
    const { samples, motion } = this;
    const last = samples.slice(-motion.size);
    const age = tick - this.lastTick;
    if (age < 0) return;
    if (tick <= this.time + 2) this.keepGuess();
    pointAfter(motion, last, 0, age, point);
    last.fill(0, 0, startTickAt(motion));
    for (let i = 0; i < motion.starts; i++) last[i] = startCodeOf(motion, point, i);
    last[startTickAt(motion)] = tick;
    samples.push(tick, ...last);
  }

  at(_: Replica, time: number, tickMs: number): unknown {
    if (this.guess) this.correct(this.guess, LONGEST_FADE_MS / tickMs);
    this.time = time;
    this.follow();
    return pointAsValue(point, this.course.width);
  }

  private keepGuess(): void {
    this.guess ??= [this.follow(), ...point];
  }

  /** Gives up an error at half the entity's speed, so that it never seems to go backwards. */
  private correct([teleports, ...drawn]: number[], longest: number): void {
    const { samples, motion, time } = this;
    const error = [0, 0, 0, 0];
    const errorNow = (): number =>
      this.follow() === teleports ? changeBetween(motion.course, point, 0, drawn, 0, error) : -Infinity;
    this.guess = undefined;
    // News that changes nothing must not hold up a fade.
    if (Math.abs(errorNow()) < motion.rounding) return;
    this.fade = undefined;
    const size = errorNow();
    // Mere rounding is lost in the next step.
    if (size < motion.rounding * 2.5) return;
    let step = Infinity;
    for (let at = this.find(time) + 1 + motion.starts; at < samples.length; at += this.stride)
      step = Math.min(step, Math.hypot(...samples.slice(at, at + motion.axes)) * motion.velocity.divisor);
    // One that has stopped may only be waiting for its player's inputs, so it gets time to walk on.
    const from = time + (step || size <= motion.tolerance ? 0 : longest / 2);
    this.fade = { error, from, ticks: Math.min(Math.max(2, (2 * size) / step), longest) };
  }

  /** Puts the value in `point`: between those at two whole ticks. Returns the teleport counter. */
  private follow(): number {
    const { samples, motion, fade, time } = this;
    const tick = Math.floor(time);
    const first = this.find(tick) + 1;
    const second = this.find(tick + 1) + 1;
    const teleports = samples[first + teleportsAt(motion)];
    const share = teleports === samples[second + teleportsAt(motion)] ? time - tick : 0;
    const unfaded = fade ? Math.max(0, Math.min(1, 1 - (time - fade.from) / fade.ticks)) : 0;
    drawnPointAt(motion, samples, first, samples, second, tick, point);
    drawnPointAt(motion, samples, second, samples, this.find(tick + 2) + 1, tick + 1, next);
    between(motion.course, point, 0, next, 0, share, 1, point);
    if (fade && unfaded) applyChange(motion.course, point, 0, fade.error, unfaded, point);
    return teleports;
  }
}
