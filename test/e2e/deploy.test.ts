import { expect, it, onTestFinished, vi } from 'vitest';
import { Fleet } from './deploy/fleet.ts';
import { deployAndRollBack } from './deploy/scenario.ts';
import { startTrader } from './deploy/trader.ts';

it.each([
  { bots: 20, worlds: 4, processes: 2, signal: 'SIGTERM', browser: true },
  { bots: 20, worlds: 2, processes: 2, signal: 'SIGKILL', browser: false },
  { bots: 20, worlds: 1, processes: 1, signal: 'SIGKILL', browser: false },
] as const)(
  'takes $bots traders through a deploy and a roll-back of $processes processes by $signal, and loses nothing',
  async (scenario) => {
    const fleet = new Fleet();
    // A test that times out never reaches the scenario's own end.
    onTestFinished(() => fleet.close());
    const { bots, tab, problems, serverErrors } = await deployAndRollBack(scenario, fleet);
    expect([problems, serverErrors]).toEqual([[], []]);
    const traders = tab ? [...bots, tab] : bots;
    expect(traders).toHaveLength(scenario.bots + Number(scenario.browser));
    if (scenario.signal === 'SIGTERM') expect(traders.filter(({ unknown }) => unknown > 0)).toEqual([]);
  },
  300_000,
);

it('brings a client back from a process that has fallen silent with its sockets open', async () => {
  const fleet = new Fleet();
  onTestFinished(() => fleet.close());
  await fleet.open(true);
  await fleet.start(1);
  const { tally, stop } = await startTrader(fleet.url, 0, 'market');
  await vi.waitUntil(() => tally.answered > 0, { timeout: 30_000 });
  await fleet.start(2);
  fleet.members.shift().child.kill('SIGSTOP');
  await vi.waitUntil(() => tally.versions.at(-1) === 2, { timeout: 90_000 });
  expect((await stop()).errors).toEqual([]);
});
