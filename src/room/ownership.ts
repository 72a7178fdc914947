import type { AnyHandle } from '../world/handle.ts';
import { invariant } from '../world/invariant.ts';
import type { EntityStore } from '../world/store.ts';
import type { EntityListeners } from './entity-listeners.ts';
import type { Joins } from './joins.ts';
import type { PastOwners } from './past-owners.ts';
import type { Session } from './session.ts';
import type { Sessions } from './sessions.ts';

interface Parts {
  readonly store: EntityStore;
  readonly sessions: Sessions;
  readonly joins: Joins;
  readonly pastOwners: PastOwners;
  readonly listeners: EntityListeners;
}

const NOTHING: ReadonlySet<number> = new Set();

/** Who owns what. */
export class Ownership {
  private readonly parts: Parts;
  private readonly owned = new Map<Session, Set<number>>();
  /** Those whose transfer listeners wait for their turn, with the owner that they last heard of. */
  private readonly untold = new Map<AnyHandle, AnyHandle | null>();

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** Slots. */
  ownedBy(session: Session): ReadonlySet<number> {
    return this.owned.get(session) ?? NOTHING;
  }

  /** Starts a new epoch under `to`, and tells no listener. */
  assign(slot: number, to: Session | null): void {
    const { store } = this.parts;
    this.remove(slot);
    if (to) {
      if (!this.owned.has(to)) store.undoLog.set(this.owned, to, new Set<number>());
      store.undoLog.add(this.owned.get(to) as Set<number>, slot);
    }
    store.setOwner(slot, to?.slot ?? 0);
  }

  /** For a root, with all that it contains. */
  transfer(slot: number, to: Session | null): void {
    if (to) this.parts.joins.noteTransfer(slot, to);
    this.handOver(slot, to);
  }

  /** The same, for a caller that has told `Joins`. The listeners run once all of it has changed hands. */
  handOver(slot: number, to: Session | null): void {
    const { store, sessions, listeners } = this.parts;
    const from = sessions.ownerAt(slot) ?? null;
    if (from === to) return;
    if (store.tree.hasChildren(slot) || this.untold.size > 0) {
      this.handOverFamily(slot, from, to);
    } else {
      this.assign(slot, to);
      listeners.tellTransferred(store.handleAt(slot), from?.player ?? null);
    }
  }

  /** For an entity that is being deleted. */
  remove(slot: number): void {
    const owner = this.parts.sessions.ownerAt(slot);
    const owned = owner && this.owned.get(owner);
    const { undoLog } = this.parts.store;
    if (!owner || !owned || !undoLog.remove(owned, slot)) return;
    if (owned.size === 0) undoLog.unset(this.owned, owner);
    this.parts.pastOwners.noteLoss(owner, slot);
  }

  verify(): void {
    const { store, sessions } = this.parts;
    const withOwners = store.liveSlots().filter((slot) => store.ownerSlotOf(slot) !== 0);
    for (const slot of withOwners) {
      const owner = sessions.ownerAt(slot);
      invariant(
        owner && !owner.isOver && this.ownedBy(owner).has(slot),
        'an owner is in the room, and lists its entity',
      );
    }
    const listed = [...this.owned.values()].reduce((sum, slots) => sum + slots.size, 0);
    invariant(listed === withOwners.length, 'a player lists only what they own');
  }

  /** A listener may hand on a child whose own have yet to run. Those then hear once, of both transfers together. */
  private handOverFamily(root: number, from: Session | null, to: Session | null): void {
    const { store, listeners } = this.parts;
    const { untold } = this;
    const slots = store.tree.subtree(root);
    const handed = slots.map((slot) => store.handleAt(slot));
    for (const slot of slots) this.assign(slot, to);
    for (const entity of handed) if (!untold.has(entity)) store.undoLog.set(untold, entity, from?.player ?? null);
    for (const entity of handed) {
      const former = untold.get(entity);
      if (former === undefined) continue;
      store.undoLog.unset(untold, entity);
      if (entity.exists && entity.owner !== former) listeners.tellTransferred(entity, former);
    }
  }
}
