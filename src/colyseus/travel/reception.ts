import { type AuthContext, type Client, ClientState, CloseCode, ErrorCode, Room, ServerError } from '@colyseus/core';
import type { Luggage, StoredIds } from '../../room/images/luggage.ts';
import { StorageError } from '../../storage/database.ts';
import type { AnyHandle } from '../../world/handle.ts';
import { freeSeat, internalsOf } from '../internals.ts';
import type { Arrival, Entry, Seat } from '../seat.ts';
import { type Answer, post, type ToSource, type Traveller, type Verdict } from './letters.ts';
import { type TravelParts, ticketFor } from './parts.ts';

/** How long the `onJoin` of a traveller who has been recalled may keep them from going back. */
const RECALL_MS = 2000;

const refusal = (message: string): ServerError => new ServerError(ErrorCode.APPLICATION_ERROR, message);

/** The destination's side of one journey. The traveller has arrived once their client has said hello. */
export class Reception {
  readonly arrival: Arrival;
  readonly traveller: Traveller;
  /** Set once all that it depends on is committed. */
  verdict: Verdict | undefined;
  /** It waits for the game's own code. */
  isInHook = false;
  private readonly parts: TravelParts;
  private readonly id: string;
  private readonly onHeard: () => void;
  private context: AuthContext | undefined;
  private seat: Seat | undefined;
  private isEnding = false;
  private isTakenBack = false;
  private reason = 'the client did not get through';
  /** What came with them. Set while their luggage is in this room. */
  private unpacked: Set<AnyHandle> | undefined;
  /** As they were removed: all that they had, and the part of it that had come with them. */
  private repacked: Luggage | undefined;
  private lastOfWhatCame: Luggage | undefined;
  private lastCheckpoint = '';
  private reported: Promise<void> | undefined;
  private stopWitnessing: (() => void) | undefined;

  constructor(parts: TravelParts, id: string, traveller: Traveller, onHeard: () => void) {
    this.parts = parts;
    this.id = id;
    this.traveller = traveller;
    this.onHeard = onHeard;
    this.arrival = { from: traveller.from.roomName, options: traveller.options, isReturn: false, isReentry: false };
  }

  /** Resolves once the source has been told, if there is anything to tell yet. */
  get telling(): Promise<void> | undefined {
    return this.reported;
  }

  /** The client's socket has come. */
  knock(context: AuthContext): void {
    this.context = context;
    this.isInHook = true;
  }

  /** Runs the checks that are left, and only then takes the player from the source. */
  async admit(client: Client, entry: Entry, rolesOf: () => readonly string[]): Promise<void> {
    const { persistence, hooks } = this.parts;
    const { account } = this.traveller;
    const options = entry.options as object;
    const isWaiting = (): boolean => client.state !== ClientState.LEAVING && hooks.isOpen && !this.isEnding;
    const demandWaiting = (): void => {
      if (!isWaiting()) throw refusal('the journey has been called off');
    };
    await this.runStaticOnAuth(options);
    const roles = rolesOf();
    const named = await persistence.accountNameOf(client, options);
    if (account && named !== null && named !== account.name) throw refusal('accountOf() names another account');
    demandWaiting();
    this.isInHook = false;
    const luggage = await this.fetchLuggage(isWaiting);
    demandWaiting();
    const name = persistence.hasAccounts ? (account?.name ?? named) : null;
    const ticket = account ? ticketFor(account.signIns) : undefined;
    const seat = await persistence.seat(client, name, roles, ticket, isWaiting);
    if (!seat) throw refusal('the journey has been called off');
    this.seat = seat;
    seat.entry = { ...entry, arrival: this.arrival, isEstablished: this.traveller.isEstablished };
    this.isInHook = true;
    try {
      demandWaiting();
      await this.welcome(seat, luggage);
    } catch (error) {
      this.noteReason(error);
      throw error;
    } finally {
      this.isInHook = false;
    }
  }

  /** The join has failed, at whichever step. */
  fail(error: unknown): void {
    this.noteReason(error);
    this.isInHook = false;
    if (!this.seat) this.end(false);
  }

  greeted(seat: Seat): void {
    if (seat === this.seat && !this.isEnding) this.end(true);
  }

  removed(seat: Seat): void {
    if (seat === this.seat) this.end(false);
  }

  recall(reason: string): void {
    if (this.isEnding) return;
    this.reason = reason;
    if (this.seat) this.expel();
    else this.end(false);
  }

  /** The room is closing, which removes a traveller who has a seat. */
  close(): void {
    if (!this.seat) this.recall('the room is closing');
  }

  private noteReason(error: unknown): void {
    if (error instanceof Error) this.reason = error.message;
  }

  /** Matchmaking had no token to give it. What it returns is not used, since the traveller keeps their sign-in. */
  private async runStaticOnAuth(options: object): Promise<void> {
    const klass = this.parts.room.constructor as typeof Room;
    const context = this.context as AuthContext;
    if (klass.onAuth !== Room.onAuth && !(await klass.onAuth(context.token as string, options, context)))
      throw new ServerError(ErrorCode.AUTH_FAILED, 'onAuth failed');
  }

  private async fetchLuggage(isWaiting: () => boolean): Promise<Luggage> {
    while (isWaiting()) {
      const answer = await this.tell({ type: 'handOver', id: this.id });
      if (answer?.luggage) return answer.luggage;
      if (!answer || answer.isOff) break;
    }
    throw refusal('the room that the traveller comes from did not hand them over');
  }

  private async welcome(seat: Seat, luggage: Luggage): Promise<void> {
    const { engine, porter, hooks } = this.parts;
    const { session } = seat;
    const account = engine.saving?.accountOf(session);
    const before = (): void => {
      let made: AnyHandle[];
      try {
        made = porter.unpack(luggage, session, account?.isRestored ? account : undefined);
      } catch (err) {
        // The cause may quote a value that no client is to see.
        engine.model.log.error({ err, sessionId: this.id }, 'a traveller could not be loaded');
        throw new ServerError(500, 'what the traveller has does not fit this room [misfit]');
      }
      // An `onJoin` that fails at once is undone along with this, and then the source's copy stands.
      engine.model.store.undoLog.note(() => (this.unpacked = undefined));
      this.unpacked = new Set(made);
    };
    seat.pack = (stored) => {
      this.repacked = this.unpacked && porter.pack(session, stored);
      this.lastOfWhatCame = this.unpacked && porter.pack(session, stored, this.unpacked);
    };
    if (!this.traveller.account) this.stopWitnessing = engine.saving?.beforeEachWrite(() => this.checkpoint(seat));
    await hooks.welcome(seat, { before });
  }

  /**
   * If this room dies, the source brings a guest back from its copy. So before anything that `onJoin` or the guest has
   * taken out of their luggage is stored here, the source must know that it is gone.
   */
  private checkpoint({ session }: Seat): Promise<unknown> | undefined {
    const { porter, engine } = this.parts;
    if (this.isTakenBack) this.refuseToCommit();
    if (this.verdict?.hasArrived) return this.reported?.then(() => this.isTakenBack && this.refuseToCommit());
    if (!this.unpacked || this.verdict) return undefined;
    const account = engine.saving?.accountOf(session);
    const stored: StoredIds | undefined = account?.isStored ? account : undefined;
    const luggage = session.isOver ? this.lastOfWhatCame : porter.pack(session, stored, this.unpacked);
    const text = JSON.stringify(luggage?.image.entities);
    if (!luggage || text === this.lastCheckpoint) return undefined;
    this.lastCheckpoint = text;
    return this.tell({ type: 'checkpoint', id: this.id, luggage }).then((answer) => {
      if (!answer) this.stopWitnessing?.();
      if (answer?.isOff) this.refuseToCommit();
    });
  }

  /** As a room does that has lost an account, since what it has of the guest now exists twice. */
  private refuseToCommit(): never {
    throw new StorageError('fenced', 'This room was silent for so long that a traveller was taken back from it');
  }

  private expel(): void {
    const { room, environment, seats } = this.parts;
    const seat = this.seat as Seat;
    if (seats.get(this.id) !== seat) return;
    room.kickClient(this.id, CloseCode.WITH_ERROR, 'recalled');
    environment.after(RECALL_MS, () => seats.remove(seat));
  }

  private end(hasArrived: boolean): void {
    if (this.isEnding) return;
    this.isEnding = true;
    if (this.seat) this.seat.pack = undefined;
    if (hasArrived) this.verdict = { hasArrived };
    const [, , isUsed] = internalsOf(this.parts.room)._reservedSeats[this.id] ?? [];
    if (isUsed === false && !this.seat) freeSeat(this.parts.room, this.id);
    this.reported = this.report();
  }

  private async report(): Promise<void> {
    if (!this.verdict) {
      // What they take back must first be gone from this room's world, and their account be free.
      const saved = this.context && this.parts.engine.saving?.save();
      const isSaved = await Promise.resolve(saved).then(
        () => true,
        () => false,
      );
      this.verdict = { hasArrived: false, reason: this.reason, luggage: isSaved ? this.repacked : undefined };
    }
    const { verdict } = this;
    const answer = await this.tell({ type: 'verdict', id: this.id, verdict });
    this.isTakenBack = verdict.hasArrived && answer?.isOff === true;
    if (this.isTakenBack) this.expel();
    else this.stopWitnessing?.();
    if (answer) this.onHeard();
  }

  private tell(letter: ToSource): Promise<Answer | undefined> {
    return post(this.parts.environment, this.traveller.from.roomId, letter);
  }
}
