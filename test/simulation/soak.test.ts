import { expect, it } from 'vitest';
import { soak } from '../soak/soak.ts';

const checked = new Set<string>();

it.each(Array.from({ length: 40 }, (_, i) => i + 1))('soak seed %i passes every check, and converges', async (seed) => {
  const played = await soak(seed);
  for (const name of Object.keys(played.checked)) checked.add(name);
  expect(played.ticks).toBeGreaterThan(80);
});

it('gave every check something to check in those seeds', () => {
  expect([...checked].sort()).toEqual([
    'attachments',
    ...['cappedRewinds', 'catchUps', 'deedsRefused', 'deedsReplayed', 'deedsRun', 'failedJoins', 'inputs', 'joins'],
    ...['lastFramesOfCloses', 'lastFramesOfKicks', 'predictions', 'rewinds', 'slowJoins'],
  ]);
});

it('plays the same game from the same seed', async () => {
  expect(await soak(9)).toEqual(await soak(9));
});
