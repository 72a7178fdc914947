import type { Client, SeatReservation } from '@colyseus/sdk';
import { optionsFor, type Reentry, type ReservedSeat, TICKET_OPTION } from '../src/protocol/reentry.ts';
import type { Game } from '../src/shape/catalog.ts';
import { type Conditions, checkConditions } from './connection/conditions.ts';
import { asDialError, type ClientLog, type Dialer, type Way } from './connection/dialer.ts';
import { endpointOf } from './connection/endpoint.ts';
import { joinFirst } from './connection/first-join.ts';
import { Introducer } from './connection/introducer.ts';
import { reserve, resumerFor, type Seated, take } from './connection/matchmaker.ts';
import { isPage, stashFor } from './connection/reload.ts';
import { openWebRtcChannel } from './connection/webrtc.ts';
import { type ClientRoom, openRoom } from './room.ts';

export interface JoinOptions {
  /** For the room's `onCreate`, `onAuth` and `onJoin`. */
  options?: Record<string, unknown>;
  /** Colyseus's way of matchmaking. With `joinById`, the room's name is its id. */
  method?: 'joinOrCreate' | 'join' | 'create' | 'joinById';
  /** Reaches the room's `onAuth` as `context.token`. */
  token?: string;
  /** Resumes this session, and fails if it is over. */
  reconnectionToken?: string;
  /** In a browser, whether a reload of the page resumes the session. True by default. */
  resumeAfterReload?: boolean;
  /** False keeps this client on the WebSocket. */
  datagrams?: boolean;
  conditions?: Conditions;
  /** Takes warnings, and the errors that the game's listeners throw. `console` by default. */
  log?: ClientLog;
}

/**
 * Joins a room, and resolves once this client's player has arrived.
 *
 * @param game The game's catalog, or null to decode from the one that the server sends.
 * @param server The server's address, or a Colyseus SDK client.
 * @param room The room's name, or a seat that the server reserved.
 */
export async function join<G extends Game = Game>(
  game: G | null,
  server: string | Client,
  room: string | SeatReservation,
  settings: JoinOptions = {},
): Promise<ClientRoom<G>> {
  const { options, method = 'joinOrCreate', token, conditions, log = console } = settings;
  const endpoint = endpointOf(server, token);
  if (conditions) checkConditions(conditions);

  const introducer = new Introducer(game);
  const resume = resumerFor(endpoint);
  const takeReserved = (seat: ReservedSeat): Promise<Seated> => take(endpoint, seat, introducer.token);
  const matchmake = async (by: string, name: string, own: object): Promise<Seated> =>
    take(endpoint, await reserve(endpoint, by, name, { ...own, ...introducer.options }));
  const find = (way: ReservedSeat | Reentry | undefined): Promise<Seated> => {
    if (way && 'ticket' in way) return matchmake('joinOrCreate', way.room, optionsFor(way, options));
    const wanted = way ?? room;
    if (typeof wanted !== 'string') return takeReserved(wanted as ReservedSeat);
    // A server that is being edited knows a reloaded page by the token of the session that the edit ended.
    return matchmake(method, wanted, { ...options, ...(stored && { [TICKET_OPTION]: stored }) });
  };
  const enter = (way?: Way): Promise<Seated> =>
    typeof way === 'string'
      ? resume(way)
      : introducer.enter(
          () => find(way),
          ({ seat }) => takeReserved(seat),
        );
  const dialer: Dialer = {
    log,
    now: () => performance.now(),
    date: Date.now,
    after(ms, run) {
      const timer = setTimeout(run, ms);
      return () => clearTimeout(timer);
    },
    dial: (events, way) =>
      enter(way).then(
        (entered) => entered.attach(events),
        (error) => Promise.reject(asDialError(error, typeof way === 'string')),
      ),
    openChannel: settings.datagrams === false ? undefined : openWebRtcChannel,
  };

  const stash =
    isPage() && settings.resumeAfterReload !== false ? stashFor(endpoint, method, room, options) : undefined;
  const stored = settings.reconnectionToken ? undefined : stash?.take();
  const resumed = stored && (await openRoom(game, dialer, stored).catch(() => undefined));
  const given = settings.reconnectionToken || undefined;
  const takesAnyRoom = method === 'joinOrCreate' && typeof room === 'string' && !given;
  const joined =
    resumed ||
    (await joinFirst(dialer, { takesAnyRoom, expectsRestart: !!stored }, () => openRoom(game, dialer, given)));
  stash?.storeOnUnload(joined);
  if (conditions) joined.setConditions(conditions);
  return joined;
}
