import { setTimeout as sleep } from 'node:timers/promises';
import { join } from 'shapewire/client';
import { endWithParent, game, machineTime, PORT, Runner, SERVER } from './game.ts';

// Two clients side by side, of which one may use datagrams. Sent a number of seconds, it samples both for so long.
// With `ALONE` there is only the first.

async function watch(datagrams: boolean) {
  const warnings: string[] = [];
  const log = { warn: (line: string) => warnings.push(line), error: console.error };
  const { SERVER_ADDRESS = SERVER, SERVER_PORT = PORT } = process.env;
  const room = await join(game, `ws://${SERVER_ADDRESS}:${SERVER_PORT}`, 'track', { datagrams, log });
  await room.whenSynced();
  return async (seconds: number) => {
    const ages: number[] = [];
    for (const end = performance.now() + seconds * 1000; performance.now() < end; await sleep(5))
      ages.push((machineTime() - room.world.query(Runner).first().writtenAt) >>> 0);
    ages.sort((a, b) => a - b);
    const [median, p99] = [0.5, 0.99].map((share) => ages[Math.floor(ages.length * share)]);
    return { channel: room.channel, status: room.status, ping: room.ping, median, p99, most: ages.at(-1), warnings };
  };
}

endWithParent();
const samplers = process.env.ALONE ? [await watch(true)] : [await watch(true), await watch(false)];
process.on('message', async (seconds: number) => {
  const [preferringDatagrams, webSocketOnly] = await Promise.all(samplers.map((sample) => sample(seconds)));
  process.send({ preferringDatagrams, webSocketOnly });
});
process.send('ready');
