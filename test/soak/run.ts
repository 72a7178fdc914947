// npm run soak -- [--seeds 200] [--from 1] [--seed N]
import { parseArgs } from 'node:util';
import { soak } from './soak.ts';

const { values } = parseArgs({
  options: { seeds: { type: 'string' }, from: { type: 'string' }, seed: { type: 'string' } },
});
const first = Number(values.seed ?? values.from ?? 1);
const count = values.seed === undefined ? Number(values.seeds ?? 200) : 1;
if (!Number.isSafeInteger(first) || first < 0 || !Number.isSafeInteger(count) || count < 1) {
  console.error('--seeds, --from and --seed take whole numbers');
  process.exit(2);
}

const startedAt = performance.now();
const refusals: Record<string, number> = {};
let ticks = 0;
let failed = 0;
for (let seed = first; seed < first + count; seed++) {
  try {
    const played = await soak(seed);
    ticks += played.ticks;
    for (const [code, times] of Object.entries(played.refusals)) refusals[code] = (refusals[code] ?? 0) + times;
  } catch (error) {
    failed++;
    console.error(`Seed ${seed} failed; run it again with: npm run soak -- --seed ${seed}`);
    console.error(count === 1 ? error : `  ${String(error?.message).split('\n', 2).join(' ').slice(0, 240)}`);
  }
  if ((seed - first + 1) % 100 === 0) console.error(`${seed - first + 1} of ${count} seeds, ${failed} failed`);
}
console.log(
  JSON.stringify({
    seeds: count,
    failed,
    ticks,
    seconds: Math.round((performance.now() - startedAt) / 1000),
    refusals,
  }),
);
process.exitCode = failed > 0 ? 1 : 0;
