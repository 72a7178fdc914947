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
  private readonly log: UndoLog;

  constructor(log: UndoLog) {
    this.log = log;
  }

  /** The slots of those that still exist. */
  madeBy(session: Session): number[] {
    return [...(this.bySession.get(session)?.numbers.keys() ?? [])];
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
}
