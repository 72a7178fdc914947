import type { EntityStore } from '../world/store.ts';
import type { Session } from './session.ts';

/** Finds the sessions of a room. */
export class Sessions implements Iterable<Session> {
  private readonly store: EntityStore;
  private readonly bySlot = new Map<number, Session>();

  constructor(store: EntityStore) {
    this.store = store;
  }

  get size(): number {
    return this.bySlot.size;
  }

  [Symbol.iterator](): Iterator<Session> {
    return this.bySlot.values();
  }

  /** By the slot of the `Player`. */
  at(slot: number): Session | undefined {
    return this.bySlot.get(slot);
  }

  /** The session of a handle that a game passed as a player. */
  of(player: unknown): Session {
    const session = this.bySlot.get(this.store.slotOf(player));
    if (session) return session;
    throw new TypeError('Expected a Player');
  }

  ownerAt(slot: number): Session | undefined {
    const owner = this.store.ownerSlotOf(slot);
    return owner === 0 ? undefined : this.bySlot.get(owner);
  }

  /** A `Player` or a `MainCharacter` lives exactly as long as its session, which always owns it. */
  isPlayerOrCharacter(slot: number): boolean {
    const owner = this.ownerAt(slot);
    return owner !== undefined && (owner.slot === slot || owner.character === this.store.handleAt(slot));
  }

  add(session: Session): void {
    this.bySlot.set(session.slot, session);
  }

  remove(session: Session): void {
    this.bySlot.delete(session.slot);
  }
}
