// npm run soak -- [--seeds 200] [--from 1] [--seed N] [--failures N, to stop after] [--only network|saving|travel]
//   [--plant NAME, a fault from a plants.ts]
import { parseArgs } from 'node:util';
import { plant } from '../support/planting.ts';
import { PLANTS, SCENARIOS } from './scenarios.ts';

const text = { type: 'string' } as const;
const { values } = parseArgs({
  options: { seeds: text, from: text, seed: text, failures: text, only: text, plant: text },
});
const first = Number(values.seed ?? values.from ?? 1);
const count = values.seed === undefined ? Number(values.seeds ?? 200) : 1;
const mostFailures = Number(values.failures ?? count);
if (![first + 1, count, mostFailures].every((value) => Number.isSafeInteger(value) && value > 0)) {
  console.error('--seeds, --from, --seed and --failures take whole numbers');
  process.exit(2);
}
if (values.only !== undefined && !Object.hasOwn(SCENARIOS, values.only)) {
  console.error(`--only takes one of: ${Object.keys(SCENARIOS).join(', ')}`);
  process.exit(2);
}
plant(PLANTS, values.plant);
const chosen = Object.entries(SCENARIOS).filter(([name, { plants }]) =>
  values.only ? name === values.only : !values.plant || values.plant in plants,
);
const planted = values.plant ? ` --plant ${values.plant}` : '';

const startedAt = performance.now();
const totals = { refusals: {}, checked: {} };
let ticks = 0;
let failed = 0;
let seeds = 0;
while (seeds < count && failed < mostFailures) {
  const seed = first + seeds++;
  for (const [scenario, { play }] of chosen) {
    try {
      const played = await play(seed);
      ticks += played.ticks;
      for (const [kind, total] of Object.entries(totals))
        for (const [name, times] of Object.entries(played[kind])) total[name] = (total[name] ?? 0) + times;
    } catch (error) {
      failed++;
      console.error(
        `Seed ${seed} failed; run it again with: npm run soak -- --seed ${seed}${planted} --only ${scenario}`,
      );
      console.error(count === 1 ? error : `  ${String(error?.message).split('\n', 2).join(' ').slice(0, 240)}`);
      break;
    }
  }
  if (seeds % 100 === 0) console.error(`${seeds} of ${count} seeds, ${failed} failed`);
}
console.log(
  JSON.stringify({
    seeds,
    failed,
    ticks,
    seconds: Math.round((performance.now() - startedAt) / 1000),
    ...totals,
  }),
);
process.exitCode = failed > 0 ? 1 : 0;
