// The build's last step. The package gets the finished page as a module, so serving it needs no bundler, no Preact
// and no folder beside the code, which a game's own bundler would leave behind.
import { rm, writeFile } from 'node:fs/promises';
import { pageFiles } from './page-files.ts';

const module = new URL('../../dist/src/inspector/page-files.js', import.meta.url);
await writeFile(module, `export const pageFiles = async () => (${JSON.stringify(await pageFiles())});\n`);
await rm(new URL('page-files.js.map', module));
