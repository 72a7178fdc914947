/** No input waits longer than this beyond its tick, and a stream that is silent for longer starts afresh. */
const LONGEST_WAIT_SECONDS = 1;
/** Inputs that were spare on every tick for this long are not needed as a cushion. */
const WATCH_SECONDS = 2;
/** While it works off spare inputs, a tick runs up to this share more, or one more. */
const HURRY = 1 / 3;
/** Inputs that came ahead of the clock are dropped where nobody can tell, unless they add up to more lag than this. */
const TOLERATED_SECONDS = 0.25;

/**
 * Turns inputs that arrive in bunches into an even pace. Late ones are not rushed through: they stay as a cushion
 * against the next gap, so the queue grows to fit the link's jitter, and shrinks when that calms down.
 */
export class InputQueue<Input> {
  /** Steps a second. */
  readonly rate: number;
  /** The number of the last input that was run. */
  applied = 0;
  private readonly waiting: { readonly number: number; readonly input: Input; readonly repeats: boolean }[] = [];
  private capacity: number;
  /** The part of a step that the ticks so far have left over. */
  private fraction = 0;
  /** Steps that time has passed for and that were not run. Only these can be made up, so no client gains on the clock. */
  private owed = 0;
  private spare = 0;
  private fewest = Infinity;
  private watched = 0;
  private tickedAt = 0;
  private steppedAt = -Infinity;

  constructor(rate: number) {
    this.rate = rate;
    this.capacity = Math.ceil(rate * LONGEST_WAIT_SECONDS);
  }

  /** `repeats` says that it equals the input before it. */
  add(number: number, input: Input, repeats: boolean): void {
    if (this.waiting.push({ number, input, repeats }) > this.capacity) this.waiting.shift();
  }

  /** How many inputs to `take` on a tick of this length. `atRest` says that the last tick changed nothing. */
  stepsDue(seconds: number, now: number, atRest: boolean): number {
    const { waiting, rate } = this;
    this.capacity = Math.ceil(rate * (seconds + LONGEST_WAIT_SECONDS));
    this.fraction += rate * seconds;
    const due = Math.floor(this.fraction + 1e-6);
    this.fraction -= due;
    // By the wall clock, since a room that overran its tick does not make the time up, and its clients did not wait.
    const silent = now - this.steppedAt > (seconds + LONGEST_WAIT_SECONDS) * 1000;
    this.owed = silent ? due : Math.min(this.owed + (rate * (now - this.tickedAt)) / 1000, this.capacity);
    this.tickedAt = now;

    const excess = Math.max(0, Math.min(this.spare, waiting.length - due, Math.max(1, Math.floor(due * HURRY))));
    const extra = Math.max(0, Math.min(excess, Math.floor(this.owed - due + 1e-6)));
    this.spare -= extra;
    for (let early = excess - extra; early > 0; early--) {
      if (!(atRest && waiting[0].repeats) && this.spare <= rate * TOLERATED_SECONDS) break;
      waiting.shift();
      this.spare--;
    }
    const steps = Math.min(due + extra, waiting.length);
    this.owed -= steps;
    if (steps > 0) this.steppedAt = now;
    this.watch(waiting.length - steps, seconds);
    return steps;
  }

  take(): Input {
    const { number, input } = this.waiting.shift() as (typeof this.waiting)[number];
    this.applied = number;
    return input;
  }

  private watch(left: number, seconds: number): void {
    this.fewest = Math.min(this.fewest, left);
    this.spare = Math.min(this.spare, left);
    this.watched += seconds;
    if (this.watched < WATCH_SECONDS) return;
    // Two are kept, for the one that a client takes early and for the drift between its frames and the ticks.
    this.spare = Math.max(0, this.fewest - 2);
    this.fewest = Infinity;
    this.watched = 0;
  }
}
