// Follows docs/tutorial.md, with its own commands and code, in two tabs of Chromium. Each test goes on from the last.
import { accessSync, constants, existsSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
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
const COLOURS = { teal: [0, 128, 128], tomato: [255, 99, 71], goldenrod: [218, 165, 32], orchid: [218, 112, 214] };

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

/** The middle of what the canvas has in this colour. */
const placeOf = (page: Page, colour: keyof typeof COLOURS) =>
  page.evaluate((rgb) => {
    const canvas = document.querySelector('canvas');
    const { data, width } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    let [x, y, count] = [0, 0, 0];
    for (let i = 0; i < data.length / 4; i++) {
      if (data[i * 4 + 3] < 255 || rgb.some((value, channel) => data[i * 4 + channel] !== value)) continue;
      [x, y, count] = [x + (i % width), y + Math.floor(i / width), count + 1];
    }
    return count > 0 ? { x: x / count, y: y / count } : null;
  }, COLOURS[colour]);

const soon = (check: () => Promise<unknown>) => eventually(check, PATIENCE_MS);
const near = ({ x, y }) => ({ x: expect.closeTo(x, -1), y: expect.closeTo(y, -1) });
const shows = (page: Page, text: string) => page.getByText(text, { exact: true }).waitFor();
const plant = (page: Page, kind: string) => page.getByRole('button', { name: kind }).click();

/** Holds a key until the player's own square has gone 50 pixels. */
async function walk(page: Page, key: string): Promise<void> {
  const own = async () => (await placeOf(page, 'teal')) ?? (await placeOf(page, 'tomato'));
  await soon(async () => expect(await own()).not.toBeNull());
  const from = await own();
  await page.keyboard.down(key);
  await soon(async () => {
    const { x, y } = await placeOf(page, 'teal');
    expect(Math.hypot(x - from.x, y - from.y)).toBeGreaterThan(50);
  });
  await page.keyboard.up(key);
}

const seeEachOther = (one: Page, other: Page) =>
  soon(async () => {
    expect(await placeOf(one, 'tomato')).toEqual(near(await placeOf(other, 'teal')));
    expect(await placeOf(other, 'tomato')).toEqual(near(await placeOf(one, 'teal')));
  });

async function twoTabs(url: string) {
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const context = await browser.newContext({ viewport: { width: 560, height: 640 } });
  context.setDefaultTimeout(PATIENCE_MS);
  const [first, second] = [await openPage(context, url), await openPage(context, url)];
  return { ann: first.page, bob: second.page, errors: () => [...first.errors, ...second.errors] };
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
    await Promise.all([started.printed(/Play at/), started.printed(/built in/)]);
    return started;
  };
  const dev = await develop();
  const { ann, bob } = await twoTabs(url);
  await shows(bob, '3 coins');

  const read = async (path = '') => (await fetch(`${url}/${path}`)).text();
  const take = async (step: (typeof steps)[number], inScript: string) => {
    const starts = () => dev.output().split('Play at').length;
    const before = starts();
    step.edit(project);
    await soon(async () => {
      expect(starts()).toBeGreaterThan(before);
      expect(await read((await read()).match(/assets\/.*\.js/)[0])).toContain(inScript);
    });
    for (const page of [ann, bob]) await page.reload();
    for (const page of [ann, bob]) await page.getByRole('alert').waitFor({ state: 'hidden' });
  };

  await take(moving, 'KeyD');
  await ann.getByText('Walk with W').waitFor();
  await soon(async () => expect(await placeOf(ann, 'teal')).not.toBeNull());

  await take(buying, 'orchid');
  await plant(ann, 'goldenrod');
  await shows(ann, 'Coins: 8.');
  await plant(ann, 'orchid');
  await plant(ann, 'orchid');
  await ann.getByText('That costs 5.').waitFor();

  await take(keeping, '-guest-');
  await shows(ann, 'Coins: 10.');
  await walk(ann, 'd');
  await plant(ann, 'orchid');
  await shows(ann, 'Coins: 5.');
  await walk(bob, 'w');
  await seeEachOther(ann, bob);

  await dev.stop('SIGTERM');
  await shows(ann, 'The server is restarting…');
  await develop();
  await ann.getByRole('alert').waitFor({ state: 'hidden' });
  await plant(ann, 'goldenrod');
  await shows(ann, 'Coins: 3.');
});

it('passes its own tests', async () => {
  testing.edit(project);
  expect(testing.commands).toEqual(['npm test', 'npm run check']);
  expect(await shell(project, 'npm test')).toMatch(/pass 2\b/);
  await shell(project, 'npm run check');
});

it("is moved, built by its Dockerfile's steps, and keeps a purchase on a bad network through a crash", async () => {
  expect(await shell(project, deploying.commands[0])).toContain('Wrote shapewire.catalog.json');
  const moved = join(work, 'another place');
  renameSync(project, moved);
  const image = await followDockerfile(moved, join(work, 'image'));
  rmSync(moved, { recursive: true });
  expect(image).toMatchObject({ user: 'node', owners: { [join(image.root, image.volume)]: 'node:node' } });
  expect(deploying.commands.at(-1)).toContain(`:${image.volume} `);
  const has = (path: string) => existsSync(join(image.cwd, path));
  expect(['node_modules/vite', 'data/shapewire.db'].filter(has)).toEqual([]);

  const env = { ...image.env, PORT: await freePort(), UDP_PUBLIC_ADDRESS: '127.0.0.1' };
  const server = await startServer(image.cwd, image.command, env);
  await run(image.cwd, image.healthcheck, env);
  const { ann, bob, errors } = await twoTabs(`${server.url}/?lag`);
  await walk(ann, 'd');
  await plant(ann, 'orchid');
  await walk(ann, 's');
  await walk(bob, 'w');
  await plant(bob, 'goldenrod');
  await walk(bob, 'a');
  await Promise.all([shows(ann, 'Coins: 5.'), shows(bob, 'Coins: 8.')]);
  await seeEachOther(ann, bob);
  const flowers = async (page: Page) => [await placeOf(page, 'orchid'), await placeOf(page, 'goldenrod')];
  await soon(async () => expect(await flowers(bob)).not.toContain(null));
  const planted = await flowers(bob);
  expect(errors()).toEqual([]);
  mkdirSync(join(ROOT, 'test-results'), { recursive: true });
  await ann.screenshot({ path: join(ROOT, 'test-results/tutorial.png') });

  await server.stop('SIGKILL');
  await shows(ann, 'The connection is lost. Reconnecting…');
  await ann.screenshot({ path: join(ROOT, 'test-results/tutorial-lost.png') });
  const restarted = await startServer(image.cwd, image.command, env);
  await ann.getByRole('alert').waitFor({ state: 'hidden' });
  await plant(ann, 'orchid');
  await shows(ann, 'Coins: 0.');
  await bob.reload();
  await shows(bob, 'Coins: 8.');
  await soon(async () => expect(await placeOf(bob, 'goldenrod')).toEqual(near(planted[1])));
  expect(await restarted.stop('SIGTERM')).toBe(0);
});
