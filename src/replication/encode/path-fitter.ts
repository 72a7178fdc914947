import { wrapCode } from '../../codec/lane.ts';
import { type SegmentChange, STRAIGHT } from '../../protocol/segment-records.ts';
import { isMoving, type MotionLayout, startTickAt, teleportsAt, travelled } from '../../protocol/segments.ts';
import type { WirePlan } from '../../shape/wire-plan.ts';
import { ticksAfter } from '../../wire/ticks.ts';
import type { RowPlan } from '../../world/columns.ts';
import { Curve } from './curve.ts';
import { Cause, type Clock, doubtAfter, ERRATIC, isSlow, STEADY_STEP } from './fitting.ts';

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
  // For the row that is being fitted: its place, its last step, its average step since the anchor, and the anchor's.
  private readonly here: Float64Array;
  private readonly step = new Float64Array(3);
  private readonly average = new Float64Array(3);
  private readonly anchorStep = new Float64Array(3);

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
    const { layout, here, step, curve, top } = this;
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

    const mode = cause === Cause.birth ? 0 : ints[i + this.modeAt];
    const run = measured ? ticksAfter(tick, ints[i + this.anchorTickAt]) : 0;
    const wasMoving = isMoving(layout, ints, segment);
    let doubt = mode & ~BENDS;
    // A long step after a stand is a hop, however well the hops line up.
    const mayFit = measured && !(doubt > 0 && !wasMoving && age > 1 && !isSlow(step, layout.tolerance));
    const isNearLine = mayFit && this.measureRun(numbers, k, ints, i, run);
    const isStraight =
      run > 1 && isNearLine && !(mode & BENDS) && (cause === Cause.age || this.startsOnLine(ints, segment, run, age));
    const curves =
      mayFit && run > 1 && !isStraight && this.fitCurve(run) && curve.replace(ints, segment, age, run, this);
    if (isDue) {
      const isSteady = isStraight || curves || (doubt > 0 && mayFit && this.isSteady(run, age));
      doubt = doubtAfter(doubt, wasMoving, age, isSteady);
    }

    let differs = true;
    if (!curves) {
      const goes = measured ? doubt < ERRATIC : cause === Cause.birth || cause === Cause.jump;
      for (let axis = 0; axis < axes; axis++) {
        let velocity = 0;
        if (goes && this.velocityAt >= 0) velocity = numbers[k + this.velocityAt + axis] * clock.seconds;
        else if (isStraight) velocity = this.average[axis];
        else if (goes) velocity = step[axis];
        curve.velocity[axis] = velocity;
      }
      differs = this.goStraight(ints, segment, age) || cause !== Cause.rest;
    }

    // One step cannot tell a curve from a turn, nor one segment noise from either, so the anchor may stay for another.
    const isUnclear = run === 1 ? doubt > 0 : run === age && isNearLine && !curves;
    if (!isStraight && !isUnclear) this.dropAnchor(numbers, k, ints, i, tick, measured ? step : curve.velocity);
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
      const code = Math.round((this.here[axis] - start.offset) / start.divisor);
      const wanted = Math.round(this.curve.velocity[axis] / velocity.divisor);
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

  /** Reads the anchor, which is `run` ticks old. Returns whether the last step is near the average since then. */
  private measureRun(numbers: Float64Array, k: number, ints: Int32Array, i: number, run: number): boolean {
    const { here, step, average, anchorStep } = this;
    const { axes, velocity, tolerance } = this.layout;
    let squares = 0;
    for (let axis = 0; axis < axes; axis++) {
      average[axis] = (here[axis] - numbers[k + this.anchorAt + axis]) / run;
      anchorStep[axis] = ints[i + this.anchorStepAt + axis] * velocity.divisor;
      squares += (step[axis] - average[axis]) ** 2;
    }
    return squares <= (tolerance * STRAIGHT_STEP) ** 2;
  }

  /** Whether the last segment started well after the anchor, and on the line from there to here. */
  private startsOnLine(ints: Int32Array, segment: number, run: number, age: number): boolean {
    const { axes, start, tolerance } = this.layout;
    let squares = 0;
    for (let axis = 0; axis < axes; axis++) {
      const middle = start.offset + wrapCode(start, ints[segment + axis]) * start.divisor;
      squares += (this.here[axis] - this.average[axis] * age - middle) ** 2;
    }
    return run > age + 1 && squares <= (tolerance * STRAIGHT_MIDDLE) ** 2;
  }

  /** Whether the last step is like those before it, so that a velocity would have been of use. */
  private isSteady(run: number, age: number): boolean {
    const { layout, step, average, anchorStep } = this;
    let squares = 0;
    for (let axis = 0; axis < layout.axes; axis++) {
      const earlier = run > 1 ? (average[axis] * run - step[axis]) / (run - 1) : anchorStep[axis];
      squares += ((step[axis] - earlier) * age) ** 2;
    }
    return squares <= (layout.tolerance * STEADY_STEP) ** 2;
  }

  /** Takes the cubic through the places and steps at the anchor and here. Returns false if that hides a corner. */
  private fitCurve(run: number): boolean {
    const { layout, step, average, anchorStep, curve } = this;
    const perTick = 1 / run;
    const jerkOfSurplus = -12 / (run * run - 1);
    let changes = 0;
    let surpluses = 0;
    for (let axis = 0; axis < layout.axes; axis++) {
      const change = step[axis] - anchorStep[axis];
      // How much longer the average step is than if the steps had changed evenly.
      const surplus = average[axis] - anchorStep[axis] - (change * (1 + perTick)) / 2;
      const jerk = surplus * jerkOfSurplus;
      // A step is the velocity of half a tick ago.
      const acceleration = change * perTick + (jerk * (run + 1)) / 2;
      curve.jerk[axis] = jerk;
      curve.acceleration[axis] = acceleration;
      curve.velocity[axis] = step[axis] + acceleration / 2 - jerk / 6;
      changes += change * change;
      surpluses += surplus * surplus;
    }
    const isEven = surpluses < changes * ((MOST_UNEVEN * (1 - perTick)) / 2) ** 2;
    return isEven && surpluses * jerkOfSurplus ** 2 < layout.tolerance ** 2;
  }
}
