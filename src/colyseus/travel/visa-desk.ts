import { MOVING } from '../../protocol/reentry.ts';
import { readTicket, type Ticket } from '../../storage/ticket.ts';
import type { Visa } from '../../storage/visas.ts';
import type { Seat } from '../seat.ts';
import type { TravelParts } from './parts.ts';

const ticketOf = (seat: Seat): Ticket | undefined => readTicket(seat.reentry?.ticket);

/** Lets a saved world's travellers back in after a deploy or a crash: each to one seat, and until they leave. */
export class VisaDesk {
  private readonly parts: TravelParts;
  /** By the secret of their ticket, which a traveller keeps as they re-enter. */
  private readonly holders = new Map<string, Seat>();

  constructor(parts: TravelParts) {
    this.parts = parts;
  }

  /** That of a client which is joining. */
  shownBy(sessionId: string): Visa | undefined {
    const { reentries } = this.parts;
    const ticket = reentries.shownBy(sessionId);
    return ticket && reentries.visas?.find(ticket);
  }

  /** Its `onJoin` has finished. */
  seated(seat: Seat): void {
    const { room, engine, reentries } = this.parts;
    const { entry, session, client } = seat;
    const ticket = entry.arrival && ticketOf(seat);
    if (!ticket || !entry.arrival) return;
    // One who is turned back has an arrival however they came, and keeps the visa that they had, if any.
    if (entry.arrival.isReturn) {
      if (this.holders.has(ticket.secret)) this.holders.set(ticket.secret, seat);
      return;
    }
    const earlier = this.holders.get(ticket.secret);
    this.holders.set(ticket.secret, seat);
    if (earlier) room.kickClient(earlier.session.sessionId, MOVING, 'shutdown');
    try {
      reentries.visas?.grant(ticket, { from: entry.arrival.from, options: entry.arrival.options, auth: client.auth });
    } catch (err) {
      engine.model.log.error({ err, sessionId: session.sessionId }, "a traveller's client.auth is not fit for JSON");
    }
    void engine.saving?.whenSaved();
  }

  removed(seat: Seat): void {
    const { reentries } = this.parts;
    const ticket = this.heldBy(seat);
    // A client that never said hello, or that has lost to another try of its own, is still on its way back.
    const isDone = seat.knownToken !== undefined && !seat.isToReenter && !reentries.isMoving;
    if (ticket && isDone) reentries.visas?.spend(ticket);
    // If this room dies during their journey, they may yet come back to its world.
    if (!seat.hasSetOut) this.release(seat);
  }

  journeyEnded(seat: Seat): void {
    if (seat.hasSetOut) this.release(seat);
  }

  private heldBy(seat: Seat): Ticket | undefined {
    const ticket = seat.entry.arrival && ticketOf(seat);
    return ticket && this.holders.get(ticket.secret) === seat ? ticket : undefined;
  }

  private release(seat: Seat): void {
    const { reentries } = this.parts;
    const ticket = this.heldBy(seat);
    if (!ticket) return;
    this.holders.delete(ticket.secret);
    if (!reentries.isMoving) reentries.visas?.revoke(ticket);
  }
}
