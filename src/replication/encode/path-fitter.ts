import { roundAway, toCode, wrapCode } from '../../codec/lane.ts';
import { type SegmentChange, STRAIGHT } from '../../protocol/segment-records.ts';
import { isMoving, type MotionLayout, startTickAt, teleportsAt, travelled } from '../../protocol/segments.ts';
import type { WirePlan } from '../../shape/wire-plan.ts';
import { ticksAfter } from '../../wire/ticks.ts';
import type { RowPlan } from '../../world/columns.ts';
import { Curve } from './curve.ts';
import { Cause, type Clock, doubtAfter, ERRATIC, STEADY_STEP } from './fitting.ts';

/** A run is straight while its middle is this close to the line, and its last step to its average, in tolerances. */
const STRAIGHT_MIDDLE = 0.75;
const STRAIGHT_STEP = 1.5;
/** How unevenly a run's steps may have changed for it to be a curve: 0 is evenly, and 1 all at once, at one end. */
const MOST_UNEVEN = 0.6;

/** In a row's mode, beside its doubt: the segment has a bend. */
export const BENDS = 4;

/**
 * Fits the segments of one position. The compiled loop checks each entity against its segment, and calls `restart` only
 * when a new one is due. So that a tick keeps no history, all that is known then is the last step, and the anchor: the
 * place, tick and step at which an earlier segment started.
 */
export class PathFitter implements SegmentChange {
  readonly difference = new Int32Array(9);
  teleported = false;
  grain = STRAIGHT;
  curvedAxes = 0;
  readonly layout: MotionLayout;
  /** The farthest position that a code can stand for. */
  readonly top: number;
  // Offsets among the row's float64s.
  readonly valueAt: number;
  readonly previousAt: number;
  private readonly anchorAt: number;
  private readonly velocityAt: number;
  // Offsets among the row's int32s.
  readonly movedAt: number;
  readonly modeAt: number;
  readonly segmentAt: number;
  private readonly anchorTickAt: number;
  /** In the velocity's codes. */
  private readonly anchorStepAt: number;
  private readonly curve: Curve;
  private readonly here: Float64Array;
  private readonly step = new Float64Array(3);

  constructor(plan: RowPlan, wire: WirePlan, layout: MotionLayout, valueAt: number, velocityAt: number) {
    this.layout = layout;
    this.top = layout.start.offset + layout.start.divisor * layout.start.high;
    this.valueAt = valueAt;
    this.velocityAt = velocityAt;
    this.curve = new Curve(layout);
    this.here = this.curve.here;
    // What every tick reads comes first.
    this.previousAt = plan.reserve('numbers', layout.axes);
    this.movedAt = plan.reserve('ints');
    this.modeAt = plan.reserve('ints');
    this.segmentAt = plan.reserveBaseline(wire, 'ints', layout.size);
    this.anchorTickAt = plan.reserve('ints');
    this.anchorStepAt = plan.reserve('ints', layout.axes);
    this.anchorAt = plan.reserve('numbers', layout.axes);
  }

  /** `k` and `i` are where the row starts in each array. Returns false if the segment it had says the same. */
  restart(numbers: Float64Array, k: number, ints: Int32Array, i: number, cause: number, clock: Clock): boolean {
    const { layout, here, step, top } = this;
    const { axes, start } = layout;
    const { tick } = clock;
    const segment = i + this.segmentAt;
    const age = ticksAfter(tick, ints[segment + startTickAt(layout)]);
    const isDue = cause === Cause.drift || cause === Cause.age;
    let measured = false;
    for (let axis = 0; axis < axes; axis++) {
      const value = numbers[k + this.valueAt + axis];
      here[axis] = value >= start.offset ? Math.min(value, top) : start.offset;
      step[axis] = isDue ? here[axis] - numbers[k + this.previousAt + axis] : 0;
      measured ||= step[axis] !== 0;
      numbers[k + this.previousAt + axis] = here[axis];
    }

    const run = measured ? ticksAfter(tick, ints[i + this.anchorTickAt]) : 0;
    const isStraight = run > 1 && this.isStraight(numbers, k, ints, i, run, age, cause);
    const curves =
      run > 1 &&
      !isStraight &&
      this.fitCurve(numbers, k, ints, i, run) &&
      this.curve.replace(ints, segment, age, run, this);
    let doubt = cause === Cause.birth ? 0 : ints[i + this.modeAt] & ~BENDS;
    if (isDue) {
      const isSteady = isStraight || curves || (doubt > 0 && measured && this.isSteady(numbers, k, ints, i, run, age));
      doubt = doubtAfter(doubt, isMoving(layout, ints, segment), age, isSteady);
    }

    let differs = true;
    if (!curves) {
      const goes = measured ? doubt < ERRATIC : cause === Cause.birth || cause === Cause.jump;
      for (let axis = 0; axis < axes; axis++) {
        let velocity = 0;
        if (goes && this.velocityAt >= 0) velocity = numbers[k + this.velocityAt + axis] * clock.seconds;
        else if (isStraight) velocity = (here[axis] - numbers[k + this.anchorAt + axis]) / run;
        else if (goes) velocity = step[axis];
        this.curve.velocity[axis] = velocity;
      }
      differs = this.goStraight(ints, segment, age) || cause !== Cause.rest;
    }

    // One step cannot tell a curve from a turn, nor one segment noise from either, so the anchor may stay for another.
    const isUnclear = run === 1 ? doubt > 0 : run > 1 && run === age && !curves && this.isNearLine(numbers, k, run);
    if (!isStraight && !isUnclear) this.dropAnchor(numbers, k, ints, i, tick, measured ? step : this.curve.velocity);
    ints[i + this.modeAt] = doubt | (curves ? BENDS : 0);
    ints[segment + startTickAt(layout)] = tick;
    this.teleported = cause === Cause.jump;
    const teleports = segment + teleportsAt(layout);
    ints[teleports] = cause === Cause.birth ? 0 : (ints[teleports] + Number(this.teleported)) & 255;
    return differs;
  }

  /** Starts a segment here, with the curve's velocity and no bend. Returns whether the last one moved or was elsewhere. */
  private goStraight(ints: Int32Array, segment: number, age: number): boolean {
    const { layout, difference } = this;
    const { axes, start, velocity } = layout;
    let differs = false;
    for (let axis = 0, at = segment; axis < axes; axis++, at++) {
      const code = toCode(start, this.here[axis]);
      const wanted = roundAway(this.curve.velocity[axis] / velocity.divisor);
      difference[axis] = code - wrapCode(start, ints[at]) - Math.round(travelled(layout, ints, at, age));
      differs ||= (ints[at + axes] | ints[at + axes * 2] | difference[axis]) !== 0;
      ints[at] = code;
      ints[at + axes] = Math.max(velocity.low, Math.min(velocity.high, wanted));
      ints[at + axes * 2] = 0;
    }
    this.grain = STRAIGHT;
    return differs;
  }

  private dropAnchor(
    numbers: Float64Array,
    k: number,
    ints: Int32Array,
    i: number,
    tick: number,
    step: Float64Array,
  ): void {
    const { axes, velocity } = this.layout;
    ints[i + this.anchorTickAt] = tick;
    for (let axis = 0; axis < axes; axis++) {
      numbers[k + this.anchorAt + axis] = this.here[axis];
      ints[i + this.anchorStepAt + axis] = Math.round(step[axis] / velocity.divisor);
    }
  }

  /** Whether the last step is near the average since the anchor. */
  private isNearLine(numbers: Float64Array, k: number, run: number): boolean {
    let squares = 0;
    for (let axis = 0; axis < this.layout.axes; axis++)
      squares += (this.step[axis] - (this.here[axis] - numbers[k + this.anchorAt + axis]) / run) ** 2;
    return squares <= (this.layout.tolerance * STRAIGHT_STEP) ** 2;
  }

  /** Whether it has gone straight since the anchor, but for noise, by the start of the last segment in between. */
  private isStraight(
    numbers: Float64Array,
    k: number,
    ints: Int32Array,
    i: number,
    run: number,
    age: number,
    cause: number,
  ): boolean {
    const { axes, start, tolerance } = this.layout;
    if (ints[i + this.modeAt] & BENDS || !this.isNearLine(numbers, k, run)) return false;
    if (cause === Cause.age) return true;
    let squares = 0;
    for (let axis = 0; axis < axes; axis++) {
      const anchor = numbers[k + this.anchorAt + axis];
      const middle = start.offset + wrapCode(start, ints[i + this.segmentAt + axis]) * start.divisor;
      squares += (middle - anchor - ((this.here[axis] - anchor) * (run - age)) / run) ** 2;
    }
    return run > age + 1 && squares <= (tolerance * STRAIGHT_MIDDLE) ** 2;
  }

  /** Whether the last step is like those before it, so that a velocity would have been of use. */
  private isSteady(numbers: Float64Array, k: number, ints: Int32Array, i: number, run: number, age: number): boolean {
    const { layout, here, step } = this;
    let squares = 0;
    for (let axis = 0; axis < layout.axes; axis++) {
      const earlier =
        run > 1
          ? (here[axis] - step[axis] - numbers[k + this.anchorAt + axis]) / (run - 1)
          : ints[i + this.anchorStepAt + axis] * layout.velocity.divisor;
      squares += ((step[axis] - earlier) * age) ** 2;
    }
    return squares <= (layout.tolerance * STEADY_STEP) ** 2;
  }

  /** Takes the cubic through the places and steps at the anchor and here. Returns false if that hides a corner. */
  private fitCurve(numbers: Float64Array, k: number, ints: Int32Array, i: number, run: number): boolean {
    const { layout, here, step, curve } = this;
    let changes = 0;
    let surpluses = 0;
    for (let axis = 0; axis < layout.axes; axis++) {
      const first = ints[i + this.anchorStepAt + axis] * layout.velocity.divisor;
      const change = step[axis] - first;
      // How much longer the average step is than if the steps had changed evenly.
      const surplus = (here[axis] - numbers[k + this.anchorAt + axis]) / run - first - (change * (run + 1)) / (2 * run);
      const jerk = (-12 * surplus) / (run * run - 1);
      // A step is the velocity of half a tick ago.
      const acceleration = change / run + (jerk * (run + 1)) / 2;
      curve.jerk[axis] = jerk;
      curve.acceleration[axis] = acceleration;
      curve.velocity[axis] = step[axis] + acceleration / 2 - jerk / 6;
      changes += change * change;
      surpluses += surplus * surplus;
    }
    const surplus = Math.sqrt(surpluses);
    const isEven = surplus * 2 * run < MOST_UNEVEN * Math.sqrt(changes) * (run - 1);
    return isEven && (12 * surplus) / (run * run - 1) < layout.tolerance;
  }
}
