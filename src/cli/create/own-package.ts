import { existsSync } from 'node:fs';
import { cp, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { CommandError } from '../command.ts';
import { npm } from './npm.ts';

/** A checkout, or the folder that npm installed. */
export const PACKAGE_ROOT: string = dirname(createRequire(import.meta.url).resolve('shapewire/package.json'));

/** The tarball of the Shapewire that is running. */
export async function packOwnPackage(env: NodeJS.ProcessEnv): Promise<Uint8Array> {
  // npm would run `prepare`, which starts by deleting dist. So it packs a copy that has no scripts.
  const { scripts: _, ...manifest } = JSON.parse(await readFile(join(PACKAGE_ROOT, 'package.json'), 'utf8'));
  if (!existsSync(join(PACKAGE_ROOT, manifest.bin.shapewire)))
    throw new CommandError(`Shapewire is not built. Run npm run build in ${PACKAGE_ROOT} first.`);
  const copy = await mkdtemp(join(tmpdir(), 'shapewire-'));
  try {
    for (const name of [...manifest.files, 'README.md', 'LICENSE'])
      await cp(join(PACKAGE_ROOT, name), join(copy, name), { recursive: true });
    await writeFile(join(copy, 'package.json'), JSON.stringify(manifest, null, 2));
    await npm('pack --pack-destination .', copy, env);
    return await readFile(join(copy, `${manifest.name}-${manifest.version}.tgz`));
  } finally {
    await rm(copy, { recursive: true, force: true });
  }
}
