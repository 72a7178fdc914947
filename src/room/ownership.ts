import type { OwnershipTag } from '../shape/shapes.ts';
import type { AnyHandle } from '../world/handle.ts';
import { EPOCH, OWNER } from '../world/store.ts';
import type { Realm } from './realm.ts';
import type { Scope } from './scopes.ts';
import type { Session } from './session.ts';

/** Transfers, and what an archetype's tags make of players coming and going. */
export class Ownership {
  private readonly realm: Realm;

  constructor(realm: Realm) {
    this.realm = realm;
  }

  /** Starts a new epoch under `to`, and tells no listener. */
  assign(slot: number, to: Session | null): void {
    const { store } = this.realm;
    this.realm.ownerAt(slot)?.owned.delete(slot);
    to?.owned.set(slot, null);
    store.set(slot, OWNER, to?.slot ?? 0);
    store.set(slot, EPOCH, (store.get(slot, EPOCH) + 1) & 0x7fffffff);
    // The new owner writes from these values on, so it gets them exactly, past any threshold.
    store.tableAt(slot).claimAll(store.rowAt(slot));
  }

  transfer(slot: number, to: Session | null): void {
    const { store, report } = this.realm;
    const from = store.ownerOf(slot);
    if (from === (to?.player ?? null)) return;
    this.assign(slot, to);
    store.tableAt(slot).onTransfer.call(report, store.handleAt(slot), from);
  }

  /** Gives the master those of a scope's followers that have no owner, and if the master is new the others too. */
  gatherToMaster(scope: Scope, masterChanged: boolean): void {
    const { store } = this.realm;
    if (!scope.$master) return;
    for (const entity of this.followers(scope)) {
      // A listener of the last transfer may have changed any of this.
      const master = scope.$master;
      if (!entity.exists || !master || master.left) continue;
      const slot = store.slotOf(entity);
      const follows = store.ownerSlotOf(slot) === 0 || (masterChanged && !this.has(slot, 'keepOwner'));
      if (follows && this.homeOf(slot) === scope) this.transfer(slot, master);
    }
  }

  /** Leaving the world's scope is leaving the room, which decides everything that the player still owns. */
  afterDeparture(session: Session, scope: Scope): void {
    const forGood = scope === this.realm.scopes.world;
    for (const slot of [...session.owned.keys()]) {
      if (!session.owned.has(slot) || this.realm.isFixture(slot)) continue;
      const home = this.homeOf(slot);
      const leftBehind = (home === scope || home.area === scope) && !scope.$sessions.has(session);
      if (!forGood && (!leftBehind || this.has(slot, 'keepOwner'))) continue;
      if (this.has(slot, 'transferOnLeave')) this.transfer(slot, home.$master);
      else this.realm.delete(slot);
    }
  }

  private homeOf(slot: number): Scope {
    const { scopes } = this.realm;
    return scopes.seenThrough(scopes.at(slot));
  }

  private has(slot: number, tag: OwnershipTag): boolean {
    return this.realm.store.tableAt(slot).plan.model.tags.includes(tag);
  }

  /** The entities in a scope that follow its master. */
  private followers(scope: Scope): AnyHandle[] {
    const { store, scopes } = this.realm;
    const tagged = store.tables.filter(({ plan }) => plan.model.tags.includes('transferOnEnter'));
    if (tagged.length === 0) return [];
    if (scope !== scopes.world) {
      return [...scope.$slots].filter((slot) => this.has(slot, 'transferOnEnter')).map((slot) => store.handleAt(slot));
    }
    const inWorld = (entity: AnyHandle | null): entity is AnyHandle =>
      entity !== null && this.homeOf(store.slotOf(entity)) === scope;
    return tagged.flatMap(({ roster }) => roster.entries.filter(inWorld));
  }
}
