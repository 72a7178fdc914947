import type { Game } from '../shape/catalog.ts';
import { checkClients } from './check/clients.ts';
import { areEqual, readSnapshot, type Snapshot, snapshotOf, writeSnapshot } from './check/snapshot.ts';
import { checkStored } from './check/stored.ts';
import { type Command, CommandError, parse, type Terminal } from './command.ts';
import { loadGame } from './load-game.ts';

const DEFAULT_MODULE = 'shapes.ts';
const DEFAULT_FILE = 'shapewire.catalog.json';

/** Returns whether there is a problem. */
function report(before: Snapshot, game: Game, { print }: Terminal): boolean {
  const clients = checkClients(before.wire, game.description);
  const stored = checkStored(before.stored, game);
  const sections: [string, string[]][] = [
    ['Old clients would be locked out:', clients.problems],
    ['Stored data might not load:', stored.problems],
    ['Warnings:', [...clients.warnings, ...stored.warnings]],
  ];
  for (const [title, lines] of sections)
    if (lines.length > 0) print(`${title}\n${lines.map((line) => `  - ${line}\n`).join('')}`);
  return clients.problems.length + stored.problems.length > 0;
}

export const check: Command = {
  summary: 'Say what a changed catalog would do to old clients and to stored data',
  usage: `Usage: shapewire check [module] [options]

Compares the catalog that a module exports (${DEFAULT_MODULE} by default) with a committed file.
Exits with 1 if old clients would be locked out or stored data would not load.

  --against <file>  The committed file (${DEFAULT_FILE} by default)
  --export <name>   Which catalog, if the module exports several
  --update          Write the catalog to the file, whatever is found`,

  async run(args, terminal) {
    const { cwd, print } = terminal;
    const { values, positionals } = parse(args, {
      against: { type: 'string' },
      export: { type: 'string' },
      update: { type: 'boolean' },
    });
    if (positionals.length > 1) throw new CommandError('Name one module. The committed file goes after --against.');
    const { against: file = DEFAULT_FILE, update } = values;
    const game = await loadGame(cwd, positionals[0] ?? DEFAULT_MODULE, values.export);
    const before = await readSnapshot(cwd, file);
    if (!before && !update) throw new CommandError(`There is no ${file}. Write it with --update, and commit it.`);
    const now = snapshotOf(game, before);
    if (before && areEqual(before, now)) {
      print(`The catalog is the same as in ${file}.`);
      return 0;
    }
    const fails = before !== undefined && report(before, game, terminal);
    if (update) await writeSnapshot(cwd, file, now);
    if (update) print(`Wrote ${file}.`);
    else if (fails) print('If this is meant, accept it with --update.');
    else print('The catalog has changed. Old clients can play, and stored data will load. Record it with --update.');
    return fails && !update ? 1 : 0;
  },
};
