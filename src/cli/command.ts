import { type ParseArgsConfig, parseArgs } from 'node:util';

/** Where a command runs, and where it prints. */
export interface Terminal {
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  print(line: string): void;
  printError(line: string): void;
}

export interface Command {
  /** One line, for the list of commands. */
  readonly summary: string;
  /** What `--help` prints. */
  readonly usage: string;
  /** Resolves with the exit code. */
  run(args: string[], terminal: Terminal): Promise<number>;
}

/** The command could not do its work, for a reason that its message tells in full. The exit code is 2. */
export class CommandError extends Error {
  override readonly name = 'CommandError';
}

export function parse<const Options extends ParseArgsConfig['options']>(
  args: string[],
  options: Options,
): ReturnType<typeof parseArgs<{ args: string[]; options: Options; allowPositionals: true }>> {
  try {
    return parseArgs({ args, options, allowPositionals: true });
  } catch (error) {
    throw new CommandError((error as Error).message);
  }
}
