import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { VirtualTime } from './virtual-time.ts';

export const LONGEST_WAIT_MS = 120_000;
const MOST_IDLE_TURNS = 8;

function watch(promise: PromiseLike<unknown>): () => boolean {
  let settled = false;
  const note = (): boolean => (settled = true);
  promise.then(note, note);
  return () => settled;
}

/** Moves virtual time from timer to timer, and lets promises run in between. */
export class Scheduler {
  readonly time = new VirtualTime();
  /** What listeners threw, for the next call that moves time to throw. */
  readonly errors: unknown[] = [];
  private readonly hooks = new Set<Promise<unknown>>();
  private readonly patienceMs: number;
  private readonly timeIsAwaited: () => boolean;
  private running = 0;

  /**
   * For so many real milliseconds virtual time stands still for a game's hook, which may be doing real I/O,
   * unless it is known that something waits for virtual time.
   */
  constructor(patienceMs: number, timeIsAwaited: () => boolean) {
    this.timeIsAwaited = timeIsAwaited;
    this.patienceMs = patienceMs;
  }

  /** Holds time for a hook that is under way. One that takes too long is taken to be waiting for virtual time. */
  waitFor<Value>(hook: Promise<Value>): Promise<Value> {
    const forget = (): unknown => this.hooks.delete(hook);
    this.hooks.add(hook);
    hook.then(forget, forget);
    return hook;
  }

  /** Returns false if `done` did not hold by `end`. */
  async run(done: () => boolean, end: number, mostIdleTurns = 0): Promise<boolean> {
    const { time } = this;
    this.running++;
    try {
      for (let idleTurns = 0; ; ) {
        await nextTurn();
        if (this.hooks.size > 0 && time.next > time.now()) await this.hold(() => this.hooks.size > 0);
        // With no timer left, another call that moves time may be between its steps, as a restart is between two rooms.
        idleTurns = time.next === Infinity ? idleTurns + 1 : 0;
        if (idleTurns > 0 && idleTurns < mostIdleTurns && !done()) continue;
        if (time.next > end || time.next === Infinity || (done() && time.next > time.now())) break;
        time.runUntil(time.next);
      }
      if (this.errors.length > 0) throw this.errors.splice(0)[0];
      return done();
    } finally {
      this.running--;
    }
  }

  async advance(ms: number): Promise<void> {
    const end = this.time.now() + ms;
    await this.run(() => false, end);
    this.time.runUntil(end);
  }

  /** Lets time pass for a promise, and waits on if what it needs turns out to be slow real I/O. */
  async finish<Value>(promise: Promise<Value>): Promise<Value> {
    await this.run(watch(promise), this.time.now() + LONGEST_WAIT_MS);
    return promise;
  }

  async until<Value>(awaited: PromiseLike<Value> | (() => boolean), withinMs = LONGEST_WAIT_MS): Promise<Value> {
    const holds = typeof awaited === 'function' ? awaited : watch(awaited);
    if (!(await this.run(holds, this.time.now() + withinMs, MOST_IDLE_TURNS))) {
      // What is awaited may itself be in `run`, and find only after this one that the last timer has fired.
      await nextTurn();
      if (!holds()) throw new Error(`Still waiting after ${withinMs} ms of virtual time`);
    }
    return (typeof awaited === 'function' ? undefined : awaited) as Value;
  }

  /** A test that simply awaits a call would wait for ever, so time passes whenever nothing else moves it. */
  async serve(promise: Promise<unknown>, handlerIsRunning: () => boolean): Promise<void> {
    const { time } = this;
    const settled = watch(promise);
    const end = time.now() + LONGEST_WAIT_MS;
    let patient = true;
    for (await nextTurn(); !settled() && time.next <= end; await nextTurn()) {
      if (this.running > 0) continue;
      if (patient && handlerIsRunning() && !this.timeIsAwaited())
        patient = await this.hold(() => this.running === 0 && handlerIsRunning());
      else time.runUntil(time.next);
    }
  }

  /** Returns false if patience ran out. */
  private async hold(busy: () => boolean): Promise<boolean> {
    const deadline = performance.now() + this.patienceMs;
    while (busy() && performance.now() < deadline) {
      if (this.timeIsAwaited()) return true;
      await sleep(1);
    }
    this.hooks.clear();
    return performance.now() < deadline;
  }
}
