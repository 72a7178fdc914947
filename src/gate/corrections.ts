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
  /** Those who have resumed on this tick, and what puts back the claims that were made only for that. */
  private readonly resumed = new Set<Session>();
  private readonly unclaims: (() => void)[] = [];
  /** Writes of this tick that named a new entity by its creator's number for it. */
  private readonly provisional: [Session, AnyHandle, Column, named: AnyHandle][] = [];
  /** The tick on which each player's replica began. */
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

  /** The client will replay writes from before the drop, which must be judged by what the server really wrote. */
  resume(session: Session): void {
    const { store } = this.parts;
    this.resumed.add(session);
    for (const [collection, [owner, entity, column]] of this.waiting) {
      if (owner !== session) continue;
      this.waiting.delete(collection);
      if (entity.exists) store.tableOf(entity).claim(entity.$row, column);
    }
  }

  /** A creator learns its entity's net id only if it still owns it when the tick is sent. Otherwise it is corrected. */
  noteProvisional(session: Session, entity: AnyHandle, column: Column, named: AnyHandle): void {
    this.provisional.push([session, entity, column, named]);
  }

  beforeSending(): void {
    if (this.resumed.size + this.provisional.length === 0) return;
    for (const [session, entity, column, named] of this.provisional.splice(0)) {
      const isLost = named.exists && named.owner !== session.player;
      if (isLost && entity.exists && entity.owner === session.player) this.correct(session, entity, column);
    }
    for (const session of this.resumed) if (!session.isOver) this.claimForOneTick(session);
    this.resumed.clear();
  }

  afterSending(): void {
    if (this.unclaims.length > 0) for (const unclaim of this.unclaims.splice(0)) unclaim();
  }

  sendWaiting(): void {
    if (this.waiting.size === 0) return;
    for (const [collection, [session, entity, column]] of this.waiting) {
      if (entity.exists && entity.owner === session.player) this.correct(session, entity, column);
      else this.waiting.delete(collection);
    }
  }

  /** A claim makes the encoder send the exact value. Left in place, it would also drop every replayed write. */
  private claimForOneTick(session: Session): void {
    const { store, ownership } = this.parts;
    for (const slot of ownership.ownedBy(session)) {
      const [table, row] = [store.tableAt(slot), store.rowAt(slot)];
      for (const column of table.plan.columns) {
        if (column.claimAt < 0) continue;
        const claim = table.claimOf(row, column);
        this.unclaims.push(() => table.setClaim(row, column, claim));
      }
      table.claimAll(row);
    }
  }
}
