import type { Load } from './load.ts';

/** Shares of a tick's length: above the first it lengthens, and below the second a shorter one would do. */
const OVERLOADED = 0.9;
const RELAXED = 0.6;
/** The share of its time for which the process may be busy, once ticks are shorter. */
const MOST_LOAD = 0.75;
/** Ticks in a row before it acts, so that one slow tick, or a first view, changes nothing. */
const TICKS_TO_LENGTHEN = 10;
const TICKS_TO_SHORTEN = 40;
/** Game time that is lost, in ticks: what each tick forgives, the most that one adds, and the sum that lengthens it. */
const FORGIVEN_LOSS = 0.02;
const LARGEST_LOSS = 0.2;
const LOSS_TO_LENGTHEN = 2;
/** A shorter tick that lasts for fewer ticks than this was a mistake, and the next try waits twice as long. */
const TICKS_ON_TRIAL = 200;
const MOST_TICKS_TO_SHORTEN = 16 * TICKS_TO_SHORTEN;

/** Chooses a room's tick dilation from how long its ticks take, and how late they start. */
export class Pace {
  dilation = 1;
  /** It is overloaded at its longest tick, so game time runs slow. */
  isExhausted = false;
  private readonly nominalMs: number;
  private readonly most: number;
  private readonly load: Load;
  private over = 0;
  private under = 0;
  private loss = 0;
  private ticksToShorten = TICKS_TO_SHORTEN;
  private ticksSinceShortened = Infinity;
  /** `Load.hurriedMs` as this run of relaxed ticks began. */
  private hurriedBefore = 0;

  constructor(nominalMs: number, most: number, load: Load) {
    this.nominalMs = nominalMs;
    this.most = most;
    this.load = load;
  }

  get periodMs(): number {
    return this.nominalMs * this.dilation;
  }

  record(workMs: number, lateMs: number): void {
    const used = (lateMs + workMs) / this.periodMs;
    this.ticksSinceShortened++;
    this.over = used > OVERLOADED ? this.over + 1 : 0;
    // Beside a room with a longer tick, only some ticks are late, and never ten in a row.
    this.loss = Math.max(0, this.loss + Math.min(Math.max(0, used - 1), LARGEST_LOSS) - FORGIVEN_LOSS);
    this.isExhausted &&= this.over > 0 || this.loss > 0;
    if (this.over >= TICKS_TO_LENGTHEN || this.loss >= LOSS_TO_LENGTHEN) this.lengthen();
    else if (this.dilation > 1) this.considerShortening(workMs, lateMs);
  }

  private lengthen(): void {
    this.under = 0;
    if (this.dilation === this.most) {
      this.isExhausted = true;
      this.loss = Math.min(this.loss, LOSS_TO_LENGTHEN);
      return;
    }
    if (this.ticksSinceShortened < TICKS_ON_TRIAL)
      this.ticksToShorten = Math.min(2 * this.ticksToShorten, MOST_TICKS_TO_SHORTEN);
    else if (this.ticksSinceShortened < Infinity) this.ticksToShorten = TICKS_TO_SHORTEN;
    this.ticksSinceShortened = Infinity;
    this.over = this.loss = 0;
    this.dilation++;
  }

  private considerShortening(workMs: number, lateMs: number): void {
    const { load, periodMs } = this;
    const shorterMs = periodMs - this.nominalMs;
    load.noteDilatedTick(workMs, this.dilation);
    this.under = workMs < shorterMs * RELAXED && lateMs + workMs < shorterMs ? this.under + 1 : 0;
    if (this.under === 1) this.hurriedBefore = load.hurriedMs;
    if (this.under < this.ticksToShorten) return;
    const fits = load.hurriedMs - this.hurriedBefore < (this.under - 1) * periodMs * MOST_LOAD;
    this.under = 0;
    if (!fits) return;
    this.ticksSinceShortened = this.loss = 0;
    this.dilation--;
  }
}
