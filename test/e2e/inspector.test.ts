import type { Browser } from 'playwright-core';
import { join } from 'shapewire/client';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { Buy, game, MoveTo } from '../../shapes/index.ts';
import { launchBrowser, openPage } from '../support/browser.ts';
import { start } from '../support/processes.ts';
import { scratchDatabase } from '../support/stored.ts';
import { ROOT } from '../support/typecheck.ts';

const HOSTILE = '<img src=x onerror=alert(1)>';

let browser: Browser;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser?.close());

/** The example game as `npm start` runs it, with two players. */
async function startGame() {
  const server = start(ROOT, [process.execPath, '--import', 'tsx', 'rooms/dev.ts'], {
    PORT: '0',
    HOST: '127.0.0.1',
    DATABASE_URL: scratchDatabase().url,
  });
  const [, link] = await server.printed(/Inspect at (\S+)\n/);
  onTestFinished(async () => void (await server.stop('SIGTERM')));
  const { origin, hash } = new URL(link);
  const players = [];
  for (const name of [HOSTILE, 'Ada']) {
    const player = await join(game, origin, 'arena', { options: { name }, datagrams: false });
    onTestFinished(() => player.leave());
    players.push(player);
  }
  return { server, link, origin, players, token: decodeURIComponent(hash.replace('#token=', '')) };
}

const textsOf = (page, selector) => expect.poll(() => page.locator(selector).allTextContents(), { timeout: 20_000 });

/** How many of a canvas's pixels have this colour of the style sheet. */
const pixelsOf = (page, canvas, name) =>
  page.locator(canvas).evaluate((element, property) => {
    const wanted = Number.parseInt(getComputedStyle(element).getPropertyValue(property).slice(1), 16);
    const { data } = element.getContext('2d').getImageData(0, 0, element.width, element.height);
    return data.filter((red, i) => i % 4 === 0 && (red << 16) + (data[i + 1] << 8) + data[i + 2] === wanted).length;
  }, `--${name}`);

describe('the inspector in Chromium', () => {
  it("shows the example game, and a player's markup as text", async () => {
    const { server, link, origin, players, token } = await startGame();
    const [hostile, ada] = players;
    ada.send(MoveTo, { x: 9, z: 6 });
    const { code } = await hostile.call(Buy, { item: 'sword' }).catch((refusal) => refusal);
    const { page, errors } = await openPage(browser, link);
    const requests = [];
    page.on('request', (request) => requests.push(`${request.url()} ${request.headers().referer}`));

    await textsOf(page, '#players button').toEqual([HOSTILE, 'Ada']);
    expect(page.url()).toBe(`${origin}/inspector/`);
    await textsOf(page, '#rooms option').toEqual([expect.stringContaining(`arena ${ada.roomId} · 2 connected`)]);
    await textsOf(page, '#tiles .tile').toContainEqual(expect.stringMatching(/^Saved\d+\.\d s agoaccounts only$/));
    await textsOf(page, '#refusals td').toEqual([expect.any(String), HOSTILE, code, 'Buy']);
    await textsOf(page, '#traffic td:first-child').toEqual(expect.arrayContaining(['Creature', 'position']));
    await expect.poll(() => pixelsOf(page, '#plot', 'accent')).toBeGreaterThan(0);
    const creatures = (await page.locator('#legend .archetype', { hasText: 'Creature' }).getAttribute('class')).split(
      ' ',
    );
    expect(await pixelsOf(page, '#map', creatures[1])).toBeGreaterThan(0);

    await page.getByRole('button', { name: 'Next entities' }).click();
    await textsOf(page, '#entities-page').toEqual(['Page 2']);
    await page.getByLabel('Search').fill('onerror');
    await textsOf(page, '#entities .id').toEqual([`#${hostile.player.netId}`]);
    await textsOf(page, '#entities .values span').toContain(`name=${HOSTILE}`);
    await page.locator('#entities .id').click();
    await textsOf(page, '#detail code').toContain(HOSTILE);

    await page.getByLabel('Search').fill('');
    await page.locator('#players button').first().click();
    await page.getByLabel('Owner or viewer').selectOption({ label: `Owned by ${HOSTILE}` });
    await textsOf(page, '#entities .archetype').toEqual(['Player', 'MainCharacter']);
    await textsOf(page, '#legend .faint').toEqual([`Dim: not seen by ${HOSTILE}`]);
    expect(await page.locator('main img').count()).toBe(0);

    await page.reload();
    await textsOf(page, '#players button').toEqual([HOSTILE, 'Ada']);
    await ada.leave();
    await textsOf(page, '#players button').toEqual([HOSTILE]);
    expect(errors).toEqual([]);
    expect(requests.length).toBeGreaterThan(10);
    expect(requests.filter((request) => request.includes(token) || !request.startsWith(origin))).toEqual([]);
    expect(server.output().split(token)).toHaveLength(2);
  });

  it('gives nothing until it has the token', async () => {
    const { origin, players, token } = await startGame();
    const { page, errors } = await openPage(browser, `${origin}/inspector`);
    const enter = async (text) => {
      await page.getByLabel('Token').fill(text);
      await page.getByRole('button', { name: 'Open' }).click();
    };
    await page.getByLabel('Token').waitFor();
    expect(errors).toEqual([]);
    await enter(`${token.slice(1)}é`);
    await textsOf(page, '#problem').toEqual(['That token is wrong.']);
    for (const secret of [players[0].roomId, 'Ada', 'Creature']) expect(await page.content()).not.toContain(secret);
    expect(await page.locator('main').isVisible()).toBe(false);
    await enter(` ${token} `);
    await textsOf(page, '#players button').toEqual([HOSTILE, 'Ada']);
  });
});
