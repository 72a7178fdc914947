/** A second's worth at 200 kbit/s, which is all that a link is trusted with until it has shown more. */
const FIRST_WINDOW = 24 * 1024;
const LEAST_WINDOW = 512;
const MOST_GROWTH = 3;
const RECOVERY = 1.5;
/** On top of the round trip, in milliseconds: the queue that the window aims at, and one that shows a slow link. */
const QUEUE_MS = 400;
const SLOW_MS = 200;
const CLEAR_MS = 100;
/** A long link's round trip varies more, by up to this. */
const MOST_SLACK_MS = 150;
/** After so long with every acknowledgement late, the route may have got longer. */
const PROBE_AFTER_MS = 4000;

/** What was on its way as a frame was sent, that frame included. */
export interface Flight {
  readonly inFlight: number;
  /** For how long the link had been carrying those bytes already. */
  readonly headStartMs: number;
  readonly isProbe: boolean;
}

/** How many bytes may be in flight to one client: what its link delivers in a round trip and a short queue. */
export class SendWindow {
  private size: number;
  /** The round trip with nothing queued. Undefined until it has been measured. */
  private baseMs: number | undefined;
  private lastMs = 0;
  /** Since when no acknowledgement has been on time. */
  private lateSince = Infinity;
  private probing = false;

  constructor(first = FIRST_WINDOW) {
    this.size = first;
  }

  get bytes(): number {
    return this.probing ? LEAST_WINDOW : this.size;
  }

  /** Bytes a second, if the window is what holds the client back. */
  get rate(): number {
    return (this.size * 1000) / this.targetMs;
  }

  /** A queue looks like a longer route. To tell them apart, the link is left to empty, and sent one small frame. */
  get wantsProbe(): boolean {
    return this.probing;
  }

  /** How long a full window takes to be acknowledged. */
  get targetMs(): number {
    const base = this.baseMs ?? 0;
    return base + Math.min(base / 2, MOST_SLACK_MS) + QUEUE_MS;
  }

  /** Whether the last acknowledgement, or one that has been awaited for so long, shows a queue. */
  isCongested(awaitedMs: number): boolean {
    return Math.max(this.lastMs, awaitedMs) > this.targetMs - QUEUE_MS + SLOW_MS;
  }

  measureRoundTrip(ms: number): void {
    this.baseMs = Math.min(this.baseMs ?? ms, ms);
  }

  /** Nothing is in flight. */
  noteEmpty(): void {
    this.lastMs = 0;
  }

  noteProbeSent(): void {
    this.probing = false;
    this.lateSince = Infinity;
  }

  /** The last of its bytes was acknowledged after so long. */
  sample({ inFlight, headStartMs, isProbe }: Flight, ms: number, now: number): void {
    const base = isProbe ? ms : Math.min(this.baseMs ?? ms, ms);
    const isClear = ms <= base + CLEAR_MS;
    this.baseMs = base;
    this.lateSince = isClear ? Infinity : Math.min(this.lateSince, now);
    this.probing = now - this.lateSince > PROBE_AFTER_MS;
    if (isProbe) return;
    // A small frame at the end of a queue that has nearly drained is answered at once, however slow the link.
    this.lastMs = Math.max(ms, Math.min(this.lastMs, headStartMs + ms));
    const ratio = this.targetMs / ms;
    const proven = inFlight * Math.min(this.targetMs / this.lastMs, MOST_GROWTH);
    // A client that is sent little never shows what its link can carry, so one late packet must not be held against it.
    const recovered = this.lastMs <= base + CLEAR_MS ? Math.min(this.size * RECOVERY, FIRST_WINDOW) : 0;
    this.size = ratio < 1 ? Math.max(inFlight * ratio, LEAST_WINDOW) : Math.max(this.size, proven, recovered);
  }
}
