import type { AnyHandle } from '../world/handle.ts';
import type { EntityStore } from '../world/store.ts';
import type { Scopes } from './scopes.ts';
import type { Session } from './session.ts';
import type { Sessions } from './sessions.ts';

interface Join {
  readonly number: number;
  /** Entities that are older than the join and were handed to its player, each with its owner before. */
  readonly lenders: Map<AnyHandle, Session | null>;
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
    this.underWay.set(session, { number: ++this.begun, lenders: new Map() });
  }

  noteCreated(slot: number): void {
    this.madeDuring.set(this.parts.store.handleAt(slot), this.begun);
  }

  noteTransfer(entity: AnyHandle, from: Session | null, to: Session): void {
    const join = this.underWay.get(to);
    if (join && (this.madeDuring.get(entity) ?? 0) < join.number) join.lenders.set(entity, from);
  }

  /** Returns who had each of the older entities that its player was handed. */
  end(session: Session): ReadonlyMap<AnyHandle, Session | null> {
    const { lenders } = this.underWay.get(session) as Join;
    this.underWay.delete(session);
    return lenders;
  }
}
