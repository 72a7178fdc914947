import type { Client } from '@colyseus/core';
import type { OpenAccount } from '../storage/open-account.ts';
import { Seat, type SeatParts } from './seat.ts';

/** A room's seats, by session id and by reconnection token. */
export class Seats implements Iterable<Seat> {
  private readonly parts: SeatParts;
  private readonly seats = new Map<string, Seat>();
  private readonly accounts = new WeakMap<Seat, OpenAccount>();
  private readonly byKnownToken = new Map<string | undefined, Seat>();

  constructor(parts: SeatParts) {
    this.parts = parts;
  }

  [Symbol.iterator](): Iterator<Seat> {
    return this.seats.values();
  }

  /** Those whose players may come back. */
  get dropped(): Seat[] {
    return [...this].filter((seat) => seat.isHeld);
  }

  get(sessionId: string): Seat | undefined {
    return this.seats.get(sessionId);
  }

  /** Makes a joining player. */
  add(client: Client, roles: readonly string[], account?: OpenAccount): Seat {
    const { players, reentries } = this.parts;
    const session = players.beginJoin(client.sessionId, roles, account);
    const seat = new Seat(this.parts, session, client, reentries.issue(account?.signIns ?? 0));
    this.seats.set(client.sessionId, seat);
    if (account) {
      this.accounts.set(seat, account);
      void seat.joined.then((isComplete) => isComplete && account.confirm());
    }
    return seat;
  }

  /** Deletes the player. */
  remove(seat: Seat): void {
    const { session } = seat;
    if (this.seats.get(session.sessionId) !== seat || session.isOver) return;
    seat.stopGrace();
    seat.disconnect();
    const account = this.accounts.get(seat);
    this.parts.players.remove(session, account);
    account?.release();
    this.seats.delete(session.sessionId);
    this.byKnownToken.delete(seat.knownToken);
  }

  /** The token before this connection's is of no more use. */
  greeted(seat: Seat): void {
    this.byKnownToken.delete(seat.knownToken);
    seat.greeted();
    this.byKnownToken.set(seat.knownToken, seat);
  }

  /** A client that comes back with its last socket's token has it, even if the hello on that socket was lost. */
  presented(sessionId: string, token: string | undefined): void {
    const seat = this.seats.get(sessionId);
    if (seat?.knownToken !== undefined && seat.client.reconnectionToken === token) this.greeted(seat);
  }

  /** Colyseus makes a new token for each socket. One that dies before it has delivered it must not cost the seat. */
  currentToken<Token extends string | undefined>(token: Token): Token | string {
    return this.byKnownToken.get(token)?.client.reconnectionToken ?? token;
  }
}
