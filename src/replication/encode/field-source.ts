import { sameValue, writeValue } from '../../codec/codec.ts';
import type { Lane } from '../../codec/lane.ts';
import { isRotation, packRotation } from '../../codec/rotation.ts';
import { isPosition } from '../../codec/vectors.ts';
import { writeEdits, writeWhole } from '../../protocol/edits.ts';
import { DIFFERENCE, type FieldLayout, type Part } from '../../protocol/layout.ts';
import { isPrivate } from '../../shape/projection.ts';
import type { WirePlan } from '../../shape/wire-plan.ts';
import { type Column, type RowPlan, SLOT } from '../../world/columns.ts';
import { lines, literal, type Source } from '../../world/source.ts';
import {
  codeSource,
  narrowSource,
  positionCodeSource,
  scaledSource,
  varIntSource,
  writeSource,
} from './lane-source.ts';
import { TrendSource } from './trend-source.ts';

// Each kind of wire field as fragments of an archetype's encoder: see encoder-source.ts. The row starts at `k` in
// `numbers`, `i` in `ints` and `o` in `objects`; `d0`, `d1`… are its dirty words and `m0`, `m1`… its sections'
// masks. A field's baseline is what was last sent: changes are measured from it, and newcomers start from it.
// The locals `clamps` and `outOfBounds` are added to the room's statistics.

export interface FieldSetting {
  readonly source: Source;
  readonly plan: RowPlan;
  readonly wire: WirePlan;
  readonly layout: FieldLayout;
  readonly settleTicks: number;
}

/** Runs a call that writes through `w`, from code that writes through `b` and `p`. */
export const throughWriter = (call: string): string => `w.at = p; ${call}; w.reserve(room); b = w.bytes; p = w.at;`;

export abstract class FieldSource {
  readonly layout: FieldLayout;
  /** Where the tick of its last change is, for a field too large to resend on suspicion. Otherwise -1. */
  changedAt = -1;
  readonly claimAt: number;
  protected readonly source: Source;
  protected readonly plan: RowPlan;
  protected readonly wire: WirePlan;
  protected readonly column: Column;
  protected readonly settleTicks: number;
  /** Its section's mask. */
  protected readonly mask: string;
  /** Whether anything that it is made from was written. */
  readonly dirty: string;
  /** Whether the server wrote it over its owner on this tick. */
  readonly claimed: string;
  readonly readsNumbersOnly: boolean;

  constructor({ source, plan, wire, layout, settleTicks }: FieldSetting) {
    this.source = source;
    this.plan = plan;
    this.wire = wire;
    this.layout = layout;
    this.settleTicks = settleTicks;
    this.column = plan.sourceOf(wire);
    this.mask = `m${layout.section.index}`;
    const read = [
      this.column,
      ...(wire.projection.kind === 'fraction' ? wire.inputs.map((input) => plan.of(input)) : []),
    ];
    this.dirty = `(${read.map(({ word, bit }) => `(d${word} & ${bit}) !== 0`).join(' || ')})`;
    this.readsNumbersOnly = read.every(({ width }) => width > 0);
    this.claimAt = layout.writable ? this.column.claimAt : -1;
    this.claimed = layout.writable ? `(ints[i + ${this.claimAt}] === tick)` : 'false';
  }

  /** Sets a new entity's baseline. */
  abstract prime(): string;
  /** Sets its bits in the mask if it is to be sent, and sets `keep` if it must be looked at again next tick. */
  abstract probe(): string;
  /** Writes one part from the baseline, or in a change record as its difference from the one before. */
  abstract write(part: Part, asChange: boolean): string;

  /** In place of `probe`, for a gliding field of a deleted entity: sets its bits if it has ended elsewhere. */
  probeEnd(): string {
    return '';
  }

  /** Runs once the mask is final, which a group or an unreliable section may have widened. */
  commit(): string {
    return '';
  }

  /** Runs once all of the row's records are written. */
  finish(): string {
    return '';
  }

  protected get context(): string {
    // The number of an interned text says how many came before it, so private text must not take one.
    const { audience, propagates } = this.layout.description;
    return isPrivate(audience)
      ? 'out.inline'
      : `out.interning(ints[i + ${SLOT}], ${propagates !== 'serverAuthoritative'})`;
  }
}

const numberIn = ({ kind, at }: Column, axis = 0): string =>
  kind === 'bigint' ? `Number(objects[o + ${at}])` : `numbers[k + ${at + axis}]`;

/** Numbers that are sent whenever their code changes. */
export class ExactLanes extends FieldSource {
  protected readonly lane = this.layout.lane as Lane;
  protected readonly axes = Array.from({ length: this.layout.width }, (_, axis) => axis);
  private readonly baselineAt = this.plan.reserveBaseline(
    this.wire,
    this.lane.form === 'float' ? 'numbers' : 'ints',
    this.layout.width,
  );
  private readonly differs = this.layout.section.parts.some(
    (part) => part.field === this.layout && part.kind === DIFFERENCE,
  );

  prime(): string {
    return this.counted(lines(this.axes, (axis) => `${this.baseline(axis)} = ${this.code(axis)};`));
  }

  probe(): string {
    return this.probeEnd();
  }

  override probeEnd(): string {
    const bitOf = (axis: number): number =>
      this.layout.section.parts.find((part) => part.field === this.layout && part.axis === axis)?.bit ?? 0;
    const one = (axis: number): string => `{ const code = ${this.code(axis)};
      if (code !== ${this.baseline(axis)}) { ${this.advance(axis, 'code')} ${this.mask} |= ${bitOf(axis)}; } }`;
    return `${this.declare()} if (${this.dirty}) { ${this.counted(lines(this.axes, one))} }`;
  }

  write({ kind, axis }: Part, asChange: boolean): string {
    if (this.lane.form === 'float') return throughWriter(`w.f${this.lane.bits}(${this.baseline(axis)})`);
    return asChange && kind === DIFFERENCE
      ? varIntSource(this.difference(axis))
      : writeSource(this.lane, this.baseline(axis));
  }

  protected declare(): string {
    return this.differs ? `let ${this.axes.map((axis) => `${this.difference(axis)} = 0`)};` : '';
  }

  protected advance(axis: number, code: string): string {
    const difference = `${this.difference(axis)} = ${narrowSource(this.lane, `${code} - ${this.baseline(axis)}`)};`;
    return `${this.differs ? difference : ''} ${this.baseline(axis)} = ${code};`;
  }

  protected baseline(axis: number): string {
    return `${this.lane.form === 'float' ? 'numbers[k' : 'ints[i'} + ${this.baselineAt + axis}]`;
  }

  protected value(axis: number): string {
    if (this.wire.projection.kind !== 'fraction') return numberIn(this.column, axis);
    const max = numberIn(this.plan.of(this.wire.inputs[0]));
    const [part, step] = [numberIn(this.column), 1 / this.lane.multiplier];
    // The first and the last code are kept for empty and full.
    const between = `Math.min(Math.max(${part} / ${max}, ${step}), ${1 - step})`;
    return `(${max} > 0 && ${part} > 0 ? ${part} >= ${max} ? 1 : ${between} : 0)`;
  }

  protected code(axis: number): string {
    const { codec } = this.layout;
    if (isRotation(codec)) return `${this.source.call(packRotation)}(numbers, k + ${this.column.at})`;
    if (isPosition(codec)) return positionCodeSource(this.lane, this.value(axis));
    const { low, high } = this.lane;
    const code = codeSource(this.source, this.lane, this.value(axis));
    return codec.is.saturating ? `(z = ${code}, clamps += q >= ${literal(low)} && q <= ${high} ? 0 : 1, z)` : code;
  }

  private counted(code: string): string {
    return isPosition(this.layout.codec) ? `{ let outside = false; ${code} outOfBounds += outside ? 1 : 0; }` : code;
  }

  private difference(axis: number): string {
    return `e${this.layout.index}_${axis}`;
  }
}

/** No difference is held back for longer. */
const LONGEST_HOLD_SECONDS = 1;
/** A held difference counts its ticks in an int32's low half, and those since the last write in its high half. */
const HALF = 1 << 16;

/** Floats and headings. A difference within the threshold is held back, while it may be mere jitter. */
export class LazyLanes extends ExactLanes {
  /** 0 while nothing is held back. */
  private readonly held = `ints[i + ${this.plan.reserve('ints')}]`;
  private readonly trend =
    this.lane.form === 'float' && this.wire.threshold > 0
      ? new TrendSource(this.plan, this.layout.width, this.settleTicks)
      : undefined;

  override prime(): string {
    return `${super.prime()} ${this.held} = 0; ${this.trend?.prime() ?? ''}`;
  }

  override probe(): string {
    const { held, trend, dirty } = this;
    const send = `${this.mask} |= ${this.layout.mask};`;
    const axes = this.axes.map((axis) => ({ code: this.code(axis), baseline: this.baseline(axis) }));
    const hasSettled = `z >= ${this.settleTicks * HALF}`;
    const isOverdue = `((z & ${HALF - 1}) + 1) * seconds > ${LONGEST_HOLD_SECONDS}`;
    return `${this.declare()} if (${dirty} || ${held} !== 0) {
      const differs = ${axes.map(({ code, baseline }) => `!Object.is(${code}, ${baseline})`).join(' || ')};
      if (differs && (!(${this.isNear()}) || ${this.claimed} || out.settlesAll)) { ${send} ${trend?.largeStep() ?? ''} }
      else {
        ${trend ? `let runs = false; if (${dirty}) { ${trend.smallStep(axes, `${held} !== 0`)} }` : ''}
        z = ${held} = differs ? (${dirty} ? ${held} & ${HALF - 1} : ${held} + ${HALF}) + 1 : 0;
        if (differs && (${trend ? 'runs || ' : ''}${hasSettled} || ${isOverdue})) ${send}
        else if (differs) keep = true;
      }
    }`;
  }

  override commit(): string {
    const one = (axis: number): string => `{ const code = ${this.code(axis)}; ${this.advance(axis, 'code')} }`;
    return `if ((${this.mask} & ${this.layout.mask}) !== 0) { ${lines(this.axes, one)} ${this.held} = 0; }`;
  }

  private isNear(): string {
    const { threshold } = this.wire;
    if (this.lane.form === 'float') {
      const gaps = this.axes.map((axis) => `(q = ${this.value(axis)} - ${this.baseline(axis)}, q * q)`);
      return `${gaps.join(' + ')} <= ${threshold * threshold}`;
    }
    const turn = this.lane.multiplier;
    const gap = `q = ${scaledSource(this.lane, this.value(0))} - ${this.baseline(0)}`;
    return `(${gap}, Math.abs(q - Math.round(q / ${turn}) * ${turn}) <= ${(threshold / 360) * turn})`;
  }
}

/** Text, bytes, lists, structs and references: immutable values that their codec writes. */
export class WholeValue extends FieldSource {
  override changedAt = this.plan.reserve('ints');
  private readonly baseline = `objects[o + ${this.plan.reserveBaseline(this.wire, 'objects')}]`;
  private readonly current = `objects[o + ${this.column.at}]`;

  prime(): string {
    return `${this.baseline} = ${this.current}; ints[i + ${this.changedAt}] = tick;`;
  }

  probe(): string {
    const changed = `!${this.source.call(sameValue)}(${this.current}, ${this.baseline})`;
    return `if (${this.dirty} && ${changed}) { ${this.prime()} ${this.mask} |= ${this.layout.mask}; }`;
  }

  write(): string {
    const { source, layout } = this;
    // A datagram stands alone, so its text is always inline.
    const context = layout.section.unreliable ? 'out.inline' : this.context;
    return throughWriter(
      `${source.call(writeValue)}(w, ${source.ref(layout.codec, `${layout.name}Codec`)}, ${this.baseline}, ${context})`,
    );
  }
}

export class CollectionEdits extends FieldSource {
  override changedAt = this.plan.reserve('ints');
  private readonly collection = `/** @type {Collection} */ (objects[o + ${this.column.at}])`;

  prime(): string {
    return `${this.collection}.$sent(); ints[i + ${this.changedAt}] = tick;`;
  }

  probe(): string {
    const edited = `${this.dirty} && ${this.collection}.$edits?.length !== 0`;
    return `if (${edited}) { ints[i + ${this.changedAt}] = tick; ${this.mask} |= ${this.layout.mask}; }`;
  }

  write(_: Part, asChange: boolean): string {
    const layout = this.source.ref(this.layout, `${this.layout.name}Layout`);
    const [edits, whole] = [this.source.call(writeEdits), this.source.call(writeWhole)];
    // An owner that may edit it could be ahead of the server, so a server's edit replaces it whole.
    const writer = asChange ? edits : this.layout.writable ? whole : `(inStep ? ${edits} : ${whole})`;
    return throughWriter(`${writer}(w, ${layout}, ${this.collection}, ${this.context})`);
  }

  override finish(): string {
    return `if (${this.dirty}) ${this.collection}.$sent();`;
  }
}
