import { seededRandom } from 'shapewire/testing';
import { expect, it } from 'vitest';
import { diceFrom } from '../soak/dice.ts';
import { Designer, rolledBack } from './saving/designs.ts';
import { History } from './saving/history.ts';

const SEEDS = Array.from({ length: Number(process.env.SAVING_SEEDS ?? 10) }, (_, i) => i + 1);
const STEPS = 50;

it.each(SEEDS)('a world of any codecs comes back exactly, also through changes and back (seed %i)', async (seed) => {
  const random = seededRandom(seed);
  const dice = diceFrom(random);
  const designer = new Designer(dice, random);
  const history = new History(dice);
  const first = designer.first();
  const second = designer.changed(first);
  const third = designer.changed(second);
  for (const design of [first, first, first, second, third, rolledBack(first, [second, third])])
    await history.run(design, STEPS);
  await history.runMisfit();
  await history.run(third, 0);
  expect(history.compared).toBeGreaterThan(100);
});
