import { expect, it } from 'vitest';
import { soakSaving } from '../soak/saving/soak.ts';
import { soak } from '../soak/soak.ts';

const checked = new Set<string>();

it.each(Array.from({ length: 40 }, (_, i) => i + 1))('soak seed %i passes every check, and converges', async (seed) => {
  const played = await soak(seed);
  for (const name of Object.keys(played.checked)) checked.add(name);
  expect(played.ticks).toBeGreaterThan(80);
});

it('gave every check something to check in those seeds', () => {
  expect([...checked].sort()).toEqual([
    ...['attachments', 'blunders'],
    ...['cappedRewinds', 'catchUps', 'deedsRefused', 'deedsReplayed', 'deedsRun', 'failedJoins', 'inputs', 'joins'],
    ...[
      'lastFramesOfCloses',
      'lastFramesOfKicks',
      'predictions',
      'rewinds',
      'rewoundEntities',
      'slowJoins',
      'teamFields',
    ],
  ]);
});

it('plays the same game from the same seed', async () => {
  expect(await soak(9)).toEqual(await soak(9));
});

it('keeps the promises of saving through crashes and outages, and gives every check something to check', async () => {
  const counted = new Set<string>();
  for (let seed = 1; seed <= 20; seed++) for (const name in (await soakSaving(seed)).checked) counted.add(name);
  expect([...counted].sort()).toEqual([
    ...['commits', 'commitsFenced', 'crashes', 'deploys', 'durableAnswers', 'failedTrades', 'lastSeconds'],
    ...['returnsToAnother', 'returnsToOneRoom', 'takeovers', 'worldsLoaded'],
  ]);
  expect(await soakSaving(9)).toEqual(await soakSaving(9));
}, 60_000);

it.each([
  [2367, 'a restart that leaves no timer'],
  [4280, 'a room that is paused as it opens, and taken over'],
  [1060, 'a room that is paused as it opens, and takes the world from a newer one'],
])('gets through seed %i of saving: %s', async (seed) => {
  expect((await soakSaving(seed)).checked.worldsLoaded).toBeGreaterThan(0);
});
