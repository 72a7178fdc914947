import type { ErrorReporter } from '../world/listeners.ts';

/** Far short of the stack's end, and far past what a game nests by design. */
const DEEPEST = 64;

interface Step {
  readonly length: number;
  readonly listeners: () => void;
  readonly finish: (() => void) | undefined;
}

/**
 * Runs listeners that set one another off. Past `DEEPEST` the rest of a chain waits for the stack to unwind, since
 * an overflow would strike in the middle of the engine's own work.
 */
export class Cascade {
  private readonly longest: number;
  private readonly report: ErrorReporter;
  private readonly waiting: Step[] = [];
  private depth = 0;
  /** The length of the chain that led to the step at the bottom of the stack. */
  private before = 0;
  private isCutOff = false;

  /** A chain that is longer than `longest`, or has more branches waiting than that, is taken for a circle. */
  constructor(longest: number, report: ErrorReporter) {
    this.longest = longest + DEEPEST;
    this.report = report;
  }

  /** `finish` runs after the listeners, also where those are cut off. */
  run(listeners: () => void, finish?: () => void): void {
    if (this.depth === DEEPEST && !this.isCutOff) {
      this.waiting.push({ length: this.before + this.depth, listeners, finish });
      return;
    }
    this.runStep(listeners, finish);
    if (this.depth > 0) return;
    for (let i = 0; i < this.waiting.length; i++) {
      this.before = this.waiting[i].length;
      this.runStep(this.waiting[i].listeners, this.waiting[i].finish);
    }
    this.waiting.length = this.before = 0;
    this.isCutOff = false;
  }

  private runStep(listeners: () => void, finish: (() => void) | undefined): void {
    this.depth++;
    try {
      if (!this.isCutOff && this.isCircle) this.cutOff();
      if (!this.isCutOff) listeners();
    } finally {
      this.depth--;
      finish?.();
    }
  }

  /** One that forks would use up the memory long before any of its branches grew too long. */
  private get isCircle(): boolean {
    return this.before >= this.longest || this.waiting.length >= this.longest;
  }

  private cutOff(): void {
    this.isCutOff = true;
    this.report(new RangeError('World listeners set one another off without end, and were cut off'));
  }
}
