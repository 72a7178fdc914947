import { wrapCode } from '../../codec/lane.ts';
import { GRAINS, LARGEST_DIFFERENCE, lifeOf, type SegmentChange, stepsOf } from '../../protocol/segment-records.ts';
import { BEND, type MotionLayout, travelled, velocityAt } from '../../protocol/segments.ts';

// These were tuned on colliding bodies, circling walkers and bouncing balls, where bytes vary little around them.
/** A curve is expected to last until its jerk alone has added up to this many tolerances. */
const REACH = 2;
/** Or for this many times the run that it was measured over, if that is less. */
const MOST_RUNS = 3;
/** It takes the acceleration that is due this share of its life from now. */
const LEAD = 0.22;
const MOST_BEND = 2 ** 31 - 1;

/** A position and its first three derivatives, in units and ticks, and how to send a segment that follows them. */
export class Curve {
  readonly here = new Float64Array(3);
  readonly velocity = new Float64Array(3);
  readonly acceleration = new Float64Array(3);
  readonly jerk = new Float64Array(3);
  private readonly motion: MotionLayout;
  private readonly steps = new Float64Array(3);
  private readonly codes = new Float64Array(9);

  constructor(motion: MotionLayout) {
    this.motion = motion;
  }

  /**
   * Replaces the segment at `at`, which is `age` ticks old, with codes that are no finer than the new one's life needs.
   * The derivatives were measured over `run` ticks. Returns false, with the segment as it was, if a code would not fit.
   */
  replace(ints: Int32Array, at: number, age: number, run: number, change: SegmentChange): boolean {
    const { motion, steps, codes, jerk } = this;
    const { axes, start, velocity: lane } = motion;
    const { difference } = change;
    const grain = this.grainAfter(run);
    const life = lifeOf(grain);
    stepsOf(motion, grain, steps);
    let curvedAxes = 0;
    for (let axis = 0, i = at; axis < axes; axis++, i++) {
      const reached = wrapCode(start, ints[i]) + Math.round(travelled(motion, ints, i, age));
      const exact = (this.here[axis] - start.offset) / start.divisor;
      const shift = Math.round((exact - reached) / steps[0]);
      const first = reached + shift * steps[0];
      const wantedBend = (((this.acceleration[axis] + jerk[axis] * life * LEAD) / 2) * BEND) / lane.divisor;
      const bend = Math.round(wantedBend / steps[2]);
      // The velocity makes up for what rounding has done to the other two, by the end of its life.
      const rounded = (exact - first) / motion.ratio / life + ((wantedBend - bend * steps[2]) * life) / BEND;
      const velocity = Math.round((this.velocity[axis] / lane.divisor + rounded) / steps[1]);
      const isStill = this.velocity[axis] === 0 && this.acceleration[axis] === 0;
      codes[axis] = first;
      codes[axes + axis] = isStill ? 0 : velocity * steps[1];
      codes[axes * 2 + axis] = isStill ? 0 : bend * steps[2];
      const faster = codes[axes + axis] / steps[1] - Math.round(velocityAt(motion, ints, i, age) / steps[1]);
      const sharper = codes[axes * 2 + axis] / steps[2] - Math.round(ints[i + axes * 2] / steps[2]);
      const fits =
        first >= 0 &&
        first <= start.high &&
        Math.abs(codes[axes + axis]) <= lane.high &&
        Math.abs(codes[axes * 2 + axis]) <= MOST_BEND &&
        Math.max(Math.abs(shift), Math.abs(faster), Math.abs(sharper)) <= LARGEST_DIFFERENCE;
      if (!fits) return false;
      difference[axis * 3] = shift;
      difference[axis * 3 + 1] = faster;
      difference[axis * 3 + 2] = sharper;
      if (shift !== 0 || !isStill) curvedAxes |= 1 << axis;
    }
    for (let i = 0; i < axes * 3; i++) ints[at + i] = codes[i];
    change.grain = grain;
    change.curvedAxes = curvedAxes;
    return true;
  }

  private grainAfter(run: number): number {
    const { motion, jerk } = this;
    const size = Math.sqrt(jerk[0] * jerk[0] + jerk[1] * jerk[1] + jerk[2] * jerk[2]);
    const life = Math.min(Math.cbrt((6 * REACH * motion.tolerance) / size), run * MOST_RUNS, motion.maxAgeTicks);
    return Math.max(0, Math.min(GRAINS - 1, Math.round(2 * Math.sqrt(life) - 2)));
  }
}
