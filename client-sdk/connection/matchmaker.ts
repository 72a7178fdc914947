import type { ReservedSeat } from '../../src/protocol/reentry.ts';
import { isRefusal, JoinError } from './dialer.ts';
import { type Endpoint, urlAt } from './endpoint.ts';
import type { RoomSocket } from './room-socket.ts';
import { takeSeat } from './websocket.ts';

export type Seated = RoomSocket<ReservedSeat>;

/** Asks Colyseus's matchmaker for a seat. */
export async function reserve(
  endpoint: Endpoint,
  method: string,
  room: string,
  options: object,
): Promise<ReservedSeat> {
  if (!room) throw new TypeError("join() needs a room's name");
  const { request } = endpoint;
  const token = endpoint.token();
  const headers = new Headers(request.headers);
  for (const name of ['accept', 'content-type']) headers.set(name, 'application/json');
  if (token && !headers.has('authorization')) headers.set('authorization', `Bearer ${token}`);
  const body = JSON.stringify(options);
  const url = urlAt(endpoint, 'http', `matchmake/${method}/${room}`);
  const response = await endpoint
    .fetch(url, { credentials: 'include', ...request, method: 'POST', headers, body })
    .catch((cause) => {
      const message = `${endpoint.address} cannot be reached: ${cause.message}`;
      throw Object.assign(new Error(message, { cause }), { code: cause.cause?.code });
    });
  // A proxy's own page is no JSON, and HTTP/2 has no status text.
  const answer = await response.json().catch(() => undefined);
  const { ok, status } = response;
  if (ok && answer?.sessionId) return answer;
  const message = answer?.message ?? answer?.error ?? `${endpoint.address} answered ${status}, and not with a seat`;
  // A site's own page, or a captive portal's, is not the room's no.
  throw ok ? new Error(message) : new JoinError(status, message);
}

export function take(endpoint: Endpoint, seat: ReservedSeat, reconnectionToken?: string): Promise<Seated> {
  const { sessionId, processId, roomId, publicAddress } = seat;
  const at = { ...endpoint, address: publicAddress || endpoint.address };
  // A token that was read from a file ends in a line end, which the matchmaker's header has lost too.
  const _authToken = endpoint.token()?.trim();
  const url = urlAt(at, 'ws', `${processId}/${roomId}`, { sessionId, reconnectionToken, _authToken });
  return takeSeat(seat, url, endpoint.request.headers ?? {});
}

/**
 * Asks the room's own process, which needs neither Redis nor another process. A proxy may let only sockets reach it. If
 * that has not answered by the next try, its machine may be dead, which only the others can say.
 */
export function resumerFor(endpoint: Endpoint): (token: string) => Promise<Seated> {
  let isUnanswered = false;
  return async (token) => {
    const [roomId, reconnectionToken, ...rest] = token.split(':');
    if (!roomId || !reconnectionToken) throw new TypeError("That is not a room's reconnectionToken");
    const resumeAt = async (at: Endpoint): Promise<Seated> =>
      take(at, await reserve(at, 'reconnect', roomId, { reconnectionToken }), reconnectionToken);
    const address = rest.join(':');
    const isDirect = address !== '' && !isUnanswered;
    isUnanswered = isDirect;
    if (!isDirect) return resumeAt(endpoint);
    // A reconnection needs no sign-in, so that address gets none.
    return resumeAt({ ...endpoint, address, token: () => undefined })
      .finally(() => (isUnanswered = false))
      .catch((error) => (isRefusal(error?.code, true) ? Promise.reject(error) : resumeAt(endpoint)));
  };
}
