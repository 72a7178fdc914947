/** Light rooms tick at instants that are at most this far apart. */
const LONGEST_GAP_MS = 25;
/** Fewer rooms have too little to gain. */
const FEWEST_ROOMS = 4;
/** Shares of a tick's length: a room that works for longer, or starts later, goes back to its own time. */
const LIGHT = 1 / 50;
const LATE = 1 / 4;
/** The share by which one tick may be longer or shorter while a room moves. */
const DRIFT = 1 / 100;

/**
 * Brings the ticks of a process's light rooms together, so that it wakes once for many and runs them on warm caches.
 * Each keeps its own timer, and its own due times: it only starts a little before or after them.
 */
export class Gathering {
  private rooms = 0;

  /** Returns the offset of the room's first tick. */
  add(dueAt: number, periodMs: number): number {
    this.rooms++;
    return this.offsetOf(dueAt, periodMs);
  }

  remove(): void {
    this.rooms--;
  }

  /** The offset of a room's next tick, from that of its last and how that went. */
  nextOffset(offsetMs: number, dueAt: number, periodMs: number, workMs: number, lateMs: number): number {
    const wanted = workMs < periodMs * LIGHT && lateMs < periodMs * LATE ? this.offsetOf(dueAt, periodMs) : 0;
    const most = periodMs * DRIFT;
    return offsetMs + Math.max(-most, Math.min(most, wanted - offsetMs));
  }

  private offsetOf(dueAt: number, periodMs: number): number {
    if (this.rooms < FEWEST_ROOMS) return 0;
    const gapMs = periodMs / Math.ceil(periodMs / LONGEST_GAP_MS);
    return Math.round(dueAt / gapMs) * gapMs - dueAt;
  }
}
