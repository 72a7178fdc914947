import { type Codec, sameValue } from '../codec/codec.ts';
import { misfit } from '../codec/errors.ts';
import { Collection, type Dictionary, type Edit } from './collections.ts';
import { INSPECT } from './showing.ts';

/** `rank` grows with each entry that is added, so one whose removal is undone can find its place again. */
export type Entry = [key: unknown, value: unknown, rank: number];
let nextRank = 0;

// A client picks the keys, and can make a plain Map slow in two ways. V8 hashes integers without a seed, so they are
// salted here. And a key that is deleted and set over and over grows one chain, so keys leave the index only in bulk.
const SALT = Math.floor(Math.random() * 2 ** 29);
const salted = (key: unknown): unknown => (Number.isInteger(key) ? (key as number) + SALT : key);
const SPARE_KEYS = 16;

export class TrackedDictionary extends Collection implements Dictionary<unknown, unknown> {
  /** In the order in which they were added. */
  readonly #entries = new Set<Entry>();
  /** By salted key. A key that was removed holds undefined. */
  readonly #index = new Map<unknown, Entry | undefined>();

  get(key: unknown): unknown {
    this.host.beforeRead();
    const entry = this.$entryOf(key);
    return entry && this.$load(entry[1]);
  }

  containsKey(key: unknown): boolean {
    this.host.beforeRead();
    return this.$has(key);
  }

  set(key: unknown, given: unknown): void {
    this.host.beforeEdit();
    const value = this.admit(key, given);
    const entry = this.$entryOf(key);
    if (!entry || !sameValue(value, entry[1])) this.$edit({ op: 'set', key, value });
  }

  add(key: unknown, given: unknown): void {
    this.host.beforeEdit();
    if (this.$entryOf(key)) misfit(this.rules.where, 'a key that it does not have', key);
    this.set(key, given);
  }

  remove(key: unknown): boolean {
    this.host.beforeEdit();
    if (!this.$entryOf(key)) return false;
    this.$edit({ op: 'remove', key });
    return true;
  }

  *keys(): IterableIterator<unknown> {
    for (const [key] of this) yield key;
  }

  *values(): IterableIterator<unknown> {
    for (const [, value] of this) yield value;
  }

  *[Symbol.iterator](): Iterator<[unknown, unknown]> {
    this.host.beforeRead();
    for (const [key, stored] of this.#entries) yield [key, this.$load(stored)];
  }

  toJSON(): [unknown, unknown][] {
    return [...this];
  }

  [INSPECT](): Map<unknown, unknown> {
    return new Map(this);
  }

  get $size(): number {
    return this.#entries.size;
  }

  $entries(): Iterable<readonly [unknown, unknown]> {
    return Array.from(this.#entries, ([key, value]) => [key, value] as const);
  }

  $has(key: unknown): boolean {
    return this.$entryOf(key) !== undefined;
  }

  $at(key: unknown): unknown {
    return this.$entryOf(key)?.[1];
  }

  $apply(edit: Edit): void {
    if (edit.op === 'clear') {
      this.#entries.clear();
      this.#index.clear();
      return;
    }
    const entry = this.$entryOf(edit.key);
    if (edit.op === 'remove') {
      if (entry) this.drop(entry);
    } else if (entry) {
      entry[1] = edit.value;
    } else {
      const added: Entry = [edit.key, edit.value, nextRank++];
      this.#entries.add(added);
      this.#index.set(salted(edit.key), added);
    }
  }

  $fits(edits: readonly Edit[]): boolean {
    const touched = new Map<unknown, boolean>();
    let size = this.$size;
    let cleared = false;
    for (const edit of edits) {
      if (edit.op === 'clear') {
        touched.clear();
        size = 0;
        cleared = true;
        continue;
      }
      const had = touched.get(salted(edit.key)) ?? (!cleared && this.$entryOf(edit.key) !== undefined);
      touched.set(salted(edit.key), edit.op !== 'remove');
      size += Number(edit.op !== 'remove') - Number(had);
      if (size > this.rules.max) return false;
    }
    return true;
  }

  $fill(entries: Iterable<unknown>): void {
    for (const [key, given] of entries as Iterable<Entry>)
      this.$apply({ op: 'set', key, value: this.admit(key, given) });
  }

  $entryOf(key: unknown): Entry | undefined {
    return this.#index.get(salted(key));
  }

  $sort(): void {
    const sorted = [...this.#entries].sort((a, b) => a[2] - b[2]);
    this.#entries.clear();
    for (const entry of sorted) this.#entries.add(entry);
  }

  private drop(entry: Entry): void {
    this.#entries.delete(entry);
    this.#index.set(salted(entry[0]), undefined);
    if (this.#index.size <= this.$size * 2 + SPARE_KEYS) return;
    this.#index.clear();
    for (const kept of this.#entries) this.#index.set(salted(kept[0]), kept);
  }

  private admit(key: unknown, given: unknown): unknown {
    (this.rules.key as Codec).is.store(key, `a key of ${this.rules.where}`, this.host.context);
    if (!this.$entryOf(key)) this.demandRoom();
    return this.$store(given);
  }
}
