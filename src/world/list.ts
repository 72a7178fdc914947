import { sameValue } from '../codec/codec.ts';
import { misfit } from '../codec/errors.ts';
import { Collection, type Edit, type List } from './collections.ts';

export class TrackedList extends Collection implements List<unknown> {
  readonly #items: unknown[] = [];

  get(index: number): unknown {
    return Number.isInteger(index) && index >= 0 && index < this.count ? this.$load(this.#items[index]) : undefined;
  }

  indexOf(item: unknown): number {
    return (this.keyOf(item) as number | undefined) ?? -1;
  }

  set(index: number, item: unknown): void {
    this.demandIndex(index, this.$size - 1);
    const value = this.stored(item);
    if (!sameValue(value, this.#items[index])) this.$edit({ op: 'set', key: index, value });
  }

  add(item: unknown): void {
    this.insert(this.$size, item);
  }

  insert(index: number, item: unknown): void {
    this.demandIndex(index, this.$size);
    this.demandRoom();
    this.$edit({ op: 'insert', key: index, value: this.stored(item) });
  }

  remove(item: unknown): boolean {
    this.host.beforeEdit();
    const index = this.indexOf(item);
    if (index >= 0) this.removeAt(index);
    return index >= 0;
  }

  removeAt(index: number): void {
    this.demandIndex(index, this.$size - 1);
    this.$edit({ op: 'remove', key: index });
  }

  *[Symbol.iterator](): Iterator<unknown> {
    for (let i = 0; i < this.count; i++) yield this.$load(this.#items[i]);
  }

  toJSON(): unknown[] {
    return [...this];
  }

  get $size(): number {
    return this.#items.length;
  }

  $entries(): Iterable<readonly [unknown, unknown]> {
    return this.#items.entries();
  }

  $apply(edit: Edit): void {
    if (edit.op === 'clear') this.#items.length = 0;
    else if (edit.op === 'remove') this.#items.splice(edit.key as number, 1);
    else if (edit.op === 'set' || edit.key === this.#items.length) this.#items[edit.key as number] = edit.value;
    else this.#items.splice(edit.key as number, 0, edit.value);
  }

  $fits(edits: readonly Edit[]): boolean {
    let size = this.$size;
    for (const edit of edits) {
      if (edit.op === 'insert') size++;
      if (size > this.rules.max || (edit.op !== 'clear' && (edit.key as number) >= size)) return false;
      if (edit.op === 'remove') size--;
      if (edit.op === 'clear') size = 0;
    }
    return true;
  }

  $fill(items: Iterable<unknown>): void {
    for (const item of items) {
      this.demandRoom();
      this.#items.push(this.stored(item));
    }
  }

  private demandIndex(index: number, last: number): void {
    this.host.beforeEdit();
    if (!Number.isInteger(index) || index < 0 || index > last)
      misfit(this.rules.where, `an index below ${last + 1}`, index);
  }
}
