import { netIdOf, PROVISIONAL_SLOT } from '../wire/net-id.ts';
import type { EntityStore } from '../world/store.ts';
import type { Attendance } from './attendance.ts';
import type { Session } from './session.ts';

/** A loss is kept for between one and three of these, of the time for which its player is present to hear of it. */
const KEPT_MS = 10_000;

/** By net id: the last epoch in which the player owned it. */
interface Losses {
  readonly recent: Map<number, number>;
  readonly older: Map<number, number> | undefined;
  readonly since: number;
}

/** What each player owned until lately, which tells a write that crossed a transfer or a deletion from a forged one. */
export class PastOwners {
  private readonly store: EntityStore;
  private readonly attendance: Attendance;
  private readonly bySession = new WeakMap<Session, Losses>();
  /** By table. */
  private readonly isWritable: readonly boolean[];

  constructor(store: EntityStore, attendance: Attendance) {
    this.store = store;
    this.attendance = attendance;
    this.isWritable = store.tables.map(({ plan }) => plan.columns.some(({ claimAt }) => claimAt >= 0));
  }

  /** Before the entity changes hands or is deleted. */
  noteLoss(session: Session, slot: number): void {
    const { store } = this;
    if (this.isWritable[store.tableAt(slot).index])
      store.undoLog.set(this.lossesOf(session).recent, store.netIdAt(slot), store.epochAt(slot));
  }

  /** A client writes to what it creates at once, though the room may refuse it, delete it or hand it on. */
  noteCreating(session: Session, request: number): void {
    this.lossesOf(session).recent.set(netIdOf(PROVISIONAL_SLOT, request), 1);
  }

  held(session: Session, netId: number, epoch: number): boolean {
    const { recent, older } = this.lossesOf(session);
    return epoch <= (recent.get(netId) ?? older?.get(netId) ?? -1);
  }

  private lossesOf(session: Session): Losses {
    const now = this.attendance.presentMs(session);
    const losses = this.bySession.get(session);
    if (losses && now - losses.since < KEPT_MS) return losses;
    const older = losses && now - losses.since < 2 * KEPT_MS ? losses.recent : undefined;
    const renewed = { recent: new Map(), older, since: now };
    this.bySession.set(session, renewed);
    return renewed;
  }
}
