import { check } from './check.ts';
import { type Command, CommandError, type Terminal } from './command.ts';
import { create } from './create.ts';
import { deleteCommand } from './delete.ts';
import { exportCommand } from './export.ts';
import { importCommand } from './import.ts';
import { list } from './list.ts';

const COMMANDS: Record<string, Command> = {
  create,
  check,
  list,
  export: exportCommand,
  import: importCommand,
  delete: deleteCommand,
};

const isHelp = (arg: string): boolean => arg === '--help' || arg === '-h';

const overview = (): string =>
  [
    'Usage: shapewire <command> [--help]',
    '',
    ...Object.entries(COMMANDS).map(([name, { summary }]) => `  ${name.padEnd(8)} ${summary}`),
  ].join('\n');

/** Resolves with the exit code. */
export async function run([name = '--help', ...args]: string[], terminal: Terminal): Promise<number> {
  const command = Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined;
  const options = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  if (isHelp(name) || (command && options.some(isHelp))) {
    terminal.print(command?.usage ?? overview());
    return 0;
  }
  try {
    if (!command) throw new CommandError(`There is no command "${name}".\n\n${overview()}`);
    return await command.run(args, terminal);
  } catch (error) {
    terminal.printError(error instanceof CommandError ? error.message : String((error as Error)?.stack ?? error));
    return 2;
  }
}
