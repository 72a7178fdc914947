import type { ClientRoom } from 'shapewire/client';

const banner = document.querySelector('[role=alert]') as HTMLElement;

const PAUSES = {
  connectionLost: 'The connection is lost. Reconnecting…',
  shutdown: 'The server is restarting…',
  travel: '',
};
/** The page comes back from these by itself. */
const OUTAGES = new Map([
  ['connectionLost', 'The connection is lost.'],
  ['shutdown', 'The server has stopped.'],
]);
const ENDINGS = new Map([
  ['catalogMismatch', 'The game has been updated.'],
  ['signedInElsewhere', 'You are playing in another window.'],
]);

function say(text: string): void {
  banner.textContent = text;
}

async function reloadOnceServerIsBack(): Promise<void> {
  // At a random time, so that a crowd does not come back all at once.
  await new Promise((resolve) => setTimeout(resolve, 1000 + Math.random() * 1000));
  const answer = await fetch('/readyz', { signal: AbortSignal.timeout(5000) }).catch(() => undefined);
  if (answer?.ok) location.reload();
  else void reloadOnceServerIsBack();
}

/** Tells the player how the connection is. Shapewire mends a drop by itself; once it gives up, the page starts afresh. */
export function showConnection(
  room: Pick<ClientRoom, 'reconnectReason' | 'onStatus' | 'onDraining' | 'onClose'>,
): void {
  say('');
  room.onStatus((status) => {
    if (status !== 'closed') say(room.reconnectReason ? PAUSES[room.reconnectReason] : '');
  });
  room.onDraining((seconds) => say(`The server restarts within ${Math.ceil(seconds)} seconds.`));
  room.onClose(({ reason }) => {
    const outage = OUTAGES.get(reason);
    if (!outage) return say(`${ENDINGS.get(reason) ?? 'You have been disconnected.'} Reload to play on.`);
    say(`${outage} Waiting for the server…`);
    void reloadOnceServerIsBack();
  });
}

export function showFailure(error: Error): never {
  say(`Could not join: ${error.message}. Reload to try again.`);
  throw error;
}
