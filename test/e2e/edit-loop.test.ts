// A game in a folder of its own, with the built package installed, under each of the watchers that people use.
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join as joinPath } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { join } from 'shapewire/client';
import { afterAll, beforeAll, describe, expect, it, onTestFailed, onTestFinished } from 'vitest';
import { launchBrowser, openPage } from '../support/browser.ts';
import { isWatchedBy } from '../support/inotify.ts';
import { eventually } from '../support/live.ts';
import { freePort, run, start } from '../support/processes.ts';
import { outsideFolder } from '../support/project.ts';
import { ROOT } from '../support/typecheck.ts';

const work = outsideFolder();
const modules = joinPath(work, 'node_modules');
const STARTER = joinPath(ROOT, 'examples/starter');
const TSX = joinPath(modules, 'tsx/dist/cli.mjs');
const VITE = joinPath(modules, 'vite/bin/vite.js');

/** A restart or a build, on a busy machine. */
const PATIENCE_MS = 60_000;
/** A watcher may drop a change that comes right after the same file's last. */
const WATCHER_DEAF_MS = 100;

const COLYSEUS_SERVER = `import { defineRoom, defineServer } from 'colyseus';
import { Meadow } from './meadow.ts';
export const server = defineServer({ rooms: { meadow: defineRoom(Meadow) }, devMode: true, greet: false });`;
const FILES = {
  'dev-mode.ts': `${COLYSEUS_SERVER}\nawait server.listen(Number(process.env.PORT), '127.0.0.1');\nconsole.log('Play at');`,
  'entry.ts': COLYSEUS_SERVER,
  'colyseus.config.ts': `import { colyseus } from 'colyseus/vite';
export default {
  plugins: [colyseus({ serverEntry: '/entry.ts' })],
  server: { host: '127.0.0.1', port: Number(process.env.PORT), strictPort: true },
};`,
};
const WATCHERS = {
  'tsx watch': [TSX, 'watch', 'server.ts', '--dev'],
  'node --watch': ['--watch', '--import', 'shapewire/server', '--import', 'tsx', 'server.ts', '--dev'],
  'devMode under tsx watch': [TSX, 'watch', 'dev-mode.ts'],
  'colyseus/vite': [VITE, '--config', 'colyseus.config.ts'],
  'npm run dev': JSON.parse(readFileSync(joinPath(STARTER, 'package.json'), 'utf8'))
    .scripts.dev.split(' ')
    .slice(1),
};

beforeAll(async () => {
  const installed = joinPath(modules, 'shapewire');
  mkdirSync(installed, { recursive: true });
  for (const name of readdirSync(joinPath(ROOT, 'node_modules')).filter((each) => each[0] !== '.'))
    symlinkSync(joinPath(ROOT, 'node_modules', name), joinPath(modules, name));
  copyFileSync(joinPath(ROOT, 'package.json'), joinPath(installed, 'package.json'));
  await run(ROOT, ['npx', 'tsc', '-p', 'tsconfig.build.json', '--outDir', joinPath(installed, 'dist')]);
});
afterAll(() => rmSync(work, { recursive: true, force: true }));

let projects = 0;

/** A copy of the starter. */
async function project(watcher: keyof typeof WATCHERS) {
  const folder = joinPath(work, `game-${projects++}`);
  const port = await freePort();
  mkdirSync(folder);
  for (const file of readdirSync(STARTER, { withFileTypes: true }).filter((each) => each.isFile()))
    copyFileSync(joinPath(STARTER, file.name), joinPath(folder, file.name));
  for (const [name, text] of Object.entries(FILES)) writeFileSync(joinPath(folder, name), text);
  return {
    folder,
    url: `http://127.0.0.1:${port}`,
    async watch() {
      const started = start(folder, [process.execPath, ...WATCHERS[watcher]], { PORT: port, HOST: '127.0.0.1' });
      const signal = watcher === 'npm run dev' ? 'SIGTERM' : 'SIGINT';
      // A watcher that is killed outright leaves its server running.
      onTestFinished(async () => void (await Promise.race([started.stop(signal), sleep(10_000)])));
      onTestFailed(() => console.log(started.output()));
      await started.printed(/Play at|Server ready/);
      // A watcher hears of the server's imports in its own time, and misses an edit that comes before that.
      const unwatched = () =>
        ['shapes.ts', 'meadow.ts'].filter((name) => !isWatchedBy(started.pid, joinPath(folder, name)));
      await eventually(() => expect(unwatched()).toEqual([]), PATIENCE_MS);
      return started;
    },
    edit(name: string, from: string, to: string) {
      const text = readFileSync(joinPath(folder, name), 'utf8');
      expect(text).toContain(from);
      // In one write. Vite may read a file that has just been emptied, and then drop the change that fills it.
      writeFileSync(joinPath(folder, name), text.replace(from, to).padEnd(text.length), { flag: 'r+' });
    },
  };
}

const ADD_FIELD = ['shapes.ts', '{ coins:', '{ gems: codec.u8, coins:'] as const;
const RAISE_PRICE = ['meadow.ts', 'player.coins--', 'player.coins -= 2'] as const;

async function enter(url: string) {
  const { game, Paint } = await import('../../examples/starter/shapes.ts');
  const room = await join(game, url, 'meadow', { datagrams: false });
  onTestFinished(() => room.leave());
  const back = () => new Promise((resolve) => room.onReenter(() => resolve(performance.now())));
  return { room, back, paint: () => room.call(Paint, { colour: 'gold' }) };
}

describe.each(['tsx watch', 'node --watch', 'devMode under tsx watch', 'colyseus/vite'] as const)('%s', (watcher) => {
  it('keeps a guest through an added field, a syntax error and its fix, and not through Ctrl-C', async () => {
    const game = await project(watcher);
    const watching = await game.watch();
    const { room, back, paint } = await enter(game.url);
    await paint();
    const state = () => [room.player.coins, room.character.colour, room.character.x, room.character.y];
    const before = state();
    expect(before.slice(0, 2)).toEqual([2, 'gold']);

    const savedAt = performance.now();
    game.edit(...ADD_FIELD);
    console.log(`${watcher}: playing ${Math.round(((await back()) as number) - savedAt)} ms after the save`);
    expect(state()).toEqual(before);

    const mended = back();
    game.edit('meadow.ts', 'player.coins--', 'player.coins-- (((');
    await watching.printed(/Transform failed|PARSE_ERROR|Failed to load/);
    await sleep(WATCHER_DEAF_MS);
    game.edit('meadow.ts', 'player.coins-- (((', RAISE_PRICE[2]);
    await mended;
    expect(state()).toEqual(before);
    await paint();
    expect(room.player.coins).toBe(0);
    expect(watching.output()).not.toMatch(/restore is not a function|Force killing|"level":[456]0/);

    await watching.stop('SIGINT');
    room.leave();
    await game.watch();
    expect((await enter(game.url)).room.player.coins).toBe(3);
    expect(readdirSync(joinPath(game.folder, 'node_modules/.cache/shapewire'))).toEqual([]);
  });
});

it('keeps the world under colyseus/vite when several files are saved at once', async () => {
  const game = await project('colyseus/vite');
  const watching = await game.watch();
  const { room, paint } = await enter(game.url);
  await paint();
  for (const [round, gapMs] of [0, 30, 70].entries()) {
    game.edit('shapes.ts', 'import ', 'import  ');
    await sleep(gapMs);
    game.edit('meadow.ts', 'import ', 'import  ');
    await eventually(
      () => expect(watching.output().match(/Server code reloaded/g)).toHaveLength(2 * (round + 1)),
      PATIENCE_MS,
    );
    await sleep(WATCHER_DEAF_MS);
    await eventually(() => expect(room.status).toBe('connected'), PATIENCE_MS);
    expect(room.player.coins).toBe(2);
  }
});

it('keeps nothing for another watcher, also where the first was stopped as for an edit', async () => {
  const game = await project('tsx watch');
  const watching = await game.watch();
  const { room, back, paint } = await enter(game.url);
  await paint();
  await watching.stop('SIGTERM');
  expect(readdirSync(joinPath(game.folder, 'node_modules/.cache/shapewire'))).toHaveLength(1);
  await Promise.all([back(), game.watch()]);
  expect(room.player.coins).toBe(3);
});

describe.each(['npm run dev', 'colyseus/vite'] as const)('the starter in Chromium, under %s', (watcher) => {
  it("plays on after an edit, and keeps its player through a reload for the page's new code", async () => {
    const game = await project(watcher);
    game.edit('client.ts', 'let notice', 'Object.assign(window, { room });\nlet notice');
    const watching = await game.watch();
    if (watcher === 'npm run dev') await watching.printed(/built in/);
    const browser = await launchBrowser(['--disable-features=WebRtcHideLocalIpsWithMdns']);
    onTestFinished(() => browser.close());
    const { page, errors } = await openPage(browser, game.url);
    onTestFailed(() => console.log(new Set(errors)));
    page.setDefaultTimeout(PATIENCE_MS);
    const paint = () => page.getByRole('button', { name: 'gold' }).click();
    const shows = (text: string) => page.getByText(text, { exact: true }).waitFor();
    const read = async (path = '') => (await fetch(`${game.url}/${path}`)).text();
    const script = async () => (await read()).match(/assets\/.*\.js/)?.[0];
    const firstScript = await script();
    const reloadWith = async (code: string) => {
      await eventually(async () => expect(await read(await script())).toContain(code), PATIENCE_MS);
      await page.reload();
    };
    // A call is refused as `offline` until the first frame, which comes a while after the socket and its welcome.
    const playingAs = () => page.evaluate<string | false>("room.status === 'connected' && room.sessionId");
    await paint();
    await shows('2 coins');

    const formerId = await playingAs();
    const savedAt = performance.now();
    game.edit(...ADD_FIELD);
    await eventually(async () => expect([false, formerId]).not.toContain(await playingAs()), PATIENCE_MS);
    console.log(`Chromium under ${watcher}: playing ${Math.round(performance.now() - savedAt)} ms after the save`);

    game.edit('client.ts', '} coins', '} coins, ` + room.player.gems + ` gems');
    if (watcher === 'npm run dev') {
      await shows('2 coins');
      await paint();
      await shows('1 coins');
      await reloadWith(' gems');
      // A page that loads during a build must find the script that it names.
      expect((await fetch(`${game.url}/${firstScript}`)).status).toBe(200);
    } else {
      await shows('2 coins, 0 gems');
      await paint();
    }
    await shows('1 coins, 0 gems');

    const lockedOut =
      watcher === 'npm run dev' && page.waitForEvent('console', (line) => line.text().includes('Could not enter'));
    game.edit('shapes.ts', 'serverAuthoritative', 'both');
    await lockedOut;
    game.edit('client.ts', ' gems', ' jewels');
    if (lockedOut) await reloadWith(' jewels');
    await shows('1 coins, 0 jewels');
    if (watcher !== 'npm run dev') return;

    const sound = 'const player =';
    const slip = `throw new Error('a slip'); ${sound}`;
    const turnedAway = page.waitForEvent('console', (line) => line.text().includes('room: a slip'));
    game.edit('meadow.ts', sound, slip);
    await turnedAway;
    const starts = () => watching.output().split('Play at').length;
    const startsBefore = starts();
    game.edit('meadow.ts', slip, sound);
    await eventually(() => expect(starts()).toBeGreaterThan(startsBefore), PATIENCE_MS);
    await page.reload();
    await shows('1 coins, 0 jewels');
  });
});
