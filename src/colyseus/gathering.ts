/** Light rooms tick at instants that are at most this far apart, and no further than the process's shortest tick. */
const LONGEST_GAP_MS = 25;
/** Fewer rooms have too little to gain. */
const FEWEST_ROOMS = 4;
/** A room that works for longer than this share of its tick goes back to its own time. */
const LIGHT = 1 / 50;
/** So does one that starts later than this share of the process's shortest tick. */
const LATE = 1 / 4;
/** The share by which one tick may be longer or shorter while a room moves. */
const DRIFT = 1 / 100;

const within = (most: number, value: number): number => Math.max(-most, Math.min(most, value));

/**
 * Brings the ticks of a process's light rooms together, so that it wakes once for many and runs them on warm caches.
 * Each keeps its own timer, and its own due times: it only starts a little before or after them.
 */
export class Gathering {
  /** Each room's nominal tick. */
  private readonly lengthsMs: number[] = [];
  /** The fastest room has to wait for all the others of an instant. */
  private shortestMs = Infinity;

  /** Returns the offset of the room's first tick. */
  add(dueAt: number, nominalMs: number): number {
    this.lengthsMs.push(nominalMs);
    this.shortestMs = Math.min(this.shortestMs, nominalMs);
    return this.offsetOf(dueAt, this.gapFor(nominalMs));
  }

  remove(nominalMs: number): void {
    const { lengthsMs } = this;
    lengthsMs.splice(lengthsMs.lastIndexOf(nominalMs), 1);
    this.shortestMs = lengthsMs.reduce((a, b) => Math.min(a, b), Infinity);
  }

  /** The offset of a room's next tick, from that of its last and how that went. */
  nextOffset(offsetMs: number, dueAt: number, periodMs: number, workMs: number, lateMs: number): number {
    const gapMs = this.gapFor(periodMs);
    const wanted = workMs < periodMs * LIGHT && lateMs < this.shortestMs * LATE ? this.offsetOf(dueAt, gapMs) : 0;
    // When a faster room opens, the others make way at once.
    return within(gapMs / 2, offsetMs + within(periodMs * DRIFT, wanted - offsetMs));
  }

  private gapFor(periodMs: number): number {
    return periodMs / Math.ceil(periodMs / Math.min(LONGEST_GAP_MS, this.shortestMs));
  }

  private offsetOf(dueAt: number, gapMs: number): number {
    return this.lengthsMs.length < FEWEST_ROOMS ? 0 : Math.round(dueAt / gapMs) * gapMs - dueAt;
  }
}
