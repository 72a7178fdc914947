/** How many of the latest gaps among datagrams are remembered. */
const KEPT_GAPS = 32;

/** What the headers of a connection's datagrams say of the packets that have not come. */
export class Arrivals {
  /** The tick of the latest state frame that is known to have been sent. */
  frameSent = -Infinity;
  /** How many datagrams were missing just ahead of those of each tick. */
  private readonly gaps = new Map<number, number>();
  /** That of the latest datagram. */
  tick = -Infinity;
  private next = 0;

  /** `sinceFrame` is one more than the ticks since the last frame, or 0 if that is long ago. */
  note(tick: number, number: number, sinceFrame: number): void {
    const { gaps } = this;
    const missing = (number - this.next) & 255;
    if (sinceFrame > 0) this.frameSent = Math.max(this.frameSent, tick + 1 - sinceFrame);
    if (tick < this.tick || (tick === this.tick && missing > 127)) return;
    if (missing > 0 && gaps.set(tick, (gaps.get(tick) ?? 0) + missing).size > KEPT_GAPS)
      gaps.delete(gaps.keys().next().value as number);
    this.tick = tick;
    this.next = number + 1;
  }

  /** How many of the ticks just before this one may have lost a datagram. */
  missedBefore(tick: number): number {
    let missed = this.gaps.get(tick) ?? 0;
    // Where a tick has several, the gap may have shown among its own.
    for (let earlier = tick - 1; this.gaps.has(earlier); earlier--) missed += this.gaps.get(earlier) as number;
    return missed;
  }
}
