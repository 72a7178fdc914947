import { capacityAbove, grown } from '../wire/growth.ts';
import type { UndoLog } from './undo-log.ts';

const NONE: ReadonlySet<number> = new Set();

/** Which entity contains which, by slot. It keeps nothing for an entity that has neither a parent nor children. */
export class Tree {
  /** Counts changes, so that what is worked out from the tree can be kept until the next. */
  version = 0;
  private readonly up = new Map<number, number>();
  private readonly down = new Map<number, Set<number>>();
  /** By slot: the version at which a child was attached, so that one whose move is undone finds its place again. */
  private ranks = new Float64Array(0);
  private readonly log: UndoLog;

  constructor(log: UndoLog) {
    this.log = log;
  }

  get isEmpty(): boolean {
    return this.up.size === 0;
  }

  /** How many entities are inside another. */
  get size(): number {
    return this.up.size;
  }

  /** The entities that have children, with those. */
  get families(): ReadonlyMap<number, ReadonlySet<number>> {
    return this.down;
  }

  /** 0 for none. */
  parentOf(slot: number): number {
    return this.up.size === 0 ? 0 : (this.up.get(slot) ?? 0);
  }

  hasChildren(slot: number): boolean {
    return this.down.size > 0 && this.down.has(slot);
  }

  /** In the order of their attachment. */
  childrenOf(slot: number): ReadonlySet<number> {
    return this.down.get(slot) ?? NONE;
  }

  rootOf(slot: number): number {
    let root = slot;
    for (let above = this.parentOf(root); above !== 0; above = this.parentOf(root)) root = above;
    return root;
  }

  /** How many entities it is inside. */
  depthOf(slot: number): number {
    let depth = 0;
    for (let above = this.parentOf(slot); above !== 0; above = this.parentOf(above)) depth++;
    return depth;
  }

  /** Whether it is `outer`, or inside that. */
  isWithin(slot: number, outer: number): boolean {
    for (let at = slot; at !== 0; at = this.parentOf(at)) if (at === outer) return true;
    return false;
  }

  /** Itself and all that is inside it, level by level. */
  subtree(slot: number): number[] {
    const slots = [slot];
    if (!this.hasChildren(slot)) return slots;
    for (let i = 0; i < slots.length; i++) for (const child of this.childrenOf(slots[i])) slots.push(child);
    return slots;
  }

  /** With 0, makes it a root. */
  link(slot: number, parent: number): void {
    const former = this.parentOf(slot);
    if (former === parent) return;
    if (this.log.isOpen) this.log.note(this.restoreLink, slot, former, this.ranks[slot]);
    this.version++;
    const siblings = this.down.get(former);
    if (siblings?.delete(slot) && siblings.size === 0) this.down.delete(former);
    if (parent === 0) {
      this.up.delete(slot);
      return;
    }
    this.up.set(slot, parent);
    this.down.set(parent, (this.down.get(parent) ?? new Set<number>()).add(slot));
    if (slot >= this.ranks.length) this.ranks = grown(this.ranks, capacityAbove(slot));
    this.ranks[slot] = this.version;
  }

  private readonly restoreLink = (slot: number, parent: number, rank: number): void => {
    this.link(slot, parent);
    if (parent === 0) return;
    this.ranks[slot] = rank;
    this.log.repairLater(this.down.get(parent) as Set<number>, this.sort);
  };

  private readonly sort = (siblings: Set<number>): void => {
    const sorted = [...siblings].sort((a, b) => this.ranks[a] - this.ranks[b]);
    siblings.clear();
    for (const slot of sorted) siblings.add(slot);
  };
}
