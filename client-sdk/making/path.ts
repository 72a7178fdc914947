import { numbersFrom } from '../../src/codec/blend.ts';
import type { Codec, Members } from '../../src/codec/codec.ts';
import { between, type Course } from '../../src/codec/course.ts';
import type { Made } from '../../src/shape/making.ts';
import type { ErrorReporter } from '../../src/world/listeners.ts';

/** A spawn's way by its `move`, a tick at a time as in the room. An age is in ticks. */
export class Path {
  /** The age at which `move` ended it. */
  end = Infinity;
  private readonly states: Members[];
  private readonly seconds: number;
  private readonly report: ErrorReporter;
  private move: Made['move'];

  constructor(first: Members, move: Made['move'], seconds: number, report: ErrorReporter) {
    this.states = [first];
    this.move = move;
    this.seconds = seconds;
    this.report = report;
  }

  stateAt(age: number): Members {
    const { states } = this;
    while (this.move && states.length <= Math.min(age, this.end)) {
      const next = copyOf(states.at(-1) as Members);
      try {
        if (this.move(next as never, this.seconds) === false) this.end = states.length;
        states.push(next);
      } catch (error) {
        this.move = undefined;
        this.report(error);
      }
    }
    return states[Math.min(Math.floor(age), states.length - 1)];
  }

  /** Goes on from these values at age 1, which is the first that the room tells of. */
  restart(values: Members): void {
    const { states } = this;
    const second = { ...this.stateAt(1), ...values };
    states.splice(1, Infinity, second);
    this.end = Infinity;
  }

  numbersAt(age: number, name: string, codec: Codec, course: Course): number[] {
    const tick = Math.floor(age);
    const [from, to] = [tick, tick + 1].map((each) => numbersFrom(codec, this.stateAt(each)[name]));
    between(course, from, 0, to, 0, age - tick, this.seconds, from);
    return from;
  }
}

/** Vectors are the only values that `move` changes in place. */
function copyOf(state: Members): Members {
  const copy = { ...state };
  for (const name in copy) if (copy[name]?.constructor === Object) copy[name] = { ...copy[name] };
  return copy;
}
