import { type AuthContext, ErrorCode, matchMaker, ServerError } from '@colyseus/core';
import type { Acquire } from '../../colyseus/locks.ts';
import { creationLockName } from '../../colyseus/matchmaker-internals.ts';
import { SEEKING_MS } from '../../colyseus/travel/letters.ts';
import { Eligibility } from './eligibility.ts';
import type { Offerings } from './offerings.ts';
import { findOpenRoom } from './open-rooms.ts';
import { type Applicant, type CreateRoom, MOST_TRIES, WaitingList } from './waiting-list.ts';

export interface SeatRequest {
  readonly method: string;
  /** A room's name or id, as the method takes it. */
  readonly room: string;
  readonly options: object;
  readonly context: AuthContext;
  /** Aborts once nobody waits for the answer. */
  readonly signal: AbortSignal;
}

/** The methods that choose a room. */
const BY_NAME = ['joinOrCreate', 'join', 'create'];

/** The class's static `onAuth`, whose answer is read as Colyseus reads it. */
async function signIn({ room, options, context }: SeatRequest): Promise<unknown> {
  const { onAuth }: { onAuth?(token: unknown, options: object, context: AuthContext): unknown; name: string } =
    matchMaker.getHandler(room).klass;
  const result = await onAuth?.(context.token, options, context);
  if (result === false || result === null || result === undefined)
    throw new ServerError(ErrorCode.AUTH_FAILED, 'onAuth failed');
  return result === true ? undefined : result;
}

async function join(
  roomName: string,
  { options, auth }: Applicant,
  eligibility: Eligibility,
): Promise<matchMaker.ISeatReservation> {
  const filter = matchMaker.getHandler(roomName).getFilterOptions(options);
  for (let tries = 1; ; tries++) {
    const open = await findOpenRoom(roomName, filter, eligibility);
    if (!open) break;
    try {
      return await matchMaker.reserveSeatFor(open, options, auth);
    } catch (error) {
      if (tries === MOST_TRIES) throw error;
    }
  }
  const unplayable = await matchMaker.findOneRoomAvailable(roomName, filter);
  if (unplayable) throw await eligibility.refusalBy([unplayable.processId]);
  throw new ServerError(ErrorCode.MATCHMAKE_INVALID_CRITERIA, 'no rooms found with provided criteria');
}

/** Finds clients their seats. Colyseus's own methods stop waiting for a slow room, and know nothing of catalogs. */
export class Seating {
  private readonly acquire: Acquire;
  private readonly createRoom: CreateRoom;
  private readonly offerings: () => Offerings;
  private readonly lists = new Map<string, WaitingList>();

  constructor(acquire: Acquire, createRoom: CreateRoom, offerings: () => Offerings) {
    this.acquire = acquire;
    this.createRoom = createRoom;
    this.offerings = offerings;
  }

  async reserve(request: SeatRequest): Promise<matchMaker.ISeatReservation> {
    const { method, room, options, context, signal } = request;
    const { controller } = matchMaker;
    const isOurs = BY_NAME.includes(method) && controller.exposedMethods.includes(method);
    const eligibility = isOurs ? await Eligibility.of(this.offerings(), room, options) : undefined;
    if (!isOurs || (method === 'join' && !eligibility)) return controller.invokeMethod(method, room, options, context);
    const applicant = { options, auth: await signIn(request), signal };
    if (method === 'joinOrCreate') return this.joinOrCreate(room, applicant, eligibility);
    if (method === 'join' && eligibility) return join(room, applicant, eligibility);
    return matchMaker.reserveSeatFor(await this.createRoom(room, options, eligibility), options, applicant.auth);
  }

  /** For a player whom a room sends on. Their sign-in is checked as they arrive. */
  async reserveForTraveller(roomName: string, options: object): Promise<matchMaker.ISeatReservation> {
    const eligibility = await Eligibility.of(this.offerings(), roomName, options, false);
    const applicant = { options, auth: undefined, signal: AbortSignal.timeout(SEEKING_MS) };
    return this.joinOrCreate(roomName, applicant, eligibility);
  }

  private async joinOrCreate(
    roomName: string,
    applicant: Applicant,
    eligibility: Eligibility | undefined,
  ): Promise<matchMaker.ISeatReservation> {
    const { options, auth } = applicant;
    const filter = matchMaker.getHandler(roomName).getFilterOptions(options);
    const key = JSON.stringify([roomName, filter, eligibility?.key]);
    // Nobody passes those who are waiting already.
    const open = !this.lists.has(key) && (await findOpenRoom(roomName, filter, eligibility));
    const seat = open && (await matchMaker.reserveSeatFor(open, options, auth).catch(() => undefined));
    if (seat) return seat;

    const waiting = this.lists.get(key);
    if (waiting) return waiting.add(applicant);
    const lockName = creationLockName(roomName, filter);
    const list = new WaitingList(roomName, filter, eligibility, this.createRoom);
    const seated = list.add(applicant);
    void this.workThrough(list, key, lockName);
    return seated;
  }

  private async workThrough(list: WaitingList, key: string, lockName: string): Promise<void> {
    this.lists.set(key, list);
    try {
      while (!list.isEmpty) {
        const release = await this.acquire(lockName);
        await list.advance().finally(release);
      }
    } catch (error) {
      list.fail(error);
    } finally {
      this.lists.delete(key);
    }
  }
}
