import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { launchBrowser, openPage } from '../support/browser.ts';
import { startServer } from '../support/processes.ts';
import { ROOT } from '../support/typecheck.ts';

const SIZES = { desktop: { width: 1100, height: 720 }, phone: { width: 360, height: 700 } };
const SHOTS = join(ROOT, 'test-results/cards');
const eventually = (read) => expect.poll(read, { timeout: 30_000 });

let browser: Browser;
beforeAll(async () => {
  mkdirSync(SHOTS, { recursive: true });
  browser = await launchBrowser();
});
afterAll(() => browser?.close());

/** With React's development build, in which StrictMode runs each effect twice. */
async function serveCards(): Promise<string> {
  const command = [process.execPath, '--import', 'tsx', 'examples/cards/server.ts'];
  return (await startServer(ROOT, command, { PORT: '0', HOST: '127.0.0.1', NODE_ENV: 'development' })).url;
}

async function visit(url: string, name: string, size: keyof typeof SIZES) {
  const context = await browser.newContext({ viewport: SIZES[size] });
  onTestFinished(() => context.close());
  const { page, errors } = await openPage(context, url);
  await page.getByLabel('Your name').fill(name);
  const items = (list: string) => page.getByRole('list', { name: list }).getByRole('listitem');
  return {
    page,
    errors,
    items,
    click: (name: string) => page.getByRole('button', { name, exact: true }).click(),
    sees: (text: string | RegExp) => page.getByText(text).waitFor(),
    names: (list: string) => items(list).locator('strong').allTextContents(),
    cards: () => items('Your cards').allTextContents(),
    async shoot(scene: string) {
      await page.screenshot({ path: join(SHOTS, `${scene}-${size}.png`) });
      expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(SIZES[size].width);
    },
  };
}

/** Plays a card that fits, or else draws. Returns how the others are told of it. */
async function move(page: Page): Promise<string> {
  await page.getByText('Your turn').waitFor();
  const card = page.locator('button.card:enabled').first();
  const label = (await card.count()) > 0 ? await card.textContent() : undefined;
  await (label ? card : page.getByRole('button', { name: 'Draw' })).click();
  if (label?.startsWith('8')) await page.getByRole('button', { name: 'Call ♥' }).click();
  return label ? `played ${label}` : 'drew a card';
}

it('a public table is listed, played, watched, resumed after a reload and left', async () => {
  const url = await serveCards();
  const [ann, bob, cy] = [
    await visit(url, '<b>Ann</b>', 'desktop'),
    await visit(url, 'Bob', 'phone'),
    await visit(url, 'Cy', 'desktop'),
  ];
  await bob.sees('None yet');
  await ann.click('New table');
  await eventually(() => bob.names('Open tables')).toEqual(['<b>Ann</b>']);
  await bob.shoot('lobby');
  await bob.click('Sit down');
  await eventually(() => cy.names('Open tables')).toEqual(['<b>Ann</b>, Bob']);
  await cy.shoot('lobby');
  await cy.click('Watch');
  await cy.sees('You are watching');

  await eventually(bob.cards).toHaveLength(5);
  expect([await cy.names('Players'), await cy.cards()]).toEqual([['<b>Ann</b>', 'Bob'], []]);
  await ann.shoot('table');
  await cy.sees(`<b>Ann</b> ${await move(ann.page)}`);
  await bob.sees('Your turn');
  await bob.shoot('table');
  await cy.sees(`Bob ${await move(bob.page)}`);

  // One made the table and one joined it by its id. Each gets the same hand back, and no second seat.
  for (const player of [ann, bob]) {
    await player.sees(/Your turn|Ann<\/b> to play/);
    const [hand, link] = [await player.cards(), player.page.url()];
    await player.page.reload();
    // On a slow machine the room may draw for them meanwhile.
    await eventually(async () => (await player.cards()).slice(0, hand.length)).toEqual(hand);
    expect([player.page.url(), await player.names('Players')]).toEqual([link, ['<b>Ann</b>', 'Bob']]);
  }

  await ann.click('Leave');
  await bob.sees('You win the round');
  await eventually(() => ann.names('Open tables')).toEqual(['Bob']);
  await bob.page.goBack();
  await cy.click('Leave');
  await ann.sees('None yet');
  expect([ann, bob, cy].flatMap(({ errors }) => errors)).toEqual([]);
});

it('a private table is in no list, and its link works until it closes', async () => {
  const url = await serveCards();
  const ann = await visit(url, 'Ann', 'phone');
  await ann.click('New private table');
  const link = await ann.page.getByLabel('Only those who have this link').inputValue();
  const bob = await visit(link, ' ', 'phone');
  await bob.shoot('invitation');
  await bob.click('Sit down');
  await eventually(() => ann.names('Players')).toEqual(['Ann', 'Guest-1']);
  await ann.shoot('private');

  // A list that has this later table would have the private one too.
  const cy = await visit(url, 'Cy', 'desktop');
  await cy.click('New table');
  await bob.click('Leave');
  await eventually(() => bob.names('Open tables')).toEqual(['Cy']);
  expect([ann, bob, cy].flatMap(({ errors }) => errors)).toEqual([]);

  await ann.click('Leave');
  await ann.sees('Cy');
  await bob.page.goto(link);
  await bob.click('Sit down');
  await bob.sees('This table has closed');
});
