export interface RepeatsClock {
  now(): number;
  /** Returns a function that cancels it. */
  after(ms: number, run: () => void): () => void;
}

const WINDOW_MS = 10_000;
/** In one window: how many of a kind are let through, and how many kinds are told apart. */
const MOST_OF_A_KIND = 5;
const MOST_KINDS = 16;

/** Lets the first few of each kind of fault through, and at the end of a window tells how many it held back. */
export class Repeats {
  private readonly clock: RepeatsClock;
  private readonly tell: (example: string, count: number) => void;
  private readonly kinds = new Map<string, { readonly example: string; held: number }>();
  private endsAt = -Infinity;
  private cancel: (() => void) | undefined;

  constructor(clock: RepeatsClock, tell: Repeats['tell']) {
    this.clock = clock;
    this.tell = tell;
  }

  admit(kind: string, example = kind): boolean {
    const { clock, kinds } = this;
    const now = clock.now();
    if (now >= this.endsAt) {
      this.flush();
      this.endsAt = now + WINDOW_MS;
    }
    const isOther = kinds.size >= MOST_KINDS && !kinds.has(kind);
    const key = isOther ? '' : kind;
    const seen = kinds.get(key) ?? (isOther ? { example: 'others', held: 0 } : { example, held: -MOST_OF_A_KIND });
    kinds.set(key, seen);
    if (++seen.held <= 0) return true;
    this.cancel ??= clock.after(this.endsAt - now, this.flush);
    return false;
  }

  readonly flush = (): void => {
    const seen = [...this.kinds.values()];
    this.cancel?.();
    this.cancel = undefined;
    this.endsAt = -Infinity;
    this.kinds.clear();
    for (const { example, held } of seen) if (held > 0) this.tell(example, held);
  };
}
