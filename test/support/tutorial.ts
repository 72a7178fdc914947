// Reads docs/tutorial.md as its reader does. A block that starts with `// name.ts` is that whole file, and a diff changes
// the file that its first line names.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './typecheck.ts';

export interface Step {
  readonly title: string;
  /** The lines of its shell blocks. */
  readonly commands: string[];
  /** Makes its edits in a project. */
  edit(folder: string): void;
}

function patched(text: string, hunk: string): string {
  const lines = hunk.split('\n').slice(0, -1);
  const without = (sign: string) => lines.flatMap((line) => (line[0] === sign ? [] : `${line.slice(1)}\n`)).join('');
  const around = `\n${text}`.split(`\n${without('+')}`);
  if (around.length !== 2) throw new Error(`This fits ${around.length - 1} places, and must fit one:\n${hunk}`);
  return around.join(`\n${without('-')}`).slice(1);
}

function follow(folder: string, language: string, code: string): void {
  const path = () => join(folder, code.match(/^(?:\/\/|@@|rm) (\S+)\n/)[1]);
  if (language === 'ts') writeFileSync(path(), code);
  else if (language === 'diff') {
    const hunks = code.split(/^@@.*\n/m).slice(1);
    writeFileSync(path(), hunks.reduce(patched, readFileSync(path(), 'utf8')));
  } else if (code.startsWith('rm ')) rmSync(path());
}

const page = readFileSync(join(ROOT, 'docs/tutorial.md'), 'utf8');

export const steps: Step[] = page
  .split(/^## /m)
  .filter((section) => /^\d/.test(section))
  .map((section) => {
    const blocks = [...section.matchAll(/^```(\w+)\n(.*?)^```$/gms)];
    const shell = blocks.filter(([, language]) => language === 'sh');
    return {
      title: section.split('\n')[0],
      commands: shell.flatMap(([, , code]) => code.replaceAll('\\\n', '').trim().split('\n')),
      edit(folder) {
        for (const [, language, code] of blocks) follow(folder, language, code);
      },
    };
  });
