// Runs one group of cases, and prints what became of each. limits.test.ts starts it under its caps.
import { CASES, LARGE_CASES } from './cases.ts';
import { inScene } from './scene.ts';

const outcomes = {};
for (const [name, run] of Object.entries({ CASES, LARGE_CASES }[process.argv[2]])) {
  outcomes[name] = await inScene(run).then(
    () => 'passed',
    (error) => error.stack,
  );
}
const report = JSON.stringify({ outcomes, residentMb: process.resourceUsage().maxRSS / 1024 });
process.stdout.write(report, () => process.exit());
