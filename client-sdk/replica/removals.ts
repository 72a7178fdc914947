import { Effects, type OwnWrites } from './effects.ts';
import type { Replica } from './replica.ts';
import type { LeaveReason, Row } from './row.ts';

/** How deep listeners may nest removals before the rest wait their turn. */
const DEEPEST = 32;

/** Takes away the entities that no frame does: local ones, and creations that came to nothing. */
export class Removals {
  private readonly replica: Replica;
  private readonly own: OwnWrites;
  private readonly waiting: Effects[] = [];
  private depth = 0;

  constructor(replica: Replica, own: OwnWrites) {
    this.replica = replica;
    this.own = own;
  }

  /** A chain of any length, in which each listener removes the next, ends without overflowing the stack. */
  remove(row: Row, reason: LeaveReason): void {
    if (row.leaving || !row.alive) return;
    const effects = new Effects(this.replica, this.own);
    effects.leave(row, reason);
    if (this.depth === DEEPEST) {
      this.waiting.push(effects);
      return;
    }
    this.depth++;
    try {
      effects.commit();
      while (this.depth === 1 && this.waiting.length > 0) this.waiting.shift()?.commit();
    } finally {
      this.depth--;
    }
  }
}
