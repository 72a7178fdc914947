import type { RowPlan } from '../../world/columns.ts';

// A row keeps one int32: the low bits of the tick of the last step, above four bits for each axis. Those are 0 for an
// axis that has been at rest, and otherwise its direction and the step that is next due to be sent, counted from 1.

const TICK_SHIFT = 12;
const AXES = (1 << TICK_SHIFT) - 1;
/** All of an axis's bits: it has been moving too fast for its direction to matter. */
const UNDER_WAY = 15;
const DOWNWARDS = 8;
const COUNT = 7;
/** The steps one way that make a run, after a rest and after a turn. Noise takes four on one tick in 60. */
const RUN_AFTER_REST = 2;
const RUN_AFTER_TURN = 4;

/** Fragments that tell a float which keeps moving one way from one that jitters. They use `q` and `z` for scratch. */
export class TrendSource {
  private readonly state: string;
  /** Only up to date while a difference is held back. Otherwise the value before is the baseline. */
  private readonly previousAt: number;
  private readonly settleTicks: number;

  constructor(plan: RowPlan, axes: number, settleTicks: number) {
    this.state = `ints[i + ${plan.reserve('ints')}]`;
    this.previousAt = plan.reserve('numbers', axes);
    this.settleTicks = settleTicks;
  }

  prime(): string {
    return `${this.state} = 0;`;
  }

  /** For a step beyond the threshold. One that follows a step on the tick before leaves it under way. */
  largeStep(): string {
    const { state } = this;
    return `z = tick << ${TICK_SHIFT}; ${state} = (z - ${state} - 1) >>> ${TICK_SHIFT} === 0 ? z | ${AXES} : z;`;
  }

  /** For any other write. It sets `runs` if the step is part of a run. */
  smallStep(axes: readonly { code: string; baseline: string }[], isHeld: string): string {
    const { state } = this;
    const one = ({ code, baseline }: (typeof axes)[number], axis: number): string => {
      const [previous, shift] = [`numbers[k + ${this.previousAt + axis}]`, axis * 4];
      return `q = ${code} - (${isHeld} ? ${previous} : ${baseline}); ${previous} = ${code};
        if (q !== 0) {
          const was = (z >> ${shift}) & ${UNDER_WAY}, way = q < 0 ? ${DOWNWARDS} : 0;
          const count = was === 0 ? ${RUN_AFTER_REST} : was === ${UNDER_WAY} ? 1
            : (was & ${DOWNWARDS}) !== way ? ${RUN_AFTER_TURN} : Math.max(1, (was & ${COUNT}) - 1);
          z ^= (was ^ (way | count)) << ${shift};
          if (count === 1) runs = true;
        }`;
    };
    const age = `((tick << ${TICK_SHIFT}) - (${state} & ${~AXES})) >>> ${TICK_SHIFT}`;
    return `z = ${age} > ${this.settleTicks} ? 0 : ${state} & ${AXES};
      ${axes.map(one).join('\n')}
      ${state} = (tick << ${TICK_SHIFT}) | z;`;
  }
}
