import { expect, it } from 'vitest';
import { soak } from '../soak/soak.ts';

it.each(Array.from({ length: 40 }, (_, i) => i + 1))('soak seed %i passes every check, and converges', async (seed) => {
  expect((await soak(seed)).ticks).toBeGreaterThan(80);
});

it('plays the same game from the same seed', async () => {
  expect(await soak(7)).toEqual(await soak(7));
});
