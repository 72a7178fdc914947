import { grown } from '../../src/wire/growth.ts';
import { Effects, type OwnWrites } from './effects.ts';
import type { Replica } from './replica.ts';

/**
 * Applies a packet whole or not at all, in one pass. Codes are written in place as they are decoded, with a log
 * to take them back. Whatever else the packet does is gathered in its `effects`.
 */
export class Transaction {
  /** Pairs of a place in the replica's numbers and what it held. */
  undoNumbers = new Float64Array(1024);
  undoCount = 0;
  private readonly replica: Replica;
  private readonly own: OwnWrites;
  /** Null for a packet that has changed only numbers, as most do. */
  private gathered: Effects | null = null;

  constructor(replica: Replica, own: OwnWrites) {
    this.replica = replica;
    this.own = own;
  }

  get effects(): Effects {
    return (this.gathered ??= new Effects(this.replica, this.own));
  }

  /** Makes room to log this many numbers. */
  reserve(count: number): void {
    const needed = this.undoCount + count * 2;
    if (needed > this.undoNumbers.length) this.undoNumbers = grown(this.undoNumbers, needed * 2);
  }

  /** Logs the numbers at `at`, which are about to be overwritten. */
  save(at: number, count: number): void {
    this.reserve(count);
    const { undoNumbers } = this;
    const { numbers } = this.replica;
    let logged = this.undoCount;
    for (let i = at; i < at + count; i++) {
      undoNumbers[logged++] = i;
      undoNumbers[logged++] = numbers[i];
    }
    this.undoCount = logged;
  }

  rollBack(): void {
    const { replica, undoNumbers, gathered } = this;
    for (let i = this.undoCount - 2; i >= 0; i -= 2) replica.numbers[undoNumbers[i]] = undoNumbers[i + 1];
    this.undoCount = 0;
    this.gathered = null;
    gathered?.takeBack();
  }

  commit(): void {
    const { gathered } = this;
    this.undoCount = 0;
    this.gathered = null;
    gathered?.commit();
  }
}
