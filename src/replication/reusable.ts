/** A list that keeps its storage when it is emptied, which an array does not. */
export class Reusable<Item> {
  readonly items: Item[] = [];
  count = 0;

  push(item: Item): void {
    this.items[this.count++] = item;
  }
}
