import type { RegisteredHandler, Room } from '@colyseus/core';
import { internalsOf } from './internals.ts';

const GUARDED = Symbol('keeps session ids out of accounts');

/** An account travels to its room as JSON, so this arrives whole. On the way, Colyseus finds no `sessionId` in it. */
const sealed = (account: unknown): unknown =>
  typeof account === 'object' && account !== null && 'sessionId' in account ? { toJSON: () => account } : account;

/**
 * Colyseus takes the `sessionId` of what a static `onAuth` returns, such as a decoded JWT, for the id of the session.
 * Two sessions of one account would then be one seat. The class is left as it is, since Colyseus runs the other
 * `onAuth`s only if it has no static one of its own.
 */
export function ignoreSessionIdsOfAccounts(handler: RegisteredHandler | undefined): void {
  if (!handler || Reflect.get(handler.klass, GUARDED)) return;
  handler.klass = new Proxy(handler.klass, {
    get(klass, key) {
      if (key === GUARDED) return true;
      const member = Reflect.get(klass, key);
      return key === 'onAuth' ? async (...args: unknown[]) => sealed(await member(...args)) : member;
    },
  });
}

/** Whether a client has this id, or has a seat reserved or held under it. */
export const isTaken = (room: Room, sessionId: string): boolean =>
  Object.hasOwn(internalsOf(room)._reservedSeats, sessionId) || room.clients.get(sessionId) !== undefined;
