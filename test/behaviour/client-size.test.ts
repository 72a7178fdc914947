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

const plain = await weigh("The README's game", README_GAME);

it("the README's game weighs at most 70 kB in all", async () => {
  await weigh(
    'A plain Colyseus client',
    `import { Callbacks, Client } from '@colyseus/sdk';
    Callbacks.get(await new Client().joinOrCreate('mine')).listen('balance', console.log);`,
  );
  expect(plain.bytes).toBeLessThanOrEqual(MOST_BYTES);
});

it('only fromSchema brings a library into a page, and nothing brings anything of the server', async () => {
  const names = Object.keys(await import('shapewire')).filter((name) => name !== 'fromSchema');
  const { files } = await weigh(
    'Every export',
    `export { ${names} } from 'shapewire'; export * from 'shapewire/client';`,
  );
  const foreign = /^(node_modules|src\/(room|gate|replication|storage|engine|colyseus|inspector|host|testing))/;
  expect(files.filter((file) => foreign.test(file))).toEqual(['node_modules/ws/browser.js']);
});

it.for([
  ['input', /prediction\//, /making\/|physics\//],
  ['predicted', /making\//, /physics\//],
  ['physics', /physics\//, /making\//],
] as const)('only a page that uses %s carries it', async ([name, own, others]) => {
  const used = [...new Set(['input', name])];
  const { files } = await weigh(`With ${used}`, `${README_GAME} export { ${used} } from 'shapewire';`);
  const has = (list: string[], pattern: RegExp) => list.some((file) => pattern.test(file));
  expect([has(files, own), has(files, others), has(plain.files, own)]).toEqual([true, false, false]);
});
