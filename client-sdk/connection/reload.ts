import type { ClientRoom } from '../room.ts';

// A token is stored only as the page goes away, and taken out as the next one starts. So a reload resumes the
// session, while a duplicated tab, which gets a copy of the storage, does not steal it.

/** Colyseus's code for an error in the game's `onJoin`. */
const HOOK_THREW = 526;

function edit<Result>(key: string, change: (tokens: string[]) => Result): Result | undefined {
  try {
    const tokens: string[] = JSON.parse(sessionStorage.getItem(key) ?? '[]');
    const result = change(tokens);
    if (tokens.length > 0) sessionStorage.setItem(key, JSON.stringify(tokens));
    else sessionStorage.removeItem(key);
    return result;
  } catch {
    // A sandboxed frame has no storage, and simply joins afresh.
    return undefined;
  }
}

export const isPage = (): boolean => typeof document !== 'undefined';

export const takeStoredToken = (key: string): string | undefined => edit(key, (tokens) => tokens.shift());

export function storeTokenOnUnload(key: string, room: Pick<ClientRoom, 'reconnectionToken' | 'onClose'>): void {
  const store = (): unknown => edit(key, (tokens) => tokens.push(room.reconnectionToken));
  const forget = (): unknown => edit(key, (tokens) => tokens.splice(0));
  const restored = (event: PageTransitionEvent): unknown => event.persisted && forget();
  addEventListener('pagehide', store);
  addEventListener('pageshow', restored);
  room.onClose(({ code, reason }) => {
    // A reload is the cure for these, and after an edit the player is still waiting.
    if (reason === 'catalogMismatch' || code === HOOK_THREW) return;
    removeEventListener('pagehide', store);
    removeEventListener('pageshow', restored);
  });
}
