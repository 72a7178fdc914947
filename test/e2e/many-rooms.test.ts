import { expect, it } from 'vitest';
import { runProgram } from '../support/programs/run.ts';

it('leaves heap, timers and listeners where they began, after 1,000 rooms', { timeout: 300_000 }, async () => {
  const { before, after } = await runProgram('many-rooms.ts', [], 280_000);
  expect(after).toMatchObject({ alive: 0, listeners: before.listeners });
  expect(after.timers).toBeLessThanOrEqual(before.timers);
  // Optimized code accounts for a megabyte or two. One room with its client holds over a hundred kilobytes.
  expect(after.heap - before.heap).toBeLessThan(4_000_000);
});
