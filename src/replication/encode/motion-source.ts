import type { Part } from '../../protocol/layout.ts';
import { type MotionLayout, startTickAt, writeSegment, writeSegmentChange } from '../../protocol/segments.ts';
import { PLACED } from '../../world/rows.ts';
import { lines, literal } from '../../world/source.ts';
import { FieldSource, throughWriter } from './field-source.ts';
import { Cause, MotionFitter } from './motion.ts';

/** `positionAt` as source text, for codes that are int32s. A property test holds the two equal. */
export function extrapolationSource(motion: MotionLayout, start: string, velocity: string, age: string): string {
  const { offset, divisor, bits } = motion.position;
  const code = bits === 32 ? `(${start} >>> 0)` : start;
  return `(${literal(offset)} + (${code} + ${velocity} * ${motion.ratio} * ${age}) * ${divisor})`;
}

/** A motion field's fragments. They do, once for each entity, what every client will do with its segment. */
export class MotionSegments extends FieldSource {
  private readonly motion = this.layout.motion as MotionLayout;
  private readonly fitter = new MotionFitter(
    this.plan,
    this.wire,
    this.motion,
    this.column.at,
    this.wire.velocity ? this.plan.of(this.wire.velocity).at : -1,
  );
  /** Where the tick on which its segment started is. */
  readonly startAt = this.fitter.segmentAt + startTickAt(this.motion);
  private readonly fitterName = this.source.ref(this.fitter, 'fitter');
  private readonly axes = Array.from({ length: this.motion.axes }, (_, axis) => axis);
  private readonly movedAt = `ints[i + ${this.fitter.movedAt}]`;
  private readonly moving = `(${this.axes.map((axis) => this.segment(this.motion.axes + axis)).join(' | ')}) !== 0`;

  prime(): string {
    return `{ ${this.clamped()} if (outside) out.stats.outOfBounds++; } ${this.restart(Cause.birth)};
      ${this.movedAt} = tick; if (${this.moving}) keep = true; else ${this.movedAt} = tick - ${this.settleTicks + 1};`;
  }

  probe(): string {
    const { motion, axes, settleTicks } = this;
    const predicted = (axis: number): string =>
      extrapolationSource(motion, this.segment(axis), this.segment(motion.axes + axis), 'age');
    return `motion: {
      const rested = (tick - ${this.movedAt}) | 0;
      if (!${this.dirty} && rested > ${settleTicks}) break motion;
      ${this.clamped()}
      if (outside && ${this.dirty}) out.stats.outOfBounds++;
      const age = (tick - ${this.segment(startTickAt(motion))}) | 0, step = ${this.squaredStep};
      let cause = -1;
      if (${this.jumps()}) cause = ${Cause.jump};
      else if (${this.squaredFrom(predicted)} > ${motion.tolerance ** 2}) cause = ${Cause.drift};
      else if (${this.claimed} || (step === 0 && rested === ${settleTicks})) cause = ${Cause.rest};
      else if (age >= ${motion.maxAgeTicks} && ${this.moving}) cause = ${Cause.age};
      if (cause < 0) { ${lines(axes, (axis) => `${this.previous(axis)} = at${axis};`)} }
      else if (${this.restart('cause')}) ${this.mask} |= ${this.layout.mask};
      if (step !== 0) ${this.movedAt} = tick;
      if (step !== 0 || rested < ${settleTicks}) keep = true;
    }`;
  }

  override probeEnd(): string {
    return `if (${this.dirty}) {
      ${this.clamped()}
      if (outside) out.stats.outOfBounds++;
      const step = ${this.squaredStep}, cause = ${this.jumps()} ? ${Cause.jump} : ${Cause.rest};
      if (${this.restart('cause')}) ${this.mask} |= ${this.layout.mask};
    }`;
  }

  write(_: Part, asChange: boolean): string {
    const { source } = this;
    const segment = `w, ${source.ref(this.motion, 'motion')}, ints, i + ${this.fitter.segmentAt}`;
    const call = asChange
      ? `${source.call(writeSegmentChange)}(${segment}, ${this.fitterName})`
      : `${source.call(writeSegment)}(${segment}, tick)`;
    return throughWriter(call);
  }

  private get squaredStep(): string {
    return this.squaredFrom((axis) => this.previous(axis));
  }

  private squaredFrom(point: (axis: number) => string): string {
    return this.axes.map((axis) => `(q = at${axis} - ${point(axis)}, q * q)`).join(' + ');
  }

  private previous(axis: number): string {
    return `numbers[k + ${this.fitter.previousAt + axis}]`;
  }

  /** An owner's steps arrive in bunches and are already held to the speed, so only the server's can be jumps. */
  private jumps(): string {
    const { teleport } = this.layout.description;
    const teleported = `((d0 & ${PLACED}) !== 0 && out.isTeleported(slot))`;
    if (teleport === undefined) return teleported;
    const margin = this.motion.position.divisor * Math.sqrt(this.motion.axes);
    const byServer = this.layout.writable ? ` && (${this.claimed} || !out.isOwned(slot))` : '';
    return `(q = ${teleport} * seconds + ${margin}, step > q * q)${byServer} || ${teleported}`;
  }

  /** Declares `at0`… as the position within the grid's bounds, and `outside`. */
  private clamped(): string {
    const { offset, divisor } = this.motion.position;
    const [min, top] = [literal(offset), literal(this.fitter.top)];
    const one = (axis: number): string => `let at${axis} = numbers[k + ${this.fitter.valueAt + axis}];
      if (!(at${axis} >= ${min} && at${axis} <= ${top})) {
        outside ||= !(at${axis} >= ${min} && at${axis} <= ${top} + ${divisor});
        at${axis} = at${axis} > ${top} ? ${top} : ${min};
      }`;
    return `let outside = false; ${lines(this.axes, one)}`;
  }

  private restart(cause: number | string): string {
    return `${this.fitterName}.restart(numbers, k, ints, i, ${cause}, out)`;
  }

  private segment(offset: number): string {
    return `ints[i + ${this.fitter.segmentAt + offset}]`;
  }
}
