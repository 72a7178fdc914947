import { byId, show } from './dom.ts';
import type { Room } from './types.ts';

const REFRESH_MS = 500;

export function startNetworkPanel(room: Room): void {
  const latency = byId('latency', HTMLInputElement);
  const loss = byId('loss', HTMLInputElement);
  const applyConditions = (): void => {
    room.setConditions({ latency: latency.valueAsNumber, loss: loss.valueAsNumber / 100 });
    show('latency-value', `+${latency.value} ms`);
    show('loss-value', `${loss.value}%`);
  };
  for (const slider of [latency, loss]) {
    slider.addEventListener('input', applyConditions);
    // The arrow keys go back to walking.
    slider.addEventListener('pointerup', () => slider.blur());
  }

  let before = { ...room.traffic, time: performance.now() };
  setInterval(() => {
    const now = { ...room.traffic, time: performance.now() };
    const perSecond = (bytes: number): string => `${Math.round((bytes * 1000) / (now.time - before.time))} B/s`;
    show('ping', `${Math.round(room.ping)} ms`);
    show('channel', room.channel);
    show('down', perSecond(now.bytesIn - before.bytesIn));
    show('up', perSecond(now.bytesOut - before.bytesOut));
    before = now;
  }, REFRESH_MS);
}
