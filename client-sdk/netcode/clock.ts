/** Arrivals are summed up in spans this long. Jitter is judged on all that are kept, the fastest path on the newest. */
const SPAN_MS = 500;
const KEPT_MS = 8000;
const NEWEST_MS = 2000;
/** Ticks behind the newest: one to interpolate across, and half of one to spare. */
const LEAST_DELAY = 1.5;
const MOST_JITTER_MS = 200;
/** The render time closes a gap over about this long, at between half and five quarters of real time. */
const CLOSING_MS = 400;
/** Farther behind than this, it jumps ahead. Farther ahead, it waits. */
const JUMP_MS = 1000;

/** The server's time as a client can know it. Neither of its ticks goes back, unless the client enters another room. */
export interface RoomClock {
  /** The tick that the server is on now, with its fraction. */
  readonly serverTick: number;
  /** The tick that `smooth` draws. */
  readonly renderTick: number;
  /** How far drawing is behind the newest state, in milliseconds. It grows with jitter. */
  readonly renderDelay: number;
  /** The length of a tick in milliseconds. An overloaded room lengthens it. */
  readonly tickMs: number;
}

/** An offset is a packet's time of arrival, less its tick in milliseconds. */
interface Span {
  readonly start: number;
  fastest: number;
  slowest: number;
}

export class TickClock implements RoomClock {
  tickMs = NaN;
  private readonly now: () => number;
  private readonly roundTrip: () => number;
  private spans: Span[] = [];
  private span: Span | undefined;
  private summed = false;
  private offset = NaN;
  private jitter = 0;
  private server = -Infinity;
  private render = NaN;
  private renderedAt = 0;

  constructor(now: () => number, roundTrip: () => number) {
    this.now = now;
    this.roundTrip = roundTrip;
  }

  get serverTick(): number {
    this.sumUp();
    return (this.server = Math.max(this.server, (this.now() - this.offset + this.roundTrip() / 2) / this.tickMs));
  }

  get renderDelay(): number {
    this.sumUp();
    return LEAST_DELAY * this.tickMs + this.jitter;
  }

  get renderTick(): number {
    this.sumUp();
    const now = this.now();
    const elapsed = now - this.renderedAt;
    const target = now - this.offset - this.renderDelay;
    const gap = target - (this.render * this.tickMs + elapsed);
    const skew = Math.max(-0.5, Math.min(0.25, gap / CLOSING_MS)) * elapsed;
    if (!(gap <= JUMP_MS)) this.render = target / this.tickMs;
    else if (gap > -JUMP_MS) this.render += (elapsed + (Math.abs(skew) < Math.abs(gap) ? skew : gap)) / this.tickMs;
    this.renderedAt = now;
    return this.render;
  }

  /** Each room counts its own ticks. */
  restart(tickMs: number): void {
    this.tickMs = tickMs;
    this.spans = [];
    this.span = undefined;
    this.server = -Infinity;
    this.render = NaN;
  }

  /** A packet of this tick has just arrived. The sums wait for a reader, so that decoding does not pay for them. */
  sample(tick: number, tickMs: number): void {
    const now = this.now();
    const offset = now - tick * tickMs;
    const { span } = this;
    if (!span || tickMs !== this.tickMs || now - span.start >= SPAN_MS) {
      this.span = { start: now, fastest: offset, slowest: offset };
      this.spans = [...this.spans.filter(({ start }) => tickMs === this.tickMs && now - start < KEPT_MS), this.span];
      this.tickMs = tickMs;
    } else if (offset < span.fastest) span.fastest = offset;
    else if (offset > span.slowest) span.slowest = offset;
    else return;
    this.summed = false;
  }

  private sumUp(): void {
    const { span, spans } = this;
    if (this.summed || !span) return;
    this.summed = true;
    this.offset = Math.min(...spans.map(({ start, fastest }) => (span.start - start < NEWEST_MS ? fastest : Infinity)));
    // The second slowest, so that one hiccup does not cost seconds of delay.
    const [slowest, second = slowest] = spans.map((each) => each.slowest).sort((a, b) => b - a);
    this.jitter = Math.max(0, Math.min(second - this.offset, MOST_JITTER_MS));
  }
}
