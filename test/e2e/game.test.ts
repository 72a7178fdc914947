import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Browser } from 'playwright-core';
import { join } from 'shapewire/client';
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { Buy, game, MoveTo } from '../../shapes/index.ts';
import { launchBrowser, openPage } from '../support/browser.ts';
import { plainEnv } from '../support/processes.ts';
import { ROOT } from '../support/typecheck.ts';

/** Nothing here is timed: each step waits for its result, for as long as a busy machine may need. */
const eventually = (check, timeout = 60_000) => vi.waitFor(check, { timeout, interval: 50 });
const VIEWPORT = { width: 900, height: 560 };
const CENTRE = { x: VIEWPORT.width / 2, y: VIEWPORT.height / 2 };
const PIXELS_PER_UNIT = Math.hypot(CENTRE.x, CENTRE.y) / 26;

let server: ChildProcess;
let browser: Browser;
let url: string;

beforeAll(async () => {
  // In a process group of its own, so that the server stops along with npm.
  server = spawn('npm', ['start'], { cwd: ROOT, env: { ...plainEnv(), PORT: '0' }, detached: true });
  let output = '';
  for (const stream of [server.stdout, server.stderr]) stream.on('data', (text) => (output += text));
  await eventually(() => expect(output).toMatch(/^Play at \S+\n/m));
  url = output.match(/^Play at (\S+)/m)[1];
  browser = await launchBrowser();
});

afterAll(async () => {
  await browser?.close();
  if (server.exitCode !== null) return;
  process.kill(-server.pid, 'SIGTERM');
  await once(server, 'close');
});

async function openTab(name: string) {
  const context = await browser.newContext({ viewport: VIEWPORT });
  const { page, errors } = await openPage(context, `${url}/?name=${encodeURIComponent(name)}`);
  onTestFinished(async () => {
    await page.evaluate('window.room?.leave()');
    await context.close();
  });
  await eventually(async () => expect(await page.evaluate('window.room?.synced'), errors.join()).toBe(true));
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

/** Walks by the console's `room`. It asks again each time, since a creature may send the character back to the camp. */
const walkTo = (tab, point, within = 0.1) =>
  eventually(async () => {
    await tab.page.evaluate((to) => window.room.send('MoveTo', to), point);
    await tab.page.waitForTimeout(150);
    expect(apart(await tab.position(), point)).toBeLessThan(within);
  });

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

it('the game is played with keyboard and mouse', async () => {
  const tab = await openTab('Ada');
  const { page, shows } = tab;
  const node = await joinFromNode('Target');
  const seen = () => node.world.get(tab.id);
  await shows('#channel', 'datagram');
  await shows('#down', /^[1-9]\d* B\/s$/);

  await page.keyboard.press('2');
  await shows('#toasts', 'A sword costs 100 gold');
  await page.keyboard.press('1');
  await shows('#potions', '1');

  await page.keyboard.down('d');
  await eventually(() => expect(seen().position.x).toBeGreaterThan(4.5));
  await page.keyboard.up('d');
  await page.click('#minimap');
  await eventually(() => expect(apart(seen().position, { x: 0, z: 0 })).toBeLessThan(1.5));

  await page.mouse.move(CENTRE.x, CENTRE.y + 150);
  await eventually(() => expect(seen().aim).toBeCloseTo(Math.PI / 2, 1));
  await page.keyboard.press('x');
  await eventually(() => expect(seen().emoteId).toBe(2));

  await walkTo(tab, { x: 0, z: 0 });
  node.send(MoveTo, { x: 0, z: 3 });
  await eventually(() => expect(node.character.position.z).toBeCloseTo(3));
  await page.mouse.down();
  await eventually(() => expect(page.evaluate('room.player.targetIds')).resolves.toContain(node.character.netId));
  await page.mouse.up();

  await page.fill('#name', 'Lovelace');
  await page.keyboard.press('Enter');
  await eventually(() => expect(seen().owner.name).toBe('Lovelace'));

  await eventually(async () => {
    await walkTo(tab, { x: -11, z: -7 }, 1);
    if ((await page.textContent('#area')) !== 'cavern') await page.keyboard.press('e');
    await eventually(async () => expect(await page.textContent('#area')).toBe('cavern'), 10_000);
  });
  await shows('#achievements', 'Explorer');

  await page.fill('#latency', '400');
  await eventually(async () => expect(Number.parseInt(await page.textContent('#ping'), 10)).toBeGreaterThan(300));
  expect(tab.errors).toEqual([]);
});

it('a crate is picked up with E, and others see it carried', async () => {
  const tab = await openTab('Ada');
  const node = await joinFromNode('Node');
  await node.whenSynced();
  const fromCamp = ({ position }) => apart(position, { x: 0, z: 0 });
  const [crate] = [...node.world.query('Crate')].sort((a, b) => fromCamp(a) - fromCamp(b));
  const { netId } = crate;
  for (let i = 0; i < 5; i++) await tab.page.keyboard.press('1');

  // Creatures may make the carrier drop it on the way.
  await eventually(async () => {
    if (crate.exists && !crate.owner) {
      await walkTo(tab, crate.position, 2);
      await tab.page.keyboard.press('e');
      await eventually(() => expect(crate.owner?.name).toBe('Ada'), 10_000);
    }
    await walkTo(tab, { x: 0, z: 0 }, 4.5);
    await eventually(() => expect(node.world.get(netId)).toBeUndefined(), 10_000);
  }, 150_000);
  await tab.shows('#achievements', 'Courier');
  expect(tab.errors).toEqual([]);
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
