import { plant } from '../support/planting.ts';
import { fuzzClient, fuzzControl } from './client.ts';
import { PLANTS } from './plants.ts';
import { randomFrom } from './random.ts';
import { fuzzServer } from './server.ts';
import { Tally } from './tally.ts';

// Runs the rounds that run.ts asks for, one at a time. A round's seed decides all of it.

/** By seed, in turn: the parsers to fuzz, and how many frames. */
const ROUNDS = [
  ['server', fuzzServer, 2000],
  ['client', fuzzClient, 2000],
  ['control', fuzzControl, 300],
] as const;

plant(PLANTS, process.argv[2]);

process.on('message', async (seed: number) => {
  const [target, fuzz, frames] = ROUNDS[seed % ROUNDS.length];
  const tally = new Tally();
  try {
    await fuzz(randomFrom(seed), frames, tally);
    process.send({ seed, target, frames: tally.frames, outcomes: tally.outcomes, mostGrowth: tally.mostGrowth });
  } catch (error) {
    const bytes = Buffer.from(tally.bytes.subarray(0, 400)).toString('hex');
    process.send({ seed, failure: `${target}, frame ${tally.frames} (${bytes}):\n${error?.stack ?? error}` });
  }
});
process.on('disconnect', () => process.exit());
