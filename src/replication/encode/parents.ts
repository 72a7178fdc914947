import { writeParent } from '../../protocol/notes.ts';
import type { RoomTime } from '../../room/time.ts';
import type { ByteWriter } from '../../wire/writer.ts';
import type { EntityStore } from '../../world/store.ts';

interface Told {
  readonly netId: number;
  readonly tick: number;
}

/** Each entity's parent as clients were last told it. It keeps nothing for one that never had a parent. */
export class Parents {
  private readonly store: EntityStore;
  private readonly time: RoomTime;
  private readonly bySlot = new Map<number, Told>();

  constructor({ store, time }: { store: EntityStore; time: RoomTime }) {
    this.store = store;
    this.time = time;
  }

  /** Takes in the entity's parent, and returns whether that is news. */
  update(slot: number): boolean {
    const netId = this.netIdFor(slot);
    if (netId === this.toldOf(slot)) return false;
    this.bySlot.set(slot, { netId, tick: this.time.tick });
    return true;
  }

  /** The parent's net id, or 0. */
  toldOf(slot: number): number {
    return this.bySlot.size === 0 ? 0 : (this.bySlot.get(slot)?.netId ?? 0);
  }

  /** Whether clients were told of another parent after that tick. */
  changedAfter(slot: number, tick: number): boolean {
    return this.bySlot.size > 0 && this.changedAt(slot) > tick;
  }

  changedAt(slot: number): number {
    return this.bySlot.get(slot)?.tick ?? -Infinity;
  }

  write(to: ByteWriter, slot: number): void {
    writeParent(to, slot, this.toldOf(slot));
  }

  remove(slot: number): void {
    if (this.bySlot.size > 0) this.bySlot.delete(slot);
  }

  /** No client hears of a local parent. */
  netIdFor(slot: number): number {
    const { store } = this;
    const parent = store.tree.parentOf(slot);
    return parent !== 0 && store.tableAt(parent).plan.model.description ? store.netIdAt(parent) : 0;
  }
}
