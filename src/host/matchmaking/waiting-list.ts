import { type IRoomCache, matchMaker } from '@colyseus/core';
import type { Eligibility } from './eligibility.ts';
import { findOpenRoom } from './open-rooms.ts';

/** As many as Colyseus allows. A room that is listed as open may turn out to be full, or its process dead. */
export const MOST_TRIES = 6;

export type CreateRoom = (roomName: string, options: object, founder?: Eligibility) => Promise<IRoomCache>;

/** A client that has signed in, and wants a seat. */
export interface Applicant {
  readonly options: object;
  readonly auth: unknown;
  /** Aborts once nobody waits for the answer. */
  readonly signal: AbortSignal;
}

interface Waiter extends Applicant {
  tries: number;
  seated(seat: matchMaker.ISeatReservation): void;
  failed(error: unknown): void;
}

/** Redis lists a room with no limit as having null. */
const seatsOf = (room: IRoomCache): number => room.maxClients ?? Infinity;

/** The clients that found no open room of one name and filter, and are alike. It makes as many rooms as they fill, and no more. */
export class WaitingList {
  private readonly roomName: string;
  private readonly filter: object;
  private readonly eligibility: Eligibility | undefined;
  private readonly createRoom: CreateRoom;
  private waiters: Waiter[] = [];
  /** Unknown until one has been made, so the first is made alone. */
  private seatsPerRoom = Infinity;

  constructor(roomName: string, filter: object, eligibility: Eligibility | undefined, createRoom: CreateRoom) {
    this.roomName = roomName;
    this.filter = filter;
    this.eligibility = eligibility;
    this.createRoom = createRoom;
  }

  get isEmpty(): boolean {
    return this.waiters.length === 0;
  }

  add(applicant: Applicant): Promise<matchMaker.ISeatReservation> {
    return new Promise((seated, failed) => this.waiters.push({ ...applicant, tries: 0, seated, failed }));
  }

  /** One round, during which nobody else may make such a room. Some may still be waiting after it. */
  async advance(): Promise<void> {
    await this.fillOpenRooms();
    const founders = this.waiters.splice(0, Math.max(1, Math.ceil(this.waiters.length / this.seatsPerRoom)));
    await Promise.all(founders.map((founder) => this.found(founder)));
    await this.fillOpenRooms();
  }

  fail(error: unknown): void {
    for (const waiter of this.waiters.splice(0)) waiter.failed(error);
  }

  private async fillOpenRooms(): Promise<void> {
    for (this.dropAbsent(); !this.isEmpty; this.dropAbsent()) {
      const room = await findOpenRoom(this.roomName, this.filter, this.eligibility);
      if (!room) return;
      const entering = this.waiters.splice(0, Math.max(1, seatsOf(room) - room.clients));
      await Promise.all(entering.map((waiter) => this.seat(waiter, room)));
    }
  }

  private dropAbsent(): void {
    for (const { signal, failed } of this.waiters) if (signal.aborted) failed(signal.reason);
    this.waiters = this.waiters.filter(({ signal }) => !signal.aborted);
  }

  /** A room is made with its founder's options, so nobody else is refused if it fails. */
  private async found(founder: Waiter): Promise<void> {
    try {
      const room = await this.createRoom(this.roomName, founder.options, this.eligibility);
      this.seatsPerRoom = room.private || room.locked ? 1 : Math.max(1, seatsOf(room));
      await this.seat(founder, room);
    } catch (error) {
      founder.failed(error);
    }
  }

  private async seat(waiter: Waiter, room: IRoomCache): Promise<void> {
    try {
      waiter.seated(await matchMaker.reserveSeatFor(room, waiter.options, waiter.auth));
    } catch (error) {
      if (++waiter.tries < MOST_TRIES) this.waiters.unshift(waiter);
      else waiter.failed(error);
    }
  }
}
