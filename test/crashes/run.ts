// npm run crashes -- [--kills 200] [--database sqlite | postgres | postgres://…] [--lanes N, servers side by side]
//   [--redis, to match over a Redis for each lane] [--untimed] [--seed 1] [--plant NAME, a fault from plants.ts]
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { seededRandom } from 'shapewire/testing';
import { parseDatabaseUrl } from '../../src/storage/drivers/url.ts';
import { freePort } from '../support/ports.ts';
import { Postgres } from '../support/postgres.ts';
import { Realm } from './realm.ts';
import { Servers } from './servers.ts';

/** On SQLite, from when the new server listens: too short for any lease to have been waited out. */
const AT_ONCE_MS = 3000;
/** On PostgreSQL, from the kill. */
const TAKEOVER_MS = 10_000;
const LONGEST_LOSS_MS = 1000;

const text = { type: 'string' } as const;
const flag = { type: 'boolean' } as const;
const { values } = parseArgs({
  options: { kills: text, database: text, lanes: text, seed: text, plant: text, redis: flag, untimed: flag },
});
const { database = 'sqlite', plant: PLANT } = values;
const isSqlite = database === 'sqlite';
const [kills, lanes, seed] = [values.kills ?? 200, values.lanes ?? (isSqlite ? 2 : 6), values.seed ?? 1].map(Number);
const isKnown = isSqlite || database === 'postgres' || parseDatabaseUrl(database)?.driver === 'postgres';
if (!isKnown || ![kills, lanes, seed].every((value) => Number.isSafeInteger(value) && value > 0)) {
  console.error('--kills, --lanes and --seed take whole numbers, and --database sqlite, postgres or a postgres:// URL');
  process.exit(2);
}

// The Colyseus SDK warns of every socket that a kill closes.
console.warn = () => {};
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
process.setMaxListeners(lanes + 10);
const folder = mkdtempSync(join(tmpdir(), 'shapewire-crashes-'));
process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
const servers = await Servers.build();
const postgres = database === 'postgres' ? await Postgres.start() : undefined;
const shared = (await postgres?.database()) ?? database;

const startedAt = performance.now();
const outcomes: Awaited<ReturnType<Realm['crash']>>[] = [];
let begun = 0;
let failures = 0;
let late = 0;

/** The books still hold, so the run goes on, unless it is only to catch a planted fault. */
function noteLate(problem: string): void {
  if (PLANT) throw new Error(problem);
  late++;
  console.error(`Late after ${outcomes.length} kills: ${problem}`);
}

/** It outlives the lane's servers, so each finds the rooms and locks of the last still listed. */
async function startRedis(): Promise<string> {
  const port = await freePort();
  const redis = spawn('redis-server', ['--bind', '127.0.0.1', '--port', `${port}`, '--save', ''], { stdio: 'ignore' });
  process.once('exit', () => redis.kill());
  return `redis://127.0.0.1:${port}`;
}

async function runLane(lane: number): Promise<Realm> {
  const DATABASE_URL = isSqlite ? join(folder, `${lane}.db`) : shared;
  const JOURNAL = join(folder, `${lane}.journal`);
  const REDIS_URL = values.redis ? await startRedis() : undefined;
  async function start() {
    const PORT = REDIS_URL && String(await freePort());
    const cluster = REDIS_URL && { REDIS_URL, PORT, PUBLIC_ADDRESS: `127.0.0.1:${PORT}` };
    return servers.start({ DATABASE_URL, JOURNAL, PLANT, ...cluster });
  }
  const random = seededRandom(seed * 1000 + lane);
  const realm = new Realm({ name: randomUUID().slice(0, 8), start, journal: JOURNAL, hasStandby: !isSqlite, random });
  try {
    await realm.open();
    while (failures === 0 && begun++ < kills) {
      const outcome = await realm.crash();
      const [waited, allowed] = isSqlite ? [outcome.sinceListeningMs, AT_ONCE_MS] : [outcome.sinceKillMs, TAKEOVER_MS];
      if (waited > allowed) noteLate(`the towns were playable only after ${waited} ms`);
      if (outcome.lossMs > LONGEST_LOSS_MS) noteLate(`a trade was lost that was ${outcome.lossMs} ms old`);
      if (outcomes.push(outcome) % 20 === 0) console.error(`${outcomes.length} of ${kills} kills`);
    }
  } catch (error) {
    failures++;
    console.error(`Failed after ${outcomes.length} kills: ${error.message}\nThe last server's log:\n${realm.log()}`);
  }
  await realm.close();
  return realm;
}

const realms = await Promise.all(Array.from({ length: Math.min(lanes, kills) }, (_, lane) => runLane(lane)));
await postgres?.remove();

const sum = (numbers: number[]): number => numbers.reduce((total, each) => total + each, 0);
const all = (name: keyof (typeof outcomes)[0]): number[] => outcomes.map((each) => each[name]).sort((a, b) => a - b);
const spread = (sorted: number[]) => ({ median: sorted[sorted.length >> 1], most: sorted.at(-1) });
const counts = Object.keys(realms[0].counts).map((name) => [name, sum(realms.map((realm) => realm.counts[name]))]);
console.log(
  JSON.stringify({
    kills: outcomes.length,
    failures,
    late,
    seconds: Math.round((performance.now() - startedAt) / 1000),
    tradesKept: sum(all('kept')),
    tradesLost: sum(all('lost')),
    ...Object.fromEntries(counts),
    oldestLostMs: all('lossMs').at(-1),
    playableSinceKillMs: spread(all('sinceKillMs')),
    playableSinceListeningMs: spread(all('sinceListeningMs')),
  }),
);
// Clients of killed servers would go on trying to come back.
process.exit(failures > 0 || (late > 0 && !values.untimed) ? 1 : 0);
