import type { Stored } from '../storage/database.ts';
import { type Command, CommandError, parse } from './command.ts';
import { isThere, notStored, overwrite, placeOf, withDatabase } from './stored/access.ts';
import { ABOUT_NAMES, keyFrom, shown } from './stored/keys.ts';

export const deleteCommand: Command = {
  summary: 'Delete a stored world or account',
  usage: `Usage: shapewire delete <world|account> <name> --yes

Deletes it for good. No room may have it open, and a server that uses SQLite must be stopped.
${ABOUT_NAMES}

  --yes  Without this, it only says what it would delete`,

  async run(args, terminal) {
    const { values, positionals } = parse(args, { yes: { type: 'boolean' } });
    const key = keyFrom(positionals);
    const deed = `delete the ${shown(key)}`;
    const check = (stored: Stored): void => {
      if (!isThere(stored)) throw notStored(key, terminal);
    };
    // Opening it for writing would make a database where there is none.
    check(await withDatabase(terminal, deed, { readOnly: true }, (database) => database.read(key)));
    if (!values.yes) throw new CommandError(`This would ${deed} from ${placeOf(terminal)}. Confirm with --yes.`);
    await withDatabase(terminal, deed, {}, (database) => overwrite(database, key, undefined, check));
    terminal.print(`Deleted the ${shown(key)} from ${placeOf(terminal)}.`);
    return 0;
  },
};
