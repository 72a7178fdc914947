import type { VirtualTime } from './virtual-time.ts';

/** No answer came, as opposed to a refusal. */
export class Unreachable extends Error {}

/** A simulated server's event loop. While it is blocked, its timers and its packets wait, and clients go on. */
export class VirtualProcess {
  /** In all. */
  busyMs = 0;
  isDead = false;
  private readonly time: VirtualTime;
  private readonly waiting: (() => void)[] = [];
  private readonly mourners = new Set<() => void>();
  private blockedUntil = 0;
  private pauses = 0;

  constructor(time: VirtualTime) {
    this.time = time;
  }

  get isPaused(): boolean {
    return this.pauses > 0;
  }

  block(ms: number): void {
    const now = this.time.now();
    this.busyMs += ms;
    this.blockedUntil = Math.max(this.blockedUntil, now) + ms;
    this.time.after(this.blockedUntil - now, this.catchUp);
  }

  /** Blocks it until the function that this returns is called. */
  pause(): () => void {
    let isOver = false;
    this.pauses++;
    return () => {
      if (!isOver) this.pauses--;
      isOver = true;
      this.time.after(0, this.catchUp);
    };
  }

  /** Nothing that waits for it, or is given to it later, ever runs. */
  kill(): void {
    this.isDead = true;
    this.waiting.length = 0;
    for (const mourn of this.mourners) mourn();
  }

  /** Counts work that takes no virtual time. */
  charge(ms: number): void {
    this.busyMs += ms;
  }

  readonly run = (task: () => void): void => {
    if (this.isDead) return;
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

  /** Has it do some work for another process, which hears of its death as of a broken connection. */
  ask<Value>(work: () => Promise<Value>): Promise<Value> {
    return new Promise((resolve, reject) => {
      const mourn = (): void => reject(new Unreachable("the room's process has died"));
      if (this.isDead) return mourn();
      this.mourners.add(mourn);
      this.run(async () => {
        await work().then(resolve, reject);
        this.mourners.delete(mourn);
      });
    });
  }

  private get isBlocked(): boolean {
    // Sums of fractions may fall just short of the time that a timer was set for.
    return this.isPaused || this.time.now() < this.blockedUntil - 1e-6;
  }

  private readonly catchUp = (): void => {
    while (!this.isBlocked && this.waiting.length > 0) this.waiting.shift()?.();
  };
}
