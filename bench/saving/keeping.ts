// What keeping a world costs the game's thread. Each job ends by loading the world again, and checking it.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { performance } from 'node:perf_hooks';
import { scriptFor, TICK_RATE, WORKLOADS, type Workload } from '../workloads.mjs';
import { type Keeper, openKeeper } from './keepers.ts';

const WARM_UP_TICKS = 400;
const TICKS = 1200;

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1];
const digestOf = (keeper: Keeper): string =>
  keeper
    .contents()
    .reduce((hash, unit) => hash.update(unit), createHash('sha1'))
    .digest('hex');
const sized = (units: number): Workload => ({ ...WORKLOADS.world, units, viewers: 0, hurt: 0, churn: 0 });

/** In a fresh process, as after a restart. */
function loadAgain(kind: string, units: number, folder: string, digest: string): number {
  const job = [...process.execArgv, process.argv[1], kind, 'saving', 'reopen', String(units), folder];
  const loaded = JSON.parse(execFileSync(process.execPath, job, { encoding: 'utf8' }));
  if (loaded.digest !== digest) throw new Error(`${kind} did not load what it had`);
  return loaded.ms;
}

async function closeAndLoad(keeper: Keeper, kind: string, units: number, folder: string): Promise<number> {
  await keeper.close();
  return kind === 'nothing' ? 0 : loadAgain(kind, units, folder, digestOf(keeper));
}

export async function reopen(kind: string, units: number, folder: string): Promise<{ ms: number; digest: string }> {
  const keeper = await openKeeper(kind, sized(units), folder);
  await keeper.close();
  return { ms: keeper.loadMilliseconds, digest: digestOf(keeper) };
}

/** Milliseconds for which the event loop is busy until this resolves. */
async function busyUntil(work: () => Promise<unknown>): Promise<number> {
  const before = performance.eventLoopUtilization();
  await work();
  return performance.eventLoopUtilization(before).active;
}

/** Ticks follow each other at once, but for the wait for a commit, whose busy time counts as part of its tick. */
export async function tickCost(kind: string, folder: string): Promise<{ meanMs: number; mostAddedMs: number }> {
  const workload = WORKLOADS.world;
  const keeper = await openKeeper(kind, workload, folder);
  const { subject } = keeper;
  const { populate, plan, play, verify } = scriptFor(subject, workload);
  populate();
  await keeper.save();
  for (let viewer = 0; viewer < workload.viewers; viewer++) subject.join(viewer, viewer);
  const [plain, committing]: number[][] = [[], []];
  let totalMs = 0;
  for (let tick = -WARM_UP_TICKS; tick < TICKS; tick++) {
    plan();
    const start = performance.now();
    play();
    keeper.afterTick();
    const ms = performance.now() - start;
    subject.deliver();
    const landing = keeper.landing();
    const restMs = landing ? await busyUntil(() => landing) : 0;
    if (tick % 100 === 0) verify();
    if (tick < 0) continue;
    totalMs += ms + restMs;
    (landing ? committing : plain).push(ms);
  }
  if (kind !== 'nothing' && committing.length < TICKS / TICK_RATE) throw new Error('commits did not keep up');
  await closeAndLoad(keeper, kind, workload.units, folder);
  return { meanMs: totalMs / TICKS, mostAddedMs: Math.max(0, ...committing.map((ms) => ms - median(plain))) };
}

/** 1,000 units, scattered over the world, change before each commit. */
export async function commitCost(kind: string, units: number, folder: string): Promise<{ ms: number; bytes: number }> {
  const keeper = await openKeeper(kind, sized(units), folder);
  const { subject, commits } = keeper;
  scriptFor(subject, sized(units)).populate();
  await keeper.save();
  const [times, sizes]: number[][] = [[], []];
  for (let round = 0; round < 60; round++) {
    for (let i = 0; i < 1000; i++) subject.damage(((round * 1000 + i) * 7919) % units, round);
    const { bytes } = commits;
    times.push(await busyUntil(() => keeper.save()));
    sizes.push(commits.bytes - bytes);
    // The tick's end shows the same changes again, and they must not count for the next round.
    subject.flush();
    await keeper.save();
  }
  await closeAndLoad(keeper, kind, units, folder);
  return { ms: median(times.slice(30)), bytes: median(sizes) };
}

/** The world has been played for long enough that its log is as long as it gets. */
export async function loadTime(kind: string, units: number, folder: string): Promise<{ ms: number }> {
  const keeper = await openKeeper(kind, sized(units), folder);
  const { populate, plan, play } = scriptFor(keeper.subject, sized(units));
  populate();
  for (let round = 0; round < (kind === 'json' ? 1 : 20); round++) {
    plan();
    play();
    await keeper.save();
  }
  return { ms: await closeAndLoad(keeper, kind, units, folder) };
}
