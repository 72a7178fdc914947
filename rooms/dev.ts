import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { serve } from 'shapewire/server';
import { rooms } from './arena.ts';
import { buildPage } from './build-page.ts';

const publicDir = mkdtempSync(join(tmpdir(), 'shapewire-page-'));
process.once('exit', () => rmSync(publicDir, { recursive: true, force: true }));
await buildPage(publicDir);

const { url, inspectorUrl } = await serve({
  rooms,
  publicDir,
  env: { DRAIN_SECONDS: '2', INSPECTOR_TOKEN: randomBytes(24).toString('base64url'), ...process.env },
});
console.log(`Play at ${url}`);
if (inspectorUrl) console.log(`Inspect at ${inspectorUrl}`);
