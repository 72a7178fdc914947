import { copyFile, mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { type Command, CommandError, parse } from './command.ts';
import { emptyFolderAt, packageNameOf, wayTo } from './create/folder.ts';
import { npm } from './create/npm.ts';
import { PACKAGE_ROOT, packOwnPackage } from './create/own-package.ts';
import { printable } from './text.ts';

const STARTER = join(PACKAGE_ROOT, 'examples/starter');

async function writeProject(folder: string, tarball: Uint8Array): Promise<void> {
  const manifest = JSON.parse(await readFile(join(STARTER, 'package.json'), 'utf8'));
  const vendored = join(folder, manifest.dependencies.shapewire.replace('file:', ''));
  await mkdir(dirname(vendored), { recursive: true });
  await writeFile(vendored, tarball);
  for (const entry of await readdir(STARTER, { withFileTypes: true })) {
    // npm leaves a .gitignore out of a package, so the starter spells it with an underscore.
    if (entry.isFile()) await copyFile(join(STARTER, entry.name), join(folder, entry.name.replace(/^_/, '.')));
  }
  manifest.name = packageNameOf(folder);
  await writeFile(join(folder, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`);
}

export const create: Command = {
  summary: 'Make a new game, with a page, a test and a Dockerfile',
  usage: `Usage: shapewire create <folder> [--no-install]

Writes a small game into a new or empty folder, and runs npm install there. The project keeps this very Shapewire in
vendor/, so it works wherever it is moved or built.

  --no-install  Only write the files`,

  async run(args, { cwd, env, print }) {
    const { positionals, values } = parse(args, { 'no-install': { type: 'boolean' } });
    const folder = await emptyFolderAt(positionals, cwd);
    await writeProject(folder, await packOwnPackage(env)).catch((error) => {
      throw new CommandError(`The project could not be written: ${printable(error.message)}`);
    });
    print(`Made ${printable(folder)}`);
    if (!values['no-install']) {
      print('Installing its packages…');
      await npm('install --include=dev', folder, env).catch((error) => {
        throw new CommandError(
          `${error.message}\n\nThe project is written. Run npm install in it once that is mended.`,
        );
      });
    }
    const steps = [wayTo(folder, cwd), values['no-install'] && 'npm install', 'npm run dev'];
    print(['', 'To play:', ...steps.flatMap((step) => (step ? `  ${step}` : []))].join('\n'));
    return 0;
  },
};
