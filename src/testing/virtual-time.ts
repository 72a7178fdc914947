import type { Clockwork } from '../../client-sdk/connection/dialer.ts';

interface Timer {
  readonly at: number;
  run: (() => void) | undefined;
}

/** A clock that moves only when it is told to, straight to the next timer. */
export class VirtualTime implements Clockwork {
  private time = 0;
  /** Latest first. Timers that are due together run in the order that they were set. */
  private readonly timers: Timer[] = [];

  readonly now = (): number => this.time;

  readonly after = (ms: number, run: () => void): (() => void) => {
    const timer: Timer = { at: this.time + Math.max(0, ms), run };
    let low = 0;
    for (let high = this.timers.length; low < high; ) {
      const middle = (low + high) >> 1;
      if (this.timers[middle].at > timer.at) low = middle + 1;
      else high = middle;
    }
    this.timers.splice(low, 0, timer);
    return () => {
      timer.run = undefined;
    };
  };

  /** When the next timer is due. */
  get next(): number {
    while (this.timers.length > 0 && !this.timers.at(-1)?.run) this.timers.pop();
    return this.timers.at(-1)?.at ?? Infinity;
  }

  /** Moves to `time`, and runs all that is due by then. */
  runUntil(time: number): void {
    while (this.next <= time) {
      const { at, run } = this.timers.pop() as Timer;
      this.time = Math.max(this.time, at);
      run?.();
    }
    this.time = Math.max(this.time, time);
  }

  clear(): void {
    this.timers.length = 0;
  }
}
