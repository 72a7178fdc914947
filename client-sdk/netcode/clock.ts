import { EXTRAPOLATION_MS } from '../../src/protocol/segments.ts';

/** Arrivals are summed up in spans this long. Jitter is judged on all that are kept, the fastest path on the newest. */
const SPAN_MS = 500;
const KEPT_MS = 8000;
const NEWEST_MS = 2000;
/** Ticks behind the newest: one to interpolate across, and half of one to spare. */
const LEAST_DELAY = 1.5;
const MOST_JITTER_MS = 200;
/** A lasting change of delay that is shorter than this, or than a tick, is taken up as the fastest arrivals grow old. */
const LEAST_SHIFT_MS = 50;
/** The render time closes a gap over about this long, at between half and five quarters of real time. */
const CLOSING_MS = 400;
/** Farther behind than this, it jumps ahead. Farther ahead, it waits. */
const JUMP_MS = 1000;
/** When a steady stream of news has stopped for this long, it has ended. */
const LONGEST_HOLD_UP_MS = 500;
/** A message says in 256ths of a tick what its sender was drawing. */
const inSteps = (tick: number): number => Math.floor(tick * 256 + 1e-6) / 256;

/** The server's time as a client can know it. Neither of its ticks goes back, unless the client enters another room. */
export interface RoomClock {
  /** The tick that the server is on now, with its fraction. */
  readonly serverTick: number;
  /** The tick that `smooth` and `drawn` give. It stands still until the code that has read it returns. */
  readonly renderTick: number;
  /** How far drawing is behind the newest state, in milliseconds. It grows with jitter. */
  readonly renderDelay: number;
  /** The length of a tick in milliseconds. An overloaded room lengthens it. */
  readonly tickMs: number;
  /**
   * False by default: when news is late, drawing waits for it, and so never shows what the server did not have. While
   * it is true, drawing goes on for up to 250 ms, with `motion()` following its last segment.
   */
  extrapolates: boolean;
}

/** An offset is a packet's time of arrival, less its tick in milliseconds. */
interface Span {
  readonly start: number;
  fastest: number;
  slowest: number;
}

const fastestOf = (spans: readonly Span[]): number => Math.min(...spans.map(({ fastest }) => fastest));

export class TickClock implements RoomClock {
  tickMs = NaN;
  extrapolates = false;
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
  private shown = -Infinity;
  /** How far `shown` has run on into a silence. */
  private unknown = 0;
  /** `shown`, or NaN if that is to be worked out again. */
  private pinned = NaN;
  private known = -Infinity;
  private isOverdue = false;
  /** The last silence. Nothing happened in it, so drawing that is late can leave it out. */
  private quietFrom = Infinity;
  private quietTo = 0;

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
    return Number.isNaN(this.pinned) ? this.pin() : this.pinned;
  }

  /** The render time, but in a silence the last tick that is known. The server may have stalled there. */
  get drawnTick(): number {
    return this.renderTick - this.unknown;
  }

  /** What a message says that its sender saw. In a true silence that is the render time, as fields that are not sent go on. */
  get seenTick(): number {
    const { renderTick, drawnTick, known } = this;
    const mayBeLate = known - this.quietTo > 2 && (renderTick - known) * this.tickMs < LONGEST_HOLD_UP_MS;
    return this.isOverdue || mayBeLate || drawnTick < known ? drawnTick : renderTick;
  }

  /** All news up to this tick has come. `isOverdue` says that more is certain to follow. */
  know(tick: number, isOverdue: boolean): void {
    if (tick - 1 > this.known && !this.isOverdue) {
      this.quietFrom = this.known;
      this.quietTo = tick - 1;
    }
    this.known = Math.max(this.known, tick);
    this.isOverdue = isOverdue;
    this.pinned = NaN;
  }

  /** Nothing before this tick can be drawn. */
  skipTo(tick: number): void {
    if (this.drawnTick >= tick) return;
    this.render = tick;
    this.pin();
  }

  readonly unpin = (): void => {
    this.pinned = NaN;
  };

  /** Each room counts its own ticks. */
  restart(tickMs: number): void {
    this.tickMs = tickMs;
    this.spans = [];
    this.offset = NaN;
    this.span = undefined;
    this.server = -Infinity;
    this.render = this.pinned = NaN;
    this.known = this.shown = -Infinity;
    this.quietFrom = Infinity;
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

  /** One frame of a game reads the clock many times, and must be of one moment. */
  private pin(): number {
    this.sumUp();
    const { render, tickMs } = this;
    const now = this.now();
    const elapsed = now - this.renderedAt;
    const target = now - this.offset - this.renderDelay;
    const gap = target - (render * tickMs + elapsed);
    const skew = Math.max(-0.5, Math.min(0.25, gap / CLOSING_MS)) * elapsed;
    let next = render;
    if (!(gap <= JUMP_MS)) next = target / tickMs;
    else if (gap > -JUMP_MS) next += (elapsed + (Math.abs(skew) < Math.abs(gap) ? skew : gap)) / tickMs;
    if (render >= this.quietFrom) next = Math.max(next, Math.min(target / tickMs, this.quietTo));
    const limit = this.known + (this.extrapolates ? EXTRAPOLATION_MS / tickMs : 0);
    const reached = Math.min(next, limit);
    if (reached > render || (Number.isNaN(render) && reached > -Infinity)) this.render = reached;
    const drawn = inSteps(this.render);
    if (drawn > this.shown) this.shown = drawn;
    // A game may time things by the render tick, so it runs on where there is merely no news.
    if (next > limit && !this.isOverdue) this.shown = Math.max(this.shown, inSteps(target / tickMs));
    this.unknown = this.shown - drawn;
    this.renderedAt = now;
    queueMicrotask(this.unpin);
    return (this.pinned = this.shown);
  }

  private sumUp(): void {
    const { span, spans } = this;
    if (this.summed || !span) return;
    this.summed = true;
    this.followShift();
    this.offset = Math.min(...spans.map(({ start, fastest }) => (span.start - start < NEWEST_MS ? fastest : Infinity)));
    // The second slowest, so that one hiccup does not cost seconds of delay.
    const [slowest, second = slowest] = spans.map((each) => each.slowest).sort((a, b) => b - a);
    this.jitter = Math.max(0, Math.min(second - this.offset, MOST_JITTER_MS));
  }

  /**
   * Packets that are held up come in a burst, whose last is on time. If a whole span has been late or early, then
   * the path has changed, or the server has lost time, and what came before says only how much arrivals vary.
   */
  private followShift(): void {
    const { spans, tickMs } = this;
    const [earlier, latest] = [spans.slice(0, -2), spans.slice(-2)];
    const fastest = fastestOf(latest);
    const rise = fastest - fastestOf(earlier.slice(-3));
    // The span in which it fell has arrivals of both kinds.
    const fall =
      earlier.length > 1 ? fastestOf(earlier.slice(-4, -1)) - Math.max(...latest.map(({ slowest }) => slowest)) : 0;
    if (Math.max(rise, fall) <= Math.max(tickMs, LEAST_SHIFT_MS)) return;
    for (const span of earlier) {
      span.slowest += fastest - span.fastest;
      span.fastest = fastest;
    }
  }
}
