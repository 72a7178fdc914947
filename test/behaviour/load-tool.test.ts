import { describe, expect, it } from 'vitest';
import { mismatchesOf } from '../../bench/load/check.ts';
import { trendOf } from '../../bench/load/memory.ts';
import { offspringUsage } from '../../bench/load/offspring.ts';
import { parseOptions } from '../../bench/load/options.ts';
import { search } from '../../bench/load/search.ts';
import { start } from '../support/processes.ts';
import { ROOT } from '../support/typecheck.ts';

describe('the load tool', () => {
  it.runIf(process.platform === 'linux')("counts a child's CPU time, also once it has ended", async () => {
    const before = offspringUsage().cpuMs;
    const busy = "while (process.cpuUsage().user < 2e5); console.log('done'); setInterval(() => {}, 1000)";
    const child = start(ROOT, [process.execPath, '-e', busy]);
    await child.printed(/done/);
    const running = offspringUsage();
    expect(running.cpuMs - before).toBeGreaterThanOrEqual(180);
    expect(running.rss).toBeGreaterThan(2 ** 20);
    await child.stop('SIGKILL');
    expect(offspringUsage().cpuMs - before).toBeGreaterThanOrEqual(180);
  });

  it('finds each way in which a replica can be wrong', () => {
    const unit = (id, x, values = {}) => ({ id, x, y: 1, z: 0, yaw: 0, hp: 9, name: 'wolf', lean: 0, ...values });
    const [me, near, far] = [unit('me', 0), unit('near', 127), unit('far', 300)];
    const check = (units) =>
      mismatchesOf({ units: [me, near, far], characters: { a: 'me' } }, { sessionId: 'a', units });
    expect(check([me, unit('near', 127.05)])).toEqual([]);
    expect(check([me])).toEqual(['a lacks near, which is 127.0 away']);
    expect(check([me, near, far])).toEqual(['a has far, which is 300.0 away']);
    expect(check([me, near, unit('gone', 1)])).toEqual(['a has gone, which does not exist']);
    expect(check([me, near, near])).toEqual(['a has a unit twice']);
    expect(check(null)).toEqual(['a never got the marked tick']);
    for (const wrong of [{ x: 126.8 }, { y: Number.NaN }, { yaw: 0.05 }, { hp: 8 }, { name: 'deer' }, { lean: 1 }])
      expect(check([me, { ...near, ...wrong }])).toHaveLength(1);
  });

  it('searches for the most bots, and says what stopped it', async () => {
    const trial = (figures) => async (bots) => ({
      ...{ bots, connected: bots, dropped: 0, failedJoins: 0, mismatches: 0, lateBots: 0, botsBusyPercent: 50 },
      ...{ tickP99Ms: 10, ticksPerSecond: 20, commandsPerSecond: bots * 10, ...figures(bots) },
    });
    for (const first of [100, 3000]) {
      const { mostBots, limitedBy } = await search(
        first,
        8000,
        trial((bots) => ({ tickP99Ms: bots / 20 })),
      );
      expect([mostBots >= 920 && mostBots < 1000, limitedBy]).toEqual([true, 'tick']);
    }
    const swamped = trial(() => ({ commandsPerSecond: 1000, botsBusyPercent: 100 }));
    expect(await search(100, 8000, swamped)).toMatchObject({ mostBots: 100, limitedBy: 'bots' });
    const starved = trial((bots) => ({ lateBots: bots > 100 ? 1 : 0 }));
    expect(await search(100, 8000, starved)).toMatchObject({ mostBots: 100, limitedBy: 'bots' });
    expect(
      await search(
        100,
        120,
        trial(() => ({})),
      ),
    ).toMatchObject({ mostBots: 120, limitedBy: 'most' });
    for (const lateBots of [0, 1]) {
      const wrong = trial(() => ({ mismatches: 1, lateBots }));
      expect(await search(4, 9, wrong)).toMatchObject({ mostBots: 0, limitedBy: 'replicas' });
    }
  });

  it('takes the slope of memory after warming up', () => {
    const samples = [0, 900, 1000, 1001].map((kb, i) => ({ second: i * 30, heap: kb * 1024, rss: 5 }));
    expect(trendOf(samples)).toMatchObject({ heapKbPerMinute: 2, rssKbPerMinute: 0 });
  });

  it('names a bad option', () => {
    expect(parseOptions(['--peer', ' Schema', '--bots=7'])).toMatchObject({ peer: 'schema', bots: 7 });
    for (const flags of ['--bots 0', '--seconds ten', '--entities 1.5', '--bot 3', '--datagrams --peer schema'])
      expect(() => parseOptions(flags.split(' '))).toThrow(flags.split(' ')[0]);
  });
});
