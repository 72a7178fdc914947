import type { UndoLog } from '../world/undo-log.ts';
import type { Session } from './session.ts';

interface Creator {
  /** By slot: the number that the client gave each entity, or 0 once that means nothing. */
  readonly numbers: Map<number, number>;
  /** By number. */
  readonly slots: Map<number, number>;
}

/** The entities that clients created. Until it hears of the real id, a client names one by the number of its request. */
export class Creations {
  private readonly bySession = new Map<Session, Creator>();
  private readonly bySlot = new Map<number, Creator>();
  /** A saved entity outlasts its creator's session, and so counts against their account. */
  private readonly accounts = new Map<number, string>();
  private readonly byAccount = new Map<string | null, Set<number>>();
  private readonly log: UndoLog;

  constructor(log: UndoLog) {
    this.log = log;
  }

  /** The slots of those that still exist. */
  madeBy(session: Session): number[] {
    return [...(this.bySession.get(session)?.numbers.keys() ?? [])];
  }

  /** Those, and the saved ones that their account made before. */
  chargedTo(session: Session): number[] {
    return [...new Set([...this.madeBy(session), ...(this.byAccount.get(session.account) ?? [])])];
  }

  accountAt(slot: number): string | undefined {
    return this.accounts.size > 0 ? this.accounts.get(slot) : undefined;
  }

  chargeAccount(slot: number, account: string): void {
    this.accounts.set(slot, account);
    this.byAccount.set(account, (this.byAccount.get(account) ?? new Set<number>()).add(slot));
  }

  slotFor(session: Session, number: number): number | undefined {
    return this.bySession.get(session)?.slots.get(number);
  }

  /** 0 unless this player created it. */
  numberFor(session: Session, slot: number): number {
    return this.bySession.get(session)?.numbers.get(slot) ?? 0;
  }

  add(session: Session, slot: number, number: number): void {
    const creator = this.bySession.get(session) ?? { numbers: new Map(), slots: new Map() };
    creator.numbers.set(slot, number);
    creator.slots.set(number, slot);
    this.bySession.set(session, creator);
    this.bySlot.set(slot, creator);
  }

  /** For an entity that is being deleted. */
  remove(slot: number): void {
    const account = this.accountAt(slot);
    if (account !== undefined) this.refund(slot, account);
    const creator = this.bySlot.size > 0 ? this.bySlot.get(slot) : undefined;
    if (!creator) return;
    this.log.unset(creator.slots, creator.numbers.get(slot) as number);
    this.log.unset(creator.numbers, slot);
    this.log.unset(this.bySlot, slot);
  }

  /** The client counts its requests from 1 again. */
  forgetNumbers(session: Session): void {
    const creator = this.bySession.get(session);
    creator?.slots.clear();
    for (const slot of this.madeBy(session)) creator?.numbers.set(slot, 0);
  }

  forgetPlayer(session: Session): void {
    for (const slot of this.madeBy(session)) this.bySlot.delete(slot);
    this.bySession.delete(session);
  }

  private refund(slot: number, account: string): void {
    const slots = this.byAccount.get(account) as Set<number>;
    this.log.unset(this.accounts, slot);
    this.log.remove(slots, slot);
    if (slots.size === 0) this.log.unset(this.byAccount, account);
  }
}
