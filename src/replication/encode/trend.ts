import type { RowPlan } from '../../world/columns.ts';

// A row keeps one int32: the low bits of the tick of the last step, above four bits for each axis. Those are 0 for an
// axis that has been at rest, and otherwise its direction and one more than the steps that it has yet to take that way.

export const TICK_SHIFT = 12;
/** In place of the axes' bits: it has been moving too fast for its direction to matter. */
export const UNDER_WAY = (1 << TICK_SHIFT) - 1;
const AXIS_BITS = 15;
const DOWNWARDS = 8;
/** The steps that are held back after a rest, and after a turn. Noise takes four steps one way once in 60. */
const HELD_AFTER_REST = 1;
const HELD_AFTER_TURN = 3;

/** Tells a float that keeps moving one way from one that jitters. It is shown only steps within the threshold. */
export class Trend {
  /** Its offset among the row's int32s. */
  readonly stateAt: number;
  private readonly axes: number;
  private readonly isSingle: boolean;
  private readonly settleTicks: number;
  // Offsets among the row's float64s.
  private readonly valueAt: number;
  private readonly baselineAt: number;
  /** Only up to date while a difference is held back. Otherwise the value before is the baseline. */
  private readonly previousAt: number;

  constructor(
    plan: RowPlan,
    field: { axes: number; bits: number; valueAt: number; baselineAt: number },
    settleTicks: number,
  ) {
    this.stateAt = plan.reserve('ints');
    this.previousAt = plan.reserve('numbers', field.axes);
    this.axes = field.axes;
    this.isSingle = field.bits === 32;
    this.valueAt = field.valueAt;
    this.baselineAt = field.baselineAt;
    this.settleTicks = settleTicks;
  }

  /** Takes in this tick's step, and returns whether it continues a run. `k` and `i` are where the row starts. */
  continues(numbers: Float64Array, k: number, ints: Int32Array, i: number, tick: number, isHeld: boolean): boolean {
    const stored = ints[i + this.stateAt];
    const age = ((tick << TICK_SHIFT) - (stored & ~UNDER_WAY)) >>> TICK_SHIFT;
    const before = age > this.settleTicks ? 0 : stored & UNDER_WAY;
    let state = before === UNDER_WAY ? 0 : before;
    let stepped = false;
    let continues = false;
    for (let axis = 0; axis < this.axes; axis++) {
      const exact = numbers[k + this.valueAt + axis];
      const value = this.isSingle ? Math.fround(exact) : exact;
      const step = value - numbers[k + (isHeld ? this.previousAt : this.baselineAt) + axis];
      numbers[k + this.previousAt + axis] = value;
      if (step === 0) continue;
      const shift = axis * 4;
      const was = (state >> shift) & AXIS_BITS;
      const direction = step < 0 ? DOWNWARDS : 0;
      let due = Math.max(0, (was & ~DOWNWARDS) - 2);
      if (before === UNDER_WAY) due = 0;
      else if (was === 0) due = HELD_AFTER_REST;
      else if ((was & DOWNWARDS) !== direction) due = HELD_AFTER_TURN;
      state = (state & ~(AXIS_BITS << shift)) | ((direction | (due + 1)) << shift);
      stepped = true;
      continues ||= due === 0;
    }
    if (stepped) ints[i + this.stateAt] = (tick << TICK_SHIFT) | state;
    return continues;
  }
}
