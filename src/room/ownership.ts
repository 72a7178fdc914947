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
    const slots = store.tree.subtree(slot);
    const handed = slots.map((each) => store.handleAt(each));
    for (const each of slots) this.assign(each, to);
    for (const entity of handed) listeners.tellTransferred(entity, from?.player ?? null);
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
}
