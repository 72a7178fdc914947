import { type AuthContext, ErrorCode, matchMaker, ServerError } from '@colyseus/core';
import type { Acquire } from '../../colyseus/locks.ts';
import { creationLockName } from '../../colyseus/matchmaker-internals.ts';
import { type Applicant, type CreateRoom, WaitingList } from './waiting-list.ts';

export interface SeatRequest {
  readonly method: string;
  /** A room's name or id, as the method takes it. */
  readonly room: string;
  readonly options: object;
  readonly context: AuthContext;
  /** Aborts once nobody waits for the answer. */
  readonly signal: AbortSignal;
}

/** The class's static `onAuth`, whose answer is read as Colyseus reads it. */
async function signIn({ room, options, context }: SeatRequest): Promise<unknown> {
  const { onAuth }: { onAuth?(token: unknown, options: object, context: AuthContext): unknown; name: string } =
    matchMaker.getHandler(room).klass;
  const result = await onAuth?.(context.token, options, context);
  if (result === false || result === null || result === undefined)
    throw new ServerError(ErrorCode.AUTH_FAILED, 'onAuth failed');
  return result === true ? undefined : result;
}

/** Finds clients their seats. It does the two methods that make rooms itself, since Colyseus's stop waiting for one. */
export class Seating {
  private readonly acquire: Acquire;
  private readonly createRoom: CreateRoom;
  private readonly lists = new Map<string, WaitingList>();

  constructor(acquire: Acquire, createRoom: CreateRoom) {
    this.acquire = acquire;
    this.createRoom = createRoom;
  }

  async reserve(request: SeatRequest): Promise<matchMaker.ISeatReservation> {
    const { method, room, options, context, signal } = request;
    const { controller } = matchMaker;
    const makesRooms = (method === 'create' || method === 'joinOrCreate') && controller.exposedMethods.includes(method);
    if (!makesRooms) return controller.invokeMethod(method, room, options, context);
    const auth = await signIn(request);
    if (method === 'create') return matchMaker.reserveSeatFor(await this.createRoom(room, options), options, auth);
    return this.joinOrCreate(room, { options, auth, signal });
  }

  private async joinOrCreate(roomName: string, applicant: Applicant): Promise<matchMaker.ISeatReservation> {
    const { options, auth } = applicant;
    const filter = matchMaker.getHandler(roomName).getFilterOptions(options);
    const key = JSON.stringify([roomName, filter]);
    // Nobody passes those who are waiting already.
    const open = !this.lists.has(key) && (await matchMaker.findOneRoomAvailable(roomName, filter));
    const seat = open && (await matchMaker.reserveSeatFor(open, options, auth).catch(() => undefined));
    if (seat) return seat;

    const waiting = this.lists.get(key);
    if (waiting) return waiting.add(applicant);
    const lockName = creationLockName(roomName, filter);
    const list = new WaitingList(roomName, filter, this.createRoom);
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
