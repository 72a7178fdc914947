import { parseArgs } from 'node:util';
import { LossyNetwork, ROUND_TRIP_MS } from './network.ts';

// Prints the age of a position over datagrams and over the WebSocket, on one lossy link.

const { values } = parseArgs({
  options: { seconds: { type: 'string', default: '60' }, loss: { type: 'string', default: '0.1' } },
});
const [seconds, loss] = [Number(values.seconds), Number(values.loss)];
if (!(seconds >= 1 && seconds <= 600 && loss >= 0 && loss < 1))
  throw new RangeError('--seconds is from 1 to 600, and --loss from 0 to below 1');

const network = new LossyNetwork();
process.once('SIGINT', () => void network.close());
try {
  await network.connect();
  await network.play();
  await network.reach('datagram');
  network.spoil({ loss });
  console.log(`${loss * 100}% loss each way, a round trip of ${ROUND_TRIP_MS} ms, 20 ticks a second, for ${seconds} s`);
  const { preferringDatagrams, webSocketOnly } = await network.sample(seconds);
  const row = ({ median, p99 }) => ({ 'median age (ms)': median, '99th percentile (ms)': p99 });
  console.table({ datagrams: row(preferringDatagrams), WebSocket: row(webSocketOnly) });
  for (const warning of preferringDatagrams.warnings) console.log(warning);
  if (preferringDatagrams.p99 >= webSocketOnly.p99) process.exitCode = 1;
} finally {
  await network.close();
}
