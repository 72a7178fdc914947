import type { IRoomCache } from '@colyseus/core';
import type { ReservedSeat } from '../../protocol/reentry.ts';
import type { Luggage } from '../../room/images/luggage.ts';
import { pause, type Timers } from '../../storage/timers.ts';

// What the two rooms of a journey say to each other. None of it passes through the client. Any letter may be lost or
// sent twice, and each names the journey by its seat in the destination.
//
//   source                               destination
//   reserves a seat       -- expect -->
//   tells its client                     the client comes: catalog, onAuth, rolesOf, accountOf
//   onLeave, commit     <-- handOver --
//                                        loads the account, unpacks, onJoin; the client says hello
//                        <-- verdict --
//
// Up to `handOver` the player plays on in the source, and a refusal costs them nothing.

export interface Traveller {
  readonly from: { readonly roomId: string; readonly roomName: string };
  readonly options: Readonly<Record<string, unknown>>;
  readonly auth: unknown;
  readonly account: { readonly name: string; readonly signIns: number } | null;
  /** They come from a game that saves, and so have had what it gives to a new player. */
  readonly isEstablished: boolean;
}

/** A `luggage` replaces the one that was handed over. */
export type Verdict =
  { readonly hasArrived: true } | { readonly hasArrived: false; readonly reason: string; readonly luggage?: Luggage };

export type ToDestination = { readonly id: string } & (
  | { readonly type: 'expect'; readonly traveller: Traveller }
  /** Both ask for the verdict, and `recall` for it to be no, unless it is too late. */
  | { readonly type: 'enquire' | 'recall' }
);

export type ToSource = { readonly id: string } & (
  | { readonly type: 'handOver' }
  /** What a guest has left of their luggage, ahead of a commit that may store the rest. */
  | { readonly type: 'checkpoint'; readonly luggage: Luggage }
  | { readonly type: 'verdict'; readonly verdict: Verdict }
);

export type Letter = ToDestination | ToSource;

export interface Answer {
  /** The room has no such journey, or has ended it. */
  readonly isOff?: boolean;
  readonly verdict?: Verdict;
  readonly luggage?: Luggage;
}

/** How a room reaches the others, in any process. */
export interface RoomNetwork {
  /** As for a client's `joinOrCreate`. `introduction` is what that client said of its catalog. */
  reserve(roomName: string, options: object, introduction: unknown): Promise<ReservedSeat>;
  /** The rooms of this name, private ones too. Throws if the server has no such name. */
  list(roomName: string): Promise<IRoomCache[]>;
  /** Rejects if the room has not answered within `ANSWER_MS`. */
  send(roomId: string, letter: Letter): Promise<Answer>;
}

/** For a seat to be found. A new room may have to wait for its world. */
export const SEEKING_MS = 30_000;
export const ANSWER_MS = 1000;
const TRIES = 3;
const PAUSE_MS = 100;

/** Undefined if the room is taken for dead. Tries are counted and not timed, so that a stall here is not its silence. */
export async function post(
  environment: Timers & { readonly rooms: RoomNetwork },
  roomId: string,
  letter: Letter,
): Promise<Answer | undefined> {
  for (let tries = 1; ; tries++) {
    const answer = await environment.rooms.send(roomId, letter).catch(() => undefined);
    if (answer || tries === TRIES) return answer;
    await pause(environment, PAUSE_MS);
  }
}
