import { parseArgs } from 'node:util';
import { deployAndRollBack } from './scenario.ts';
import type { Tally } from './trader.ts';

// Prints how long players pause in a rolling deploy and a roll-back, and whether anything was made or lost.

const { values } = parseArgs({
  options: {
    bots: { type: 'string', default: '200' },
    worlds: { type: 'string', default: '4' },
    processes: { type: 'string', default: '2' },
    crash: { type: 'boolean', default: false },
  },
});
const [bots, worlds, processes] = [values.bots, values.worlds, values.processes].map(Number);
const isUpTo = (most: number, value: number): boolean => Number.isInteger(value) && value >= 1 && value <= most;
if (!isUpTo(250, bots) || !isUpTo(bots, worlds) || !isUpTo(8, processes))
  throw new RangeError('--bots is from 1 to 250, --worlds from 1 to as many, and --processes from 1 to 8');

const signal = values.crash ? 'SIGKILL' : 'SIGTERM';
const outcome = await deployAndRollBack({ bots, worlds, processes, signal, browser: true });

function row(tallies: readonly Tally[]) {
  const pauses = tallies.flatMap((tally) => tally.pauses).sort((a, b) => a - b);
  const at = (share: number): number => Math.round(pauses[Math.ceil(share * pauses.length) - 1]);
  const sum = (key: 'answered' | 'unknown'): number => tallies.reduce((all, tally) => all + tally[key], 0);
  return {
    lost: tallies.filter(({ errors }) => errors.length > 0).length,
    'sales answered': sum('answered'),
    'outcome unknown': sum('unknown'),
    pauses: pauses.length,
    'median (ms)': at(0.5),
    '99th percentile (ms)': at(0.99),
    'longest (ms)': at(1),
  };
}

const stores = processes > 1 ? 'Redis and PostgreSQL' : 'SQLite';
console.log(`${bots} bots in ${worlds} worlds, ${processes} processes on ${stores}, each stopped by ${signal}`);
console.table({ bots: row(outcome.bots), 'browser tab': row([outcome.tab]) });
console.log(`The slowest process took ${Math.round(Math.max(...outcome.stops))} ms to exit`);
for (const line of outcome.serverErrors.slice(0, 10)) console.log(line);
console.log(
  outcome.problems.join('\n') || 'Every item exists once, all gold is there, and no sale ran twice or was lost',
);
process.exitCode = outcome.problems.length > 0 ? 1 : 0;
