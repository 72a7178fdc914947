import { resolve } from 'node:path';
import type { Image } from '../room/images/image.ts';
import type { Kind } from '../storage/database.ts';
import { type Command, CommandError, parse } from './command.ts';
import { isThere, overwrite, placeOf, withDatabase } from './stored/access.ts';
import { checkImageOf } from './stored/image-checks.ts';
import { ABOUT_NAMES, keyFrom, shown } from './stored/keys.ts';
import { printable, readText } from './text.ts';

async function readImage(cwd: string, file: string, kind: Kind): Promise<Image> {
  try {
    return checkImageOf(kind, JSON.parse(await readText(resolve(cwd, file))));
  } catch (error) {
    const problem = `${error instanceof SyntaxError ? 'It is not JSON: ' : ''}${(error as Error).message}`;
    throw new CommandError(`Nothing was imported from ${file}. ${printable(problem.replace(/\s+/g, ' '))}`);
  }
}

export const importCommand: Command = {
  summary: 'Store a world or an account from a file that export wrote',
  usage: `Usage: shapewire import <world|account> <name> <file> [--replace]

Checks the whole file, and stores it in one commit. No room may have it open, and a server that uses SQLite must be stopped.
${ABOUT_NAMES}

  --replace  Overwrite what is stored under that name, even if it is damaged`,

  async run(args, terminal) {
    const { values, positionals } = parse(args, { replace: { type: 'boolean' } });
    if (positionals.length < 3) throw new CommandError('Give three things: "world" or "account", a name and a file.');
    const key = keyFrom(positionals.slice(0, -1));
    const image = await readImage(terminal.cwd, positionals.at(-1) as string, key.kind);
    await withDatabase(terminal, `import the ${shown(key)}`, {}, (database) =>
      overwrite(database, key, image, (stored) => {
        if (isThere(stored) && !values.replace)
          throw new CommandError(`The ${shown(key)} is in ${placeOf(terminal)} already. Overwrite it with --replace.`);
      }),
    );
    terminal.print(`Imported the ${shown(key)} into ${placeOf(terminal)}. Entities: ${image.entities.length}.`);
    return 0;
  },
};
