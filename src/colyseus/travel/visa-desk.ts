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
  /** Players who came by travel. One who is turned back has an arrival too, however they came. */
  private readonly travellers = new WeakSet<object>();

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
    if (!entry.arrival.isReturn) this.travellers.add(session.player);
    if (!this.travellers.has(session.player)) return;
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
    const ticket = seat.entry.arrival && ticketOf(seat);
    if (!ticket || this.holders.get(ticket.secret) !== seat) return;
    this.holders.delete(ticket.secret);
    if (reentries.isMoving) return;
    // A client that never said hello, or that has lost to another try of its own, is still on its way back.
    if (seat.knownToken !== undefined && !seat.isToReenter) reentries.visas?.spend(ticket);
    // If this room dies during their journey, they may yet come back to its world.
    if (!seat.hasSetOut) reentries.visas?.revoke(ticket);
  }

  journeyEnded(seat: Seat): void {
    const { reentries } = this.parts;
    const ticket = ticketOf(seat);
    if (ticket && seat.hasSetOut && !reentries.isMoving) reentries.visas?.revoke(ticket);
  }
}
