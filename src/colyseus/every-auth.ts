import { Room } from '@colyseus/core';
import { internalsOf } from './internals.ts';

/**
 * Colyseus skips a room's `onAuth`, and its plugins', for a seat that holds an account from the class's static one.
 * A ban or a password would go unchecked, so the account is moved from the seat to its client first.
 */
export function runEveryOnAuth(room: Room): void {
  const { onAuth } = room;
  if (onAuth === Room.prototype.onAuth || (room.constructor as typeof Room).onAuth === Room.onAuth) return;
  const internals = internalsOf(room);
  const { _onJoin } = internals;
  internals._onJoin = (client, ...rest) => {
    const reserved = internals._reservedSeats[client.sessionId];
    const [, account, , isHeld] = reserved ?? [];
    if (reserved && account && !isHeld) [client.auth, reserved[1]] = [account, undefined];
    return _onJoin.call(room, client, ...rest);
  };
  room.onAuth = async (client, options, context) => {
    const account: unknown = client.auth;
    const result: unknown = await onAuth.call(room, client, options, context);
    return result && (account ?? result);
  };
}
