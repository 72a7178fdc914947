import { setTimeout as sleep } from 'node:timers/promises';
import { launchBrowser, openPage } from '../../support/browser.ts';
import { audit } from './audit.ts';
import { Fleet } from './fleet.ts';
import { startTrader, type Tally } from './trader.ts';

export interface Scenario {
  readonly bots: number;
  readonly worlds: number;
  /** One has SQLite, and stops before the next starts. More share Redis and PostgreSQL, and overlap. */
  readonly processes: number;
  readonly signal: 'SIGTERM' | 'SIGKILL';
  readonly browser: boolean;
}

const PLAY_MS = 2000;
const PATIENCE_MS = 45_000;

/** Traders of version 1 play while every server is replaced by version 2, and then by version 1 again. */
export async function deployAndRollBack({ bots, worlds, processes, signal, browser }: Scenario, fleet = new Fleet()) {
  const chromium = browser ? await launchBrowser(['--disable-features=WebRtcHideLocalIpsWithMdns']) : undefined;
  const traders: Awaited<ReturnType<typeof startTrader>>[] = [];
  try {
    await fleet.open(processes > 1);
    await Promise.all(Array.from({ length: processes }, () => fleet.start(1)));
    const enter = async (number: number) => traders.push(await startTrader(fleet.url, number, `w${number % worlds}`));
    await Promise.all(Array.from({ length: bots }, (_, number) => enter(number)));
    const tab = chromium && (await openPage(chromium, `${fleet.url}/?number=${bots}&world=w0`));
    await tab?.page.waitForFunction('globalThis.trader');
    const ofTab = async (code: string) => (tab ? [await tab.page.evaluate<Tally>(code)] : []);

    const playUntil = async (holds: (tally: Tally) => boolean): Promise<void> => {
      const deadline = performance.now() + PATIENCE_MS;
      const isDone = (tally: Tally) => tally.status === 'closed' || (tally.status === 'connected' && holds(tally));
      const tallies = async () => [...traders.map(({ tally }) => tally), ...(await ofTab('trader.tally'))];
      while (performance.now() < deadline && !(await tallies()).every(isDone)) await sleep(100);
      await sleep(PLAY_MS);
    };
    const stops: number[] = [];
    await playUntil(({ answered }) => answered > 0);
    for (const version of [2, 1]) {
      for (const old of [...fleet.members]) {
        if (processes > 1) await fleet.start(version);
        stops.push(await fleet.stop(old, signal));
        if (processes === 1) await fleet.start(version);
        await playUntil(() => true);
      }
      await playUntil(({ versions }) => versions.at(-1) === version);
    }

    const botTallies = await Promise.all(traders.splice(0).map(({ stop }) => stop()));
    const tabTallies = await ofTab('trader.stop()');
    await Promise.all(fleet.members.map((member) => fleet.stop(member, 'SIGTERM')));
    const tallies = [...botTallies, ...tabTallies];
    const strays = tallies.filter(({ versions }) => versions.join() !== '1,2,1');
    const problems = [
      ...strays.map(({ number, versions }) => `trader ${number} played on the versions ${versions}`),
      ...(await audit(fleet.databaseUrl, tallies)),
    ];
    return { bots: botTallies, tab: tabTallies[0], stops, problems, serverErrors: fleet.errors };
  } finally {
    for (const { stop } of traders) void stop();
    await chromium?.close();
    await fleet.close();
  }
}
