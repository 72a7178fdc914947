import { setTimeout as sleep } from 'node:timers/promises';
import type { BotsApi } from './bots.ts';
import { mismatchesOf } from './check.ts';
import { Child } from './child.ts';
import { MB, type MemorySample, trendOf } from './memory.ts';
import type { Options } from './options.ts';
import type { Setup } from './rules.ts';
import type { ServerApi } from './server.ts';

const JOINING_AT_ONCE = 20;
const CHECKED_BOTS = 32;
const SHOWN_MISMATCHES = 5;
const PROGRESS_LINES = 30;
/** Time for the last commands to be handled, and for the last poses to settle. */
const SETTLE_MS = { commands: 300, poses: 2000 };
const CHANNEL_WAIT_SECONDS = 10;

export const progress = (line: string): void => console.error(line);

const sum = <Item>(items: readonly Item[], of: (item: Item) => number): number =>
  items.reduce((total, item) => total + of(item), 0);

/** One server and its bots, each in a fresh process. */
class Trial {
  private readonly options: Options;
  private readonly setup: Setup;
  private readonly server = new Child<ServerApi>('server');
  private readonly swarms: readonly Child<BotsApi>[];

  constructor(options: Options, poses: Setup['poses']) {
    const { peer, entities, churn, processes, bots } = options;
    this.options = options;
    this.setup = { peer, entities, churn, poses };
    this.swarms = Array.from({ length: Math.min(processes, bots) }, () => new Child<BotsApi>('bots'));
  }

  async run() {
    const { server, setup } = this;
    const { bots, entities, seconds, warmup, churn, peer } = this.options;
    const { address, roomId } = await server.call('start', setup);
    await this.eachSwarm((swarm) => swarm.call('start', setup, address, roomId));
    const empty = await server.call('memory');
    const joinSeconds = await this.join();
    await this.eachSwarm((swarm) => swarm.call('play', churn));
    await sleep(warmup * 1000);
    const { samples, ...measured } = await this.measure();
    const full = await server.call('memory');
    const checked = await this.check();
    const { connected, onDatagrams, dropped, failedJoins, rejoins, faults } = await this.botCounters();
    for (const fault of faults) progress(`  a bot was lost: ${fault}`);
    return {
      peer,
      bots,
      entities,
      seconds,
      connected: Math.min(connected, (await server.call('counters')).clients),
      dropped,
      failedJoins,
      ...checked,
      ...measured,
      joinSeconds,
      heapMb: full.heap / MB,
      rssMb: full.rss / MB,
      heapKbPerBot: (full.heap - empty.heap) / 1024 / bots,
      rssKbPerBot: (full.rss - empty.rss) / 1024 / bots,
      onDatagrams,
      churn: churn ? { rejoins, ...trendOf(samples) } : undefined,
    };
  }

  async stop(): Promise<void> {
    await this.eachSwarm((swarm) => swarm.stop());
    await this.server.stop();
  }

  /** Returns the seconds that it took. It gives up once a bot is lost, since the room is then past its limit. */
  private async join(): Promise<number> {
    const { bots } = this.options;
    const startedAt = performance.now();
    let shownAt = startedAt;
    for (let batch = 0, added = 0; added < bots; batch++) {
      const count = Math.min(JOINING_AT_ONCE, Math.ceil(bots / this.swarms.length), bots - added);
      await this.swarms[batch % this.swarms.length].call('add', count);
      added += count;
      const { connected } = await this.botCounters();
      if (connected < added || added === bots || performance.now() - shownAt > 2000) {
        progress(`  ${connected} of ${bots} bots have joined`);
        shownAt = performance.now();
      }
      if (connected < added) break;
    }
    const seconds = (performance.now() - startedAt) / 1000;
    for (let waited = 0; this.setup.poses === 'datagram' && waited < CHANNEL_WAIT_SECONDS; waited += 0.1) {
      const { onDatagrams, connected } = await this.botCounters();
      if (onDatagrams === connected) break;
      await sleep(100);
    }
    return seconds;
  }

  private async measure() {
    const { server } = this;
    const { bots, seconds, churn, profile } = this.options;
    const samples: MemorySample[] = [];
    if (profile) await server.call('startProfile');
    await server.call('resetTicks');
    const [first, firstOfBots] = await Promise.all([server.call('counters'), this.botCounters()]);
    const startedAt = performance.now();
    const step = Math.ceil(seconds / PROGRESS_LINES);
    for (let second = step; second < seconds; second += step) {
      await sleep(Math.max(0, startedAt + second * 1000 - performance.now()));
      const { clients, tickP50Ms, tickP99Ms } = await server.call('counters');
      const memory = churn ? await server.call('memory') : undefined;
      if (memory) samples.push({ second, ...memory });
      const ticks = `tick ${tickP50Ms.toFixed(1)} ms, 99th percentile ${tickP99Ms.toFixed(1)} ms`;
      const held = memory ? `, heap ${(memory.heap / MB).toFixed(1)} MB, RSS ${(memory.rss / MB).toFixed(0)} MB` : '';
      progress(`  ${second} of ${seconds} s: ${clients} clients, ${ticks}${held}`);
    }
    await sleep(Math.max(0, startedAt + seconds * 1000 - performance.now()));
    const [last, lastOfBots] = await Promise.all([server.call('counters'), this.botCounters()]);
    if (profile) await server.call('saveProfile', profile);

    const elapsed = (last.atMs - first.atMs) / 1000;
    const rate = (counter: keyof typeof last): number => (last[counter] - first[counter]) / elapsed;
    const botRate = (counter: 'cpuMs' | 'busyMs' | 'commands'): number =>
      (lastOfBots[counter] - firstOfBots[counter]) / elapsed;
    return {
      tickP50Ms: last.tickP50Ms,
      tickP99Ms: last.tickP99Ms,
      tickMaxMs: last.tickMaxMs,
      tickCpuP50Ms: last.tickCpuP50Ms,
      periodP99Ms: last.periodP99Ms,
      ticksPerSecond: rate('ticks'),
      commandsSentPerSecond: botRate('commands'),
      commandsPerSecond: rate('commands'),
      /** Of one core. */
      serverCpuPercent: rate('cpuMs') / 10,
      serverCpuMsPerBotSecond: rate('cpuMs') / bots,
      botsCpuPercent: botRate('cpuMs') / 10,
      /** How much of the time a process of bots had work to do. Near 100, they are the limit. */
      botsBusyPercent: botRate('busyMs') / 10 / this.swarms.length,
      /** With the WebSocket's framing, and without TCP's, DTLS's and SCTP's. */
      bytesOutPerBotSecond: rate('bytesOut') / bots,
      socketBytesInPerBotSecond: rate('bytesIn') / bots,
      samples,
    };
  }

  /** Compares a sample of the replicas with the server, each on the tick that it has, while everything still moves. */
  private async check() {
    await this.eachSwarm((swarm) => swarm.call('rest', Math.ceil(CHECKED_BOTS / this.swarms.length)));
    await sleep(this.setup.poses === 'none' ? SETTLE_MS.commands : SETTLE_MS.poses);
    await this.server.call('mark');
    const sightings = (await this.eachSwarm((swarm) => swarm.call('sightings'))).flat();
    const truths = await this.server.call('truthsAfterMark', [...new Set(sightings.map(({ ticksLate }) => ticksLate))]);
    const mismatches = sightings.flatMap((sighting) => mismatchesOf(truths[sighting.ticksLate], sighting));
    for (const line of mismatches.slice(0, SHOWN_MISMATCHES)) progress(`  mismatch: ${line}`);
    return {
      mismatches: mismatches.length,
      checkedBots: sightings.length,
      lateBots: sightings.filter(({ ticksLate }) => ticksLate > 0).length,
      checkedEntities: sum(sightings, ({ units }) => units?.length ?? 0),
    };
  }

  private async botCounters() {
    const each = await this.eachSwarm((swarm) => swarm.call('counters'));
    return each.reduce((all, one) => {
      const added = Object.entries(one).map(([name, value]) => [
        name,
        typeof value === 'number' ? value + all[name as never] : [...all.faults, ...value],
      ]);
      return Object.fromEntries(added);
    });
  }

  private eachSwarm<Value>(run: (swarm: Child<BotsApi>) => Promise<Value>): Promise<Value[]> {
    return Promise.all(this.swarms.map(run));
  }
}

export type Result = Awaited<ReturnType<Trial['run']>>;

export async function runTrial(options: Options, poses: Setup['poses'] = 'none'): Promise<Result> {
  const { peer, bots, entities } = options;
  progress(`${peer}: ${bots} bots among ${entities} entities${poses === 'none' ? '' : `, poses by ${poses}`}`);
  const trial = new Trial(options, poses);
  try {
    return await trial.run();
  } finally {
    await trial.stop();
  }
}

/** Everybody joined, stayed, and saw what the server has. */
export const isSound = ({ bots, connected, dropped, failedJoins, mismatches }: Result): boolean =>
  connected === bots && dropped + failedJoins + mismatches === 0;
