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

/** The server's time as a client can know it. Neither of its ticks ever goes back. */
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
  tickMs: number;
  private readonly now: () => number;
  private readonly roundTrip: () => number;
  private spans: Span[] = [];
  private offset = NaN;
  private jitter = 0;
  private server = -Infinity;
  private render = NaN;
  private renderedAt = 0;

  constructor(tickMs: number, now: () => number, roundTrip: () => number) {
    this.tickMs = tickMs;
    this.now = now;
    this.roundTrip = roundTrip;
  }

  get serverTick(): number {
    return (this.server = Math.max(this.server, (this.now() - this.offset + this.roundTrip() / 2) / this.tickMs));
  }

  get renderDelay(): number {
    return LEAST_DELAY * this.tickMs + this.jitter;
  }

  get renderTick(): number {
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

  /** A packet of this tick has just arrived. */
  sample(tick: number, tickMs: number): void {
    const now = this.now();
    const offset = now - tick * tickMs;
    if (tickMs !== this.tickMs) this.spans = [];
    this.tickMs = tickMs;
    let span = this.spans.at(-1);
    if (!span || now - span.start >= SPAN_MS) {
      span = { start: now, fastest: offset, slowest: offset };
      this.spans = [...this.spans.filter(({ start }) => now - start < KEPT_MS), span];
    } else if (offset >= span.fastest && offset <= span.slowest) {
      return;
    }
    span.fastest = Math.min(span.fastest, offset);
    span.slowest = Math.max(span.slowest, offset);
    this.offset = Math.min(...this.spans.map(({ start, fastest }) => (now - start < NEWEST_MS ? fastest : offset)));
    // The second slowest, so that one hiccup does not cost seconds of delay.
    const [slowest, second = slowest] = this.spans.map((each) => each.slowest).sort((a, b) => b - a);
    this.jitter = Math.max(0, Math.min(second - this.offset, MOST_JITTER_MS));
  }
}
