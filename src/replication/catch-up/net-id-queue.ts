/** Net ids in order. Whole lists are taken by reference, so that clients can share them. */
export class NetIdQueue implements Iterable<number> {
  private lists: (readonly number[])[] = [];
  /** The last list, if it is this queue's own. */
  private own: number[] | null = null;
  private list = 0;
  private place = 0;

  get isEmpty(): boolean {
    return this.list === this.lists.length;
  }

  *[Symbol.iterator](): Iterator<number> {
    for (let i = this.list; i < this.lists.length; i++) yield* this.lists[i].slice(i === this.list ? this.place : 0);
  }

  push(netId: number): void {
    if (this.own) this.own.push(netId);
    else this.lists.push((this.own = [netId]));
  }

  /** The list must never change. */
  pushAll(netIds: readonly number[]): void {
    if (netIds.length === 0) return;
    this.lists.push(netIds);
    this.own = null;
  }

  /** It must not be empty. */
  shift(): number {
    const list = this.lists[this.list];
    const netId = list[this.place++];
    if (this.place < list.length) return netId;
    this.place = 0;
    if (list === this.own) this.own = null;
    if (++this.list * 2 > this.lists.length) {
      this.lists = this.lists.slice(this.list);
      this.list = 0;
    }
    return netId;
  }
}
