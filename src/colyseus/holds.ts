import { type Client, Deferred } from '@colyseus/core';

// A hold is what `allowReconnection` returns. It rejects if the player does not come back, which is nobody's fault.

const endings = new WeakSet<Error>();

/** Whether a hook threw this only because it awaited a hold. One that ran out, or met a kick, rejects with false. */
export const endedHold = (thrown: unknown): boolean => thrown === false || endings.has(thrown as Error);

export function noteEndOf(hold: Deferred<Client>): Deferred<Client> {
  hold.catch((reason: unknown) => reason instanceof Error && endings.add(reason));
  return hold;
}

export const refusedHold = (): Deferred<Client> =>
  noteEndOf(Deferred.reject(new Error('the session is over')) as Deferred<Client>);
