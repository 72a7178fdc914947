import { guestToken, join } from 'shapewire/client';
import { game } from '../shapes/index.ts';
import { show } from './dom.ts';
import { startHud } from './hud.ts';
import { startNetworkPanel } from './network-panel.ts';
import { play } from './play.ts';

const BANNERS: Record<string, string> = {
  reconnecting: 'Reconnecting…',
  closed: 'Disconnected. Reload to play again.',
};

async function main(): Promise<void> {
  const name = new URLSearchParams(location.search).get('name');
  const room = await join(game, location.origin, 'arena', { options: { name }, token: await guestToken('arena') });
  show('banner', '');
  room.onStatus((status) => show('banner', BANNERS[status] ?? ''));
  room.onDraining(() => show('banner', 'The server is shutting down.'));
  startHud(room);
  startNetworkPanel(room);
  play(room);
  // For trying the API in the browser's console.
  Object.assign(window, { room });
}

main().catch((error) => show('banner', `Could not join: ${error.message}`));
