import { check } from './check.ts';
import { type Command, CommandError, type Terminal } from './command.ts';

const COMMANDS: Record<string, Command> = { check };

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
  if (isHelp(name) || (command && args.some(isHelp))) {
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
