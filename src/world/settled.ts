import { type Context, createContext, runInContext, Script } from 'node:vm';

// A promise tells its state only to a microtask, and the process's microtasks wait until all the packets of one read
// have been handled. But a microtask joins the queue of its function's context, and a context can have a queue of
// its own, which Node runs to its end after each script. So this asks from such a context, and nothing else runs.

export interface Outcome {
  state: 'pending' | 'fulfilled' | 'rejected';
  value: unknown;
}

const ASK = `(promise, outcome) => void Promise.prototype.then.call(
  promise,
  (value) => { outcome.state = 'fulfilled'; outcome.value = value; },
  (reason) => { outcome.state = 'rejected'; outcome.value = reason; },
)`;

class Asker {
  private readonly context: Context = createContext({}, { microtaskMode: 'afterEvaluate' });
  private readonly ask: (promise: Promise<unknown>, outcome: Outcome) => void = runInContext(ASK, this.context);
  private readonly nothing = new Script('');

  outcomeOf(promise: Promise<unknown>): Outcome {
    const outcome: Outcome = { state: 'pending', value: undefined };
    this.ask(promise, outcome);
    this.nothing.runInContext(this.context);
    return { ...outcome };
  }
}

let asker: Asker | undefined;

/** How a promise stands now. It then counts as handled, so the caller must see to its rejection. */
export function outcomeOf(promise: Promise<unknown>): Outcome {
  asker ??= new Asker();
  return asker.outcomeOf(promise);
}

/** Makes an async function that never waited like a plain one: gives its value, or throws its reason. */
export function unwrapIfSettled(result: unknown): unknown {
  if (!(result instanceof Promise)) return result;
  const { state, value } = outcomeOf(result);
  if (state === 'rejected') throw value;
  return state === 'fulfilled' ? value : result;
}
