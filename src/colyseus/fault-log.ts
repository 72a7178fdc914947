import type { Log } from '../room/reporter.ts';
import { Repeats, type RepeatsClock } from '../world/repeats.ts';

const LONGEST_TEXT = 200;
const LONGEST_STACK = 2000;
const MOST_HELD_TEXTS = 64;

/** What a line is about, besides its message. */
interface Details {
  readonly err?: unknown;
  readonly reason?: unknown;
}

function framesIn(stack: unknown): string | undefined {
  const at = typeof stack === 'string' ? stack.indexOf('\n    at ') : -1;
  return at < 0 ? undefined : (stack as string).slice(at, at + LONGEST_STACK);
}

/**
 * One level of a log, at a bounded rate. Faults are told apart by where they were thrown, so that one whose message
 * differs each time does not crowd out another.
 */
export class FaultLog {
  private readonly write: Log['error'];
  private readonly repeats: Repeats;
  /** The kinds of texts that are being held back, since reading a stack costs more than the throw did. */
  private readonly held = new Map<string, string>();

  constructor(clock: RepeatsClock, write: Log['error']) {
    this.write = write;
    this.repeats = new Repeats(clock, (fault, repeats) => {
      this.held.clear();
      write({ fault, repeats }, 'a fault repeated, and was counted but not logged');
    });
  }

  readonly log = (details: Details, message: string): void => {
    const { held } = this;
    const { err = details.reason } = details;
    const said = err instanceof Error ? err.message : err;
    const text = (typeof said === 'string' ? `${message}: ${said}` : message).slice(0, LONGEST_TEXT);
    const pattern = text.replace(/\d+/g, '');
    const kind = held.get(pattern) ?? framesIn(err instanceof Error ? err.stack : message) ?? pattern;
    if (this.repeats.admit(kind, text)) {
      this.write(details, message);
      return;
    }
    if (held.size === MOST_HELD_TEXTS) held.clear();
    held.set(pattern, kind);
  };

  /** Logs the counts now. */
  flush(): void {
    this.repeats.flush();
  }
}
