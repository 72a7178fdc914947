/** The share of the gap by which each late packet pulls the estimate back, so that it follows a slower path. */
const DRIFT = 0.01;
/** How much of the worst recent lateness is remembered from one packet to the next. */
const JITTER_MEMORY = 0.995;
/** Ticks behind the newest: one to interpolate across, and half of one to spare. */
const LEAST_DELAY = 1.5;
const MOST_JITTER_MS = 200;
/** The render time runs at most this much faster or slower than real time while it closes a gap. */
const MOST_SKEW = 0.2;
/** Farther behind than this, it jumps ahead. */
const JUMP_MS = 1000;

/** The server's time as a client can know it. All times are in ticks unless they say otherwise. */
export interface RoomClock {
  /** The tick that the server is on now, with its fraction. */
  readonly serverTick: number;
  /** The tick that `smooth` draws. It never goes back. */
  readonly renderTick: number;
  /** How far drawing is behind the newest state, in milliseconds. It grows with jitter. */
  readonly renderDelay: number;
  /** The length of a tick in milliseconds. An overloaded room lengthens it. */
  readonly tickMs: number;
}

export class TickClock implements RoomClock {
  tickMs: number;
  private readonly now: () => number;
  private readonly roundTrip: () => number;
  /** The tick that would arrive at `anchoredAt` if it took the fastest path. */
  private anchor = NaN;
  private anchoredAt = 0;
  private lateness = 0;
  private render = NaN;
  private renderedAt = 0;

  constructor(tickMs: number, now: () => number, roundTrip: () => number) {
    this.tickMs = tickMs;
    this.now = now;
    this.roundTrip = roundTrip;
  }

  get serverTick(): number {
    return this.arriving(this.now()) + this.roundTrip() / 2 / this.tickMs;
  }

  get renderDelay(): number {
    return LEAST_DELAY * this.tickMs + Math.min(this.lateness * this.tickMs, MOST_JITTER_MS);
  }

  get renderTick(): number {
    const now = this.now();
    const target = this.arriving(now) - this.renderDelay / this.tickMs;
    const elapsed = (now - this.renderedAt) / this.tickMs;
    const gap = target - (this.render + elapsed);
    const skew = Math.max(-MOST_SKEW, Math.min(MOST_SKEW, gap / 4)) * elapsed;
    const far = Math.abs(gap) * this.tickMs > JUMP_MS;
    if (Number.isNaN(gap) || (far && gap > 0)) this.render = target;
    else if (!far) this.render += elapsed + (Math.abs(skew) < Math.abs(gap) ? skew : gap);
    this.renderedAt = now;
    return this.render;
  }

  /** A packet of this tick has just arrived. */
  sample(tick: number, tickMs: number): void {
    const now = this.now();
    const expected = this.arriving(now);
    const late = expected - tick;
    // A server that stopped for a while has really fallen behind, and is not merely late.
    const restarts = !(late > 0) || late * tickMs > JUMP_MS || tickMs !== this.tickMs;
    this.anchor = restarts ? tick : expected - late * DRIFT;
    this.anchoredAt = now;
    this.tickMs = tickMs;
    this.lateness = Math.max(restarts ? 0 : late, this.lateness * JITTER_MEMORY);
  }

  private arriving(now: number): number {
    return this.anchor + (now - this.anchoredAt) / this.tickMs;
  }
}
