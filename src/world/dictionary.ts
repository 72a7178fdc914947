import { type Codec, sameValue } from '../codec/codec.ts';
import { Collection, type Dictionary, type Edit } from './collections.ts';

export class TrackedDictionary extends Collection implements Dictionary<unknown, unknown> {
  readonly #entries = new Map<unknown, unknown>();

  get(key: unknown): unknown {
    return this.containsKey(key) ? this.$load(this.#entries.get(key)) : undefined;
  }

  containsKey(key: unknown): boolean {
    this.host.beforeRead();
    return this.#entries.has(key);
  }

  set(key: unknown, entry: unknown): void {
    this.host.beforeEdit();
    const value = this.admit(key, entry);
    if (!this.#entries.has(key) || !sameValue(value, this.#entries.get(key))) this.$edit({ op: 'set', key, value });
  }

  remove(key: unknown): boolean {
    this.host.beforeEdit();
    if (!this.#entries.has(key)) return false;
    this.$edit({ op: 'remove', key });
    return true;
  }

  keys(): IterableIterator<unknown> {
    this.host.beforeRead();
    return this.#entries.keys();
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

  get $size(): number {
    return this.#entries.size;
  }

  $entries(): Iterable<readonly [unknown, unknown]> {
    return this.#entries;
  }

  $apply(edit: Edit): void {
    if (edit.op === 'clear') this.#entries.clear();
    else if (edit.op === 'remove') this.#entries.delete(edit.key);
    else this.#entries.set(edit.key, edit.value);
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
      const had = touched.get(edit.key) ?? (!cleared && this.#entries.has(edit.key));
      touched.set(edit.key, edit.op !== 'remove');
      size += Number(edit.op !== 'remove') - Number(had);
      if (size > this.rules.max) return false;
    }
    return true;
  }

  $fill(entries: Iterable<unknown>): void {
    for (const [key, entry] of entries as Iterable<[unknown, unknown]>) this.#entries.set(key, this.admit(key, entry));
  }

  private admit(key: unknown, entry: unknown): unknown {
    (this.rules.key as Codec).is.store(key, `a key of ${this.rules.where}`, this.host.context);
    if (!this.#entries.has(key)) this.demandRoom();
    return this.stored(entry);
  }
}
