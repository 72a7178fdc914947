// What a player downloads: a page's whole script, bundled for a browser, minified, and gzipped at level 9.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { expect, it } from 'vitest';
import { ROOT } from '../support/typecheck.ts';

const MOST_BYTES = 70_000;

async function weigh(name: string, contents: string) {
  const { outputFiles, metafile } = await build({
    stdin: { contents, loader: 'ts', resolveDir: ROOT },
    absWorkingDir: ROOT,
    tsconfig: 'tsconfig.json',
    bundle: true,
    minify: true,
    format: 'esm',
    write: false,
    metafile: true,
  });
  const bytes = gzipSync(outputFiles[0].contents, { level: 9 }).length;
  console.info(`${name}: ${bytes} bytes gzipped`);
  const [{ inputs }] = Object.values(metafile.outputs);
  return { bytes, files: Object.keys(inputs).filter((file) => inputs[file].bytesInOutput > 0) };
}

const readme = readFileSync(join(ROOT, 'README.md'), 'utf8');
const example = (file: string) => readme.split(`// ${file}\n`)[1].split('```')[0];
const README_GAME = example('shapes.ts') + example('client.ts').replace(/.*shapes.ts';/, '');

it("the README's game weighs at most 70 kB in all", async () => {
  const { bytes } = await weigh("The README's game", README_GAME);
  await weigh(
    'A plain Colyseus client',
    `import { Callbacks, Client } from '@colyseus/sdk';
    Callbacks.get(await new Client().joinOrCreate('mine')).listen('balance', console.log);`,
  );
  expect(bytes).toBeLessThanOrEqual(MOST_BYTES);
});

it('no export brings a library into a page, or anything of the server', async () => {
  const { files } = await weigh('Every export', `export * from 'shapewire'; export * from 'shapewire/client';`);
  const foreign = /^(node_modules|src\/(room|gate|replication|storage|engine|colyseus|inspector|host|testing))/;
  expect(files.filter((file) => foreign.test(file))).toEqual(['node_modules/ws/browser.js']);
});
