import { changeBetween } from '../../codec/course.ts';
import { roundAway } from '../../codec/lane.ts';
import {
  isMoving,
  type MotionLayout,
  pointAfter,
  startCodeOf,
  startTickAt,
  teleportsAt,
} from '../../protocol/segments.ts';
import type { WirePlan } from '../../shape/wire-plan.ts';
import { ticksAfter } from '../../wire/ticks.ts';
import type { RowPlan } from '../../world/columns.ts';
import { Cause, type Clock, doubtAfter, ERRATIC, isSlow, STEADY_STEP } from './fitting.ts';

/** Fits the segments of one angle or rotation. The compiled loop calls `look`, and then `restart` if one is due. */
export class SpinFitter {
  // What the last look found.
  stepped = false;
  strays = false;
  readonly layout: MotionLayout;
  // Offsets among the row's float64s.
  private readonly valueAt: number;
  private readonly previousAt: number;
  // Offsets among the row's int32s.
  readonly movedAt: number;
  readonly segmentAt: number;
  private readonly doubtAt: number;
  /** The step before the segment's start, in the velocity's codes. */
  private readonly lastStepAt: number;
  /** Two rotations are within the tolerance if the product of their parts adds up to this. */
  private readonly leastCosine: number;
  private readonly here = new Float64Array(4);
  private readonly before = new Float64Array(4);
  private readonly change = new Float64Array(4);

  constructor(plan: RowPlan, wire: WirePlan, layout: MotionLayout, valueAt: number) {
    this.layout = layout;
    this.leastCosine = Math.cos(Math.min(layout.tolerance, Math.PI) / 2);
    this.valueAt = valueAt;
    this.previousAt = plan.reserve('numbers', layout.course.width);
    this.movedAt = plan.reserve('ints');
    this.segmentAt = plan.reserveBaseline(wire, 'ints', layout.size);
    this.doubtAt = plan.reserve('ints');
    this.lastStepAt = plan.reserve('ints', layout.axes);
  }

  /** Compares the row's value with the one at its last look, and with what its clients make of its segment. */
  look(numbers: Float64Array, k: number, ints: Int32Array, i: number, tick: number): void {
    const segment = i + this.segmentAt;
    const age = ticksAfter(tick, ints[segment + startTickAt(this.layout)]);
    if (this.layout.course.rotates) this.lookAtRotation(numbers, k, ints, segment, age);
    else this.lookAtAngle(numbers, k, ints, segment, age);
  }

  /** For the row of the last look. Returns false if the segment it had says the same. */
  restart(_: Float64Array, _k: number, ints: Int32Array, i: number, cause: number, { tick }: Clock): boolean {
    const { layout, here, change: step } = this;
    const { axes, course, velocity } = layout;
    const segment = i + this.segmentAt;
    const age = ticksAfter(tick, ints[segment + startTickAt(layout)]);
    const wasMoving = isMoving(layout, ints, segment);
    const isDue = cause === Cause.drift || cause === Cause.age;
    if (isDue && this.stepped) changeBetween(course, this.before, 0, here, 0, step);
    else step.fill(0);

    let squares = 0;
    for (let axis = 0; axis < axes; axis++) {
      squares += (step[axis] - ints[i + this.lastStepAt + axis] * velocity.divisor) ** 2;
      const code = roundAway(step[axis] / velocity.divisor);
      ints[i + this.lastStepAt + axis] = Math.max(velocity.low, Math.min(velocity.high, code));
    }
    const isSteady =
      this.stepped &&
      Math.sqrt(squares) * age <= layout.tolerance * STEADY_STEP &&
      (age === 1 || isSlow(step, layout.tolerance));
    let doubt = cause === Cause.birth ? 0 : ints[i + this.doubtAt];
    if (isDue) doubt = doubtAfter(doubt, wasMoving, age, isSteady);
    ints[i + this.doubtAt] = doubt;

    const start = startCodeOf(layout, here, 0);
    const differs = cause !== Cause.rest || wasMoving || start !== ints[segment];
    ints[segment] = start;
    for (let axis = 0; axis < axes; axis++)
      ints[segment + 1 + axis] = doubt < ERRATIC ? ints[i + this.lastStepAt + axis] : 0;
    ints[segment + startTickAt(layout)] = tick;
    const teleports = segment + teleportsAt(layout);
    ints[teleports] = cause === Cause.birth ? 0 : (ints[teleports] + Number(cause === Cause.jump)) & 255;
    return differs;
  }

  // These two run for each entity that turns, so they pass no float to a call, which would box it.

  private lookAtAngle(numbers: Float64Array, k: number, ints: Int32Array, segment: number, age: number): void {
    const { start, velocity, course, tolerance } = this.layout;
    const value = numbers[k + this.valueAt];
    const angle = Math.abs(value) < Infinity ? value : 0;
    const before = numbers[k + this.previousAt];
    this.before[0] = before;
    this.here[0] = numbers[k + this.previousAt] = angle;
    this.stepped = angle !== before;
    const turns = (angle - ints[segment + 1] * velocity.divisor * age) / course.turn - ints[segment] / start.multiplier;
    this.strays = Math.abs(turns - Math.floor(turns + 0.5)) * course.turn > tolerance;
  }

  /** As for its codec, a rotation of any length is one of length 1, and what is no rotation is no turn. */
  private lookAtRotation(numbers: Float64Array, k: number, ints: Int32Array, segment: number, age: number): void {
    const { here, before, change: expected } = this;
    const at = k + this.valueAt;
    let squares = 0;
    for (let part = 0; part < 4; part++) squares += numbers[at + part] * numbers[at + part];
    const scale = squares > 0 && squares < Infinity ? 1 / Math.sqrt(squares) : 0;
    pointAfter(this.layout, ints, segment, age, expected);
    let stepped = false;
    let cosine = 0;
    for (let part = 0; part < 4; part++) {
      const value = scale === 0 ? Number(part === 3) : numbers[at + part] * scale;
      before[part] = numbers[k + this.previousAt + part];
      here[part] = numbers[k + this.previousAt + part] = value;
      if (value !== before[part]) stepped = true;
      cosine += value * expected[part];
    }
    this.stepped = stepped;
    this.strays = Math.abs(cosine) < this.leastCosine;
  }
}
