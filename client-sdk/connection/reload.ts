import { PROTOCOL_NAME } from '../../src/protocol/control.ts';
import { hashOf } from '../../src/shape/description.ts';
import type { ClientRoom } from '../room.ts';
import type { Endpoint } from './endpoint.ts';

// A token is stored only as the page goes away, and taken out as the next one starts. So a reload resumes the
// session, while a duplicated tab, which gets a copy of the storage, does not steal it.

/** Colyseus's code for an error in the game's `onJoin`. */
const HOOK_THREW = 526;

/** The request and each of its options are hashes, as they may have secrets. */
type Entry = [token: string, request: string, options: string[] | null];

export interface Stash {
  take(): string | undefined;
  storeOnUnload(room: Pick<ClientRoom, 'roomId' | 'reconnectionToken' | 'onClose'>): void;
}

export const isPage = (): boolean => typeof document !== 'undefined';

const digest = (value: unknown): string => hashOf(JSON.stringify(value));

function edit<Result>(key: string, change: (entries: Entry[]) => Result): Result | undefined {
  try {
    const entries: Entry[] = JSON.parse(sessionStorage.getItem(key) ?? '[]');
    const result = change(entries);
    if (entries.length > 0) sessionStorage.setItem(key, JSON.stringify(entries));
    else sessionStorage.removeItem(key);
    return result;
  } catch {
    // A sandboxed frame has no storage, and simply joins afresh.
    return undefined;
  }
}

/**
 * Another server, sign-in, room or option is another session. But a page that found its room in another way may ask for
 * it by its id, and leave out options, such as those that made the room.
 */
export function stashFor({ address, query, token }: Endpoint, method: string, room: unknown, given?: object): Stash {
  const key = `${PROTOCOL_NAME}:${digest([address, query, token()])}`;
  const request = digest([method, room, given]);
  const options = Object.entries(given ?? {}).flatMap((option) => (option[1] === undefined ? [] : digest(option)));
  const isSame = (entry: Entry): boolean => entry[1] === request;
  const isInRoom = ([kept, , former]: Entry): boolean =>
    method === 'joinById' && kept.startsWith(`${room}:`) && !!former && options.every((each) => former.includes(each));
  const takeFirst = (fits: (entry: Entry) => boolean): string | undefined =>
    edit(key, (entries) => {
      const index = entries.findIndex(fits);
      return index < 0 ? undefined : entries.splice(index, 1)[0][0];
    });
  return {
    take: () => takeFirst(isSame) ?? takeFirst(isInRoom),
    storeOnUnload(joined) {
      const store = (): unknown =>
        edit(key, (all) => all.push([joined.reconnectionToken, request, joined.roomId === room ? null : options]));
      const restored = ({ persisted }: PageTransitionEvent): unknown => persisted && takeFirst(isSame);
      addEventListener('pagehide', store);
      addEventListener('pageshow', restored);
      joined.onClose(({ code, reason }) => {
        // A reload is the cure for these, and after an edit the player is still waiting.
        if (reason === 'catalogMismatch' || code === HOOK_THREW) return;
        removeEventListener('pagehide', store);
        removeEventListener('pageshow', restored);
      });
    },
  };
}
