import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { serve } from 'shapewire/server';
import { Eights } from './eights.ts';
import { Lobby } from './lobby.ts';

const publicDir = mkdtempSync(join(tmpdir(), 'shapewire-cards-'));
process.once('exit', () => rmSync(publicDir, { recursive: true, force: true }));
await build({
  entryPoints: ['index.html', 'style.css', 'main.tsx'].map((file) => join(import.meta.dirname, 'page', file)),
  loader: { '.html': 'copy' },
  outdir: publicDir,
  bundle: true,
  format: 'esm',
  // This also chooses React's production build.
  minify: process.env.NODE_ENV === 'production',
});

const { url } = await serve({ rooms: { eights: Eights, lobby: Lobby }, publicDir });
console.log(`Dealing at ${url}`);
