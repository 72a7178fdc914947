import type { AnyHandle } from '../world/handle.ts';
import type { EntityStore } from '../world/store.ts';
import type { Containment } from './containment.ts';
import type { Entities } from './entities.ts';
import type { Holds } from './holds.ts';
import type { Home, Joins, Loans } from './joins.ts';
import type { Ownership } from './ownership.ts';
import type { Scopes } from './scopes.ts';
import type { Session } from './session.ts';
import type { Sessions } from './sessions.ts';

interface Parts {
  readonly store: EntityStore;
  readonly sessions: Sessions;
  readonly scopes: Scopes;
  readonly joins: Joins;
  readonly ownership: Ownership;
  readonly entities: Entities;
  readonly containment: Containment;
  readonly holds: Holds;
}

/**
 * What was made for the player goes, whatever its tags. What they were handed goes back. But where their account is
 * stored, what they contain stays in it, and what is saved is held for it, as at a leave.
 */
export function undoJoin(parts: Parts, session: Session, isStored: boolean): void {
  const { store, sessions, entities, ownership, scopes, joins, holds } = parts;
  const loans = joins.end(session);
  if (loans.homes.size > 0 && !isStored) restoreParents(parts, session, loans);
  for (const slot of scopes.personalScopeOf(session)?.$slots ?? []) {
    const before = loans.scopes.get(store.handleAt(slot));
    if (store.tree.parentOf(slot) !== 0) continue;
    if (before?.exists) scopes.place(slot, before);
    else if (!before && !isStored && holds.isSaved(slot)) entities.delete(slot);
  }
  for (const slot of [...ownership.ownedBy(session)]) {
    if (!ownership.ownedBy(session).has(slot) || sessions.isPlayerOrCharacter(slot)) continue;
    if (store.tree.parentOf(slot) !== 0) continue;
    const lender = loans.owners.get(store.handleAt(slot));
    if (lender !== undefined) ownership.transfer(slot, lender?.isOver ? null : lender);
    else if (!isStored || holds.spare(slot)[0] !== slot) entities.delete(slot);
  }
}

/** Parts what was lent from what was made, so that neither takes the other along. */
function restoreParents({ store, joins, entities, containment }: Parts, session: Session, { homes }: Loans): void {
  const isHeld = (entity: AnyHandle): boolean => entity.exists && joins.holds(session, store.slotOf(entity));
  const displaced = new Map<AnyHandle, Home>();
  const made: AnyHandle[] = [];
  for (const [entity, last] of homes) {
    if (!isHeld(entity)) continue;
    const wasInMade = last.parent && isHeld(last.parent) && !homes.has(last.parent);
    const home = wasInMade ? (last.before ?? { ...last, parent: null }) : last;
    const slot = store.slotOf(entity);
    if (store.parentOf(slot) !== home.parent) displaced.set(entity, home);
    for (const child of store.childrenOf(slot)) if (!homes.has(child)) made.push(child);
  }
  for (const entity of displaced.keys()) store.setParent(store.slotOf(entity), 0);
  for (const entity of made) if (isHeld(entity)) entities.delete(store.slotOf(entity));
  for (const [entity, { parent, owner, scope }] of displaced) {
    if (!isHeld(entity)) continue;
    const slot = store.slotOf(entity);
    const lasts = parent?.exists && (!isHeld(parent) || homes.has(parent));
    const into = lasts ? store.slotOf(parent) : 0;
    if (into !== 0 && !containment.objectionTo(slot, into)) containment.attach(slot, into);
    else containment.setDown(slot, owner, scope);
  }
}
