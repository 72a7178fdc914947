import { performance } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { answerParent, cpuMs } from './child.ts';
import type { Setup } from './rules.ts';
import { Swarm } from './swarm.ts';

const PEERS = { shapewire: () => import('./shapewire/bot.ts'), schema: () => import('./schema/bot.ts') };
const MARK_MS = 10_000;

let swarm: Swarm;

const api = {
  async start(setup: Setup, address: string, roomId: string) {
    const { makeBots } = await PEERS[setup.peer]();
    swarm = new Swarm(makeBots(setup, address, roomId));
  },

  async add(count: number) {
    await Promise.all(Array.from({ length: count }, () => swarm.add()));
  },

  play: (churn: boolean) => swarm.play(churn),
  rest: (sampled: number) => swarm.rest(sampled),

  counters: () => ({
    cpuMs: cpuMs(),
    busyMs: performance.eventLoopUtilization().active,
    connected: swarm.members.length,
    onDatagrams: swarm.members.filter(({ bot }) => bot.onDatagrams).length,
    dropped: swarm.drops.length,
    failedJoins: swarm.failedJoins.length,
    faults: [...new Set([...swarm.drops, ...swarm.failedJoins])],
    commands: swarm.commands,
    rejoins: swarm.rejoins,
  }),

  async sightings() {
    const deadline = performance.now() + MARK_MS;
    while (swarm.sightings().some(({ units }) => !units) && performance.now() < deadline) await sleep(20);
    return swarm.sightings();
  },
};

export type BotsApi = typeof api;

answerParent(api);
