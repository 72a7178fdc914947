// npm run fuzz -- [--frames 1000000] [--seed 1] [--patience 120, the seconds after which a round has hung]
//   [--plant NAME, a fault from plants.ts]
import { fork } from 'node:child_process';
import { parseArgs } from 'node:util';

/** The rounds run in a process of their own, so that a hang or a full heap is reported like any other failure. */
const HEAP_MB = 256;

const option = (fallback: number) => ({ type: 'string', default: String(fallback) }) as const;
const { values } = parseArgs({
  options: { frames: option(1e6), seed: option(1), patience: option(120), plant: { type: 'string' } },
});
const [wanted, firstSeed, patience] = [values.frames, values.seed, values.patience].map(Number);
if (![wanted, firstSeed, patience].every((value) => Number.isSafeInteger(value) && value > 0)) {
  console.error('--frames, --seed and --patience take whole numbers above zero');
  process.exit(2);
}

const planting = values.plant === undefined ? [] : ['--plant', values.plant];
const worker = fork(new URL('worker.ts', import.meta.url), planting.slice(1), {
  execArgv: ['--import', 'tsx', `--max-old-space-size=${HEAP_MB}`],
});

function round(seed: number) {
  return new Promise((resolve) => {
    const end = (result) => {
      clearTimeout(timer);
      worker.removeAllListeners();
      resolve(result);
    };
    const timer = setTimeout(() => end({ failure: `it hung for ${patience} s` }), patience * 1000);
    // The loader sends messages too.
    worker.on('message', (message) => message.seed === seed && end(message));
    worker.on('exit', (code, signal) => end({ failure: `it crashed (${signal ?? code})` }));
    worker.send(seed);
  });
}

const startedAt = performance.now();
const total = { frames: 0, failed: false, seconds: 0, mostGrowthKb: 0, outcomes: {} };
for (let seed = firstSeed; total.frames < wanted; seed++) {
  const { failure, target, frames, outcomes, mostGrowth } = await round(seed);
  if (failure) {
    const again = ['npm run fuzz -- --seed', seed, '--frames 1', ...planting].join(' ');
    console.error(`Seed ${seed} failed: ${failure}\nRun it again with: ${again}`);
    total.failed = true;
    break;
  }
  total.frames += frames;
  total.mostGrowthKb = Math.max(total.mostGrowthKb, Math.round(mostGrowth / 1024));
  const counts = (total.outcomes[target] ??= {});
  for (const [outcome, count] of Object.entries(outcomes)) counts[outcome] = (counts[outcome] ?? 0) + count;
  if ((seed - firstSeed + 1) % 15 === 0) console.error(`${total.frames} of ${wanted} frames, at seed ${seed}`);
}
worker.kill('SIGKILL');
total.seconds = Math.round((performance.now() - startedAt) / 1000);
console.log(JSON.stringify(total));
process.exitCode = total.failed ? 1 : 0;
