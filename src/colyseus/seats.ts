import type { Client } from '@colyseus/core';
import type { FormerHandles } from '../room/players.ts';
import type { OpenAccount } from '../storage/open-account.ts';
import { Listeners } from '../world/listeners.ts';
import { Seat, type SeatParts } from './seat.ts';

/** What a traveller who is turned back had. Their client knows only that seat's ticket and token. */
interface Former {
  readonly seat: Seat;
  readonly handles: FormerHandles;
}

/** A room's seats, by session id and by reconnection token. */
export class Seats implements Iterable<Seat> {
  /** A connection has said hello. */
  readonly onGreeted = new Listeners<[Seat]>();
  readonly onRemoved = new Listeners<[Seat]>();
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
  add(client: Client, roles: readonly string[], account?: OpenAccount, former?: Former): Seat {
    const { players, reentries } = this.parts;
    const session = players.beginJoin(client.sessionId, roles, account, former?.handles);
    const seat = new Seat(
      this.parts,
      session,
      client,
      former?.seat.reentry ?? reentries.issue(client.sessionId, account?.signIns ?? 0),
    );
    if (former) this.succeed(former.seat, seat);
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
    const { pack } = seat;
    this.parts.players.remove(session, account, pack && (() => pack(account?.isStored ? account : undefined)));
    account?.release();
    this.seats.delete(session.sessionId);
    if (!seat.hasSetOut) this.forgetToken(seat);
    this.onRemoved.call(this.parts.reporter.report, seat);
  }

  forgetToken(seat: Seat): void {
    if (this.byKnownToken.get(seat.knownToken) === seat) this.byKnownToken.delete(seat.knownToken);
  }

  private succeed(before: Seat, seat: Seat): void {
    seat.knownToken = before.knownToken;
    this.byKnownToken.set(seat.knownToken, seat);
  }

  greeted(seat: Seat): void {
    this.noteKnown(seat);
    this.onGreeted.call(this.parts.reporter.report, seat);
  }

  /** The token before this connection's is of no more use. */
  private noteKnown(seat: Seat): void {
    this.byKnownToken.delete(seat.knownToken);
    seat.greeted();
    this.byKnownToken.set(seat.knownToken, seat);
  }

  /** A client that comes back with its last socket's token has it, even if the hello on that socket was lost. */
  presented(sessionId: string, token: string | undefined): void {
    const seat = this.seats.get(sessionId);
    if (seat?.knownToken !== undefined && seat.client.reconnectionToken === token) this.noteKnown(seat);
  }

  /** Colyseus makes a new token for each socket. One that dies before it has delivered it must not cost the seat. */
  currentToken<Token extends string | undefined>(token: Token): Token | string {
    return this.byKnownToken.get(token)?.client.reconnectionToken ?? token;
  }
}
