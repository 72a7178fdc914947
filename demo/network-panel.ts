import { byId, show } from './dom.ts';
import type { Room } from './types.ts';

const REFRESH_MS = 500;

// A small screen has no room to keep it open.
byId('network', HTMLDetailsElement).open = innerWidth >= 780 && innerHeight >= 640;

export function startNetworkPanel(room: Room): void {
  const latency = byId('latency', HTMLInputElement);
  const loss = byId('loss', HTMLInputElement);
  const applyConditions = (): void => {
    room.setConditions({ latency: latency.valueAsNumber, loss: loss.valueAsNumber / 100 });
    show('latency-value', `+${latency.value} ms`);
    show('loss-value', `${loss.value}%`);
  };
  latency.oninput = loss.oninput = applyConditions;
  if (latency.valueAsNumber + loss.valueAsNumber > 0) applyConditions();

  let before = { ...room.traffic, time: performance.now() };
  const timer = setInterval(() => {
    const now = { ...room.traffic, time: performance.now() };
    const perSecond = (bytes: number): string => `${Math.round((bytes * 1000) / (now.time - before.time))} B/s`;
    show('ping', `${Math.round(room.ping)} ms`);
    show('channel', room.channel);
    show('down', perSecond(now.bytesIn - before.bytesIn));
    show('up', perSecond(now.bytesOut - before.bytesOut));
    before = now;
  }, REFRESH_MS);
  room.onClose(() => clearInterval(timer));
}
