import { misfit } from '../codec/errors.ts';
import { TrackedList } from './list.ts';

/** A list that holds no item twice. On the wire and on a client it is any list. */
export class TrackedSet extends TrackedList {
  override insert(index: number, item: unknown): void {
    if (!this.contains(item)) super.insert(index, item);
  }

  override set(index: number, item: unknown): void {
    if (![-1, index].includes(this.indexOf(item))) misfit(this.rules.where, 'an item that it does not have', item);
    super.set(index, item);
  }

  override $fill(items: Iterable<unknown>): void {
    super.$fill(new Set(items));
  }
}
