import { roundAway, toCode, wrapCode } from '../../codec/lane.ts';
import {
  type MotionLayout,
  predictedCode,
  type SegmentChange,
  startTickAt,
  teleportsAt,
} from '../../protocol/segments.ts';
import type { WirePlan } from '../../shape/wire-plan.ts';
import { ticksAfter } from '../../wire/ticks.ts';
import type { RowPlan } from '../../world/columns.ts';

/** Why a new segment starts. */
export const Cause = { birth: 0, drift: 1, age: 2, jump: 3, rest: 4 } as const;

/** A run is straight while its middle is this close to the line, and its last step to its average, in tolerances. */
const STRAIGHT_MIDDLE = 0.75;
const STRAIGHT_STEP = 1.5;

/**
 * Fits the segments of one motion field. The compiled loop checks each entity against its segment, and calls
 * `restart` only when a new one is due.
 */
export class MotionFitter implements SegmentChange {
  readonly difference = new Int32Array(3);
  teleported = false;
  readonly layout: MotionLayout;
  /** The farthest position that a code can stand for. */
  readonly top: number;
  // Offsets among the row's float64s.
  readonly valueAt: number;
  readonly previousAt: number;
  private readonly anchorAt: number;
  private readonly velocityAt: number;
  // Offsets among the row's int32s.
  readonly segmentAt: number;
  readonly movedAt: number;
  private readonly anchorTickAt: number;
  private readonly here = new Float64Array(3);

  constructor(plan: RowPlan, wire: WirePlan, layout: MotionLayout, valueAt: number, velocityAt: number) {
    this.layout = layout;
    this.top = layout.position.offset + layout.position.divisor * layout.position.high;
    this.valueAt = valueAt;
    this.velocityAt = velocityAt;
    this.previousAt = plan.reserve('numbers', layout.axes);

    this.segmentAt = plan.reserveBaseline(wire, 'ints', layout.size);
    this.movedAt = plan.reserve('ints');
    this.anchorTickAt = plan.reserve('ints');
    this.anchorAt = plan.reserve('numbers', layout.axes);
  }

  /** `k` and `i` are where the row starts in each array. Returns false if the segment it had says the same. */
  restart(
    numbers: Float64Array,
    k: number,
    ints: Int32Array,
    i: number,
    cause: number,
    clock: { tick: number; seconds: number },
  ): boolean {
    const { layout, here, difference, top } = this;
    const { axes, position, velocity } = layout;
    const { tick } = clock;
    const segment = i + this.segmentAt;
    let stepped = false;
    for (let axis = 0; axis < axes; axis++) {
      const value = numbers[k + this.valueAt + axis];
      here[axis] = value >= position.offset ? Math.min(value, top) : position.offset;
      stepped ||= here[axis] !== numbers[k + this.previousAt + axis];
    }
    const measured = stepped && (cause === Cause.drift || cause === Cause.age);
    const declared = this.velocityAt >= 0 && (measured || cause === Cause.birth || cause === Cause.jump);
    const run = measured && !declared ? this.straightRun(numbers, k, ints, i, cause, tick) : 0;
    const age = ticksAfter(tick, ints[segment + startTickAt(layout)]);

    let differs = cause !== Cause.rest;
    for (let axis = 0; axis < axes; axis++) {
      let step = 0;
      if (declared) step = numbers[k + this.velocityAt + axis] * clock.seconds;
      else if (run > 0) step = (here[axis] - numbers[k + this.anchorAt + axis]) / run;
      else if (measured) step = here[axis] - numbers[k + this.previousAt + axis];
      const start = toCode(position, here[axis]);
      const was = ints[segment + axes + axis];
      const predicted = predictedCode(layout, wrapCode(position, ints[segment + axis]), was, age);
      difference[axis] = start - predicted;
      differs ||= was !== 0 || difference[axis] !== 0;
      ints[segment + axis] = start;
      ints[segment + axes + axis] = Math.max(velocity.low, Math.min(velocity.high, roundAway(step / velocity.divisor)));
      numbers[k + this.previousAt + axis] = here[axis];
      if (!measured || run < 0) numbers[k + this.anchorAt + axis] = here[axis];
    }
    if (!measured || run < 0) ints[i + this.anchorTickAt] = tick;
    ints[segment + startTickAt(layout)] = tick;
    this.teleported = cause === Cause.jump;
    const teleports = segment + teleportsAt(layout);
    ints[teleports] = cause === Cause.birth ? 0 : (ints[teleports] + Number(this.teleported)) & 255;
    return differs;
  }

  /**
   * The ticks that the entity has gone straight since its anchor, -1 if it has turned, or 0 if that is not yet
   * clear. One sample cannot tell noise from a curve, but the start of the last segment, in between, can.
   */
  private straightRun(
    numbers: Float64Array,
    k: number,
    ints: Int32Array,
    i: number,
    cause: number,
    tick: number,
  ): number {
    const { layout, here } = this;
    const { position, tolerance } = layout;
    const run = ticksAfter(tick, ints[i + this.anchorTickAt]);
    const middle = ticksAfter(ints[i + this.segmentAt + startTickAt(layout)], ints[i + this.anchorTickAt]);
    let offStep = 0;
    let offMiddle = 0;
    for (let axis = 0; axis < layout.axes; axis++) {
      const anchor = numbers[k + this.anchorAt + axis];
      const average = (here[axis] - anchor) / run;
      const start = position.offset + wrapCode(position, ints[i + this.segmentAt + axis]) * position.divisor;
      const stepError = here[axis] - numbers[k + this.previousAt + axis] - average;
      const middleError = start - anchor - average * middle;
      offStep += stepError * stepError;
      offMiddle += middleError * middleError;
    }
    if (!(Math.sqrt(offStep) <= tolerance * STRAIGHT_STEP)) return -1;
    if (cause === Cause.age) return run;
    if (middle === 0) return 0;
    return Math.sqrt(offMiddle) <= tolerance * STRAIGHT_MIDDLE ? run : -1;
  }
}
