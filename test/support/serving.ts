import { join } from 'shapewire/client';
import { serve } from 'shapewire/server';
import { onTestFinished } from 'vitest';
import { bankRoom, game } from './served.ts';

/** A server in this process, which closes when the test ends. */
export async function serveBank(env = {}, options = {}) {
  const server = await serve({
    rooms: { bank: bankRoom() },
    signals: false,
    ...options,
    env: { PORT: '0', HOST: '127.0.0.1', LOG_LEVEL: 'silent', ...env },
  });
  onTestFinished(() => server.close());
  return server;
}

export async function joinBank({ url }: { url: string }, settings = {}, name = 'bank') {
  const room = await join(game, url, name, { datagrams: false, ...settings });
  onTestFinished(() => room.leave());
  return room;
}

export const matchmake = ({ url }: { url: string }, path: string, { body = '{}', headers = {} } = {}) =>
  fetch(`${url}/matchmake/${path}`, {
    method: 'POST',
    body,
    headers: { 'content-type': 'application/json', ...headers },
  });

export const statusOf = async ({ url }: { url: string }, path: string) => (await fetch(url + path)).status;

/** Each series, by its name and labels. */
export async function scrape({ metricsUrl }) {
  const lines = (await (await fetch(metricsUrl)).text()).split('\n').filter((line) => /^[^#]/.test(line));
  return Object.fromEntries(lines.map((line) => line.match(/^(.*) (\S+)$/)).map(([, key, value]) => [key, +value]));
}
