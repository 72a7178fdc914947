import { type Options, parseOptions, USAGE } from './options.ts';
import { limitOf, search } from './search.ts';
import { isSound, progress, runTrial } from './trial.ts';

const rounded = (_: string, value: unknown): unknown => (typeof value === 'number' ? Number(value.toFixed(3)) : value);

async function compareChannels(options: Options): Promise<[report: object, sound: boolean]> {
  const websocket = await runTrial(options, 'websocket');
  const datagram = await runTrial(options, 'datagram');
  const costs = ['serverCpuMsPerBotSecond', 'heapKbPerBot', 'rssKbPerBot', 'bytesOutPerBotSecond'] as const;
  const extraForDatagrams = Object.fromEntries(costs.map((cost) => [cost, datagram[cost] - websocket[cost]]));
  const sound = isSound(websocket) && isSound(datagram) && datagram.onDatagrams === options.bots;
  return [{ ...datagram, extraForDatagrams, websocket }, sound];
}

async function run(options: Options): Promise<[report: object, sound: boolean]> {
  if (options.datagrams) return compareChannels(options);
  if (options.search) {
    const found = await search(options.bots, options.most, async (bots) => {
      const result = await runTrial({ ...options, bots });
      const limit = limitOf(result);
      progress(`${bots} bots ${limit ? `did not hold (${limit})` : 'held'}: ${result.tickP99Ms.toFixed(1)} ms`);
      return result;
    });
    return [found, found.mostBots > 0 && found.trials.every(({ limit }) => limit !== 'replicas')];
  }
  const result = await runTrial(options);
  return [result, isSound(result)];
}

try {
  const options = parseOptions(process.argv.slice(2));
  if (options.help) {
    console.log(USAGE);
  } else {
    const [report, sound] = await run(options);
    console.log(JSON.stringify(report, rounded));
    process.exitCode = sound ? 0 : 1;
  }
} catch (error) {
  console.error(`${(error as Error).message}\nFor the options: npm run load -- --help`);
  process.exitCode = 2;
}
