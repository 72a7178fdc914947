import { type Client, Deferred, ErrorCode, Room, ServerError } from '@colyseus/core';
import { currentIntroduction } from '../../engine/terms.ts';
import { MISMATCH } from '../../protocol/introduction.ts';
import { type ReservedSeat, TRAVELLED } from '../../protocol/reentry.ts';
import { Refusal } from '../../protocol/refusal.ts';
import type { Luggage } from '../../room/images/luggage.ts';
import type { FormerHandles } from '../../room/players.ts';
import type { Session } from '../../room/session.ts';
import type { OpenAccount } from '../../storage/open-account.ts';
import { pause } from '../../storage/timers.ts';
import type { Seat } from '../seat.ts';
import { ANSWER_MS, type Answer, post, SEEKING_MS, type ToSource, type Traveller, type Verdict } from './letters.ts';
import { type TravelParts, ticketFor } from './parts.ts';
import { markPlace } from './whereabouts.ts';

/** For the client to come to its seat, and pass the destination's checks. */
const COMING_MS = 10_000;
/** For the source's `onLeave`. */
const LEAVING_MS = 5000;
/** For the destination to load the player and run its `onJoin`. */
const JOINING_MS = 15_000;
/** For the client of a traveller who has been turned back. */
const RETURNING_MS = 30_000;
const ENQUIRY_GAP_MS = 1000;
/** Commits that are this far behind would keep a traveller out of play until the database is back. */
const OUTAGE_MS = 3000;

/** The player is in the room until `leaving`. The three after `away` are for one who is turned back. */
type Phase = 'seeking' | 'offered' | 'leaving' | 'away' | 'reclaiming' | 'returning' | 'rejoining' | 'over';

const expired = (): ServerError => new ServerError(ErrorCode.MATCHMAKE_EXPIRED, 'the session is over');

/** A client that cannot play there is `refused`, whether matchmaking or the room is the first to know. */
const seatRefusal = (roomName: string, cause: string): Refusal =>
  cause.endsWith(MISMATCH)
    ? new Refusal('refused', `"${roomName}" refused: ${cause}`)
    : new Refusal('noSeat', `There is no seat in "${roomName}": ${cause}`);

/** The source's side of one journey. */
export class Departure {
  readonly seat: Seat;
  /** It waits for the game's own code. */
  isInHook = false;
  /** The player is back here without the destination's word. */
  isTakenBack = false;
  destination: ReservedSeat | undefined;
  private readonly parts: TravelParts;
  private readonly outcome = new Deferred<void>();
  private readonly traveller: Traveller;
  private readonly former: FormerHandles;
  /** Resolves once their client may come back, or never will. */
  private readonly decided = new Deferred<void>();
  private phase: Phase = 'seeking';
  private handedOver: Promise<Answer> | undefined;
  private luggage: Luggage | undefined;
  private verdict: Verdict | undefined;
  private refusal = new Refusal('left', 'The player has left');
  private isRecalled = false;
  /** The verdict is this room's own guess, at a destination's silence. Its word still counts until the player is back. */
  private isPresumed = false;
  private hold: Deferred<Client> | undefined;
  private account: OpenAccount | undefined;
  private returner: Client | undefined;
  private putBack: ((session: Session) => void) | undefined;
  private cancelDeadline: (() => void) | undefined;

  constructor(parts: TravelParts, seat: Seat, options: Traveller['options']) {
    const { room, engine } = parts;
    const { session, client } = seat;
    const account = engine.saving?.accountOf(session);
    this.parts = parts;
    this.seat = seat;
    this.former = [session.player, session.character];
    this.traveller = {
      from: { roomId: room.roomId, roomName: room.roomName },
      auth: client.auth,
      account: account ? { name: account.name, signIns: account.signIns } : null,
      options,
      isEstablished: !!(seat.entry.isEstablished || engine.compiled.saves),
    };
  }

  get promise(): Promise<void> {
    return this.outcome.promise;
  }

  /** The player has been taken out of the room, and their seat is held. */
  get isAway(): boolean {
    return this.hold !== undefined && this.phase !== 'rejoining' && this.phase !== 'over';
  }

  async start(roomName: string): Promise<void> {
    const { environment } = this.parts;
    const { seat, traveller } = this;
    if (this.phase !== 'seeking') return;
    if (!this.mayGo) return this.callOff(this.refusal);
    this.within(SEEKING_MS, () => this.callOff(new Refusal('timeout', `No seat was found in "${roomName}" in time`)));
    let destination: ReservedSeat;
    try {
      this.isInHook = true;
      const introduction = currentIntroduction(seat.entry.introduction, seat.session.catalogHash);
      destination = await environment.rooms.reserve(roomName, traveller.options, introduction);
    } catch (error) {
      return this.callOff(seatRefusal(roomName, String((error as Error)?.message)));
    } finally {
      this.isInHook = false;
    }
    this.destination = destination;
    const answer = await post(environment, destination.roomId, {
      type: 'expect',
      id: destination.sessionId,
      traveller,
    });
    if (this.phase !== 'seeking') return void this.tell('recall');
    if (!answer || answer.isOff) return this.callOff(this.silence());
    this.phase = 'offered';
    this.within(COMING_MS, () =>
      this.callOff(new Refusal('timeout', `The client did not reach "${roomName}" in time`)),
    );
    seat.cutJoinShort?.();
    this.offer();
    await this.watch();
  }

  /** Tells the client of its seat, if it is listening and still has to go there. */
  offer(): void {
    const { connection } = this.seat;
    if (this.phase !== 'offered' || !connection.isOpen) return;
    const { name, roomId, sessionId, processId, publicAddress } = this.destination as ReservedSeat;
    const seat = { name, roomId, sessionId, processId, publicAddress };
    this.parts.engine.connections.tell(connection, { type: 'travel', seat });
  }

  /** It does nothing once the player has begun to leave. */
  callOff(refusal: Refusal = this.refusal): void {
    if (this.phase !== 'seeking' && this.phase !== 'offered') return;
    if (this.phase === 'offered') void this.tell('recall');
    this.end(refusal);
  }

  /** The room is closing. One who is being handed over still is. */
  abandon(): void {
    const refusal = new Refusal('closed', 'The room has closed');
    this.callOff(refusal);
    if (this.phase !== 'rejoining') this.end(refusal);
  }

  async take(letter: ToSource): Promise<Answer> {
    if (letter.type === 'handOver') {
      this.handedOver ??= this.handOver();
      // An empty answer says that this room is alive, and to ask again.
      return Promise.race([this.handedOver, pause(this.parts.environment, ANSWER_MS / 2).then(() => ({}))]);
    }
    if (this.isTakenBack) return { isOff: true };
    if (letter.type === 'verdict') this.hear(letter.verdict);
    else if (!this.verdict || this.isPresumed) this.luggage = letter.luggage;
    return {};
  }

  /** The traveller's client is back. Resolves once it may have its seat, and rejects if it may not. */
  async receive(client: Client): Promise<void> {
    this.returner = client;
    this.recall();
    await this.decided;
    if (this.phase !== 'returning' || this.returner !== client) throw expired();
  }

  /** Gives the client that `receive` let in its player again. */
  async bringBack(client: Client): Promise<void> {
    const { seats, porter, hooks } = this.parts;
    const { account, seat: before } = this;
    if (this.phase !== 'returning') throw expired();
    this.phase = 'rejoining';
    this.isTakenBack = this.isPresumed;
    this.cancelDeadline?.();
    try {
      const seat = seats.add(client, before.session.roles, account, { seat: before, handles: this.former });
      this.account = undefined;
      seat.entry = {
        ...before.entry,
        arrival: {
          from: this.traveller.from.roomName,
          options: {},
          ...before.entry.arrival,
          isReturn: true,
          isReentry: false,
        },
        isEstablished: true,
      };
      this.isInHook = true;
      await hooks.welcome(seat, {
        before: () => porter.unpack(this.luggage as Luggage, seat.session, account?.isRestored ? account : undefined),
        after: () => this.putBack?.(seat.session),
      });
    } finally {
      this.isInHook = false;
      this.end(this.refusal);
    }
  }

  private get mayGo(): boolean {
    const { seats, hooks } = this.parts;
    const { seat } = this;
    const isHere = seats.get(seat.session.sessionId) === seat && !seat.kicked && !hooks.isLeaving(seat.client);
    return isHere && hooks.isOpen;
  }

  private async handOver(): Promise<Answer> {
    const { room, engine, porter } = this.parts;
    const { seat } = this;
    const { session } = seat;
    if (!this.mayGo || seat.lastFrame || seat.knownToken === undefined) this.callOff();
    if (engine.saving && engine.model.stats.commits.ageMilliseconds > OUTAGE_MS)
      this.callOff(new Refusal('unreachable', 'The database does not answer'));
    if (this.phase !== 'offered') return { isOff: true };
    this.phase = 'leaving';
    this.within(JOINING_MS, () => this.recall());
    seat.finish();
    await seat.lastFrame;
    if (!this.mayGo) {
      this.end(this.refusal);
      return { isOff: true };
    }
    const { client } = seat;
    this.putBack = markPlace(engine.model, session);
    this.hold = seat.setOut();
    // Whatever ends the hold, such as a closing room, leaves nothing to come back to.
    this.hold.catch(() => this.phase === 'returning' && this.end(this.refusal));
    seat.pack = (account) => (this.luggage = porter.pack(session, account));
    if (room.clients.get(client.sessionId)) Room.prototype.kickClient.call(room, client.sessionId, TRAVELLED);
    this.isInHook = true;
    await this.seeOut();
    this.isInHook = false;
    try {
      // This releases an account, and takes out of the stored world what a guest has picked up.
      await engine.saving?.save();
    } catch {
      this.end(new Refusal('closed', 'The room has closed'));
      return { isOff: true };
    }
    if (this.phase === 'leaving') this.phase = 'away';
    const isOff = this.verdict !== undefined;
    this.settle();
    return isOff ? { isOff } : { luggage: this.luggage };
  }

  /** An `onLeave` that hangs must not keep the player from both rooms. */
  private async seeOut(): Promise<void> {
    const { environment, hooks, seats } = this.parts;
    const overdue = new Deferred<void>();
    const cancel = environment.after(LEAVING_MS, () => overdue.resolve());
    await Promise.race([hooks.leave(this.seat.client, TRAVELLED), overdue.promise]);
    cancel();
    seats.remove(this.seat);
  }

  private recall(): void {
    if (this.isRecalled) return;
    this.isRecalled = true;
    if (!this.verdict) void this.enquire();
  }

  /** The verdict may be lost, and a dead room sends none. */
  private async watch(): Promise<void> {
    const isWaiting = (): boolean => !this.verdict && this.phase !== 'over';
    while (isWaiting()) {
      await pause(this.parts.environment, ENQUIRY_GAP_MS);
      if (isWaiting()) await this.enquire();
    }
  }

  private async enquire(): Promise<void> {
    const answer = await this.tell(this.isRecalled ? 'recall' : 'enquire');
    if (answer?.verdict) this.hear(answer.verdict);
    if (this.verdict || (answer && !answer.isOff)) return;
    this.verdict = { hasArrived: false, reason: '' };
    this.isPresumed = true;
    this.refusal = this.silence();
    this.settle();
  }

  private tell(type: 'enquire' | 'recall'): Promise<Answer | undefined> {
    const { roomId, sessionId: id } = this.destination as ReservedSeat;
    return post(this.parts.environment, roomId, { type, id });
  }

  private silence(): Refusal {
    return new Refusal('unreachable', `The room "${this.destination?.name}" does not answer`);
  }

  private hear(verdict: Verdict): void {
    if ((this.verdict && !this.isPresumed) || this.isTakenBack) return;
    this.verdict = verdict;
    this.isPresumed = false;
    if (!verdict.hasArrived) {
      this.refusal = new Refusal('refused', `"${this.destination?.name}" refused: ${verdict.reason}`);
      this.luggage = verdict.luggage ?? this.luggage;
    }
    this.settle();
  }

  /** A player who has begun to leave finishes that first. */
  private settle(): void {
    const { verdict, phase } = this;
    if (!verdict || phase === 'leaving') return;
    if (verdict.hasArrived) this.end(undefined);
    else if (phase === 'offered') this.end(this.refusal);
    else if (phase === 'away') void this.prepareReturn();
  }

  private async prepareReturn(): Promise<void> {
    const { saving } = this.parts.engine;
    const { account } = this.traveller;
    const giveUp = (): void => this.end(this.refusal);
    this.phase = 'reclaiming';
    this.within(RETURNING_MS, giveUp);
    if (account && saving) {
      const ticket = ticketFor(account.signIns);
      const evict = (isSameClient: boolean): void =>
        this.phase === 'rejoining' || this.phase === 'over'
          ? this.parts.persistence.evict(this.seat.client, isSameClient)
          : giveUp();
      try {
        // A destination that is dead or stalled loses the account, and with it the right to commit.
        this.account = await saving.signIn(account.name, {
          ticket,
          isWaiting: () => this.phase === 'reclaiming',
          evict,
        });
        this.account.admit(ticket);
      } catch {
        giveUp();
      }
    }
    if (this.phase === 'reclaiming') this.phase = 'returning';
    else this.releaseAccount();
    this.decided.resolve();
  }

  private releaseAccount(): void {
    this.account?.release();
    this.account = undefined;
  }

  private within(ms: number, otherwise: () => void): void {
    this.cancelDeadline?.();
    this.cancelDeadline = this.parts.environment.after(ms, otherwise);
  }

  private end(refusal: Refusal | undefined): void {
    if (this.phase === 'over') return;
    if (this.phase !== 'rejoining') this.hold?.reject?.(false);
    if (this.hold) this.parts.seats.forgetToken(this.seat);
    this.phase = 'over';
    this.cancelDeadline?.();
    this.releaseAccount();
    this.decided.resolve();
    if (refusal) this.outcome.reject(refusal);
    else this.outcome.resolve();
  }
}
