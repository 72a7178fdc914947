import type { Environment } from './environment.ts';
import { Pace } from './pace.ts';

/** Calls `tick` at a steady rate. A tick that overruns is not made up for: the next simply starts late. */
export class Ticker {
  readonly pace: Pace;
  private readonly environment: Environment;
  private readonly nominalMs: number;
  private readonly tick: () => void;
  private readonly ticked: (workMs: number, lateMs: number) => void;
  private dueAt = 0;
  /** How long after it is due the next tick starts, to go with other rooms'. */
  private offsetMs = 0;
  private cancel: (() => void) | undefined;

  constructor(
    environment: Environment,
    nominalMs: number,
    mostDilation: number,
    tick: () => void,
    ticked: (workMs: number, lateMs: number) => void,
  ) {
    this.environment = environment;
    this.nominalMs = nominalMs;
    this.pace = new Pace(nominalMs, mostDilation, environment.load);
    this.tick = tick;
    this.ticked = ticked;
  }

  start(): void {
    const { environment } = this;
    this.dueAt = environment.now();
    this.offsetMs = environment.gathering?.add(this.dueAt, this.nominalMs) ?? 0;
    this.schedule();
  }

  stop(): void {
    if (!this.cancel) return;
    this.environment.gathering?.remove(this.nominalMs);
    this.cancel();
    this.cancel = undefined;
  }

  private schedule(): void {
    const now = this.environment.now();
    this.dueAt = Math.max(this.dueAt + this.pace.periodMs, now - this.offsetMs);
    this.cancel = this.environment.after(this.dueAt + this.offsetMs - now, this.run);
  }

  private readonly run = (): void => {
    const { environment, pace, dueAt, offsetMs } = this;
    const lateMs = Math.max(0, environment.now() - dueAt - offsetMs);
    const workMs = environment.measure(this.tick);
    pace.record(workMs, lateMs);
    this.offsetMs = environment.gathering?.nextOffset(offsetMs, dueAt, pace.periodMs, workMs, lateMs) ?? 0;
    this.ticked(workMs, lateMs);
    if (this.cancel) this.schedule();
  };
}
