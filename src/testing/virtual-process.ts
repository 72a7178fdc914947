import type { VirtualTime } from './virtual-time.ts';

/** The simulated server's event loop. While it is blocked, its timers and its packets wait, and clients go on. */
export class VirtualProcess {
  /** In all. */
  busyMs = 0;
  private readonly time: VirtualTime;
  private readonly waiting: (() => void)[] = [];
  private blockedUntil = 0;

  constructor(time: VirtualTime) {
    this.time = time;
  }

  block(ms: number): void {
    const now = this.time.now();
    this.busyMs += ms;
    this.blockedUntil = Math.max(this.blockedUntil, now) + ms;
    this.time.after(this.blockedUntil - now, this.catchUp);
  }

  /** Counts work that takes no virtual time. */
  charge(ms: number): void {
    this.busyMs += ms;
  }

  readonly run = (task: () => void): void => {
    if (this.isBlocked || this.waiting.length > 0) this.waiting.push(task);
    else task();
  };

  readonly after = (ms: number, task: () => void): (() => void) => {
    let isWanted = true;
    const cancel = this.time.after(ms, () => this.run(() => isWanted && task()));
    return () => {
      isWanted = false;
      cancel();
    };
  };

  private get isBlocked(): boolean {
    // Sums of fractions may fall just short of the time that a timer was set for.
    return this.time.now() < this.blockedUntil - 1e-6;
  }

  private readonly catchUp = (): void => {
    while (!this.isBlocked && this.waiting.length > 0) this.waiting.shift()?.();
  };
}
