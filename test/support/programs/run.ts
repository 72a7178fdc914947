import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

/** Runs a program of this folder, and gives the JSON that it printed. Rejects unless it ends by itself, with code 0. */
export async function runProgram(file: string, args: string[], timeout: number) {
  const command = ['--expose-gc', '--import', 'tsx', fileURLToPath(new URL(file, import.meta.url)), ...args];
  const { stdout } = await promisify(execFile)(process.execPath, command, { timeout, killSignal: 'SIGKILL' });
  return JSON.parse(stdout.trim().split('\n').at(-1));
}
