import { exec } from 'node:child_process';
import { promisify } from 'node:util';
import { CommandError } from '../command.ts';

/** Through a shell, since npm is a script on Windows. So `command` must hold nothing that a user typed. */
export async function npm(command: string, cwd: string, env: NodeJS.ProcessEnv): Promise<void> {
  await promisify(exec)(`npm ${command}`, { cwd, env, maxBuffer: 2 ** 26 }).catch((error) => {
    throw new CommandError(`npm ${command} failed:\n${error.stderr?.trim() || error.message}`);
  });
}
