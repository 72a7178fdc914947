import type { RoomTime } from '../room/time.ts';

/** Late inputs are made up for this long at most, as in their queue. */
const MOST_SAVED_SECONDS = 1;
const ROUNDING = 1e-6;

/**
 * One field of one player's body that several inputs predict. Each has a queue that keeps it to the clock, and this
 * keeps them to it together, or a client that sent both would move twice as fast.
 */
export class SharedField {
  private readonly time: RoomTime;
  /** The input whose client last tried to move it. The idle steps of the others leave it alone. */
  private leader: unknown;
  private term = 0;
  /** The only input that has moved it on this tick. Null once another has too. */
  private mover: unknown;
  private tick = -1;
  private spent = 0;
  private saved = MOST_SAVED_SECONDS;

  constructor(time: RoomTime) {
    this.time = time;
  }

  /** Whether a step of this length, which has changed the field, may keep the change. */
  allows(input: unknown, term: number, seconds: number, isIdle: boolean): boolean {
    const { time } = this;
    if (this.tick !== time.tick) {
      this.saved = Math.min(this.saved + (time.tick - this.tick) * time.seconds, MOST_SAVED_SECONDS + time.seconds);
      this.tick = time.tick;
      this.spent = 0;
    }
    // The leader of one body may not even steer the next.
    if (!isIdle || this.leader === undefined || term !== this.term) this.leader = input;
    this.term = term;
    const isAlone = this.spent === 0 || this.mover === input;
    const fits = isAlone || this.spent + seconds <= time.seconds + ROUNDING;
    if (!fits || this.leader !== input || (!isIdle && this.saved < seconds - ROUNDING)) return false;
    this.mover = isAlone ? input : null;
    this.spent += seconds;
    if (!isIdle) this.saved -= seconds;
    return true;
  }
}
