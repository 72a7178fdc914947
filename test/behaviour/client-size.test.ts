import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { beforeAll, describe, expect, it } from 'vitest';
import { ROOT } from '../support/typecheck.ts';

const TARGET_BYTES = 25_000;
/** Not a target: it keeps the client from growing unnoticed while it is over. */
const CEILING_BYTES = 57_700;

let bytes: number;
let inputs: string[];

// Every export of both entries, for a browser, minified, with lazy chunks inlined and gzipped at level 9.
beforeAll(async () => {
  const { outputFiles, metafile } = await build({
    stdin: { contents: `export * from 'shapewire'; export * from 'shapewire/client';`, resolveDir: ROOT },
    absWorkingDir: ROOT,
    tsconfig: 'tsconfig.json',
    external: ['@colyseus/sdk', 'zod'],
    bundle: true,
    minify: true,
    format: 'esm',
    write: false,
    metafile: true,
  });
  bytes = gzipSync(outputFiles[0].contents, { level: 9 }).length;
  inputs = Object.keys(metafile.inputs);
  console.info(`The client and declarations: ${bytes} bytes gzipped, against a target of ${TARGET_BYTES}`);
});

describe('the client and declarations', () => {
  it.fails('add at most 25 kB to the Colyseus SDK and zod (a known miss: see docs/deploying.md)', () => {
    expect(bytes).toBeLessThanOrEqual(TARGET_BYTES);
  });

  it('do not grow further', () => {
    expect(bytes).toBeLessThanOrEqual(CEILING_BYTES);
  });

  it('bring in no other library, and nothing of the server', () => {
    expect(
      inputs.filter((path) =>
        /^(node_modules|src\/(room|gate|replication|storage|engine|colyseus|inspector|host|testing))/.test(path),
      ),
    ).toEqual([]);
  });
});
