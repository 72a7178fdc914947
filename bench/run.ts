// npm run bench -- [workload… | bodies | join | rejoin | budget | link | rooms | saving | footprint] [--runs 3] [--chart file.svg]
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import type { BodiesFigures } from './bodies/measure.ts';
import { type ChartRow, chartOf } from './chart.ts';
import type { Figures } from './measure.ts';
import type { RoomsFigures } from './rooms/trial.ts';
import type { commitCost, loadTime, tickCost } from './saving/keeping.ts';
import type { massJoin, rejoin, tightBudget } from './strain/catching-up.ts';
import {
  BODIES_KILOBYTES,
  MEMORY_RATIO,
  ROOMS_RATIO,
  SAVING,
  STRAIN,
  TARGETS,
  USED_PROCESS_MULTIPLE,
  WORLD10_MULTIPLE,
} from './targets.ts';
import { WORKLOADS } from './workloads.mjs';

const KNOWN = [...Object.keys(WORKLOADS), 'bodies', 'join', 'rejoin', 'budget', 'link', 'rooms', 'saving', 'footprint'];
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { runs: { type: 'string', default: '3' }, chart: { type: 'string' } },
});
const chosen = positionals.length > 0 ? positionals.map((name) => name.toLowerCase()) : KNOWN;
const runs = Number(values.runs);
if (!chosen.every((name) => KNOWN.includes(name)) || !(Number.isInteger(runs) && runs > 0)) {
  console.error(`Name any of ${KNOWN.join(', ')}, and give --runs a whole number`);
  process.exit(2);
}

function runChild<Result>(subject: string, ...job: string[]): Result {
  const child = fileURLToPath(new URL('child.ts', import.meta.url));
  return JSON.parse(
    execFileSync(process.execPath, [...process.execArgv, '--expose-gc', child, subject, ...job], {
      encoding: 'utf8',
    }),
  );
}

/** Each figure's median over the runs, for each subject. The subjects take turns, so that drift hits them alike. */
function measureAll<Result extends Record<keyof Result, number> = Figures>(
  workload: string,
  subjects: readonly string[],
  ...job: string[]
): Result[] {
  const results = Array.from({ length: runs }, (_, run) => {
    console.error(`${[workload, ...job].join(' ')}: run ${run + 1} of ${runs}`);
    return subjects.map((subject) => runChild<Result>(subject, workload, ...job));
  });
  return subjects.map((_, subject) => {
    const median = (key: keyof Result): Result[keyof Result] =>
      results.map((run) => run[subject][key]).sort((a, b) => a - b)[runs >> 1];
    const figures = { ...results[0][subject] };
    for (const key of Object.keys(figures) as (keyof Result)[]) figures[key] = median(key);
    return figures;
  });
}

const shown = (value: number): string =>
  Number(value.toPrecision(3)).toLocaleString('en-US', { maximumFractionDigits: 4 });
const table = [
  ['Workload', 'Figure', 'Schema', 'Shapewire', 'Ratio', 'Target'],
  ['---', '---', '--:', '--:', '--:', '---'],
];

function compare(workload: string, figure: string, peer: number, ours: number, target?: number): number {
  const ratio = peer / ours;
  const verdict = target === undefined ? '' : `${target}×${ratio >= target ? '' : ', **missed**'}`;
  table.push([workload, figure, shown(peer), shown(ours), `${shown(ratio)}×`, verdict]);
  return ratio;
}

function limit(workload: string, figure: string, ours: number, base: number, most: number): void {
  const multiple = ours / base;
  table.push([
    workload,
    figure,
    '',
    shown(ours),
    `${shown(multiple)}× ours`,
    `at most ${most}×${multiple <= most ? '' : ', **missed**'}`,
  ]);
}

function bound(workload: string, figure: string, peer: number, ours: number, most: number): void {
  table.push([
    workload,
    figure,
    shown(peer),
    shown(ours),
    '',
    `at most ${shown(most)}${ours <= most ? '' : ', **missed**'}`,
  ]);
}

const chart: ChartRow[] = [];
let world: Figures | undefined;
for (const workload of chosen.filter((name) => name in TARGETS)) {
  const [peer, ours, used] = measureAll(workload, ['schema', 'shapewire', 'used']);
  // Segments stray a little further on each tick, so sampling could miss their worst.
  if (WORKLOADS[workload].turn < 1) runChild('shapewire', workload, 'check');
  const target = TARGETS[workload];
  const ratios = [
    compare(workload, 'server ms a tick', peer.serverMs, ours.serverMs, target.server),
    compare('', 'bytes a viewer a tick', peer.bytesPerViewerTick, ours.bytesPerViewerTick, target.bytes),
    compare('', 'client ms a tick', peer.clientMs, ours.clientMs, target.client),
  ];
  compare('', 'bytes of a first view', peer.joinBytesPerViewer, ours.joinBytesPerViewer, target.firstView);
  compare('', 'server ms, 99th percentile', peer.serverP99Ms, ours.serverP99Ms);
  compare('', 'worst server ms in the first second', peer.firstSecondWorstMs, ours.firstSecondWorstMs);
  bound('', 'worst server ms after it', peer.laterWorstMs, ours.laterWorstMs, peer.serverP99Ms);
  limit('', 'server ms, after 20 archetypes', used.serverMs, ours.serverMs, USED_PROCESS_MULTIPLE);
  limit('', 'client ms, after 20 archetypes', used.clientMs, ours.clientMs, USED_PROCESS_MULTIPLE);
  chart.push({ workload, ratios });
  if (workload === 'world') world = ours;
}
if (chosen.includes('world10')) {
  world ??= measureAll('world', ['shapewire'])[0];
  limit(
    'world10',
    'server ms a tick, against `world`',
    measureAll('world10', ['shapewire'])[0].serverMs,
    world.serverMs,
    WORLD10_MULTIPLE,
  );
}
const BOTH = ['schema', 'shapewire'];
if (chosen.includes('bodies')) {
  const [peer, ours] = measureAll<BodiesFigures>('bodies', BOTH);
  bound('bodies', 'kB a second', peer.kilobytesPerSecond, ours.kilobytesPerSecond, BODIES_KILOBYTES);
  compare('', 'server ms a tick', peer.serverMs, ours.serverMs);
  compare('', 'client ms a tick', peer.clientMs, ours.clientMs);
}
if (chosen.includes('join')) {
  const [peer, ours] = measureAll<ReturnType<typeof massJoin>>('join', BOTH);
  compare('join', 'server CPU ms in all', peer.cpuMs, ours.cpuMs, STRAIN.joinCpuRatio);
  bound('', 'longest tick, ms', peer.longestTickMs, ours.longestTickMs, STRAIN.longestTickMs);
}
if (chosen.includes('rejoin')) {
  const [peer, ours] = measureAll<ReturnType<typeof rejoin>>('rejoin', BOTH);
  bound('rejoin', 'seconds until in step, after joining', peer.joinSeconds, ours.joinSeconds, STRAIN.rejoinSeconds);
  bound('', 'seconds until in step, after the jump', peer.jumpSeconds, ours.jumpSeconds, STRAIN.rejoinSeconds);
  compare('', 'server ms a tick afterwards', peer.serverMs, ours.serverMs);
}
if (chosen.includes('budget')) {
  const [{ tightMs, freeMs }] = measureAll<ReturnType<typeof tightBudget>>('budget', ['shapewire']);
  limit('budget', 'server ms a tick, against no budget', tightMs, freeMs, STRAIN.budgetMultiple);
}
if (chosen.includes('link')) {
  const [peer, ours] = measureAll<{ behindSeconds: number }>('link', BOTH);
  bound('link', 'most seconds behind', peer.behindSeconds, ours.behindSeconds, STRAIN.behindSeconds);
}
if (chosen.includes('rooms')) {
  const [peer, ours] = measureAll<RoomsFigures>('rooms', BOTH);
  compare('rooms', 'server CPU ms a player-second', peer.cpuMsPerPlayerSecond, ours.cpuMsPerPlayerSecond, ROOMS_RATIO);
  compare('', 'ticks a second', peer.ticksPerRoomSecond, ours.ticksPerRoomSecond);
  compare('', 'commands a player-second', peer.commandsPerPlayerSecond, ours.commandsPerPlayerSecond);
}
if (chosen.includes('saving')) {
  type Of<Job extends (...args: never[]) => unknown> = Awaited<ReturnType<Job>>;
  const keepers = ['json', 'shapewire'];
  const [json, ours, none] = measureAll<Of<typeof tickCost>>('saving', [...keepers, 'nothing'], 'tick');
  compare('saving (the peer is JSON)', 'mean ms a tick of `world`', json.meanMs, ours.meanMs);
  limit('', 'the same, against saving nothing', ours.meanMs, none.meanMs, SAVING.tickMultiple);
  bound('', 'most ms that a commit adds to a tick', json.mostAddedMs, ours.mostAddedMs, SAVING.commitMs);
  const [few, many] = ['10000', '100000'].map((size) =>
    measureAll<Of<typeof commitCost>>('saving', keepers, 'commit', size),
  );
  compare('', 'ms to commit 1,000 changes among 10,000', few[0].ms, few[1].ms);
  compare('', 'among 100,000', many[0].ms, many[1].ms);
  compare('', 'bytes of that commit', many[0].bytes, many[1].bytes);
  limit('', 'its ms, against among 10,000', many[1].ms, few[1].ms, SAVING.commitMultiple);
  const [small, large] = ['100000', '1000000'].map((size) =>
    measureAll<Of<typeof loadTime>>('saving', keepers, 'load', size),
  );
  bound('', 'ms to load 100,000', small[0].ms, small[1].ms, SAVING.loadMs);
  compare('', 'ms to load 1,000,000', large[0].ms, large[1].ms);
  limit('', 'the same, against 100,000', large[1].ms, small[1].ms, SAVING.loadMultiple);
  const replies = measureAll<{ p99Ms: number }>('saving', keepers, 'durable');
  bound('', 'ms to a durable reply, 99th percentile', replies[0].p99Ms, replies[1].p99Ms, SAVING.replyMs);
}
if (chosen.includes('footprint')) {
  console.error('footprint');
  const both = (...job: string[]): [number, number] => [runChild('schema', ...job), runChild('shapewire', ...job)];
  compare('footprint', 'bytes for each of 100,000 entities', ...both('memory'), MEMORY_RATIO);
  compare('', 'the same, once each has moved', ...both('memory', 'moved'), MEMORY_RATIO);
  compare('', 'heap bytes allocated a tick, 1,000 moving', ...both('allocation', '1000'));
  compare('', 'heap bytes allocated a tick, 10,000 moving', ...both('allocation', '10000'));
}

const widths = table[0].map((_, column) => Math.max(...table.map((row) => row[column].length)));
const pad = (cell: string, column: number): string =>
  table[1][column].endsWith(':') ? cell.padStart(widths[column]) : cell.padEnd(widths[column]);
console.log(
  `\nNode ${process.versions.node} on ${cpus().length} × ${cpus()[0].model} (${process.arch}); medians of ${runs} runs\n`,
);
for (const row of table) console.log(`| ${row.map(pad).join(' | ')} |`);
if (values.chart) writeFileSync(values.chart, chartOf(chart));
