import type { AnyHandle } from '../world/handle.ts';
import type { EntityStore } from '../world/store.ts';
import type { Scopes } from './scopes.ts';
import type { Session } from './session.ts';
import type { Sessions } from './sessions.ts';

/** A stretch of time in which a player controls one entity, or none. Their first is number 0, with their character. */
export interface Term {
  readonly number: number;
  readonly body: AnyHandle | null;
}

interface Parts {
  readonly store: EntityStore;
  readonly sessions: Sessions;
  readonly scopes: Scopes;
}

/**
 * Who steers what. A player controls their character unless they are given something else, or it is given to another.
 * A grant lapses by itself with its player, its entity or their common scope, so nothing else has to tell of those.
 */
export class Control {
  private readonly parts: Parts;
  private readonly grants = new Map<Session, AnyHandle>();
  private readonly holders = new Map<AnyHandle, Session>();
  /** For those who have ever controlled anything but their character. */
  private readonly terms = new Map<Session, Term>();
  /** By a player who is still joining: what they took, and from whom. It goes back if the join fails. */
  private readonly loans = new Map<Session, readonly (readonly [AnyHandle, Session])[]>();

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** With null, the player goes back to their character. */
  grant(session: Session, entity: AnyHandle | null): void {
    const { store, sessions } = this.parts;
    if (entity !== null) this.check(session, entity);
    this.revoke(session);
    if (entity === null) return;
    const former = this.holderOf(entity);
    if (former && session.state === 'joining')
      store.undoLog.set(this.loans, session, [...(this.loans.get(session) ?? []), [entity, former]]);
    const listed = this.holders.get(entity);
    if (listed) this.revoke(listed);
    if (entity === session.character) return;
    const owner = sessions.ownerAt(store.slotOf(entity));
    for (const each of [session, owner?.character === entity ? owner : session])
      if (!this.terms.has(each)) this.terms.set(each, { number: 0, body: each.character });
    store.undoLog.set(this.grants, session, entity);
    store.undoLog.set(this.holders, entity, session);
  }

  bodyOf(session: Session): AnyHandle | null {
    const { character } = session;
    if (this.grants.size === 0) return character;
    return this.grantOf(session) ?? (character && this.holderOf(character) ? null : character);
  }

  controllerOf(entity: AnyHandle): Session | undefined {
    const { store, sessions } = this.parts;
    const owner = sessions.ownerAt(store.slotOf(entity));
    return this.holderOf(entity) ?? (owner && this.bodyOf(owner) === entity ? owner : undefined);
  }

  /** As of the last `settle`, which is what the player's client is told. */
  termOf(session: Session): Term | undefined {
    return this.terms.get(session);
  }

  /** Once a tick, after the game's code: starts a term for each player whose body is another. */
  settle(): void {
    if (this.terms.size === 0) return;
    this.returnLoans();
    for (const session of this.grants.keys()) if (!this.grantOf(session)) this.revoke(session);
    for (const [session, { number, body }] of this.terms) {
      if (session.isOver) this.terms.delete(session);
      else if (this.bodyOf(session) !== body) {
        this.terms.set(session, { number: number + 1, body: this.bodyOf(session) });
        session.invalidateView(this.parts.store.undoLog);
      }
    }
  }

  mayHold(session: Session, entity: AnyHandle): boolean {
    const { store, scopes } = this.parts;
    return entity.exists && !session.isOver && scopes.homeOf(store.slotOf(entity)).$sessions.has(session);
  }

  private check(session: Session, entity: AnyHandle): void {
    const { store, sessions } = this.parts;
    const slot = store.slotOf(entity);
    const { name, description } = store.tableAt(slot).plan.model;
    if (session.isSpectator) throw new TypeError('A spectator cannot control an entity');
    if (!description || sessions.at(slot))
      throw new TypeError(`A ${description ? '' : 'local '}${name} cannot be controlled`);
    if (!session.isOver && entity !== session.character && !this.mayHold(session, entity))
      throw new Error(`This ${name} is in a scope that the player is not in; move one of them first`);
  }

  private grantOf(session: Session): AnyHandle | undefined {
    const entity = this.grants.get(session);
    return entity && this.mayHold(session, entity) ? entity : undefined;
  }

  private holderOf(entity: AnyHandle): Session | undefined {
    const session = this.holders.get(entity);
    return session && this.mayHold(session, entity) ? session : undefined;
  }

  private revoke(session: Session): void {
    const entity = this.grants.get(session);
    if (!entity) return;
    this.parts.store.undoLog.unset(this.grants, session);
    this.parts.store.undoLog.unset(this.holders, entity);
  }

  private returnLoans(): void {
    for (const [session, taken] of this.loans) {
      if (session.state === 'joining') continue;
      this.loans.delete(session);
      for (const [entity, lender] of session.state === 'failed' ? taken : [])
        if (this.mayHold(lender, entity) && !this.grantOf(lender) && !this.holderOf(entity)) this.grant(lender, entity);
    }
  }
}
