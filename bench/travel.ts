// npm run bench:travel -- [--journeys 200]
// Two server processes on Redis and PostgreSQL, all on this machine. A journey is timed on the client, from the command
// that asks for it to `onTravel`.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { join } from 'shapewire/client';
import { freePort } from '../test/support/ports.ts';
import { Postgres } from '../test/support/postgres.ts';
import { Go, game, ITEMS, Sign, TRAVEL_SERVER } from '../test/support/travel-game.ts';

const WORLDS = ['east', 'west'];
const WARM_UP = 4;
const LONGEST_MS = 30_000;
const TICK_MS = 50;

const journeys = Number(parseArgs({ options: { journeys: { type: 'string', default: '200' } } }).values.journeys);
if (!Number.isSafeInteger(journeys) || journeys < 1) throw new RangeError('--journeys takes a whole number');

const children: ChildProcess[] = [];

function start([program, ...args]: readonly string[], ready: string, env: object = {}): Promise<void> {
  const child = spawn(program, args, { env: { ...process.env, ...env }, stdio: ['ignore', 'pipe', 'inherit'] });
  children.push(child);
  return new Promise((resolve, reject) => {
    createInterface(child.stdout).on('line', (line) => line.includes(ready) && resolve());
    child.once('error', reject).once('exit', () => reject(new Error(`${program} has ended`)));
  });
}

async function startCluster(DATABASE_URL: string): Promise<string> {
  const [redis, ...ports] = [await freePort(), await freePort(), await freePort()];
  await start(['redis-server', '--bind', '127.0.0.1', '--port', `${redis}`, '--save', ''], 'Ready to accept');
  const shared = { DATABASE_URL, REDIS_URL: `redis://127.0.0.1:${redis}`, HOST: '127.0.0.1', LOG_LEVEL: 'info' };
  for (const PORT of ports)
    await start(TRAVEL_SERVER, '"listening"', { ...shared, PORT, PUBLIC_ADDRESS: `127.0.0.1:${PORT}` });
  return `ws://127.0.0.1:${ports[0]}`;
}

const postgres = await Postgres.start();
try {
  const url = await startCluster(await postgres.database());
  const enter = (token: string, world: string) =>
    join(game, url, 'place', { token, options: { world }, datagrams: false });
  const keepers = [];
  for (const world of WORLDS) keepers.push(await enter(`keeper of ${world}`, world));
  if (new Set(keepers.map((room) => room.world.query(Sign).first()?.pid)).size < 2)
    throw new Error('Both worlds are in one process');

  for (const [who, token] of Object.entries({ 'An account': 'ann', 'A guest': 'guest' })) {
    const room = await enter(token, WORLDS[0]);
    const times: number[] = [];
    for (let i = 1; i <= WARM_UP + journeys; i++) {
      // Otherwise each would start at the same point of a tick.
      await sleep(Math.random() * TICK_MS);
      const startedAt = performance.now();
      await new Promise((resolve, reject) => {
        const timer = setTimeout(reject, LONGEST_MS, new Error('A journey did not end'));
        const stop = room.onTravel(() => resolve([stop(), clearTimeout(timer)]));
        room.send(Go, { world: WORLDS[i % 2], trouble: '' });
      });
      if (i > WARM_UP) times.push(performance.now() - startedAt);
    }
    times.sort((a, b) => a - b);
    const at = (share: number): string => `${times[Math.floor(share * (times.length - 1))].toFixed(0)} ms`;
    console.log(`${who} with ${ITEMS} items, ${journeys} journeys: median ${at(0.5)}, 99th percentile ${at(0.99)}`);
    await room.leave();
  }
  await Promise.all(keepers.map((room) => room.leave()));
} finally {
  const running = children.filter(({ exitCode, pid }) => exitCode === null && pid !== undefined);
  await Promise.all(running.map((child) => child.kill('SIGKILL') && once(child, 'exit')));
  await postgres.remove();
}
