// A room outlasts a short drop, a restart and a journey by itself. This says so, and joins anew when it has given up.
import { type Closure, JoinError, type JoinOptions, join, type ReconnectReason } from 'shapewire/client';
import { game } from '../shapes/index.ts';
import { byId, onPress, show, toast } from './dom.ts';
import type { Room } from './types.ts';

const LONGEST_WAIT_MS = 5000;

const FULL = 'The game is full, or is starting up.';
const RECONNECTING: Record<ReconnectReason, string> = {
  connectionLost: 'The connection to the server was lost.',
  shutdown: 'The server is restarting.',
  travel: '',
};
/** By a closure's reason, or a failed join's code. The page tries again after these, and after any that is not listed. */
const PASSING: Record<string, string> = {
  ...RECONNECTING,
  stalled: 'The connection was too slow.',
  queuedBytes: 'The connection was too slow.',
  storageFailed: 'The server could not save the game.',
  unreachable: 'The server is not answering.',
  429: 'Too many have joined from this address.',
  503: FULL,
  523: FULL,
};
/** Coming back unasked would be wrong after these. */
const FINAL: Record<string, string> = {
  left: 'You have left the game.',
  kicked: 'You were removed from the game.',
  signedInElsewhere: 'You are now playing in another window.',
  catalogMismatch: 'The game has been updated.',
};

function showBanner(text: string, offersReload = false): void {
  show('banner-text', text);
  byId('banner', HTMLElement).hidden = !text;
  byId('reload', HTMLElement).hidden = !offersReload;
  window.ononline = window.onoffline = null;
}

function showWaiting(cause: string): void {
  const waiting = `${cause} ${cause === FULL ? 'Waiting for a seat…' : 'Reconnecting…'}`;
  showBanner(cause && (navigator.onLine ? waiting : 'You are offline. Reconnecting…'));
  // A socket may break before the browser knows that the network is gone.
  window.ononline = window.onoffline = () => showWaiting(cause);
}

/** Resolves with why the room closed. */
async function watch(room: Room): Promise<string> {
  showBanner('');
  room.onStatus(() => showWaiting(room.reconnectReason ? RECONNECTING[room.reconnectReason] : ''));
  room.onReenter(() => toast('You are back in the game'));
  return (await new Promise<Closure>((resolve) => room.onClose(resolve))).reason;
}

/** Runs `start` with each room that it joins. */
export async function stayConnected(settings: JoinOptions, start: (room: Room) => void): Promise<void> {
  onPress('reload', () => location.reload());
  let hasPlayed = false;
  for (let waitMs = 500; ; waitMs = Math.min(waitMs * 2, LONGEST_WAIT_MS)) {
    const joined = await join(game, location.origin, 'arena', settings).catch((error) =>
      error instanceof JoinError ? String(error.code) : 'unreachable',
    );
    if (typeof joined !== 'string') {
      if (hasPlayed) toast('You are back in the game');
      [hasPlayed, waitMs] = [true, 500];
      start(joined);
    }
    const cause = typeof joined === 'string' ? joined : await watch(joined);
    // A page that has only just loaded would fetch the same old script again, for ever.
    if (cause === 'catalogMismatch' && hasPlayed) location.reload();
    if (FINAL[cause]) return showBanner(FINAL[cause], true);
    showWaiting(PASSING[cause] || 'The server has turned this page away.');
    await new Promise((resolve) => setTimeout(resolve, waitMs * (1 + Math.random())));
  }
}
