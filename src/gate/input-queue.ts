/** No input waits longer than this beyond its tick, and a stream that is silent for longer starts afresh. */
export const LONGEST_WAIT_SECONDS = 1;
/** Inputs that were spare on every tick for this long are not needed as a cushion. */
const WATCH_SECONDS = 2;
/** While spare inputs or missed steps are worked off, a tick runs up to this share more, or one more. */
const HURRY = 1 / 3;
/** Inputs that came ahead of the clock are dropped where nobody can tell, unless they add up to more lag than this. */
const TOLERATED_SECONDS = 0.25;

/** The most that a tick of so many steps may add. */
export const hurryOf = (steps: number): number => Math.max(1, Math.floor(steps * HURRY));

export interface Queued<Input> {
  readonly number: number;
  readonly input: Input;
  /** It equals the input before it. */
  readonly repeats: boolean;
  /** How many of its client's packets had been held when it came. It runs after those, and before the rest. */
  readonly turn: number;
}

/**
 * Turns inputs that arrive in bunches into an even pace. Late ones are not rushed through: they stay as a cushion
 * against the next gap, so the queue grows to fit the link's jitter, and shrinks when that calms down.
 */
export class InputQueue<Input> {
  /** Steps a second. */
  readonly rate: number;
  /** The number of the last input that was run. */
  applied = 0;
  /** How many inputs are still to be taken on this tick. */
  due = 0;
  /** How many steps this tick has beyond its share, or below zero how many it has no input for. */
  surplus = 0;
  private readonly waiting: Queued<Input>[] = [];
  private readonly inLockstep: boolean;
  private capacity: number;
  /** The part of a step that the ticks so far have left over. */
  private fraction = 0;
  /** Steps that time has passed for and that were not run. Only these can be made up, so no client gains on the clock. */
  private owed = 0;
  /** Idle steps that have used up the time of inputs which may yet come. */
  private replaced = 0;
  private spare = 0;
  private fewest = Infinity;
  private watched = 0;
  private tickedAt = 0;
  private steppedAt = -Infinity;

  /** In lockstep with a physics, it cannot hurry: a world has one step for each input. It skips repeats instead. */
  constructor(rate: number, inLockstep = false) {
    this.rate = rate;
    this.inLockstep = inLockstep;
    this.capacity = Math.ceil(rate * LONGEST_WAIT_SECONDS);
  }

  add(queued: Queued<Input>): void {
    if (this.waiting.push(queued) > this.capacity) this.waiting.shift();
  }

  /** The turn of the input that has so many ahead of it. */
  turnAt(index: number): number {
    return index < this.waiting.length ? this.waiting[index].turn : Infinity;
  }

  /** Works out what is `due` on a tick of this length. `atRest` says that the last tick changed nothing. */
  beginTick(seconds: number, now: number, atRest: boolean): void {
    const { waiting, rate } = this;
    this.capacity = Math.ceil(rate * (seconds + LONGEST_WAIT_SECONDS));
    // What the last tick left had to wait for an input of another kind.
    this.fraction += rate * seconds + this.due;
    const due = Math.max(0, Math.floor(this.fraction + 1e-6));
    this.fraction -= due;
    // A stall of the room is no silence of the client's, so this is as of the last tick.
    const silent = this.tickedAt - this.steppedAt > LONGEST_WAIT_SECONDS * 1000;
    // By the wall clock, since a room that overran its tick does not make the time up, and its clients did not wait.
    this.owed = silent ? due : Math.min(this.owed + (rate * (now - this.tickedAt)) / 1000, this.capacity);
    this.tickedAt = now;

    const payable = due + Math.max(this.owed, rate * TOLERATED_SECONDS);
    for (; this.replaced > 0 && waiting.length > payable && waiting[0].repeats; this.replaced--) waiting.shift();
    const excess = Math.max(0, Math.min(this.spare, waiting.length - due, hurryOf(due)));
    const extra = this.inLockstep ? 0 : Math.max(0, Math.min(excess, Math.floor(this.owed - due + 1e-6)));
    this.spare -= extra;
    for (let early = excess - extra; early > 0; early--) {
      if (!((atRest || this.inLockstep) && waiting[0].repeats) && this.spare <= rate * TOLERATED_SECONDS) break;
      waiting.shift();
      this.spare--;
    }
    this.due = Math.min(due + extra, waiting.length);
    this.surplus = this.due - due;
    this.watch(waiting.length - this.due, seconds);
  }

  /** Makes the inputs before this turn due at once, as far as time has passed for them, or soon will have. */
  rush(turn: number): void {
    const wanted = this.waiting.filter((each) => each.turn < turn).length;
    this.due = Math.max(0, Math.min(wanted, Math.floor(this.owed + this.rate * TOLERATED_SECONDS)));
    this.fraction -= Math.max(0, this.due - Math.max(0, this.owed));
    this.waiting.length = this.due;
  }

  take(): Input {
    const { number, input } = this.waiting.shift() as Queued<Input>;
    this.applied = number;
    this.due--;
    this.spendStep();
    if (this.replaced > 0) this.replaced--;
    return input;
  }

  /** An idle step has changed something, so its time is gone. */
  noteIdleStep(): void {
    this.spendStep();
    this.replaced = Math.min(this.replaced + 1, this.capacity);
  }

  /** Its connection has ended. The next numbers its inputs afresh, and gets no time back. */
  clear(): void {
    this.waiting.length = this.due = this.applied = this.spare = 0;
  }

  private spendStep(): void {
    this.owed--;
    this.steppedAt = this.tickedAt;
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
