// A browser keeps its guests in numbered slots of localStorage, and each open tab holds one of them. A tab asks first for
// the slot that it had before a reload, and then for the lowest that is free. So a new tab takes up the guest of a closed
// one, and a duplicated tab, whose sessionStorage is a copy, finds its slot held and becomes another player.

/** For the page that a reload replaces to go, or for other tabs to answer. */
const WAIT_MS = 1000;

/** Whether this page has got the slot, for as long as it is open. */
type Take = (slot: string, waits: boolean) => Promise<boolean>;

const takeByLock: Take = (slot, waits) =>
  new Promise((resolve, reject) => {
    const options = waits ? { signal: AbortSignal.timeout(WAIT_MS) } : { ifAvailable: true };
    const hold = (lock: Lock | null): unknown => {
      resolve(lock !== null);
      return lock && new Promise(() => {});
    };
    navigator.locks
      .request(slot, options, hold)
      .catch((error) => (options.signal?.aborted ? resolve(false) : reject(error)));
  });

/** A page has no locks over plain HTTP, except on localhost. It asks the other tabs which slots they hold. */
async function callRoll(game: string): Promise<Take> {
  const channel = new BroadcastChannel(`${game}-guests`);
  const held = new Set<string>();
  let mine: string | undefined;
  channel.onmessage = ({ data }) => (data === 'who' ? mine && channel.postMessage(mine) : held.add(data));
  channel.postMessage('who');
  await new Promise((resolve) => setTimeout(resolve, WAIT_MS));
  return async (slot) => {
    if (!held.has(slot)) channel.postMessage((mine = slot));
    return mine === slot;
  };
}

async function takeSlot(game: string, last: string | null): Promise<string> {
  const take = navigator.locks ? takeByLock : await callRoll(game);
  // At once if it is free: on a busy machine the wait can run out before the browser has answered.
  if (last && ((await take(last, false)) || (await take(last, true)))) return last;
  for (let i = 1; ; i++) if (await take(`${game}-guest-${i}`, false)) return `${game}-guest-${i}`;
}

const newToken = (): string =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, '0')).join('');

async function findToken(game: string): Promise<string | undefined> {
  try {
    const slot = await takeSlot(game, sessionStorage.getItem(`${game}-slot`));
    const token = localStorage.getItem(slot) ?? newToken();
    localStorage.setItem(slot, token);
    sessionStorage.setItem(`${game}-slot`, slot);
    return token;
  } catch {
    return undefined;
  }
}

const tokens = new Map<string, Promise<string | undefined>>();

/**
 * The secret of this tab's guest, for `join`'s `token`. It is undefined where the browser stores nothing, and then nor
 * does the server.
 *
 * @param game Keeps apart the guests of games that share an origin.
 */
export function guestToken(game: string): Promise<string | undefined> {
  // A second search would find the page's own slot held, and make it another player.
  if (!tokens.has(game)) tokens.set(game, findToken(game));
  return tokens.get(game) as Promise<string | undefined>;
}
