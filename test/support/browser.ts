import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, type BrowserContext, chromium, type Page } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser'];

/** Chromium talks to nothing but the pages under test. */
const FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The program that CHROMIUM names, by path or by name, or else the Chromium on PATH. */
export function findChromium(): string {
  const setting = process.env.CHROMIUM?.trim();
  const folders = (process.env.PATH ?? '').split(delimiter);
  const found = (setting ? [setting] : NAMES)
    .flatMap((name) => (/[\\/]/.test(name) ? [name] : folders.map((folder) => join(folder, name))))
    .find(isProgram);
  if (found) return found;
  throw new Error(
    setting
      ? `CHROMIUM is "${setting}", which is not a program`
      : 'These tests need Chromium. Install it (apt-get install chromium), or set CHROMIUM to its path.',
  );
}

export function launchBrowser(extraFlags: readonly string[] = []): Promise<Browser> {
  return chromium.launch({ executablePath: findChromium(), args: [...FLAGS, ...extraFlags] });
}

export interface OpenPage {
  readonly page: Page;
  /** Console errors, uncaught exceptions and dialogs, so far. A CSP violation is a console error. */
  readonly errors: string[];
}

/** Given a browser, the page has its own storage; given a context, it is another tab of that context. */
export async function openPage(parent: Browser | BrowserContext, url: string): Promise<OpenPage> {
  const page = await parent.newPage();
  const errors: string[] = [];
  page.on('console', (message) => {
    if (message.type() === 'error') errors.push(`${message.text()} (${message.location().url})`);
  });
  page.on('pageerror', (error) => errors.push(error.stack ?? error.message));
  page.on('dialog', (dialog) => {
    errors.push(`a dialog opened: ${dialog.message()}`);
    void dialog.dismiss();
  });
  await page.goto(url);
  return { page, errors };
}
