import type { Part } from '../../protocol/layout.ts';
import { writeSegment, writeSegmentChange } from '../../protocol/segment-records.ts';
import { BEND, type MotionLayout, startTickAt } from '../../protocol/segments.ts';
import { PLACED } from '../../world/rows.ts';
import { lines, literal } from '../../world/source.ts';
import { FieldSource, throughWriter } from './field-source.ts';
import { Cause } from './fitting.ts';
import { boundedSource } from './lane-source.ts';
import { BENDS, PathFitter } from './path-fitter.ts';
import { SpinFitter } from './spin-fitter.ts';

/** One axis of `pointAfter` as source text, for codes that are int32s. A property test holds the two equal. */
export function extrapolationSource(motion: MotionLayout, start: string, velocity: string, bend = ''): string {
  const { offset, divisor, bits } = motion.start;
  const code = bits === 32 ? `(${start} >>> 0)` : start;
  const mean = bend ? `(${velocity} + ${bend} * age / ${BEND})` : velocity;
  return `(${literal(offset)} + (${code} + ${mean} * (${motion.ratio} * age)) * ${divisor})`;
}

const TELEPORTED = `((d0 & ${PLACED}) !== 0 && out.isTeleported(slot))`;

/** A motion field's fragments. They do, once for each entity, what every client will do with its segment. */
export abstract class MotionSegments extends FieldSource {
  protected readonly motion = this.layout.motion as MotionLayout;
  protected abstract readonly fitter: PathFitter | SpinFitter;
  protected abstract readonly fitterName: string;
  /** Whether the segment has left the value by more than the tolerance, at `age`. */
  protected abstract readonly strays: string;
  /** Whether the value is another than at the last look. */
  protected abstract readonly stepped: string;
  protected abstract readonly jumps: string;
  /** Runs after a look at which no new segment is due. */
  protected abstract readonly carryOn: string;

  /** Where the tick on which its segment started is. */
  get startAt(): number {
    return this.fitter.segmentAt + startTickAt(this.motion);
  }

  prime(): string {
    return `{ ${this.look('true')} } ${this.restart(Cause.birth)};
      ${this.movedAt} = tick; if (${this.moving}) keep = true; else ${this.movedAt} = tick - ${this.settleTicks + 1};`;
  }

  probe(): string {
    const { settleTicks, stepped } = this;
    // An owner takes the start for its value, and writes on from there.
    const overrules = this.layout.writable
      ? `else if (${this.claimed} && out.isOwned(slot)) cause = ${Cause.rest};`
      : '';
    // Tests are made ahead of the rare branches that need them, for the reason given in lane-source.ts.
    // A jump counts as a move even if it goes nowhere, since its segment may have a velocity to take back.
    return `motion: {
      const rested = (tick - ${this.movedAt}) | 0, settles = rested === ${settleTicks}, hasSettled = rested > ${settleTicks};
      if (!${this.dirty} && hasSettled) break motion;
      ${this.look(this.dirty)}
      const age = (tick - ints[i + ${this.startAt}]) | 0, stepped = ${stepped};
      let cause = -1;
      if (${this.jumps}) cause = ${Cause.jump};
      ${overrules}
      else if (${this.strays}) cause = ${Cause.drift};
      else if (!stepped && settles) cause = ${Cause.rest};
      else if (age >= ${this.motion.maxAgeTicks}) cause = ${Cause.age};
      if (cause >= 0) { const moving = ${this.moving}; if (cause === ${Cause.age} && !moving) cause = -1; }
      if (cause < 0) { ${this.carryOn} }
      else if (${this.restart('cause')}) ${this.mask} |= ${this.layout.mask};
      if (cause === ${Cause.jump} || stepped) { ${this.movedAt} = tick; keep = true; }
      else if (!settles && !hasSettled) keep = true;
    }`;
  }

  override probeEnd(): string {
    return `if (${this.dirty}) {
      ${this.look('true')}
      if (${this.restart(`${this.jumps} ? ${Cause.jump} : ${Cause.rest}`)}) ${this.mask} |= ${this.layout.mask};
    }`;
  }

  write(_: Part, asChange: boolean): string {
    const { source } = this;
    const segment = `w, ${source.ref(this.motion, 'motion')}, ints, i + ${this.fitter.segmentAt}`;
    const call =
      asChange && !this.motion.spins
        ? `${source.call(writeSegmentChange)}(${segment}, ${this.fitterName})`
        : `${source.call(writeSegment)}(${segment}, tick)`;
    return throughWriter(call);
  }

  /** Statements that the expressions above may build on. */
  protected abstract look(isWritten: string): string;

  protected segment(offset: number): string {
    return `ints[i + ${this.fitter.segmentAt + offset}]`;
  }

  private get movedAt(): string {
    return `ints[i + ${this.fitter.movedAt}]`;
  }

  private get moving(): string {
    const { starts } = this.motion;
    const codes = Array.from({ length: startTickAt(this.motion) - starts }, (_, i) => this.segment(starts + i));
    return `(${codes.join(' | ')}) !== 0`;
  }

  private restart(cause: number | string): string {
    return `${this.fitterName}.restart(numbers, k, ints, i, ${cause}, out)`;
  }
}

/** An angle or a rotation. */
export class SpinSegments extends MotionSegments {
  protected readonly fitter = new SpinFitter(this.plan, this.wire, this.motion, this.column.at);
  protected readonly fitterName = this.source.ref(this.fitter, 'spinFitter');
  protected readonly strays = `${this.fitterName}.strays`;
  protected readonly stepped = `${this.fitterName}.stepped`;
  protected readonly jumps = TELEPORTED;
  protected readonly carryOn = '';

  protected look(): string {
    return `${this.fitterName}.look(numbers, k, ints, i, tick);`;
  }
}

/** A position. All that a tick does for one that stays on its segment is in the loop itself. */
export class PathSegments extends MotionSegments {
  protected readonly fitter = new PathFitter(
    this.plan,
    this.wire,
    this.motion,
    this.column.at,
    this.wire.velocity ? this.plan.of(this.wire.velocity).at : -1,
  );
  protected readonly fitterName = this.source.ref(this.fitter, 'fitter');
  private readonly axes = Array.from({ length: this.motion.axes }, (_, axis) => axis);
  protected readonly strays =
    `((ints[i + ${this.fitter.modeAt}] & ${BENDS}) === 0 ? ${this.squaredError(false)} : ${this.squaredError(true)}) > ${this.motion.tolerance ** 2}`;
  protected readonly stepped = 'step !== 0';
  protected readonly jumps = this.jumpSource();
  protected readonly carryOn = lines(this.axes, (axis) => `${this.previous(axis)} = at${axis};`);

  /** Declares `at0`… as the position within the grid's bounds, and `step` as the square of the last step. */
  protected look(isWritten: string): string {
    const { offset, divisor } = this.motion.start;
    const { top, valueAt } = this.fitter;
    const bounds = { low: offset, high: top, far: top + divisor, top };
    const clamped = (axis: number): string =>
      `at${axis} = ${boundedSource(`numbers[k + ${valueAt + axis}]`, bounds, 'q')}`;
    return `let outside = false;
      const ${this.axes.map(clamped)};
      outOfBounds += ${isWritten} && outside ? 1 : 0;
      const step = ${this.squaredFrom((axis) => this.previous(axis))};`;
  }

  private squaredError(bends: boolean): string {
    const { motion } = this;
    const part = (index: number, axis: number): string => this.segment(motion.axes * index + axis);
    return this.squaredFrom((axis) =>
      extrapolationSource(motion, part(0, axis), part(1, axis), bends ? part(2, axis) : ''),
    );
  }

  private squaredFrom(point: (axis: number) => string): string {
    return this.axes.map((axis) => `(q = at${axis} - ${point(axis)}, q * q)`).join(' + ');
  }

  private previous(axis: number): string {
    return `numbers[k + ${this.fitter.previousAt + axis}]`;
  }

  /** An owner's steps arrive in bunches and are already held to the speed, so only the server's can be jumps. */
  private jumpSource(): string {
    const { teleport } = this.layout.description;
    if (teleport === undefined) return TELEPORTED;
    const byServer = this.layout.writable ? ` && (${this.claimed} || !out.isOwned(slot))` : '';
    return `((q = ${teleport} * seconds + ${this.motion.rounding * 2}, step > q * q)${byServer} || ${TELEPORTED})`;
  }
}
