// The example game as `npm start` runs it. game-page.test.ts tries its controls.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join as joinPath } from 'node:path';
import type { Browser, BrowserContext, Page } from 'playwright-core';
import { join } from 'shapewire/client';
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { Buy, game, MoveTo } from '../../shapes/index.ts';
import { launchBrowser, openPage } from '../support/browser.ts';
import { plainEnv } from '../support/processes.ts';
import { ROOT } from '../support/typecheck.ts';

/** Nothing here is timed: each step waits for its result, for as long as a busy machine may need. */
const eventually = (check, timeout = 60_000) => vi.waitFor(check, { timeout, interval: 50 });
const VIEWPORT = { width: 900, height: 640 };
const CENTRE = { x: VIEWPORT.width / 2, y: VIEWPORT.height / 2 };
const PIXELS_PER_UNIT = Math.hypot(CENTRE.x, CENTRE.y) / 26;

const data = mkdtempSync(joinPath(tmpdir(), 'shapewire-arena-'));
let server: ChildProcess;
let browser: Browser;
let url: string;
let log = '';

async function startGame(PORT = '0') {
  const env = { ...plainEnv(), PORT, LOG_LEVEL: 'trace', DATABASE_URL: `sqlite:${joinPath(data, 'arena.db')}` };
  // In a process group of its own, so that the server stops along with npm.
  server = spawn('npm', ['start'], { cwd: ROOT, env, detached: true });
  const from = log.length;
  for (const stream of [server.stdout, server.stderr]) stream.on('data', (text) => (log += text));
  await eventually(() => expect(log.slice(from)).toMatch(/^Play at \S+\n/m));
  url = log.slice(from).match(/^Play at (\S+)/m)[1];
}

async function stopGame(signal: NodeJS.Signals) {
  if (server.exitCode !== null || server.signalCode) return;
  process.kill(-server.pid, signal);
  await once(server, 'close');
}

beforeAll(async () => {
  await startGame();
  browser = await launchBrowser();
});

afterAll(async () => {
  await browser?.close();
  await stopGame('SIGTERM');
  rmSync(data, { recursive: true });
});

/** A browser's profile, whose tabs share their storage. */
async function openProfile() {
  const context = await browser.newContext({ viewport: VIEWPORT });
  onTestFinished(async () => {
    for (const page of context.pages()) await page.evaluate('window.room?.leave()');
    await context.close();
  });
  return context;
}

async function openTab(name: string, profile?: BrowserContext) {
  const { page, errors } = await openPage(profile ?? (await openProfile()), `${url}/?name=${encodeURIComponent(name)}`);
  await eventually(async () => expect(await page.evaluate('window.room?.synced'), errors.join()).toBe(true));
  // A click is placed by the last frame, so there must have been one.
  await page.evaluate('new Promise(requestAnimationFrame)');
  const id = await page.evaluate('room.character.netId');
  const read = (netId: number, field: string) => page.evaluate(`room.world.get(${netId})?.${field}`);
  const shows = (selector: string, text) =>
    eventually(async () => expect(await page.textContent(selector)).toMatch(text));
  return { page, errors, id, read, shows, position: () => read(id, 'position') };
}

async function joinFromNode(name: string) {
  const room = await join(game, url, 'arena', { options: { name } });
  onTestFinished(() => room.leave());
  return room;
}

const apart = (a, b) => Math.hypot(a.x - b.x, a.z - b.z);

it('two tabs and a Node client see each other move, and a purchase changes a balance', async () => {
  const [ada, grace, node] = [await openTab('Ada'), await openTab('Grace'), await joinFromNode('Node')];
  const allSee = (netId, point, within) =>
    eventually(async () => {
      const seen = [
        await ada.read(netId, 'position'),
        await grace.read(netId, 'position'),
        node.world.get(netId).position,
      ];
      for (const position of seen) expect(apart(position, point)).toBeLessThan(within);
    });

  // All in the camp, where nothing can hurt them, and outside the ring in which they start.
  node.send(MoveTo, { x: 0, z: 5 });
  await allSee(node.character.netId, { x: 0, z: 5 }, 0.01);
  for (const [tab, x] of [
    [ada, 5],
    [grace, -5],
  ]) {
    const from = await tab.position();
    const [dx, dy] = [x - from.x, -from.z].map((units) => units * PIXELS_PER_UNIT);
    await tab.page.mouse.click(CENTRE.x + dx, CENTRE.y + dy, { button: 'right' });
    await allSee(tab.id, { x, z: 0 }, 0.2);
  }

  await ada.shows('#channel', 'datagram');
  await ada.shows('#down', /^[1-9]\d* B\/s$/);
  await ada.shows('#gold', /^50$/);
  await ada.page.click('#buy-potion');
  await ada.shows('#gold', /^40$/);
  await grace.shows('#players', 'Ada40');
  await eventually(() => expect(node.world.get(ada.id).owner.balance).toBe(40));
  await node.call(Buy, { item: 'potion' });
  expect(node.player.balance).toBe(40);
  await ada.shows('#players', 'Node40');
  expect([...ada.errors, ...grace.errors]).toEqual([]);
});

it('a name that is HTML appears as text', async () => {
  const name = '<img src=x onerror=alert(1)>';
  const [named, other] = [await openTab(name), await openTab('Ada')];
  await other.shows('#players', name);
  await named.shows('#players', name);
  expect(await named.page.inputValue('#name')).toBe(name);

  const drawn = other.page.evaluate(
    (text) =>
      new Promise((resolve) => {
        CanvasRenderingContext2D.prototype.fillText = (each) => each === text && resolve(each);
      }),
    name,
  );
  expect(await drawn).toBe(name);
  for (const { page, errors } of [named, other]) {
    expect(await page.locator('img').count()).toBe(0);
    expect(errors).toEqual([]);
  }
});

/** A tab's guest, once it has joined. */
async function guestIn(page: Page) {
  await eventually(async () => expect(await page.evaluate('window.room?.synced')).toBe(true));
  return [await page.inputValue('#name'), await page.textContent('#gold'), await page.textContent('#potions')].join(
    ' ',
  );
}

/** A page then gives the other tabs a second to answer. Here that starts once its opener has, however busy that is. */
function withoutLocks() {
  delete Navigator.prototype.locks;
  const { setTimeout: after } = window;
  window.setTimeout = (run, ms) => {
    const isNewCopy = window.opener && performance.getEntriesByType('navigation')[0].type === 'navigate';
    if (ms !== 1000 || !isNewCopy || window.channel) return after(run, ms);
    window.channel = new BroadcastChannel('arena-guests');
    window.channel.addEventListener('message', () => after(run, ms), { once: true });
  };
}

it.each([true, false])(
  'each tab is a guest of its own, whom a later tab takes up (Web Locks: %s)',
  async (hasLocks) => {
    const profile = await openProfile();
    if (!hasLocks) await profile.addInitScript(withoutLocks);
    const first = await openTab('Ada', profile);
    await first.page.evaluate("room.call('Buy', { item: 'potion' })");

    // A page that another opens starts with a copy of its sessionStorage, as a duplicated tab does.
    const [copy] = await Promise.all([profile.waitForEvent('page'), first.page.evaluate("void open('/?name=Copy')")]);
    await copy.waitForURL(/Copy/);
    expect(await guestIn(copy)).toBe('Copy 50 0');
    expect(await first.page.evaluate('room.status')).toBe('connected');

    await first.page.close();
    await copy.reload();
    expect(await guestIn(copy)).toBe('Copy 50 0');
    const later = await openTab('Later', profile);
    expect(await guestIn(later.page)).toBe('Ada 40 1');
    expect([...first.errors, ...later.errors]).toEqual([]);
  },
);

it('guests outlive a reload, come back by themselves after a restart and a crash, and their secrets stay in the browser', async () => {
  const profile = await openProfile();
  const [ada, grace] = [await openTab('Ada', profile), await openTab('Grace', profile)];
  await ada.page.fill('#name', 'Lovelace');
  await ada.page.keyboard.press('Enter');
  await grace.shows('#players', 'Lovelace');
  await ada.page.reload();
  expect(await guestIn(ada.page)).toBe('Lovelace 50 0');
  await ada.page.evaluate("room.send('MoveTo', { x: 5, z: 0 })");
  await eventually(async () => expect((await ada.position()).x).toBeCloseTo(5));
  await ada.page.evaluate("room.call('Buy', { item: 'potion' })");

  for (const [signal, cause] of [
    ['SIGTERM', 'The server is restarting. Reconnecting…'],
    ['SIGKILL', 'The connection to the server was lost. Reconnecting…'],
  ] as const) {
    const { roomId } = await ada.page.evaluate('({ roomId: (window.kept = room).roomId })');
    await stopGame(signal);
    await ada.shows('#banner-text', cause);
    await ada.page.keyboard.press('1');
    await startGame(new URL(url).port);
    for (const { page } of [ada, grace])
      await eventually(async () => expect(await page.isVisible('#banner')).toBe(false));
    expect(await ada.page.evaluate(`[room === kept, room.roomId === '${roomId}']`)).toEqual([true, false]);
    expect([await guestIn(ada.page), await guestIn(grace.page)]).toEqual(['Lovelace 40 1', 'Grace 50 0']);
    expect(apart(await ada.page.evaluate('room.character.position'), { x: 5, z: 0 })).toBeLessThan(0.1);
  }
  await ada.page.keyboard.press('1');
  await grace.shows('#players', 'Lovelace30');

  const secrets = await ada.page.evaluate(() => Object.values(localStorage).filter((each) => each.length === 32));
  const stored = readdirSync(data).map((file) => readFileSync(joinPath(data, file), 'latin1'));
  const node = await joinFromNode('Node');
  await node.whenSynced();
  const everything = log + stored + JSON.stringify([...node.world.query('Player')]);
  expect([secrets.length, `${stored}`.includes('Lovelace')]).toEqual([2, true]);
  for (const secret of secrets) expect(everything.includes(secret)).toBe(false);
});
