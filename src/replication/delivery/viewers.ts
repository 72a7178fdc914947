import type { Viewer } from './viewer.ts';

/** Finds the viewers of a room. */
export class Viewers {
  /** Oldest first. */
  readonly all: Viewer[] = [];
  private readonly bySlot = new Map<number, Viewer>();

  /** By the slot of the player. */
  at(slot: number): Viewer | undefined {
    return this.bySlot.get(slot);
  }

  add(viewer: Viewer): void {
    this.all.push(viewer);
    this.bySlot.set(viewer.slot, viewer);
  }

  remove(viewer: Viewer): void {
    this.all.splice(this.all.indexOf(viewer), 1);
    this.bySlot.delete(viewer.slot);
  }
}
