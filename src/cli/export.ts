import { open, rm } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { Image } from '../room/images/image.ts';
import { imageOf } from '../storage/log/replay.ts';
import { type Command, CommandError, parse } from './command.ts';
import { notStored, withDatabase } from './stored/access.ts';
import { textOf } from './stored/image-text.ts';
import { ABOUT_NAMES, keyFrom, shown } from './stored/keys.ts';

/** Leaves a whole file, or none. */
async function writeNewFile(path: string, image: Image): Promise<void> {
  const file = await open(path, 'wx', 0o600);
  try {
    for (const lines of textOf(image)) await file.appendFile(`${lines}\n`);
    await file.sync();
  } catch (error) {
    await rm(path);
    throw error;
  } finally {
    await file.close();
  }
}

export const exportCommand: Command = {
  summary: 'Write a stored world or account as JSON',
  usage: `Usage: shapewire export <world|account> <name> [--out <file>]

Prints it as of its last commit. A server may be running.
${ABOUT_NAMES}

  --out <file>  Write a new file instead`,

  async run(args, terminal) {
    const { values, positionals } = parse(args, { out: { type: 'string' } });
    const { out } = values;
    const key = keyFrom(positionals);
    const image = await withDatabase(terminal, `export the ${shown(key)}`, { readOnly: true }, async (database) =>
      imageOf(key, await database.read(key)),
    );
    if (!image) throw notStored(key, terminal);
    if (out === undefined) {
      for (const lines of textOf(image)) terminal.print(lines);
      return 0;
    }
    await writeNewFile(resolve(terminal.cwd, out), image).catch(({ code, message }) => {
      throw new CommandError(code === 'EEXIST' ? `${out} exists already.` : `${out} could not be written: ${message}`);
    });
    terminal.print(`Wrote the ${shown(key)} to ${out}. Entities: ${image.entities.length}.`);
    return 0;
  },
};
