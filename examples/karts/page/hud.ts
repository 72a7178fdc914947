import type { ClientRoom } from 'shapewire/client';
import type { game } from '../game.ts';
import { TEAMS } from '../pitch.ts';
import { Score, Scored } from '../shapes.ts';

const BANNERS: Record<string, string> = { reconnecting: 'Reconnecting…', closed: 'Disconnected' };

export function show(id: string, text: string): void {
  (document.getElementById(id) as HTMLElement).textContent = text;
}

export function startHud(room: ClientRoom<typeof game>): void {
  show('banner', '');
  room.onStatus((status) => show('banner', BANNERS[status] ?? ''));
  room.on(Scored, ({ team }) => {
    show('banner', `${team.toUpperCase()} SCORES!`);
    setTimeout(() => show('banner', BANNERS[room.status] ?? ''), 2000);
  });
  room.onTick(() => {
    for (const score of room.world.query(Score)) for (const team of TEAMS) show(team, String(score[team]));
    show('ping', `(${Math.round(room.ping)} ms)`);
  });

  const lag = document.getElementById('lag') as HTMLInputElement;
  lag.onchange = () => {
    room.setConditions(lag.checked ? { latency: 150, jitter: 30, loss: 0.05 } : {});
    // Or the boost key would tick the box.
    lag.blur();
  };
}
