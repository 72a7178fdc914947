// 1,000 players on real sockets each make a durable call a second. The server is then killed, and must have them all.
import { setTimeout as sleep } from 'node:timers/promises';
import { type ClientRoom, join } from 'shapewire/client';
import { Child } from '../load/child.ts';
import { Earn, EarnPlainly, game, PLAYERS } from './bank.ts';
import type { BankApi } from './bank-server.ts';

const WARM_UP_SECONDS = 3;
const SECONDS = 12;
const AT_ONCE = 50;

export async function durableReplies(kind: string, folder: string): Promise<{ p99Ms: number }> {
  const servers: Child<BankApi>[] = [];
  const start = (): Promise<string> => {
    servers.unshift(new Child<BankApi>('../saving/bank-server'));
    return servers[0].call('start', kind, folder);
  };
  const enter = (url: string, index: number): Promise<ClientRoom<typeof game>> =>
    join(game, url, 'bank', { options: { name: `${folder}/${index}` } });
  try {
    const url = await start();
    const rooms: ClientRoom<typeof game>[] = [];
    while (rooms.length < PLAYERS)
      rooms.push(...(await Promise.all(Array.from({ length: AT_ONCE }, (_, i) => enter(url, rooms.length + i)))));
    const times: number[] = [];
    const playing = rooms.map(async (room, index) => {
      const calls: Promise<unknown>[] = [];
      await sleep((index / PLAYERS) * 1000);
      const first = performance.now();
      for (let second = 0; second < WARM_UP_SECONDS + SECONDS; second++) {
        await sleep(first + second * 1000 - performance.now());
        const sentAt = performance.now();
        const call = room.call(kind === 'json' ? EarnPlainly : Earn);
        calls.push(call.then(() => second >= WARM_UP_SECONDS && times.push(performance.now() - sentAt)));
      }
      await Promise.all(calls);
    });
    await Promise.all(playing);
    await servers[0].stop();
    for (const room of rooms) void room.leave();
    if (kind !== 'json') {
      const again = await start();
      for (let index = 0; index < PLAYERS; index += AT_ONCE) {
        const { player } = await enter(again, index);
        if (player.gold !== WARM_UP_SECONDS + SECONDS) throw new Error(`player ${index} has ${player.gold} gold`);
      }
    }
    return { p99Ms: times.toSorted((a, b) => a - b)[Math.floor(times.length * 0.99)] };
  } finally {
    await Promise.all(servers.map((server) => server.stop()));
  }
}
