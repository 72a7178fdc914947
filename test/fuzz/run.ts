// npm run fuzz -- [--frames 1000000] [--seed 1]
import { fork } from 'node:child_process';
import { parseArgs } from 'node:util';

/** The rounds run in a process of their own, so that a hang or a full heap is reported like any other failure. */
const HEAP_MB = 256;
const ROUND_SECONDS = 60;

const { values } = parseArgs({
  options: { frames: { type: 'string', default: '1000000' }, seed: { type: 'string', default: '1' } },
});
const [wanted, firstSeed] = [Number(values.frames), Number(values.seed)];
if (![wanted - 1, firstSeed].every((value) => Number.isSafeInteger(value) && value >= 0)) {
  console.error('--frames and --seed take whole numbers, and --frames at least 1');
  process.exit(2);
}

const worker = fork(new URL('worker.ts', import.meta.url), {
  execArgv: ['--import', 'tsx', `--max-old-space-size=${HEAP_MB}`],
});

function round(seed: number) {
  return new Promise((resolve) => {
    const end = (result) => {
      clearTimeout(timer);
      worker.removeAllListeners();
      resolve(result);
    };
    const timer = setTimeout(() => end({ failure: `it hung for ${ROUND_SECONDS} s` }), ROUND_SECONDS * 1000);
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
    console.error(`Seed ${seed} failed: ${failure}\nRun it again with: npm run fuzz -- --seed ${seed} --frames 1`);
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
