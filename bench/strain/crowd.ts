import type { Subject, Workload } from '../workloads.mjs';

export type MakeSubject = (workload: Workload) => Subject;

const SIZE = 256;
const ERROR = 0.01;

/** Units that everyone sees, and their true positions to hold a replica against. */
export class Crowd {
  readonly subject: Subject;
  private readonly x: Float64Array;
  private readonly z: Float64Array;
  private steps = 0;

  constructor(makeSubject: MakeSubject, units: number) {
    this.subject = makeSubject({
      units,
      viewers: 0,
      size: SIZE,
      radius: 0,
      moving: 1,
      turn: 1,
      churn: 0,
      error: ERROR,
    });
    this.x = Float64Array.from({ length: units }, (_, i) => 20 + (i % 100));
    this.z = Float64Array.from({ length: units }, (_, i) => 20 + ((i / 100) % 100));
    for (let i = 0; i < units; i++) this.subject.spawn(i, this.x[i], 1, this.z[i], 0, 'wolf');
    this.subject.flush();
  }

  /** Whether viewer 0 has every unit where it is. */
  get isExact(): boolean {
    return this.x.every((x, i) => {
      const seen = this.subject.read(i);
      return seen !== undefined && Math.hypot(seen.x - x, seen.z - this.z[i]) <= ERROR;
    });
  }

  join(viewers: number): void {
    for (let viewer = 0; viewer < viewers; viewer++) this.subject.join(viewer, viewer);
  }

  /** Every unit takes a small step, after a jump of so many metres. Returns the server's time and the bytes. */
  tick(jump = 0): { ms: number; bytes: number } {
    const { subject, x, z } = this;
    this.steps++;
    for (let i = 0; i < x.length; i++) {
      x[i] += jump + 0.1 * Math.sin(this.steps + i);
      z[i] += jump + 0.1 * Math.cos(this.steps + i);
    }
    const start = performance.now();
    for (let i = 0; i < x.length; i++) subject.move(i, x[i], 1, z[i], 0);
    const bytes = subject.flush();
    const ms = performance.now() - start;
    subject.deliver();
    return { ms, bytes };
  }

  /** The median time and the mean bytes of a tick. */
  play(ticks: number): { ms: number; bytes: number } {
    const played = Array.from({ length: ticks }, () => this.tick());
    const bytes = played.reduce((sum, tick) => sum + tick.bytes, 0) / ticks;
    return { ms: played.map(({ ms }) => ms).sort((a, b) => a - b)[ticks >> 1], bytes };
  }
}
