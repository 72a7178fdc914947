/** For how long after a hold-up its packets may still be arriving. */
const DRAIN_MS = 2000;

/** How much of what a client sent at a steady rate may now arrive at once, as something held it up. */
export class Backlog {
  private readonly mostMs: number;
  private heldMs = 0;
  private drainedAt = -Infinity;

  constructor(mostMs: number) {
    this.mostMs = mostMs;
  }

  /** A hold-up of this length has just ended. */
  add(ms: number, now: number): void {
    this.heldMs = Math.min(this.mostMs, this.seconds(now) * 1000 + ms);
    this.drainedAt = now + DRAIN_MS;
  }

  seconds(now: number): number {
    return now < this.drainedAt ? this.heldMs / 1000 : 0;
  }
}
