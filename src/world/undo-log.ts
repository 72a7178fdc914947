import { grown } from '../wire/growth.ts';

type Step<A, B, C, D> = (a: A, b: B, c: C, d: D) => void;

interface Keyed<Key, Value> {
  has(key: Key): boolean;
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): unknown;
  delete(key: Key): boolean;
}

/** A step and its four arguments. They lie side by side, so that noting one makes no closure. */
const STEP_LENGTH = 5;
/** The memory of a longer log is given back. */
const MOST_SPARE = 1024 * STEP_LENGTH;

function restoreProperty<Of, Key extends keyof Of>(object: Of, key: Key, value: Of[Key]): void {
  object[key] = value;
}

function restoreEnd<Item>(array: Item[], length: number, last: Item | undefined): void {
  if (array.length > length) array.length = length;
  if (length > 0) array[length - 1] = last as Item;
}

function restoreEntry<Key, Value>(map: Keyed<Key, Value>, key: Key, had: boolean, value: Value | undefined): void {
  if (had) map.set(key, value as Value);
  else map.delete(key);
}

function restoreMember<Item>(set: Set<Item>, item: Item, had: boolean): void {
  if (had) set.add(item);
  else set.delete(item);
}

function restoreMembers<Item>(set: Set<Item>, items: readonly Item[]): void {
  set.clear();
  for (const item of items) set.add(item);
}

/**
 * How to take back each change to a room's world, last first. It notes nothing unless it is open.
 *
 * A step is noted ahead of its change, and puts back a state instead of reversing an action. So it is right even if
 * the change was never made, as when a game's runaway recursion overflows the stack between the two.
 */
export class UndoLog {
  isOpen = false;
  /** Where steps keep their numbers, which would be boxed as arguments. */
  numbers = new Float64Array(0);
  private numbersEnd = 0;
  private steps: unknown[] = [];
  private end = 0;
  private depth = 0;
  private readonly repairs = new Map<unknown, (damaged: never) => void>();
  private readonly irrevocable: (() => void)[] = [];
  private alerts = 0;
  private readonly watch: (mayBeOpen: boolean) => void;

  /** `watch` is for those that cannot afford to read `isOpen` at each change. It takes time for each of them. */
  constructor(watch: (mayBeOpen: boolean) => void) {
    this.watch = watch;
  }

  /** From here to `standDown`, opening and closing do not call `watch`. */
  standBy(): void {
    if (this.alerts++ === 0) this.watch(true);
  }

  standDown(): void {
    if (--this.alerts === 0) this.watch(false);
  }

  /** Returns a mark to roll back to. Each `open` has its `close`, and pairs of them may nest. */
  open(): number {
    if (this.depth++ === 0) {
      this.isOpen = true;
      this.standBy();
    }
    return this.end;
  }

  /** After the outermost, what was not rolled back stands. */
  close(): void {
    if (--this.depth > 0) return;
    this.isOpen = false;
    this.standDown();
    this.cutTo(0);
    if (this.irrevocable.length > 0) this.irrevocable.length = 0;
    this.numbersEnd = 0;
    if (this.steps.length > MOST_SPARE) this.steps = [];
    if (this.numbers.length > MOST_SPARE) this.numbers = new Float64Array(0);
  }

  hasStepsSince(mark: number): boolean {
    return this.end > mark;
  }

  rollBack(mark: number): void {
    const { steps } = this;
    this.isOpen = false;
    for (let at = this.end - STEP_LENGTH; at >= mark; at -= STEP_LENGTH) {
      const step = steps[at] as Step<unknown, unknown, unknown, unknown>;
      step(steps[at + 1], steps[at + 2], steps[at + 3], steps[at + 4]);
    }
    for (const [damaged, repair] of this.repairs) repair(damaged as never);
    this.repairs.clear();
    this.isOpen = true;
    this.cutTo(mark);
    for (const change of this.irrevocable) change();
  }

  /** Makes a change that follows from something outside the world, and makes it again after any rollback. */
  irrevocably(change: () => void): void {
    if (this.isOpen) this.irrevocable.push(change);
    change();
  }

  /** For a step whose work is cheaper done once, at the end of the rollback. */
  repairLater<Of>(damaged: Of, repair: (damaged: Of) => void): void {
    this.repairs.set(damaged, repair);
  }

  note<A, B, C, D>(step: Step<A, B, C, D>, a?: A, b?: B, c?: C, d?: D): void {
    if (!this.isOpen) return;
    const { steps, end } = this;
    steps[end] = step;
    steps[end + 1] = a;
    steps[end + 2] = b;
    steps[end + 3] = c;
    steps[end + 4] = d;
    this.end = end + STEP_LENGTH;
  }

  /** Makes room in `numbers`, which it may replace, and returns where that starts. */
  reserve(count: number): number {
    const start = this.numbersEnd;
    if (start + count > this.numbers.length) this.numbers = grown(this.numbers, (start + count) * 2);
    this.numbersEnd = start + count;
    return start;
  }

  /** Before the property is assigned. */
  keep<Of extends object>(object: Of, key: keyof Of): void {
    if (this.isOpen) this.note(restoreProperty, object, key, object[key]);
  }

  /** Before a push, a pop, or both. */
  keepEnd(array: unknown[]): void {
    if (this.isOpen) this.note(restoreEnd, array, array.length, array.at(-1));
  }

  /** Before the key is set or deleted. */
  keepEntry<Key, Value>(map: Keyed<Key, Value>, key: Key): void {
    if (this.isOpen) this.note(restoreEntry<Key, Value>, map, key, map.has(key), map.get(key));
  }

  /** Before a change to a small set whose order matters. */
  keepOrder<Item>(set: Set<Item>): void {
    if (this.isOpen) this.note(restoreMembers<Item>, set, [...set]);
  }

  // These make the change too. What was deleted comes back last in its map or set.

  set<Key, Value>(map: Keyed<Key, Value>, key: Key, value: Value): void {
    this.keepEntry(map, key);
    map.set(key, value);
  }

  unset<Key, Value>(map: Keyed<Key, Value>, key: Key): void {
    this.keepEntry(map, key);
    map.delete(key);
  }

  add<Item>(set: Set<Item>, item: Item): void {
    if (this.isOpen && !set.has(item)) this.note(restoreMember<Item>, set, item, false);
    set.add(item);
  }

  /** Says whether it was there. */
  remove<Item>(set: Set<Item>, item: Item): boolean {
    if (this.isOpen && set.has(item)) this.note(restoreMember<Item>, set, item, true);
    return set.delete(item);
  }

  private cutTo(mark: number): void {
    const { steps, end } = this;
    for (let at = mark; at < end; at++) steps[at] = undefined;
    this.end = mark;
  }
}
