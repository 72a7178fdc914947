const WIDEST = 256;

/**
 * An array whose edits take logarithmic time. A plain one moves all its entries for an insert at the front, which a
 * client can ask for with two bytes. Up to `WIDEST` entries it is a plain one; past that, a tree of them.
 */
export class Sequence {
  size: number;
  /** Its entries, or for a branch its sequences. */
  private parts: unknown[];
  private isBranch: boolean;

  constructor(parts: unknown[] = [], isBranch = false) {
    this.parts = parts;
    this.isBranch = isBranch;
    this.size = isBranch ? (parts as Sequence[]).reduce((sum, part) => sum + part.size, 0) : parts.length;
  }

  get(index: number): unknown {
    if (!this.isBranch) return this.parts[index];
    const parts = this.parts as Sequence[];
    let [place, within] = [0, index];
    while (within >= parts[place].size) within -= parts[place++].size;
    return parts[place].get(within);
  }

  /** It may be the sequence's own storage. */
  toArray(): readonly unknown[] {
    return this.isBranch ? (this.parts as Sequence[]).flatMap((part) => part.toArray()) : this.parts;
  }

  /** Replaces the entry at `index` with `item`, or with a `growth` of 1 inserts there, or with -1 removes. */
  edit(index: number, growth: number, item?: unknown): void {
    this.editWithin(index, growth, item);
    if (this.size === 0) this.isBranch = false;
    if (this.parts.length <= WIDEST) return;
    this.parts = this.halves();
    this.isBranch = true;
  }

  private editWithin(index: number, growth: number, item: unknown): void {
    const parts = this.parts as Sequence[];
    this.size += growth;
    if (!this.isBranch) {
      if (growth < 0) parts.splice(index, 1);
      else if (growth === 0 || index === parts.length) this.parts[index] = item;
      else this.parts.splice(index, 0, item);
      return;
    }
    let [place, within] = [0, index];
    while (within >= parts[place].size && place < parts.length - 1) within -= parts[place++].size;
    const part = parts[place];
    part.editWithin(within, growth, item);
    if (part.size === 0) parts.splice(place, 1);
    else if (part.parts.length > WIDEST) parts.splice(place, 1, ...part.halves());
  }

  private halves(): Sequence[] {
    return [this.parts.slice(0, WIDEST / 2), this.parts.slice(WIDEST / 2)].map(
      (half) => new Sequence(half, this.isBranch),
    );
  }
}
