import { build } from 'esbuild';
import { buildPage } from './build-page.ts';

await buildPage('build/public');
await build({
  entryPoints: ['rooms/main.ts'],
  outdir: 'build',
  bundle: true,
  platform: 'node',
  format: 'esm',
  sourcemap: true,
  packages: 'external',
  // As in any game, the library is imported and not bundled. The name resolves to dist.
  external: ['shapewire'],
});
