/** A second with this many times all that a client may be refused in `seconds` ends it at once. */
const FLOOD = 32;

/** Tells a burst of refusals, which honest clients cause, from a flood that goes on. */
export class RefusalMeter {
  private windowStart = -Infinity;
  private count = 0;
  private windowsOver = 0;

  /** Returns true once more than `perSecond` have come in each of `seconds` seconds in a row. */
  add(now: number, perSecond: number, seconds: number): boolean {
    const elapsed = now - this.windowStart;
    if (elapsed >= 1000) {
      const continues = elapsed < 2000 && this.count > perSecond;
      this.windowsOver = continues ? this.windowsOver + 1 : 0;
      this.windowStart = continues ? this.windowStart + 1000 : now;
      this.count = 0;
    }
    this.count++;
    return (this.count > perSecond && this.windowsOver + 1 >= seconds) || this.count > perSecond * seconds * FLOOD;
  }
}
