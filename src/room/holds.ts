import type { AnyHandle } from '../world/handle.ts';
import type { EntityStore } from '../world/store.ts';
import { type AnyAudience, type Audiences, OWNER_ALONE } from './audiences.ts';
import { isSavedArchetype } from './images/stored-fields.ts';
import type { Ownership } from './ownership.ts';
import type { Scope } from './scope.ts';
import type { Scopes } from './scopes.ts';
import type { Session } from './session.ts';
import type { Sessions } from './sessions.ts';

interface Parts {
  readonly store: EntityStore;
  readonly sessions: Sessions;
  readonly scopes: Scopes;
  readonly audiences: Audiences;
  readonly ownership: Ownership;
}

const FEWEST_TO_PRUNE = 64;

/**
 * The saved entities that the server holds for accounts which are away. A hold lapses by itself once the entity has
 * been given to another.
 */
export class Holds {
  private readonly parts: Parts;
  /** By table. */
  private readonly saved: readonly boolean[];
  private readonly owners = new WeakMap<AnyHandle, { readonly account: string; readonly epoch: number }>();
  /** For what was in an account's own scope. Outside it that is hidden, so its audience is kept here. */
  private readonly homes = new WeakMap<AnyHandle, { readonly account: string; readonly audience: AnyAudience }>();
  private readonly byAccount = new Map<string, Set<AnyHandle>>();
  private added = 0;
  private pruneAt = FEWEST_TO_PRUNE;

  constructor(parts: Parts) {
    this.parts = parts;
    this.saved = parts.store.tables.map(({ plan }) => isSavedArchetype(plan.model));
  }

  isSaved(slot: number): boolean {
    return this.saved[this.parts.store.tableAt(slot).index];
  }

  /** The account that a root is held for. */
  ownerOf(slot: number): string | undefined {
    const { store } = this.parts;
    const hold = this.added > 0 ? this.owners.get(store.handleAt(slot)) : undefined;
    return hold?.epoch === store.epochAt(slot) && store.tree.parentOf(slot) === 0 ? hold.account : undefined;
  }

  /** The account in whose scope a root was. */
  homeOf(slot: number): string | undefined {
    const { store } = this.parts;
    const lasts = this.added > 0 && store.scopeIdAt(slot) === 0 && store.tree.parentOf(slot) === 0;
    return lasts ? this.homes.get(store.handleAt(slot))?.account : undefined;
  }

  /** Who is to see a root once it is back in its account's scope, unless the game has shown it to others since. */
  audienceAtHome(slot: number): AnyAudience | undefined {
    const { store } = this.parts;
    const lasts = this.homeOf(slot) !== undefined && store.audienceAt(slot) === OWNER_ALONE;
    return lasts ? this.homes.get(store.handleAt(slot))?.audience : undefined;
  }

  /** For one that the server owns. */
  holdFor(slot: number, account: string): void {
    const { store } = this.parts;
    store.undoLog.set(this.owners, store.handleAt(slot), { account, epoch: store.epochAt(slot) });
    this.list(slot, account);
  }

  /** For one in the world's scope, where it is hidden meanwhile. */
  keepHomeFor(slot: number, account: string): void {
    const { store, audiences } = this.parts;
    store.undoLog.set(this.homes, store.handleAt(slot), { account, audience: audiences.at(slot) });
    audiences.set(slot, 'owner');
    this.list(slot, account);
  }

  /** Before it is put inside another, from which it might be taken out again. */
  end(slot: number): void {
    const { store } = this.parts;
    this.endHome(slot);
    if (this.added > 0) store.undoLog.unset(this.owners, store.handleAt(slot));
  }

  /** Before a root is put elsewhere. It was hidden only for as long as it waited to go back. */
  endHome(slot: number): void {
    const { store, audiences } = this.parts;
    if (this.homeOf(slot) === undefined) return;
    audiences.set(slot, this.audienceAtHome(slot) ?? audiences.at(slot));
    store.undoLog.unset(this.homes, store.handleAt(slot));
    store.flagPlaced(slot);
  }

  /** Before a child is taken out: it keeps its owner and its scope, also those of an account that is away. */
  inherit(child: number): void {
    const root = this.parts.store.tree.rootOf(child);
    const [owner, home] = [this.ownerOf(root), this.homeOf(root)];
    if (owner !== undefined) this.holdFor(child, owner);
    if (home !== undefined) this.keepHomeFor(child, home);
  }

  /**
   * For a root that its player's going would delete. Returns those of it that must stay: itself if it is saved, or else
   * the saved entities in it, which are taken out and hidden.
   */
  spare(root: number): number[] {
    const { store, audiences } = this.parts;
    const spared: number[] = [];
    const slots = this.saved.includes(true) ? [root] : [];
    for (let i = 0; i < slots.length; i++) {
      if (this.isSaved(slots[i])) spared.push(slots[i]);
      else for (const child of store.tree.childrenOf(slots[i])) slots.push(child);
    }
    for (const slot of spared[0] === root ? [] : spared) {
      store.setParent(slot, 0);
      audiences.set(slot, 'owner');
    }
    return spared;
  }

  /** Takes a root from a player who is leaving. */
  take(slot: number, { account }: Session): void {
    const { store, ownership } = this.parts;
    const entity = store.handleAt(slot);
    ownership.transfer(slot, null);
    if (account !== null && entity.exists && store.ownerSlotOf(slot) === 0) this.holdFor(slot, account);
  }

  /** Moves what is saved out of the scope of a player who is leaving. */
  vacate(scope: Scope, { account }: Session): void {
    const { store, sessions, scopes, audiences } = this.parts;
    const roots = [...scope.$slots].filter((slot) => store.tree.parentOf(slot) === 0);
    for (const slot of roots.flatMap((root) => (sessions.isPlayerOrCharacter(root) ? [] : this.spare(root)))) {
      scopes.place(slot, scopes.world);
      if (account === null) audiences.set(slot, 'owner');
      else this.keepHomeFor(slot, account);
    }
  }

  /** Returns whether there was anything. */
  giveBack(session: Session): boolean {
    const { store, scopes, ownership } = this.parts;
    const account = session.account as string;
    const held = [...(this.byAccount.get(account) ?? [])].filter((entity) => this.isHeld(entity, account));
    this.byAccount.delete(account);
    for (const entity of held) {
      if (!entity.exists) continue;
      const slot = store.slotOf(entity);
      if (this.homeOf(slot) === account) {
        this.endHome(slot);
        scopes.place(slot, scopes.resolve(session.player));
      }
      if (this.homes.get(entity)?.account === account) this.homes.delete(entity);
      if (this.ownerOf(slot) === account) ownership.handOver(slot, session);
    }
    return held.length > 0;
  }

  private isHeld(entity: AnyHandle, account: string): boolean {
    const slot = entity.exists ? this.parts.store.slotOf(entity) : 0;
    return slot !== 0 && (this.ownerOf(slot) === account || this.homeOf(slot) === account);
  }

  private list(slot: number, account: string): void {
    const { store } = this.parts;
    // A hold that has lapsed in a handler is back if that fails.
    if (++this.added > this.pruneAt && !store.undoLog.isOpen) this.prune();
    this.byAccount.set(account, (this.byAccount.get(account) ?? new Set<AnyHandle>()).add(store.handleAt(slot)));
  }

  private prune(): void {
    let left = 0;
    for (const [account, held] of this.byAccount) {
      for (const entity of held) if (!this.isHeld(entity, account)) held.delete(entity);
      if (held.size === 0) this.byAccount.delete(account);
      left += held.size;
    }
    this.pruneAt = this.added + left + FEWEST_TO_PRUNE;
  }
}
