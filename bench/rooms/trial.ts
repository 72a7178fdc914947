import { setTimeout as sleep } from 'node:timers/promises';
import { Child } from '../load/child.ts';
import type { BotsApi } from './bots.ts';
import { SEATS } from './match.ts';
import type { ServerApi } from './server.ts';
import type { Peer } from './sides.ts';

const SETTLING_MS = 10_000;
const LOOK_MS = 100;

/** V8 is still compiling for the first several seconds. `brief` only shows that the workload runs. */
const SIZES = { full: { rooms: 80, warmUp: 10, seconds: 8 }, brief: { rooms: 2, warmUp: 0, seconds: 1 } };

export interface RoomsFigures {
  cpuMsPerPlayerSecond: number;
  ticksPerRoomSecond: number;
  commandsPerPlayerSecond: number;
}

/** Measures a server of small rooms over real sockets. It throws unless every command ran and every client is right. */
export async function smallRooms(peer: Peer, size: keyof typeof SIZES): Promise<RoomsFigures> {
  const { rooms, warmUp, seconds } = SIZES[size];
  const server = new Child<ServerApi>('../rooms/server');
  const bots = new Child<BotsApi>('../rooms/bots');
  try {
    const roomIds = await bots.call('join', peer, await server.call('start', peer), rooms);
    await bots.call('play');
    await sleep(warmUp * 1000);
    const first = await server.call('counters', roomIds);
    await sleep(seconds * 1000);
    const last = await server.call('counters', roomIds);

    const sent = await bots.call('rest');
    const times = await server.call('freeze', roomIds);
    for (const deadline = performance.now() + SETTLING_MS; ; await sleep(LOOK_MS)) {
      const { commands } = await server.call('counters', roomIds);
      const wrong = await bots.call('countWrong', times);
      if (commands === sent && wrong === 0) break;
      if (performance.now() > deadline)
        throw new Error(`${peer}: ${commands} of ${sent} commands ran, and ${wrong} clients have a wrong state`);
    }
    const perRoomSecond = (counter: keyof typeof last): number =>
      ((last[counter] - first[counter]) * 1000) / (last.atMs - first.atMs) / rooms;
    return {
      cpuMsPerPlayerSecond: perRoomSecond('cpuMs') / SEATS,
      ticksPerRoomSecond: perRoomSecond('ticks'),
      commandsPerPlayerSecond: perRoomSecond('commands') / SEATS,
    };
  } finally {
    await bots.stop();
    await server.stop();
  }
}
