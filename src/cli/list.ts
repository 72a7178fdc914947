import { type Command, CommandError, parse } from './command.ts';
import { withDatabase } from './stored/access.ts';
import { kindFrom } from './stored/keys.ts';
import { printable } from './text.ts';

export const list: Command = {
  summary: 'Print the names of the stored worlds or accounts',
  usage: `Usage: shapewire list <worlds|accounts>

Prints each name in the database that DATABASE_URL names, as a JSON string on a line of its own. A server may be running.`,

  async run(args, terminal) {
    const [word, ...more] = parse(args, {}).positionals;
    const kind = kindFrom(word);
    if (more.length > 0) throw new CommandError(`Nothing follows "${word}".`);
    const names = await withDatabase(terminal, `list ${kind}s`, { readOnly: true }, (database) => database.names(kind));
    for (const name of names) terminal.print(printable(JSON.stringify(name)));
    return 0;
  },
};
