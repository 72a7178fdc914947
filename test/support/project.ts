import { cpSync, existsSync, mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { run } from './processes.ts';
import { ROOT } from './typecheck.ts';

/** Outside the checkout, so that nothing in it finds the checkout's node_modules. */
export const outsideFolder = (): string => realpathSync(mkdtempSync(join(tmpdir(), 'shapewire-')));

/** What a clone would hold if the work tree were committed now. */
export async function copyProject(to: string): Promise<void> {
  const listed = await run(ROOT, ['git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  for (const file of listed.split('\0'))
    if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(to, file));
}

export const QUICK_NPM = { npm_config_prefer_offline: 'true', npm_config_audit: 'false', npm_config_fund: 'false' };
