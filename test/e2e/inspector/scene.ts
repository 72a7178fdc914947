import { join } from 'shapewire/client';
import { expect, onTestFinished } from 'vitest';
import { startServer } from '../../support/processes.ts';
import { scratchDatabase } from '../../support/stored.ts';
import { ROOT } from '../../support/typecheck.ts';
import { game } from './game.ts';

export const TOKEN = 'k3+Jq9/xT7w%Lm2vB8zR';
/** A part of it that no URL encodes, and too long to turn up in a random id. */
export const TOKEN_PART = 'Lm2vB8zR';
export const PATIENT = { timeout: 30_000 };

export const linkTo = (url: string) => `${url}/inspector/#token=${encodeURIComponent(TOKEN)}`;

/** A process with the game of this folder, and with the inspector unless `env` says otherwise. */
export const startMoor = (env = {}) =>
  startServer(ROOT, [process.execPath, '--import', 'tsx', 'test/e2e/inspector/server.ts'], {
    PORT: '0',
    HOST: '127.0.0.1',
    DRAIN_SECONDS: '0',
    INSPECTOR_TOKEN: TOKEN,
    DATABASE_URL: 'REDIS_URL' in env ? '' : scratchDatabase().url,
    ...env,
  });

export async function joinMoor({ url }, name: string, { built = game, ...settings } = {}) {
  const log = { warn() {}, error() {} };
  const client = await join(built, url, 'moor', { options: { name }, datagrams: false, log, ...settings });
  onTestFinished(() => client.leave());
  return client;
}

export const textsOf = (page, selector: string) => expect.poll(() => page.locator(selector).allTextContents(), PATIENT);

export const click = (page, name: string) => page.getByRole('button', { name, exact: true }).first().click();

export async function tickOf(page): Promise<number> {
  return Number((await page.locator('.tile b').first().textContent()).replaceAll(',', ''));
}

/** Waits until the page is live, and has shown a later tick than it does now. */
export async function expectLive(page): Promise<void> {
  const tick = await tickOf(page);
  await expect.poll(() => tickOf(page), PATIENT).toBeGreaterThan(tick);
  await textsOf(page, '#standing').toEqual(['Live']);
}
