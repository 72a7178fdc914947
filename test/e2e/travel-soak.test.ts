import { expect, it } from 'vitest';
import { FAULTS, STEPS, soakTravel } from '../soak/travel/soak.ts';

const struck = new Set<string>();

it.each(Array.from({ length: 24 }, (_, i) => i + 1))('travel soak seed %i makes and loses nothing', async (seed) => {
  for (const name of Object.keys((await soakTravel(seed)).checked)) struck.add(name);
});

it('broke something at every step in those seeds, in every way', () => {
  const pairs = [...struck].filter((name) => name.includes(' at ')).map((name) => name.split(' at '));
  expect(new Set(pairs.map(([fault]) => fault))).toEqual(new Set(FAULTS));
  expect(new Set(pairs.map(([, step]) => step))).toEqual(new Set(STEPS));
});
