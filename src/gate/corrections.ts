import type { RoomModel } from '../room/model.ts';
import type { Session } from '../room/session.ts';
import { ticksAfter } from '../wire/ticks.ts';
import type { Collection } from '../world/collections.ts';
import type { Column } from '../world/columns.ts';
import type { AnyHandle } from '../world/handle.ts';
import type { Rates } from './rates.ts';

type Parts = Pick<RoomModel, 'store' | 'time' | 'limits' | 'ownership'> & { readonly rates: Rates };

/** What an entry is charged at most, since its codec's limit can be far above its real size. */
const MOST_CHARGE = 16;

/**
 * Tells owners the server's values. A collection is corrected whole, and a few bad bytes can ask for that, so each
 * client's corrections are held to the rate at which it may send. One that is over the rate waits.
 */
export class Corrections {
  private readonly parts: Parts;
  private readonly waiting = new Map<Collection, readonly [Session, AnyHandle, Column]>();
  /** The tick of each player's last hello. */
  private readonly connectedAt = new WeakMap<Session, number>();
  /** The last tick on which everything that a player may write was sent back to them. */
  private readonly correctedAt = new WeakMap<Session, number>();

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** Whether an owner that had applied `seenTick` knew of all that the server has written to this column. */
  isKnown(session: Session, entity: AnyHandle, column: Column, seenTick: number): boolean {
    const { store, time } = this.parts;
    const serverWrote = store.tableOf(entity).claimOf(entity.$row, column);
    if (serverWrote === (time.tick | 0) || ticksAfter(seenTick, serverWrote) < 0) return false;
    return column.kind !== 'collection' || this.waiting.get(entity[column.name] as Collection)?.[0] !== session;
  }

  /** The values of a new entity are its creator's own, so the writes that it sent after them count. */
  trustCreator(session: Session, entity: AnyHandle): void {
    if (entity.owner !== session.player) return;
    const table = this.parts.store.tableOf(entity);
    for (const column of table.plan.columns)
      if (column.claimAt >= 0) table.setClaim(entity.$row, column, this.connectedAt.get(session) as number);
  }

  correct(session: Session, entity: AnyHandle, column: Column): void {
    const { store, time, limits, rates } = this.parts;
    if (column.kind === 'collection') {
      const collection = entity[column.name] as Collection;
      const budget = rates.of(session, 'corrections', limits.bytesPerSecond, limits.bytesPerSecond);
      if (budget.available(time.now) <= 0) {
        this.waiting.set(collection, [session, entity, column]);
        return;
      }
      this.waiting.delete(collection);
      budget.spend(collection.$size * Math.min(column.codecs[0].is.maxBytes, MOST_CHARGE), Infinity);
    }
    store.tableOf(entity).claim(entity.$row, column);
  }

  /** Sends an owner all that it may write, for when some of its writes were dropped unread. */
  correctAll(session: Session): void {
    const { store, time, ownership } = this.parts;
    if (this.correctedAt.get(session) === time.tick) return;
    this.correctedAt.set(session, time.tick);
    for (const slot of ownership.ownedBy(session)) {
      for (const column of store.tableAt(slot).plan.columns)
        if (column.claimAt >= 0) this.correct(session, store.handleAt(slot), column);
    }
  }

  /** A new connection is sent everything anyway, and must start from the server's exact values. */
  connect(session: Session): void {
    const { store, time, ownership } = this.parts;
    this.connectedAt.set(session, time.tick);
    for (const [collection, [owner]] of this.waiting) if (owner === session) this.waiting.delete(collection);
    for (const slot of ownership.ownedBy(session)) store.tableAt(slot).claimAll(store.rowAt(slot));
  }

  sendWaiting(): void {
    for (const [collection, [session, entity, column]] of this.waiting) {
      if (entity.exists && entity.owner === session.player) this.correct(session, entity, column);
      else this.waiting.delete(collection);
    }
  }
}
