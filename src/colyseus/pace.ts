/** Shares of a tick's length: the work above which it lengthens, and below which a shorter one would do. */
const OVERLOADED = 0.9;
const RELAXED = 0.6;
/** Ticks in a row before it acts, so that one slow tick, or a first view, changes nothing. */
const TICKS_TO_LENGTHEN = 10;
const TICKS_TO_SHORTEN = 40;

/** Chooses a room's tick dilation from how long its ticks take. */
export class Pace {
  dilation = 1;
  private readonly nominalMs: number;
  private readonly most: number;
  private over = 0;
  private under = 0;

  constructor(nominalMs: number, most: number) {
    this.nominalMs = nominalMs;
    this.most = most;
  }

  get periodMs(): number {
    return this.nominalMs * this.dilation;
  }

  record(workMs: number): void {
    this.over = workMs > this.periodMs * OVERLOADED ? this.over + 1 : 0;
    this.under = workMs < (this.periodMs - this.nominalMs) * RELAXED ? this.under + 1 : 0;
    if (this.over >= TICKS_TO_LENGTHEN && this.dilation < this.most) this.dilation++;
    else if (this.under >= TICKS_TO_SHORTEN) this.dilation--;
    else return;
    this.over = this.under = 0;
  }
}
