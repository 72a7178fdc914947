import { useCallback, useEffect, useMemo, useState, useSyncExternalStore } from 'react';
import type { Game } from '../../src/shape/catalog.ts';
import type { Closure } from '../connection/session.ts';
import { type JoinOptions, join } from '../join.ts';
import type { ClientRoom } from '../room.ts';
import { useLatest } from './latest.ts';
import { Seat, type SeatState } from './seat.ts';

type Case<Status, Room = undefined, Failure = undefined, Closed = undefined> = {
  readonly status: Status;
  readonly room: Room;
  readonly error: Failure;
  readonly closure: Closed;
  /** Leaves the room, if it is in one, and joins anew. */
  readonly rejoin: () => void;
};

/** How a join stands. `status` narrows the rest. */
export type Joined<G extends Game> =
  | Case<'idle'>
  | Case<'connecting'>
  | Case<'failed', undefined, NonNullable<SeatState<G>['error']>>
  | Case<'connected', ClientRoom<G>>
  | Case<'reconnecting', ClientRoom<G>>
  | Case<'closed', ClientRoom<G>, undefined, Closure>;

/** `useJoin` for any way of getting a room. It calls `open` again when `key` has other JSON, and not at all for null. */
export function useJoinWith<G extends Game>(key: unknown, open: () => Promise<ClientRoom<G>>): Joined<G> {
  const [seat] = useState(() => new Seat<G>());
  const [tries, setTries] = useState(0);
  const rejoin = useCallback(() => setTries((count) => count + 1), []);
  const latest = useLatest(open);
  const wanted = key === null || key === undefined ? undefined : JSON.stringify([key, tries]);
  useEffect(() => {
    if (wanted === undefined) return undefined;
    seat.want({ key: wanted, open: () => latest.current() });
    return () => seat.want(undefined);
  }, [seat, wanted, latest]);
  const state = useSyncExternalStore(seat.subscribe, seat.read, seat.read);
  // The render that asks for another room must not be given the last one.
  const own = state?.key === wanted ? state : undefined;
  return useMemo(() => {
    const { status = wanted ? 'connecting' : 'idle', room, error, closure } = own ?? {};
    return { status, room, error, closure, rejoin } as Joined<G>;
  }, [own, wanted, rejoin]);
}

const numbers = new WeakMap<object, number>();
let lastNumber = 0;

function numberOf(declaration: object): number {
  if (!numbers.has(declaration)) numbers.set(declaration, ++lastNumber);
  return numbers.get(declaration) as number;
}

/** A hot update may make the shapes anew with the same hash, and a room knows only those that it was joined with. */
const keyOf = (game: Game | null): unknown => game && [game.hash, [...game.model.declarations].map(numberOf)];

type Server = Parameters<typeof join>[1];
type Room = Parameters<typeof join>[2];

/**
 * Is in a room while the component is mounted. It takes what `join` does, or null for no room yet, and moves when the
 * catalog, the server, the room, the method, the options or the token has another value.
 */
export function useJoin<G extends Game>(
  game: G,
  server: Server,
  room: Room | null | undefined,
  settings: JoinOptions = {},
): Joined<G> {
  const { method, options, token } = settings;
  const place = typeof server === 'string' ? server : server.settings;
  const key = room === null || room === undefined ? null : [keyOf(game), place, room, method, options, token];
  return useJoinWith(key, () => join(game, server, room as Room, settings));
}
