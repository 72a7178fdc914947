/** Two thirds of a second at 200 kbit/s, which is all that a link is trusted with until it has shown more. */
const FIRST_WINDOW = 16 * 1024;
const LEAST_WINDOW = 512;
const COLLAPSED_WINDOW = 2048;
const MOST_GROWTH = 3;
const CLEAR_GROWTH = 2;
const RECOVERY = 1.5;
/** A fixed step up, against a shrinking in proportion, evens out the clients that share a link. */
const STEP_BYTES = 128;
/** On top of the round trip, in milliseconds: the queue that the window aims at, and one that shows a slow link. */
const QUEUE_MS = 350;
const SLOW_MS = 175;
const CLEAR_MS = 100;
/**
 * Clients that share a link take each other's queue for the round trip, and would outbid each other for ever. So all
 * stop at this target, unless their round trip alone needs more.
 */
const CEILING_MS = 650;
const LEAST_HEADROOM = 1.35;
/** After so long with every acknowledgement late, the route may have got longer. The wait grows with each probe. */
const FIRST_PROBE_MS = 4000;
const LONGEST_PROBE_GAP_MS = 64_000;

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
  private probeAfterMs = FIRST_PROBE_MS;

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
    return Math.max(Math.min(base + QUEUE_MS, CEILING_MS), base * LEAST_HEADROOM);
  }

  /** Whether the last acknowledgement, or one that has been awaited for so long, shows a queue. */
  isCongested(awaitedMs: number): boolean {
    const base = this.baseMs ?? 0;
    return Math.max(this.lastMs, awaitedMs) > base + Math.min(SLOW_MS, (this.targetMs - base) * 0.7);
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
    this.probeAfterMs = Math.min(this.probeAfterMs * 4, LONGEST_PROBE_GAP_MS);
  }

  /** The last of its bytes was acknowledged after so long. */
  sample({ inFlight, headStartMs, isProbe }: Flight, ms: number, now: number): void {
    const base = isProbe ? this.baseAfterProbe(ms) : Math.min(this.baseMs ?? ms, ms);
    const isClear = ms <= base + CLEAR_MS;
    this.baseMs = base;
    this.lateSince = isClear ? Infinity : Math.min(this.lateSince, now);
    if (isClear && !isProbe && inFlight < this.size / 2) this.probeAfterMs = FIRST_PROBE_MS;
    this.probing = now - this.lateSince > (this.size <= COLLAPSED_WINDOW ? FIRST_PROBE_MS : this.probeAfterMs);
    if (isProbe) return;
    // A small frame at the end of a queue that has nearly drained is answered at once, however slow the link.
    this.lastMs = Math.max(ms, Math.min(this.lastMs, headStartMs + ms));
    const ratio = this.targetMs / ms;
    const showsNoQueue = this.lastMs <= base + CLEAR_MS;
    const growth = Math.max(this.targetMs / this.lastMs, showsNoQueue ? CLEAR_GROWTH : 0);
    const proven = inFlight * Math.min(growth, MOST_GROWTH) + STEP_BYTES;
    // A client that is sent little never shows what its link can carry, so one late packet must not be held against it.
    const recovered = showsNoQueue ? Math.min(this.size * RECOVERY, FIRST_WINDOW) : 0;
    this.size = ratio < 1 ? Math.max(inFlight * ratio, LEAST_WINDOW) : Math.max(this.size, proven, recovered);
  }

  /** It passes the ceiling only for a client that sends next to nothing, and is late all the same. */
  private baseAfterProbe(ms: number): number {
    if (this.size <= COLLAPSED_WINDOW && ms > this.targetMs) return ms;
    return Math.min(ms, Math.max(this.baseMs ?? 0, CEILING_MS / LEAST_HEADROOM));
  }
}
