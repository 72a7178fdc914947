import { sameValue } from '../codec/codec.ts';
import { misfit } from '../codec/errors.ts';
import { Collection, type Edit, type List } from './collections.ts';
import { Sequence } from './sequence.ts';
import { INSPECT } from './showing.ts';

const GROWTH = { set: 0, insert: 1, remove: -1 };

export class TrackedList extends Collection implements List<unknown> {
  #items = new Sequence();

  get(index: number): unknown {
    return index < this.count && index >= 0 && Number.isInteger(index) ? this.$load(this.#items.get(index)) : undefined;
  }

  indexOf(item: unknown): number {
    return (this.keyOf(item) as number | undefined) ?? -1;
  }

  set(index: number, item: unknown): void {
    this.demandIndex(index, this.$size - 1);
    const value = this.$store(item);
    if (!sameValue(value, this.#items.get(index))) this.$edit({ op: 'set', key: index, value });
  }

  add(item: unknown): void {
    this.insert(this.$size, item);
  }

  insert(index: number, item: unknown): void {
    this.demandIndex(index, this.$size);
    this.demandRoom();
    this.$edit({ op: 'insert', key: index, value: this.$store(item) });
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
    for (let i = 0; i < this.count; i++) yield this.$load(this.#items.get(i));
  }

  toJSON(): unknown[] {
    return [...this];
  }

  [INSPECT](): unknown[] {
    return [...this];
  }

  get $size(): number {
    return this.#items.size;
  }

  $entries(): Iterable<readonly [unknown, unknown]> {
    return this.#items.toArray().entries();
  }

  $has(index: unknown): boolean {
    return (index as number) < this.$size;
  }

  $at(index: unknown): unknown {
    return this.#items.get(index as number);
  }

  $apply(edit: Edit): void {
    if (edit.op === 'clear') this.#items = new Sequence();
    else this.#items.edit(edit.key as number, GROWTH[edit.op], 'value' in edit ? edit.value : undefined);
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
      this.#items.edit(this.$size, GROWTH.insert, this.$store(item));
    }
  }

  private demandIndex(index: number, last: number): void {
    this.host.beforeEdit();
    if (!Number.isInteger(index) || index < 0 || index > last)
      misfit(this.rules.where, `an index below ${last + 1}`, index);
  }
}
