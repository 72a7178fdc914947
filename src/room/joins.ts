import type { AnyHandle } from '../world/handle.ts';
import type { EntityStore } from '../world/store.ts';
import type { UndoLog } from '../world/undo-log.ts';
import type { Scope } from './scope.ts';
import type { Scopes } from './scopes.ts';
import type { Session } from './session.ts';
import type { Sessions } from './sessions.ts';

/** Where an entity was. */
export interface Home {
  readonly parent: AnyHandle | null;
  readonly owner: Session | null;
  readonly scope: Scope;
  /** Where it was before that, if the parent is new and so may have been made for a joining player. */
  readonly before?: Home;
}

/** What a joining player was handed that was not made for them: it is older than the join, or another player's. */
export interface Loans {
  /** For each entity that was transferred to the player, its owner before. */
  readonly owners: Map<AnyHandle, Session | null>;
  /** For each that was moved to the player's scope, its scope before. */
  readonly scopes: Map<AnyHandle, Scope>;
  /** For each of those, where it was as it came to the player. */
  readonly homes: Map<AnyHandle, Home>;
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
  private readonly log: UndoLog;
  private readonly underWay = new Map<Session, Join>();
  /** For an entity that was made while joins were under way: the number of the latest. */
  private readonly madeDuring = new WeakMap<AnyHandle, number>();
  /** For an entity that was put into one of those: where it came from. */
  private readonly formerHomes = new WeakMap<AnyHandle, Home>();
  private begun = 0;

  constructor(parts: Parts) {
    this.parts = parts;
    this.log = parts.store.undoLog;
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

  /** Whether the player owns the entity, or has it in their scope. */
  holds(session: Session, slot: number): boolean {
    const { sessions, scopes } = this.parts;
    return sessions.ownerAt(slot) === session || scopes.at(slot).$holder === session;
  }

  begin(session: Session): void {
    this.underWay.set(session, { number: ++this.begun, owners: new Map(), scopes: new Map(), homes: new Map() });
  }

  noteCreated(slot: number): void {
    this.madeDuring.set(this.parts.store.handleAt(slot), this.begun);
  }

  /** Before the entity changes hands, with all that it contains. */
  noteTransfer(slot: number, to: Session): void {
    const { sessions } = this.parts;
    const join = this.underWay.get(to);
    const from = sessions.ownerAt(slot) ?? null;
    // What comes back from another join that has failed is this player's as it was before.
    if (!join || from === to || from?.state === 'failed') return;
    for (const entity of this.lend(slot, to, join)) this.log.set(join.owners, entity, from);
  }

  /** Before the entity changes scope, with all that it contains. */
  noteMove(slot: number, to: Scope): void {
    const from = this.parts.scopes.at(slot);
    const holder = to.$holder;
    const join = holder && this.underWay.get(holder);
    if (join && from !== to)
      for (const entity of this.lend(slot, holder, join)) this.log.set(join.scopes, entity, from);
  }

  /** Before the entity changes parent, and with that perhaps owner and scope. */
  noteAttachment(slot: number, parent: number, owner: Session | null, scope: Scope): void {
    const { store } = this.parts;
    if (owner) this.noteTransfer(slot, owner);
    this.noteMove(slot, scope);
    if (this.madeDuring.has(store.handleAt(parent)))
      this.log.set(this.formerHomes, store.handleAt(slot), this.homeOf(slot));
    else this.log.unset(this.formerHomes, store.handleAt(slot));
  }

  end(session: Session): Loans {
    const join = this.underWay.get(session) as Join;
    this.underWay.delete(session);
    return join;
  }

  /** Returns those in a subtree that were not made for the player, having noted where they are. */
  private lend(root: number, to: Session, join: Join): AnyHandle[] {
    const { store } = this.parts;
    const lent = store.tree.subtree(root).filter((slot) => this.isLent(slot, to, join));
    return lent.map((slot) => {
      const entity = store.handleAt(slot);
      if (!this.holds(to, slot))
        this.log.set(join.homes, entity, { ...this.homeOf(slot), before: this.formerHomes.get(entity) });
      return entity;
    });
  }

  private homeOf(slot: number): Home {
    const { store, sessions, scopes } = this.parts;
    return { parent: store.parentOf(slot), owner: sessions.ownerAt(slot) ?? null, scope: scopes.at(slot) };
  }

  private isLent(slot: number, to: Session, join: Join): boolean {
    const { store, sessions } = this.parts;
    const entity = store.handleAt(slot);
    const isOlder = (this.madeDuring.get(entity) ?? 0) < join.number;
    return isOlder || (sessions.ownerAt(slot) ?? to) !== to || join.owners.has(entity);
  }
}
