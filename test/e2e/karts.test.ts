// examples/karts, started by its script, in Chromium with software WebGL. Pictures go to test-results/.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { scripts } from '../../package.json';
import { launchBrowser, openPage } from '../support/browser.ts';
import { plainEnv } from '../support/processes.ts';
import { ROOT } from '../support/typecheck.ts';

/** Nothing here is timed: each step waits for its result, for as long as a busy machine may need. */
const eventually = (check) => vi.waitFor(check, { timeout: 90_000, interval: 50 });
const VIEWPORT = { width: 480, height: 270 };

let server: ChildProcess;
let browser: Browser;
let url: string;
let log = '';

beforeAll(async () => {
  const env = { ...plainEnv(), PORT: '0', DRAIN_SECONDS: '0' };
  const [, ...args] = scripts.karts.split(' ');
  args.splice(-1, 0, '--import', './test/support/programs/karts-penalty.ts');
  server = spawn(process.execPath, args, { cwd: ROOT, env });
  for (const stream of [server.stdout, server.stderr]) stream.on('data', (text) => (log += text));
  browser = await launchBrowser(['--use-angle=swiftshader', '--enable-unsafe-swiftshader']);
  await eventually(() => expect(log).toMatch(/^Play at \S+\n/m));
  url = log.match(/^Play at (\S+)/m)[1];
});

afterAll(async () => {
  await browser?.close();
  if (server.exitCode !== null || server.signalCode) return;
  server.kill('SIGTERM');
  await once(server, 'close');
});

/** The share of the picture that each colour has. */
async function coloursOf(page: Page, name: string) {
  const png = await page.screenshot({ path: join(ROOT, 'test-results', `karts-${name}.png`) });
  return page.evaluate(`(async () => {
    const image = await createImageBitmap(new Blob([new Uint8Array(${JSON.stringify([...png])})]));
    const pen = new OffscreenCanvas(image.width, image.height).getContext('2d');
    pen.drawImage(image, 0, 0);
    const shareIn = (top, bottom, matches) => {
      const { data } = pen.getImageData(image.width * 0.4, image.height * top, image.width * 0.2, image.height * (bottom - top));
      let count = 0;
      for (let i = 0; i < data.length; i += 4) count += matches(data[i], data[i + 1], data[i + 2]);
      return (count * 4) / data.length;
    };
    return {
      grass: shareIn(0.4, 1, (red, green, blue) => green > red + 40 && green > blue + 30),
      blueCar: shareIn(0.55, 0.85, (red, green, blue) => blue > red + 100 && blue > green + 40),
    };
  })()`);
}

it('is drawn, answers its keys ahead of the room on a bad network, and shows a goal', async () => {
  const { page, errors } = await openPage(await browser.newContext({ viewport: VIEWPORT }), url);
  await eventually(async () => expect(await page.evaluate('window.me?.active'), errors.join()).toBe(true));
  expect(await page.evaluate('room.controlled.team')).toBe('blue');
  await page.evaluate(`
    window.seen = { corrected: new Set(), lead: 0, boosts: false };
    me.onCorrection((netId) => seen.corrected.add(netId));
    room.on('Scored', () => (seen.banner = document.getElementById('banner').textContent));
    const { update } = me;
    me.update = (keys) => {
      update(keys);
      const [drawn, known] = [room.smooth(room.controlled), room.controlled];
      // Until the room has answered, only the prediction can have moved.
      if (drawn.boost && !known.boost) seen.boosts = true;
      if (known.boost) seen.lead = Math.max(seen.lead, Math.hypot(drawn.position.x - known.position.x, drawn.position.z - known.position.z));
    };
  `);
  await eventually(async () => expect(await page.evaluate('seen.corrected.size')).toBe(5));
  await eventually(async () => {
    const { grass, blueCar } = await coloursOf(page, 'start');
    expect(grass).toBeGreaterThan(0.3);
    expect(blueCar).toBeGreaterThan(0.03);
  });

  await page.check('#lag');
  await eventually(async () => expect(await page.evaluate('room.ping')).toBeGreaterThan(140));
  await page.keyboard.down('Space');
  await page.keyboard.down('d');
  await eventually(async () => expect(await page.evaluate('seen.boosts && seen.lead')).toBeGreaterThan(2));
  await page.uncheck('#lag');
  await coloursOf(page, 'boost');
  await page.keyboard.up('Space');
  await page.keyboard.up('d');

  // One that comes while the bots celebrate a goal of their own does not count.
  await eventually(async () => {
    await page.evaluate("room.sendMessage('penalty')");
    await page.waitForFunction(() => document.getElementById('banner').textContent, null, { timeout: 3000 });
  });
  await coloursOf(page, 'goal');
  expect(await page.evaluate('seen.banner')).toMatch(/^(BLUE|ORANGE) SCORES!$/);
  expect(Number(await page.textContent('#blue')) + Number(await page.textContent('#orange'))).toBeGreaterThan(0);
  expect(errors).toEqual([]);
  expect(log).not.toMatch(/threw|"level":50/);
});
