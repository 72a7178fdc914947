export type Unsubscribe = () => void;
export type ErrorReporter = (error: unknown) => void;

/** A game's callbacks. One that throws is reported and stops neither the others nor the engine. */
export class Listeners<Args extends unknown[]> {
  /** Replaced, never edited, so that a callback may subscribe or unsubscribe. */
  private callbacks: readonly { run: (...args: Args) => unknown }[] = [];

  get isEmpty(): boolean {
    return this.callbacks.length === 0;
  }

  add(run: (...args: Args) => unknown): Unsubscribe {
    const entry = { run };
    this.callbacks = [...this.callbacks, entry];
    return () => {
      this.callbacks = this.callbacks.filter((other) => other !== entry);
    };
  }

  call(report: ErrorReporter, ...args: Args): void {
    for (const { run } of this.callbacks) guarded(report, run, ...args);
  }

  snapshot(): readonly object[] {
    return this.callbacks;
  }

  /** Calls those that are subscribed now and were in the snapshot. */
  callThose(snapshot: readonly object[], report: ErrorReporter, ...args: Args): void {
    for (const entry of this.callbacks) if (snapshot.includes(entry)) guarded(report, entry.run, ...args);
  }
}

/** Runs a game's function, and reports what it throws or rejects with. */
export function guarded<Args extends unknown[], Result>(
  report: ErrorReporter,
  run: (...args: Args) => Result,
  ...args: Args
): Result | undefined {
  try {
    const result = run(...args);
    if (result instanceof Promise) result.catch(report);
    return result;
  } catch (error) {
    report(error);
    return undefined;
  }
}

export function unsubscribeAll(each: readonly Unsubscribe[]): Unsubscribe {
  return () => {
    for (const unsubscribe of each) unsubscribe();
  };
}
