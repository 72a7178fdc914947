/** A token bucket, on a time in milliseconds. It starts full. */
export class RateLimit {
  burst: number;
  readonly perMs: number;
  private tokens: number;
  private filledAt: number;

  constructor(perSecond: number, burst: number, now: number, tokens = burst) {
    this.perMs = perSecond / 1000;
    this.burst = burst;
    this.tokens = tokens;
    this.filledAt = now;
  }

  available(now: number): number {
    this.tokens = Math.min(this.burst, this.tokens + Math.max(0, now - this.filledAt) * this.perMs);
    this.filledAt = now;
    return this.tokens;
  }

  /** May leave it in debt, by up to so many seconds' worth. */
  spend(amount: number, debtSeconds = 0): void {
    this.tokens = Math.max(this.tokens - amount, -debtSeconds * 1000 * this.perMs);
  }

  take(now: number, amount = 1): boolean {
    // Sums of fractions fall just short of whole numbers, which would refuse a client that keeps exactly to its rate.
    if (this.available(now) + 1e-6 < amount) return false;
    this.tokens -= amount;
    return true;
  }
}
