import { cp } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const demo = fileURLToPath(new URL('../demo', import.meta.url));

/** Puts the example game's page in a folder, ready to serve. */
export async function buildPage(outdir: string): Promise<void> {
  await cp(demo, outdir, { recursive: true, filter: (path) => !path.endsWith('.ts') });
  await build({ entryPoints: [`${demo}/main.ts`], outdir, bundle: true, format: 'esm', minify: true, sourcemap: true });
}
