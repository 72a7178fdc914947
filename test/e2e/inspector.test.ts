import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { launchBrowser, openPage } from '../support/browser.ts';
import { openPlainTab } from '../support/plain-tab.ts';
import { freePort } from '../support/processes.ts';
import { Buy, build, Chest, Cull, Fumble } from './inspector/game.ts';
import {
  click,
  expectLive,
  joinMoor,
  linkTo,
  PATIENT,
  startMoor,
  TOKEN,
  TOKEN_PART,
  textsOf,
  tickOf,
} from './inspector/scene.ts';

const HOSTILE = '<img src=x onerror=alert(1)>';

let browser: Browser;
let debuggingPort: number;
beforeAll(async () => {
  debuggingPort = await freePort();
  browser = await launchBrowser([`--remote-debugging-port=${debuggingPort}`]);
});
afterAll(() => browser?.close());

async function open(url: string, options = {}) {
  const context = await browser.newContext(options);
  onTestFinished(() => context.close());
  return openPage(context, url);
}

/** How many of a canvas's pixels have this colour of the style sheet. */
const pixelsOf = (page, canvas, name) =>
  page.locator(canvas).evaluate((element, property) => {
    const wanted = Number.parseInt(getComputedStyle(element).getPropertyValue(property).slice(1), 16);
    const { data } = element.getContext('2d').getImageData(0, 0, element.width, element.height);
    return data.filter((red, i) => i % 4 === 0 && (red << 16) + (data[i + 1] << 8) + data[i + 2] === wanted).length;
  }, `--${name}`);

describe('the inspector in Chromium', () => {
  it("shows each part of a room, and a player's markup as text", async () => {
    const server = await startMoor();
    const older = build(6, 12);
    const hostile = await joinMoor(server, HOSTILE, { built: older.game });
    await joinMoor(server, 'Ada');
    for (const message of [Buy, Fumble]) await hostile.call(message, { item: HOSTILE }).catch(() => {});
    const { page, errors } = await open(linkTo(server.url));
    const requests = [];
    page.on('request', (request) => requests.push(`${request.url()} ${request.headers().referer}`));

    await textsOf(page, '#players td button').toEqual([HOSTILE, 'Ada']);
    expect(page.url()).toBe(`${server.url}/inspector/`);
    await textsOf(page, '#controls option').toEqual([`moor ${hostile.roomId} · 2 connected`]);
    await textsOf(page, '.tile').toEqual(
      expect.arrayContaining([
        expect.stringMatching(/^Saved\d+\.\d s agomoor$/),
        `Errors1RangeError: No pocket for ${HOSTILE}`,
        'Players20 backed up, 1 on other versions',
        'Entities472 inside others',
      ]),
    );
    await page.locator('#errors summary').click();
    expect(await page.locator('#errors pre').innerText()).toMatch(/RangeError.*\n +at .*dropIt.*server\.ts/);
    await textsOf(page, '#builds td:not(.wide)').toEqual([
      "version 7, the room's",
      '1 player',
      'version 6',
      '1 player',
    ]);
    await textsOf(page, '#players td .warning').toEqual([' · version 6']);
    await textsOf(page, '#commits .figures div').toContainEqual(expect.stringMatching(/^Landed[1-9]/));
    await textsOf(page, '#traffic td:first-child').toEqual(expect.arrayContaining(['Wolf', 'position']));
    const wolves = await page.locator('#map .archetype', { hasText: 'Wolf' }).getAttribute('class');
    for (const [panel, colour] of Object.entries({ ticks: 'accent', commits: 'accent', map: wolves.split(' ')[1] }))
      await expect.poll(() => pixelsOf(page, `#${panel} canvas`, colour), PATIENT).toBeGreaterThan(0);

    const walk = hostile.predict(older.Walk);
    const walking = setInterval(() => walk.update({ ahead: true }), 16);
    onTestFinished(() => clearInterval(walking));
    await textsOf(page, '#mismatches li').toEqual([
      expect.stringMatching(/×positionpredicted {"x":.* and was {"x":.*Walk/),
    ]);
    clearInterval(walking);

    await page.getByLabel('Search').fill('name = <IMG src=x onerror=alert(1)>');
    await textsOf(page, '#entities .found').toEqual([`name="${HOSTILE}"`]);
    await page.locator('#entities .id').click();
    await textsOf(page, '#detail .value').toContain(`"${HOSTILE}"`);
    await page.getByLabel('Search').fill('');
    await click(page, HOSTILE);
    await page.getByLabel('Owner or viewer').selectOption({ label: `Owned by ${HOSTILE}` });
    await textsOf(page, '#entities .archetype').toEqual(['Player', 'MainCharacter']);
    await textsOf(page, '#map footer .faint').toEqual([`Dim: not seen by ${HOSTILE}`]);
    expect(await page.locator('main img').count()).toBe(0);

    await hostile.leave();
    await textsOf(page, '#filters option:checked').toContain(`Owned by ${HOSTILE}, who has left`);
    await textsOf(page, '#detail .empty').toEqual(['This entity has been deleted.']);
    await page.reload();
    await textsOf(page, '#players td button').toEqual(['Ada']);
    await textsOf(page, '#refusals li:last-child bdi').toEqual([
      'tooPoor',
      `You cannot afford ${HOSTILE}`,
      HOSTILE,
      'Buy',
    ]);
    expect(errors).toEqual([]);
    expect(requests.length).toBeGreaterThan(10);
    expect(requests.filter((request) => request.includes(TOKEN_PART) || !request.startsWith(server.url))).toEqual([]);
    expect(server.output()).not.toContain(TOKEN_PART);
  });

  it('finds, pages and opens entities by touch on a phone, as the server and as a client has them', async () => {
    const server = await startMoor();
    const ada = await joinMoor(server, 'Ada');
    const phone = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };
    const { page, errors } = await open(linkTo(server.url), phone);
    const tap = (name) => page.getByRole('button', { name, exact: true }).first().tap();
    const search = page.getByLabel('Search');
    const shown = (field) => textsOf(page, `#entities .values span:has(i:text-is("${field}="))`);

    await tap('Next entities');
    await textsOf(page, '#entities nav span').toEqual(['Page 2']);
    await search.fill('health = 60');
    await shown('health').toEqual(['health=60']);
    await search.fill('0.9996');
    await shown('health').toEqual(['health=0.9996']);
    await search.fill('wolf');
    await textsOf(page, '#entities .archetype').toHaveLength(15);
    await tap('Next entities');
    await shown('health').toContain('health=115');
    await tap('Next entities');
    await shown('health').toContain('health=139');
    await ada.call(Cull, { keep: 2 });
    await shown('health').toEqual(['health=60', 'health=600']);

    await search.fill('chest');
    await tap('contains 2');
    await shown('cut').toEqual(['cut="rose"', 'cut="pear"']);
    const [chest] = ada.world.query(Chest);
    await tap(`Chest #${chest.netId}`);
    await textsOf(page, '#detail .value').toEqual(expect.arrayContaining(['4321', '777', '0.3333']));
    const { y, height } = await page.locator('#detail').boundingBox();
    expect([y > 100, Math.round(y + height)]).toEqual([true, 740]);

    await tap('Ada');
    await page.getByLabel('Owner or viewer').selectOption({ label: 'Seen by Ada' });
    await search.fill(`#${chest.netId}`);
    await textsOf(page, '.lens bdi').toEqual(['Ada', 'Ada']);
    await textsOf(page, '#detail .value').toEqual([`(${chest.position.x}, ${chest.position.y})`, `${chest.wear}`]);
    await shown('wear').toEqual([`wear=${chest.wear}`]);
    await textsOf(page, '#entities i').toEqual(['position=', 'wear=']);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    expect(errors).toEqual([]);
  });

  it('gives nothing until it has the token, or the link that holds it', async () => {
    const server = await startMoor();
    const { roomId } = await joinMoor(server, 'Ada');
    const { page, errors } = await open(`${server.url}/inspector`);
    const enter = async (text) => {
      await page.getByLabel('Token').fill(text);
      await click(page, 'Open');
    };
    await page.getByLabel('Token').waitFor();
    expect(errors).toEqual([]);
    await enter(`${TOKEN.slice(1)}é`);
    await textsOf(page, '[role=alert]').toEqual(['That token is wrong.']);
    for (const secret of [roomId, 'Ada', 'Wolf']) expect(await page.content()).not.toContain(secret);
    const link = linkTo(server.url);
    for (const typed of [` ${TOKEN} `, link, `Inspect at ${link} `, `${server.url}/inspector/#token=${TOKEN}`]) {
      await enter(typed);
      await textsOf(page, '#players td button').toEqual(['Ada']);
      await page.evaluate(() => sessionStorage.clear());
      await page.reload();
    }
  });
});

describe("the inspector's word on how current it is", () => {
  it('holds still when paused, with real rates, and never leaves a room in silence', async () => {
    const server = await startMoor();
    const { page } = await open(linkTo(server.url));
    await textsOf(page, '.notice h2').toEqual(['No room is running']);
    const ada = await joinMoor(server, 'Ada');
    const isSending = () => textsOf(page, '.tile').toContainEqual(expect.stringMatching(/^Sent[1-9][\d.]* k?B\/s/));
    await isSending();
    await click(page, 'Pause');
    await textsOf(page, '#standing').toEqual(['Paused']);
    const tick = await tickOf(page);
    await page.getByLabel('Search').fill('rose');
    await textsOf(page, '#entities .archetype').toEqual(['Gem']);
    await textsOf(page, '.held').toEqual([expect.stringMatching(/^([2-9]|\d\d+) s old$/)]);
    expect(await tickOf(page)).toBe(tick);
    await click(page, 'Refresh');
    await expect.poll(() => tickOf(page), PATIENT).toBeGreaterThan(tick);
    await isSending();

    await click(page, 'Resume');
    await expectLive(page);
    await ada.leave();
    await textsOf(page, '#problem b').toEqual(['This room has closed.']);
    await click(page, 'Pause');
    const bob = await joinMoor(server, 'Bob');
    const { roomId } = bob;
    await textsOf(page, '#problem button').toEqual([`Open moor ${roomId}`]);
    await textsOf(page, '#standing, #controls option:checked').toEqual(['Closed', `moor ${ada.roomId}`]);
    await click(page, `Open moor ${roomId}`);
    await textsOf(page, '#players td button').toEqual(['Bob']);
    await isSending();
    await textsOf(page, '#standing, #problem').toEqual(['Paused']);
    await bob.leave();
    await textsOf(page, '#standing, #problem b').toEqual(['Closed', 'This room has closed.']);
  });

  it('asks for nothing in a hidden tab, and is not Live on its return until it has news', async () => {
    const server = await startMoor();
    await joinMoor(server, 'Ada');
    const other = await openPlainTab(debuggingPort, 'about:blank');
    const { send, evaluate } = await openPlainTab(debuggingPort, linkTo(server.url));
    const holds = (expression: string) => expect.poll(() => evaluate(expression).catch(String), PATIENT);
    const standing = "document.getElementById('standing')?.textContent";
    await holds(standing).toBe('Live');
    await other.send('Page.bringToFront');
    await holds(`[document.hidden, ${standing}]`).toEqual([true, 'Paused']);
    await evaluate(`{
      const real = fetch;
      window.hiddenAt = Date.now();
      window.asked = 0;
      window.fetch = (...args) => (asked++, real(...args));
      window.labels = [];
      new MutationObserver(() => labels.push(${standing})).observe(document.getElementById('standing'), { attributes: true });
    }`);
    // An answer is fresh for three seconds.
    await holds('Date.now() - hiddenAt').toBeGreaterThan(3000);
    expect(await evaluate('asked')).toBe(0);

    server.signal('SIGSTOP');
    await send('Page.bringToFront');
    await holds('labels').toEqual(['Loading', 'Stale']);
    server.signal('SIGCONT');
    await holds(standing).toBe('Live');
  });

  it('is Stale while the server hangs, is gone or has no inspector', async () => {
    const server = await startMoor();
    await joinMoor(server, 'Ada');
    const { page } = await open(linkTo(server.url));
    const isStale = (cause: RegExp) =>
      textsOf(page, '#standing, #problem').toEqual(['Stale', expect.stringMatching(cause)]);
    await expectLive(page);
    server.signal('SIGSTOP');
    await isStale(/^The server has not answered for \d+ s\. What is shown is \d+ s old\.$/);
    server.signal('SIGCONT');
    await expectLive(page);

    await server.stop('SIGKILL');
    await isStale(/^The server cannot be reached/);
    const PORT = new URL(server.url).port;
    const without = await startMoor({ PORT, INSPECTOR_TOKEN: '' });
    await isStale(/^The server answers, but has no inspector/);
    await without.stop('SIGKILL');
    await startMoor({ PORT, INSPECTOR_TOKEN: 'another-token-0123456789' });
    await textsOf(page, '[role=alert]').toEqual([expect.stringContaining('no longer takes that token')]);
    expect(await page.content()).not.toContain('Ada');
  });
});
