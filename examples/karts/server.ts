import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { serve } from 'shapewire/server';
import { Match } from './match.ts';

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

await build({
  entryPoints: [here('page/main.ts'), here('page/style.css'), here('page/index.html')],
  loader: { '.html': 'copy' },
  outdir: here('dist'),
  bundle: true,
  format: 'esm',
  minify: true,
});

const { url } = await serve({ rooms: { match: Match }, publicDir: here('dist') });
console.log(`Play at ${url}`);
