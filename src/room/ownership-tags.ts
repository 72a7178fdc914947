import type { OwnershipTag } from '../shape/shapes.ts';
import type { AnyHandle } from '../world/handle.ts';
import type { EntityStore } from '../world/store.ts';
import type { Attendance } from './attendance.ts';
import type { Entities } from './entities.ts';
import type { Holds } from './holds.ts';
import type { Ownership } from './ownership.ts';
import type { Scope } from './scope.ts';
import type { Scopes } from './scopes.ts';
import type { Session } from './session.ts';
import type { Sessions } from './sessions.ts';

interface Parts {
  readonly store: EntityStore;
  readonly sessions: Sessions;
  readonly attendance: Attendance;
  readonly scopes: Scopes;
  readonly ownership: Ownership;
  readonly entities: Entities;
  readonly holds: Holds;
}

/** What an archetype's tags make of players coming and going. A child goes with its root, whatever its own tags. */
export class OwnershipTags {
  private readonly parts: Parts;
  private readonly passesOn: boolean;

  constructor(parts: Parts) {
    this.parts = parts;
    this.passesOn = parts.store.tables.some(({ plan }) => plan.model.tags.includes('transferOnLeave'));
  }

  /** Gives the master those of a scope's followers that have no owner, and if the master is new the others too. */
  gatherToMaster(scope: Scope, masterChanged: boolean): void {
    const { store, scopes, ownership, holds } = this.parts;
    if (!scope.$master) return;
    for (const entity of this.followers(scope)) {
      // A listener of the last transfer may have changed any of this.
      const master = scope.$master;
      if (!entity.exists || !master || master.isOver) continue;
      const slot = store.slotOf(entity);
      const isOwnerless = store.ownerSlotOf(slot) === 0;
      const follows = this.has(slot, 'keepOwner')
        ? isOwnerless && holds.ownerOf(slot) === undefined
        : isOwnerless || masterChanged;
      if (follows && this.isLoose(slot) && scopes.homeOf(slot) === scope) ownership.transfer(slot, master);
    }
  }

  /** Leaving the world's scope is leaving the room, which decides everything that the player still owns. */
  afterDeparture(session: Session, scope: Scope): void {
    const { scopes, ownership } = this.parts;
    const forGood = scope === scopes.world;
    for (const slot of [...ownership.ownedBy(session)]) {
      if (!ownership.ownedBy(session).has(slot) || !this.isLoose(slot)) continue;
      const home = scopes.homeOf(slot);
      const leftBehind = (home === scope || home.area === scope) && !scope.$sessions.has(session);
      if (!forGood && (!leftBehind || this.has(slot, 'keepOwner'))) continue;
      if (this.has(slot, 'transferOnLeave')) ownership.transfer(slot, home.$master);
      else this.abandon(slot, session, forGood);
    }
  }

  /** What a departure would pass on does not wait for a player who is away, if a master is there to take it. */
  relieveThoseAway(): void {
    const { sessions, attendance, scopes, ownership } = this.parts;
    if (!this.passesOn) return;
    for (const session of sessions) {
      if (attendance.of(session) !== 'away') continue;
      for (const slot of [...ownership.ownedBy(session)]) {
        if (!ownership.ownedBy(session).has(slot) || !this.isLoose(slot)) continue;
        const master = scopes.homeOf(slot).$master;
        const passes = this.has(slot, 'transferOnLeave') && !this.has(slot, 'keepOwner');
        if (passes && master && attendance.of(master) === 'present') ownership.transfer(slot, master);
      }
    }
  }

  /** What is saved is never deleted for this. It stays its owner's, and is held for them once they leave the room. */
  private abandon(root: number, session: Session, forGood: boolean): void {
    const { store, entities, holds } = this.parts;
    const entity = store.handleAt(root);
    const spared = holds.spare(root).map((slot) => store.handleAt(slot));
    for (const each of forGood ? spared : [])
      if (each.exists && each.owner === session.player && this.isLoose(store.slotOf(each)))
        holds.take(store.slotOf(each), session);
    if (spared[0] !== entity && entity.exists) entities.delete(root);
  }

  private isLoose(slot: number): boolean {
    const { store, sessions } = this.parts;
    return store.tree.parentOf(slot) === 0 && !sessions.isPlayerOrCharacter(slot);
  }

  private has(slot: number, tag: OwnershipTag): boolean {
    return this.parts.store.tableAt(slot).plan.model.tags.includes(tag);
  }

  /** The entities in a scope that follow its master. */
  private followers(scope: Scope): AnyHandle[] {
    const { store, scopes } = this.parts;
    const tagged = store.tables.filter(({ plan }) => plan.model.tags.includes('transferOnEnter'));
    if (tagged.length === 0) return [];
    if (scope !== scopes.world) {
      return [...scope.$slots].filter((slot) => this.has(slot, 'transferOnEnter')).map((slot) => store.handleAt(slot));
    }
    const inWorld = (entity: AnyHandle | null): entity is AnyHandle =>
      entity !== null && scopes.homeOf(store.slotOf(entity)) === scope;
    return tagged.flatMap(({ roster }) => roster.entries.filter(inWorld));
  }
}
