import type { Client, Room, SeatReservation } from '@colyseus/sdk';

/** An object that is `base` in all but these members. The game's own SDK client is never changed. */
const except = <Base extends object>(base: Base, members: object): Base => Object.assign(Object.create(base), members);

/**
 * The SDK client, made to end a room's reconnection token with the address of the room's process. Given that
 * `address`, it sends its requests there.
 */
export function sdkOf(client: Client, address?: string): Client {
  const sdk: Client = except(client, {
    async consumeSeatReservation(seat: SeatReservation): Promise<Room> {
      const room = await client.consumeSeatReservation.call(sdk, seat);
      if (seat.publicAddress) room.reconnectionToken += `:${seat.publicAddress}`;
      return room;
    },
    // The SDK writes no port that is 80, so the address is used as it stands.
    settings: address ? { ...client.settings, hostname: address, port: 80, pathname: '' } : client.settings,
  });
  // A reconnection needs no sign-in, so whoever made up the address gets none.
  sdk.http = except(client.http, address ? { sdk, authToken: undefined } : {});
  return sdk;
}

/**
 * Whether the server answered and said no. A room's `onAuth` may throw any number, but a session is only given up at
 * Colyseus's own codes for a room or a seat that is gone: a proxy's 502, or a 429, will pass.
 */
export const isRefusal = (code: unknown, resuming: boolean): boolean =>
  resuming ? code === 522 || code === 524 : typeof code === 'number';

/** Asks the room's own process, which needs neither Redis nor another process. A proxy may let only sockets reach it. */
export function resume(client: Client, token: string): Promise<Room> {
  const address = token.split(':').slice(2).join(':');
  const ask = (at?: string): Promise<Room> => sdkOf(client, at).reconnect(token);
  return ask(address).catch((error) => (address && !isRefusal(error?.code, true) ? ask() : Promise.reject(error)));
}
