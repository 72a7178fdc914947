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

  afterArrival(scope: Scope, masterChanged: boolean): void {
    const { store } = this.realm;
    const master = scope.$master;
    if (!master) return;
    for (const entity of this.followers(scope)) {
      if (!entity.exists || master.left) continue;
      const slot = store.slotOf(entity);
      const unowned = store.ownerSlotOf(slot) === 0;
      if (unowned || (masterChanged && !this.has(slot, 'keepOwner'))) this.transfer(slot, master);
    }
  }

  /** Leaving the world's scope is leaving the room, which decides everything that the player still owns. */
  afterDeparture(session: Session, scope: Scope, wasMaster: boolean): void {
    const { store, scopes } = this.realm;
    const forGood = scope === scopes.world;
    for (const slot of [...session.owned.keys()]) {
      if (!session.owned.has(slot) || this.realm.isFixture(slot)) continue;
      const home = scopes.seenThrough(scopes.at(slot));
      if (!forGood && (home !== scope || this.has(slot, 'keepOwner'))) continue;
      if (this.has(slot, 'transferOnLeave')) this.transfer(slot, home.$master);
      else if (store.isLive(slot)) this.realm.delete(slot);
    }
    if (wasMaster) this.afterArrival(scope, true);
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
      entity !== null && scopes.seenThrough(scopes.at(store.slotOf(entity))) === scope;
    return tagged.flatMap(({ roster }) => roster.entries.filter(inWorld));
  }
}
