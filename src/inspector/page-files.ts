// In the package, this module is replaced by one that holds its result: see pack-page.ts.
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const PAGE = fileURLToPath(new URL('page/', import.meta.url));

async function bundle(entry: string, banner = ''): Promise<string> {
  const { outputFiles } = await build({
    entryPoints: [join(PAGE, entry)],
    bundle: true,
    minify: true,
    format: 'esm',
    target: 'es2022',
    jsx: 'automatic',
    banner: { js: banner },
    write: false,
  });
  return outputFiles[0].text;
}

/** The page's files by name, built from their source. */
export async function pageFiles(): Promise<Record<string, string>> {
  const preact = dirname(createRequire(import.meta.url).resolve('preact/package.json'));
  const licence = await readFile(join(preact, 'LICENSE'), 'utf8');
  return {
    'index.html': await readFile(join(PAGE, 'index.html'), 'utf8'),
    'icon.svg': await readFile(join(PAGE, 'icon.svg'), 'utf8'),
    'main.js': await bundle('main.tsx', `/*! This file includes Preact.\n\n${licence}*/`),
    'style.css': await bundle('style.css'),
  };
}
