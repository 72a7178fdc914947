import { copyFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { run } from '../../src/cli/run.ts';

/** A folder that lasts until the test ends, and a SQLite file in it that is not there yet. */
export function scratchDatabase() {
  const folder = mkdtempSync(join(tmpdir(), 'shapewire-stored-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const path = join(folder, 'game.db');
  return { folder, path, url: `sqlite:${path}` };
}

export function copyOfFixture() {
  const database = scratchDatabase();
  copyFileSync(new URL('../fixtures/format-1/shapewire.db', import.meta.url), database.path);
  return database;
}

/** Runs the command line in this process. */
export const commandLine =
  (cwd: string, DATABASE_URL: string) =>
  async (...args: string[]) => {
    const printed = { output: '', errors: '' };
    const code = await run(args, {
      cwd,
      env: { DATABASE_URL },
      print: (line) => void (printed.output += `${line}\n`),
      printError: (line) => void (printed.errors += `${line}\n`),
    });
    return { code, ...printed };
  };
