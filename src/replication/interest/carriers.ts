import type { EntityStore } from '../../world/store.ts';
import type { Published } from '../delivery/published.ts';
import type { Placement } from './placement.ts';

interface Parts {
  readonly store: EntityStore;
  readonly placement: Placement;
  readonly published: Published;
}

/** Finds the roots that take children to another tile on this tick. Until one does, its children cost nothing. */
export class Carriers {
  private readonly parts: Parts;
  private readonly carry: (slot: number) => void;

  /** `carry` hears of each entity inside such a root. */
  constructor(parts: Parts, carry: (slot: number) => void) {
    this.parts = parts;
    this.carry = carry;
  }

  /** Looks through the parents or through the rows that were written, whichever are fewer. */
  find(): void {
    const { tables, tree } = this.parts.store;
    let written = 0;
    for (let i = 0; i < tables.length; i++) if (tables[i].plan.position) written += tables[i].dirtyCount;
    if (tree.families.size <= written) {
      tree.families.forEach(this.checkFamily);
      return;
    }
    for (let i = 0; i < tables.length; i++) {
      const table = tables[i];
      for (let n = table.plan.position ? table.dirtyCount : 0; n-- > 0; ) {
        const slot = table.slotAt(table.dirty[n]);
        if (tree.hasChildren(slot)) this.check(slot);
      }
    }
  }

  private readonly checkFamily = (_children: unknown, slot: number): void => this.check(slot);

  private check(slot: number): void {
    const { store, placement, published } = this.parts;
    const table = store.tableAt(slot);
    const { position } = table.plan;
    if (!position || !table.isWritten(store.rowAt(slot), position) || store.tree.parentOf(slot) !== 0) return;
    const bucket = published.bucketOf(slot);
    if (!bucket?.layer || placement.tileOf(slot, bucket) === bucket.key) return;
    const slots = store.tree.subtree(slot);
    for (let i = 1; i < slots.length; i++) this.carry(slots[i]);
  }
}
