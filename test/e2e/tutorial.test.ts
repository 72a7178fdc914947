// Follows docs/tutorial.md, with its own commands and code, in Chromium. Each test goes on from the last.
import { accessSync, constants, existsSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { BrowserContext, Page } from 'playwright-core';
import { afterAll, beforeAll, expect, it, onTestFailed, onTestFinished, vi } from 'vitest';
import { launchBrowser, openPage } from '../support/browser.ts';
import { followDockerfile } from '../support/dockerfile.ts';
import { eventually } from '../support/live.ts';
import { freePort, run, start, startServer } from '../support/processes.ts';
import { copyProject, outsideFolder, QUICK_NPM } from '../support/project.ts';
import { steps } from '../support/tutorial.ts';
import { ROOT } from '../support/typecheck.ts';

vi.setConfig({ testTimeout: 400_000 });

const PATIENCE_MS = 60_000;
const COLOURS = { teal: '#008080', tomato: '#ff6347', goldenrod: '#daa520', orchid: '#da70d6' };

const [making, moving, buying, keeping, testing, deploying] = steps;
const work = outsideFolder();
const project = join(work, 'meadow');
const shell = (cwd: string, command: string) => run(cwd, ['sh', '-c', command], QUICK_NPM);

beforeAll(async () => {
  const checkout = join(work, 'checkout');
  const [install, create, ...rest] = making.commands;
  expect([install, ...rest]).toEqual(['npm ci', 'cd ../meadow', 'npm run dev']);
  // What `npm ci` comes to.
  await copyProject(checkout);
  symlinkSync(join(ROOT, 'node_modules'), join(checkout, 'node_modules'));
  await shell(checkout, 'npm run prepare');
  // npx makes a command executable only the first time, and each build writes it anew.
  accessSync(join(checkout, 'dist/src/cli/main.js'), constants.X_OK);
  await shell(checkout, create);
  rmSync(checkout, { recursive: true });
});
afterAll(() => rmSync(work, { recursive: true, force: true }));

/** Runs in the page, and lists what its last frame drew. Pixels would lose whatever lies under something else. */
function listDrawing(): void {
  const pen = CanvasRenderingContext2D.prototype;
  const drawn = [];
  Object.assign(window, { drawn });
  for (const method of ['clearRect', 'fillRect', 'fillText']) {
    const draw = pen[method];
    pen[method] = function (...args) {
      const [x, y] = args.filter(Number.isFinite);
      if (method === 'clearRect') drawn.length = 0;
      else drawn.push({ colour: this.fillStyle, x, y });
      draw.apply(this, args);
    };
  }
}

const soon = <Value>(check: () => Promise<Value>) => eventually(check, PATIENCE_MS);
const drawnIn = (page: Page) => page.evaluate<{ colour: string; x: number; y: number }[]>('drawn');
const flowersIn = async (page: Page) =>
  (await drawnIn(page)).filter(({ colour }) => colour === COLOURS.orchid || colour === COLOURS.goldenrod);

/** Where the last thing of this colour is drawn. Throws if nothing is. */
async function placeOf(page: Page, colour: keyof typeof COLOURS) {
  const found = (await drawnIn(page)).findLast((each) => each.colour === COLOURS[colour]);
  if (!found) throw new Error(`Nothing is drawn in ${colour}`);
  return { x: found.x, y: found.y };
}

const near = ({ x, y }) => ({ x: expect.closeTo(x, -1), y: expect.closeTo(y, -1) });
const shows = (page: Page, text: string) => page.getByText(text, { exact: true }).waitFor();
const isConnected = (page: Page) => page.getByRole('alert').waitFor({ state: 'hidden' });
const plant = (page: Page, kind: string) => page.getByRole('button', { name: kind }).click();

/** Holds a key until the player's own square has gone 50 pixels. */
async function walk(page: Page, key: string): Promise<void> {
  const from = await soon(() => placeOf(page, 'teal'));
  await page.keyboard.down(key);
  await soon(async () => {
    const { x, y } = await placeOf(page, 'teal');
    expect(Math.hypot(x - from.x, y - from.y)).toBeGreaterThan(50);
  });
  await page.keyboard.up(key);
}

async function openProfile(): Promise<BrowserContext> {
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const profile = await browser.newContext({ viewport: { width: 560, height: 640 } });
  profile.setDefaultTimeout(PATIENCE_MS);
  await profile.addInitScript(listDrawing);
  return profile;
}

it('walks, buys and keeps, with npm run dev running through each edit', async () => {
  const PORT = await freePort();
  const url = `http://localhost:${PORT}`;
  const command = JSON.parse(readFileSync(join(project, 'package.json'), 'utf8')).scripts.dev.split(' ');
  const develop = async () => {
    const started = start(project, command, { PORT });
    onTestFailed(() => console.log(started.output()));
    // A watcher that is killed outright leaves its server running.
    onTestFinished(async () => void (await started.stop('SIGTERM')));
    await started.printed(/Play at/);
    expect((await fetch(url)).status).toBe(200);
    await started.printed(/built in/);
    return started;
  };
  const [dev, profile] = await Promise.all([develop(), openProfile()]);
  const { page } = await openPage(profile, url);
  await shows(page, '3 coins');
  // The player starts anywhere and stays through the edits, so this also leaves room to walk.
  await page.locator('canvas').click({ position: { x: 110, y: 310 } });
  await soon(async () => expect(await placeOf(page, 'teal')).toEqual(near({ x: 100, y: 300 })));

  const read = async (path = '') => (await fetch(`${url}/${path}`)).text();
  const take = async (step: (typeof steps)[number], inScript: string) => {
    const starts = () => dev.output().split('Play at').length;
    const before = starts();
    step.edit(project);
    await soon(async () => {
      expect(starts()).toBeGreaterThan(before);
      const html = await read();
      expect(html).toContain('Walk with W');
      expect(await read(html.match(/assets\/.*\.js/)[0])).toContain(inScript);
      await page.reload();
      // A step saves several files, so a second build may have been writing the script. It sizes the canvas first.
      expect(await page.evaluate("document.querySelector('canvas').width")).toBe(480);
    });
    await isConnected(page);
  };

  await take(moving, 'KeyD');
  await walk(page, 'w');

  await take(buying, 'Plant ');
  await plant(page, 'goldenrod');
  await shows(page, 'Coins: 8.');
  await plant(page, 'orchid');
  await plant(page, 'orchid');
  await shows(page, 'Coins: 3. That costs 5.');

  await take(keeping, '-guest-');
  await shows(page, 'Coins: 10.');
  await walk(page, 'd');
  await plant(page, 'orchid');
  await shows(page, 'Coins: 5.');

  await dev.stop('SIGTERM');
  await shows(page, 'The server is restarting…');
  await develop();
  await isConnected(page);
  await plant(page, 'goldenrod');
  await shows(page, 'Coins: 3.');
  // The player came back to where the orchid grows, away from the middle.
  await soon(async () => {
    const flowers = (await flowersIn(page)).filter(({ x }) => x > 240);
    expect(flowers).toHaveLength(2);
    expect(flowers[1]).toMatchObject(near(flowers[0]));
  });
});

it('passes its own tests, and records its shapes', async () => {
  testing.edit(project);
  expect(testing.commands).toEqual(['npm test', 'npm run check']);
  const commands = [...testing.commands, deploying.commands[0]];
  const [tested, , recorded] = await Promise.all(commands.map((command) => shell(project, command)));
  expect(tested).toMatch(/pass 2\b/);
  expect(recorded).toContain('Wrote shapewire.catalog.json');
});

it("is moved, built by its Dockerfile's steps, and keeps a purchase on a bad network through a crash", async () => {
  const moved = join(work, 'another place');
  renameSync(project, moved);
  const image = await followDockerfile(moved, join(work, 'image'));
  rmSync(moved, { recursive: true });
  expect(image).toMatchObject({ user: 'node', owners: { [join(image.root, image.volume)]: 'node:node' } });
  expect(deploying.commands.at(-1)).toContain(`:${image.volume} `);
  const has = (path: string) => existsSync(join(image.cwd, path));
  expect(['node_modules/vite', 'data/shapewire.db'].filter(has)).toEqual([]);

  const env = { ...image.env, PORT: await freePort(), UDP_PUBLIC_ADDRESS: '127.0.0.1' };
  const [server, profile] = await Promise.all([startServer(image.cwd, image.command, env), openProfile()]);
  await run(image.cwd, image.healthcheck, env);
  const tabs = [await openPage(profile, `${server.url}/?lag`), await openPage(profile, `${server.url}/?lag`)];
  const [ann, bob] = tabs.map(({ page }) => page);
  const both = (act: (page: Page) => Promise<unknown>) => Promise.all([ann, bob].map(act));
  // Both start in the middle, where each must see their own square on top.
  const colours = async (page: Page) => (await drawnIn(page)).map(({ colour }) => colour);
  await both((page) => soon(async () => expect(await colours(page)).toEqual([COLOURS.tomato, COLOURS.teal])));

  const play = async (page: Page, there: string, kind: string, onwards: string) => {
    await walk(page, there);
    await plant(page, kind);
    await walk(page, onwards);
  };
  await Promise.all([play(ann, 'd', 'orchid', 's'), play(bob, 'w', 'goldenrod', 'a')]);
  await Promise.all([shows(ann, 'Coins: 5.'), shows(bob, 'Coins: 8.')]);
  await soon(async () => {
    expect(await placeOf(ann, 'tomato')).toEqual(near(await placeOf(bob, 'teal')));
    expect(await placeOf(bob, 'tomato')).toEqual(near(await placeOf(ann, 'teal')));
  });
  // A purse shows a purchase before it is on disk. The answer to a durable call comes after.
  await plant(ann, 'goldenrod');
  await plant(ann, 'orchid');
  await shows(ann, 'Coins: 3. That costs 5.');
  const planted = await soon(async () => {
    const flowers = await flowersIn(bob);
    expect(flowers).toHaveLength(3);
    return flowers;
  });
  expect(tabs.flatMap(({ errors }) => errors)).toEqual([]);
  mkdirSync(join(ROOT, 'test-results'), { recursive: true });
  await ann.screenshot({ path: join(ROOT, 'test-results/tutorial.png') });

  await server.stop('SIGKILL');
  await shows(ann, 'The connection is lost. Reconnecting…');
  const restarted = await startServer(image.cwd, image.command, env);
  await both(isConnected);
  await Promise.all([plant(ann, 'goldenrod'), bob.reload()]);
  await Promise.all([shows(ann, 'Coins: 1.'), shows(bob, 'Coins: 8.')]);
  const kept = planted.map((flower) => ({ ...flower, ...near(flower) }));
  await soon(async () => expect(await flowersIn(bob)).toEqual(expect.arrayContaining(kept)));
  expect(await restarted.stop('SIGTERM')).toBe(0);
});
