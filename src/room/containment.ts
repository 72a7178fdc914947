import { invariant } from '../world/invariant.ts';
import type { EntityStore } from '../world/store.ts';
import type { Entities } from './entities.ts';
import type { Holds } from './holds.ts';
import type { Joins } from './joins.ts';
import type { Ownership } from './ownership.ts';
import type { Scope } from './scope.ts';
import type { Scopes } from './scopes.ts';
import type { Session } from './session.ts';
import type { Sessions } from './sessions.ts';

/** The most entities that one may be inside. Finding who sees a child takes a step for each. */
export const DEEPEST_CHILD = 32;

interface Parts {
  readonly store: EntityStore;
  readonly sessions: Sessions;
  readonly scopes: Scopes;
  readonly joins: Joins;
  readonly ownership: Ownership;
  readonly entities: Entities;
  readonly holds: Holds;
}

/** Puts entities inside one another, and gives each child its parent's owner and scope. */
export class Containment {
  private readonly parts: Parts;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** With 0, takes it out of its parent. Transfer listeners run once all is in place. If it throws, nothing changed. */
  attach(slot: number, parent: number): void {
    const { store, sessions, scopes, holds } = this.parts;
    if (store.tree.parentOf(slot) === parent) return;
    const objection = this.objectionTo(slot, parent);
    if (objection) throw objection;
    if (parent === 0) {
      holds.inherit(slot);
      this.setDown(slot, sessions.ownerAt(slot) ?? null, scopes.at(slot));
    } else {
      holds.end(slot);
      this.settle(slot, parent, sessions.ownerAt(parent) ?? null, scopes.at(parent));
    }
  }

  /** Makes it a root. An owner or a scope that is on its way out would take it along, and so is passed over. */
  setDown(slot: number, owner: Session | null, scope: Scope): void {
    const lasts = scope.exists && !scope.$holder?.isOver;
    const outer = scope.area?.exists ? scope.area : this.parts.scopes.world;
    this.settle(slot, 0, owner?.isOver ? null : owner, lasts ? scope : outer);
  }

  /** For an entity that no listener has heard of. */
  adopt(slot: number, parent: number): void {
    const { store, sessions, scopes, ownership } = this.parts;
    const objection = this.objectionTo(slot, parent);
    if (objection) throw objection;
    const owner = sessions.ownerAt(parent);
    if (owner) ownership.assign(slot, owner);
    scopes.place(slot, scopes.at(parent));
    store.setParent(slot, parent);
  }

  /** Why it cannot have this parent, if it cannot. */
  objectionTo(slot: number, parent: number): Error | undefined {
    const { store, sessions, entities } = this.parts;
    const { tree } = store;
    const { name } = store.tableAt(slot).plan.model;
    if (sessions.isPlayerOrCharacter(slot))
      return new TypeError(`A ${name} stays with its client, and cannot have a parent`);
    if (entities.isCondemned(slot))
      return new ReferenceError(`This ${name} is being deleted; take it out in a listener of its parent`);
    if (parent === 0) return undefined;
    if (tree.isWithin(parent, slot)) return new RangeError(`A ${name} cannot be inside itself, or what it contains`);
    const slots = tree.subtree(slot);
    const depth = tree.depthOf(parent) + 1 + tree.depthOf(slots[slots.length - 1]) - tree.depthOf(slot);
    return depth > DEEPEST_CHILD
      ? new RangeError(`An entity can be inside at most ${DEEPEST_CHILD} others, and this would make ${depth}`)
      : undefined;
  }

  verify(): void {
    const { store } = this.parts;
    for (const [parent, children] of store.tree.families) {
      for (const child of children) {
        invariant(store.isLive(parent) && store.isLive(child), 'only live entities contain and are contained');
        invariant(store.ownerSlotOf(child) === store.ownerSlotOf(parent), "a child has its parent's owner");
        invariant(store.scopeIdAt(child) === store.scopeIdAt(parent), "a child is in its parent's scope");
      }
    }
  }

  private settle(slot: number, parent: number, owner: Session | null, scope: Scope): void {
    const { store, scopes, joins, ownership } = this.parts;
    if (joins.areUnderWay) joins.noteAttachment(slot, parent, owner, scope);
    store.setParent(slot, parent);
    scopes.place(slot, scope);
    ownership.handOver(slot, owner);
  }
}
