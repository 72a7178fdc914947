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
import { Cause, type Clock, doubtAfter, ERRATIC, STEADY_STEP } from './fitting.ts';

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
  private readonly here = new Float64Array(4);
  private readonly before = new Float64Array(4);
  private readonly change = new Float64Array(4);

  constructor(plan: RowPlan, wire: WirePlan, layout: MotionLayout, valueAt: number) {
    this.layout = layout;
    this.valueAt = valueAt;
    this.previousAt = plan.reserve('numbers', layout.course.width);
    this.movedAt = plan.reserve('ints');
    this.segmentAt = plan.reserveBaseline(wire, 'ints', layout.size);
    this.doubtAt = plan.reserve('ints');
    this.lastStepAt = plan.reserve('ints', layout.axes);
  }

  /** Compares the row's value with the one at its last look, and with what its clients make of its segment. */
  look(numbers: Float64Array, k: number, ints: Int32Array, i: number, tick: number): void {
    const { layout, here, before, change } = this;
    const { course } = layout;
    this.read(numbers, k + this.valueAt);
    this.stepped = false;
    for (let part = 0; part < course.width; part++) {
      before[part] = numbers[k + this.previousAt + part];
      numbers[k + this.previousAt + part] = here[part];
      if (before[part] !== here[part]) this.stepped = true;
    }
    const segment = i + this.segmentAt;
    pointAfter(layout, ints, segment, ticksAfter(tick, ints[segment + startTickAt(layout)]), change);
    this.strays = changeBetween(course, change, 0, here, 0, change) > layout.tolerance;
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
    // After a longer stand, only a step that was too small to be news by itself can be part of a steady spin.
    const isSteady =
      this.stepped && Math.sqrt(squares) * age <= layout.tolerance * STEADY_STEP && (age === 1 || this.isSlow());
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

  private isSlow(): boolean {
    const { change: step, layout } = this;
    return step[0] ** 2 + step[1] ** 2 + step[2] ** 2 <= layout.tolerance ** 2;
  }

  /** As its codec takes it: a rotation of any length is one of length 1, and what is no value is no turn. */
  private read(numbers: Float64Array, at: number): void {
    const { here } = this;
    if (!this.layout.course.rotates) {
      here[0] = Math.abs(numbers[at]) < Infinity ? numbers[at] : 0;
      return;
    }
    const length = Math.sqrt(numbers[at] ** 2 + numbers[at + 1] ** 2 + numbers[at + 2] ** 2 + numbers[at + 3] ** 2);
    const isValue = length > 0 && length < Infinity;
    for (let part = 0; part < 4; part++) here[part] = isValue ? numbers[at + part] / length : Number(part === 3);
  }
}
