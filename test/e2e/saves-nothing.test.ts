import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { run } from '../support/processes.ts';
import { scratchDatabase } from '../support/stored.ts';
import { ROOT } from '../support/typecheck.ts';

it.each(['', 'mysql://localhost/mine'])(
  'a game that saves nothing loads no driver and makes no file (DATABASE_URL=%s)',
  async (DATABASE_URL) => {
    const { folder } = scratchDatabase();
    const tsx = [join(ROOT, 'node_modules/.bin/tsx'), '--tsconfig', join(ROOT, 'tsconfig.json')];
    const env = { PORT: '0', HOST: '127.0.0.1', LOG_LEVEL: 'silent', DATABASE_URL };
    const output = await run(folder, [...tsx, join(ROOT, 'test/support/programs/saves-nothing.ts')], env);
    expect(JSON.parse(output)).toEqual([[], ['libsql', 'pg']]);
    expect(readdirSync(folder)).toEqual([]);
  },
);
