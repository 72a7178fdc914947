import type { Environment } from './environment.ts';
import { Pace } from './pace.ts';

/** Calls `tick` at a steady rate. A tick that overruns is not made up for: the next simply starts late. */
export class Ticker {
  readonly pace: Pace;
  private readonly environment: Environment;
  private readonly tick: () => void;
  private readonly ticked: (workMs: number, lateMs: number) => void;
  private dueAt = 0;
  private cancel: (() => void) | undefined;

  constructor(
    environment: Environment,
    nominalMs: number,
    mostDilation: number,
    tick: () => void,
    ticked: (workMs: number, lateMs: number) => void,
  ) {
    this.environment = environment;
    this.pace = new Pace(nominalMs, mostDilation, environment.load);
    this.tick = tick;
    this.ticked = ticked;
  }

  start(): void {
    this.dueAt = this.environment.now();
    this.schedule();
  }

  stop(): void {
    this.cancel?.();
    this.cancel = undefined;
  }

  private schedule(): void {
    const now = this.environment.now();
    this.dueAt = Math.max(this.dueAt + this.pace.periodMs, now);
    this.cancel = this.environment.after(this.dueAt - now, this.run);
  }

  private readonly run = (): void => {
    const lateMs = Math.max(0, this.environment.now() - this.dueAt);
    const workMs = this.environment.measure(this.tick);
    this.pace.record(workMs, lateMs);
    this.ticked(workMs, lateMs);
    if (this.cancel) this.schedule();
  };
}
