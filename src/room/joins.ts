import type { AnyHandle } from '../world/handle.ts';
import type { EntityStore } from '../world/store.ts';
import type { Scope } from './scope.ts';
import type { Scopes } from './scopes.ts';
import type { Session } from './session.ts';
import type { Sessions } from './sessions.ts';

/** What a joining player was handed that was not made for them: it is older than the join, or another player's. */
export interface Loans {
  /** For each entity that was transferred to the player, its owner before. */
  readonly owners: Map<AnyHandle, Session | null>;
  /** For each that was moved to the player's scope, its scope before. */
  readonly scopes: Map<AnyHandle, Scope>;
}

interface Join extends Loans {
  readonly number: number;
}

interface Parts {
  readonly store: EntityStore;
  readonly sessions: Sessions;
  readonly scopes: Scopes;
}

/** The joins that are under way: what they hide, and what it would take to undo one. */
export class Joins {
  private readonly parts: Parts;
  private readonly underWay = new Map<Session, Join>();
  /** For an entity that was made while joins were under way: the number of the latest. */
  private readonly madeDuring = new WeakMap<AnyHandle, number>();
  private begun = 0;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  get areUnderWay(): boolean {
    return this.underWay.size > 0;
  }

  /** No client sees what a joining player owns, or what is in their scope. */
  hides(slot: number): boolean {
    if (this.underWay.size === 0) return false;
    const { sessions, scopes } = this.parts;
    return sessions.ownerAt(slot)?.state === 'joining' || scopes.at(slot).$holder?.state === 'joining';
  }

  begin(session: Session): void {
    this.underWay.set(session, { number: ++this.begun, owners: new Map(), scopes: new Map() });
  }

  noteCreated(slot: number): void {
    this.madeDuring.set(this.parts.store.handleAt(slot), this.begun);
  }

  /** Before the entity changes hands. */
  noteTransfer(slot: number, to: Session): void {
    const { store, sessions } = this.parts;
    const join = this.underWay.get(to);
    const from = sessions.ownerAt(slot) ?? null;
    // What comes back from another join that has failed is this player's as it was before.
    if (join && from?.state !== 'failed' && this.isLent(slot, to, join)) join.owners.set(store.handleAt(slot), from);
  }

  /** Before the entity changes scope. */
  noteMove(slot: number, to: Scope): void {
    const { store, scopes } = this.parts;
    const holder = to.$holder;
    const join = holder && this.underWay.get(holder);
    if (join && scopes.at(slot) !== to && this.isLent(slot, holder, join))
      join.scopes.set(store.handleAt(slot), scopes.at(slot));
  }

  end(session: Session): Loans {
    const join = this.underWay.get(session) as Join;
    this.underWay.delete(session);
    return join;
  }

  private isLent(slot: number, to: Session, join: Join): boolean {
    const { store, sessions } = this.parts;
    const entity = store.handleAt(slot);
    const isOlder = (this.madeDuring.get(entity) ?? 0) < join.number;
    return isOlder || (sessions.ownerAt(slot) ?? to) !== to || join.owners.has(entity);
  }
}
