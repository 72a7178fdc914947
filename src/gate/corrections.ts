import type { Realm } from '../room/realm.ts';
import type { Session } from '../room/session.ts';
import { ticksAfter } from '../wire/ticks.ts';
import type { Collection } from '../world/collections.ts';
import type { Column } from '../world/columns.ts';
import type { AnyHandle } from '../world/handle.ts';
import { rateOf } from './checks.ts';

/** What an entry is charged at most, since its codec's limit can be far above its real size. */
const MOST_CHARGE = 16;

const claimIn = ({ $table, $row }: AnyHandle, column: Column): number => $row * $table.plan.ints + column.claimAt;

/**
 * Tells owners the server's values. A collection is corrected whole, and a few bad bytes can ask for that, so each
 * client's corrections are held to the rate at which it may send. One that is over the rate waits.
 */
export class Corrections {
  private readonly realm: Realm;
  private readonly waiting = new Map<Collection, readonly [Session, AnyHandle, Column]>();

  constructor(realm: Realm) {
    this.realm = realm;
  }

  /** Whether an owner that had applied `seenTick` knew of all that the server has written to this column. */
  isKnown(session: Session, entity: AnyHandle, column: Column, seenTick: number): boolean {
    const serverWrote = entity.$table.ints[claimIn(entity, column)];
    if (serverWrote === (this.realm.store.context.tick | 0) || ticksAfter(seenTick, serverWrote) < 0) return false;
    return column.kind !== 'collection' || this.waiting.get(entity[column.name] as Collection)?.[0] !== session;
  }

  /** The values of a new entity are its creator's own, so the writes that it sent after them count. */
  trustCreator(session: Session, entity: AnyHandle): void {
    const { ints, plan } = entity.$table;
    for (const column of plan.columns) if (column.claimAt >= 0) ints[claimIn(entity, column)] = session.connectedAt;
  }

  correct(session: Session, entity: AnyHandle, column: Column): void {
    const { realm } = this;
    if (column.kind === 'collection') {
      const collection = entity[column.name] as Collection;
      const { bytesPerSecond } = realm.limits;
      const budget = rateOf(realm, session, 'corrections', bytesPerSecond, bytesPerSecond);
      if (budget.available(realm.now) <= 0) {
        this.waiting.set(collection, [session, entity, column]);
        return;
      }
      this.waiting.delete(collection);
      budget.spend(collection.$size * Math.min(column.codecs[0].is.maxBytes, MOST_CHARGE), Infinity);
    }
    entity.$table.claim(entity.$row, column);
  }

  correctAll(session: Session): void {
    const { store } = this.realm;
    if (session.correctedAt === store.context.tick) return;
    session.correctedAt = store.context.tick;
    for (const slot of session.owned.keys()) {
      for (const column of store.tableAt(slot).plan.columns)
        if (column.claimAt >= 0) this.correct(session, store.handleAt(slot), column);
    }
  }

  /** A new connection is sent everything anyway, and must start from the server's exact values. */
  connect(session: Session): void {
    const { store } = this.realm;
    session.connectedAt = store.context.tick;
    for (const [collection, [owner]] of this.waiting) if (owner === session) this.waiting.delete(collection);
    for (const slot of session.owned.keys()) store.tableAt(slot).claimAll(store.rowAt(slot));
  }

  sendWaiting(): void {
    for (const [collection, [session, entity, column]] of this.waiting) {
      if (entity.exists && entity.owner === session.player) this.correct(session, entity, column);
      else this.waiting.delete(collection);
    }
  }
}
