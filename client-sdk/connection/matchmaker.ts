import type { Client, Room, SeatReservation } from '@colyseus/sdk';

const watched = new WeakSet<Client>();
const seats = new WeakMap<Room, SeatReservation>();

/** The SDK forgets a seat, and with it the address of the room's process, so each is noted as it is taken. */
export function noteSeats(client: Client): void {
  if (watched.has(client)) return;
  watched.add(client);
  const consume = client.consumeSeatReservation;
  client.consumeSeatReservation = async function (...args) {
    const room: Room = await Reflect.apply(consume, this, args);
    seats.set(room, args[0]);
    return room;
  };
}

export const seatOf = (room: Room): SeatReservation => seats.get(room) as SeatReservation;

/** The SDK's token, and then the address of the room's process, if it has one of its own. */
export const tokenOf = (room: Room): string =>
  seats.get(room)?.publicAddress ? `${room.reconnectionToken}:${seatOf(room).publicAddress}` : room.reconnectionToken;

/**
 * Whether the server answered and said no. A room's `onAuth` may throw any number, but a session is only given up at
 * Colyseus's own codes for a room or a seat that is gone: a proxy's 502, or a 429, will pass.
 */
export const isRefusal = (code: unknown, resuming: boolean): boolean =>
  resuming ? code === 522 || code === 524 : typeof code === 'number';

const except = <Base extends object>(base: Base, members: object): Base => Object.assign(Object.create(base), members);

/** The same client with one sign-in, whatever later joins through it have set. */
export function signedInAs(client: Client, authToken: string | undefined): Client {
  if (authToken === undefined) return client;
  const sdk = except(client, {});
  sdk.http = except(client.http, { sdk, authToken });
  return sdk;
}

/** The same client, headers and all, for another address. A reconnection needs no sign-in, so that address gets none. */
function clientAt(client: Client, address: string): Client {
  // The SDK writes no port that is 80, so the address is used as it stands.
  const sdk = except(client, { settings: { ...client.settings, hostname: address, port: 80, pathname: '' } });
  sdk.http = except(client.http, { sdk, authToken: undefined });
  return sdk;
}

/**
 * Asks the room's own process, which needs neither Redis nor another process. A proxy may let only sockets reach it. If
 * that has not answered by the next try, its machine may be dead, which only the others can say.
 */
export function resumerFor(client: Client): (token: string) => Promise<Room> {
  let isUnanswered = false;
  return (token) => {
    const address = token.split(':').slice(2).join(':');
    const isDirect = address !== '' && !isUnanswered;
    isUnanswered = isDirect;
    if (!isDirect) return client.reconnect(token);
    return clientAt(client, address)
      .reconnect(token)
      .finally(() => (isUnanswered = false))
      .catch((error) => (isRefusal(error?.code, true) ? Promise.reject(error) : client.reconnect(token)));
  };
}
