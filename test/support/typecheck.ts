import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

export const ROOT = resolve(import.meta.dirname, '../..');

export interface Diagnostic {
  readonly file: string;
  readonly line: number;
  readonly text: string;
}

/** A new git-ignored folder inside the project, so that its files resolve the project's dependencies. */
export function scratchFolder(name: string): string {
  mkdirSync(join(ROOT, 'test-results'), { recursive: true });
  return mkdtempSync(join(ROOT, 'test-results', `${name}-`));
}

/** Runs tsc on these files with the project's strict options, and returns its errors and all that it printed. */
export function typecheck(folder: string, files: readonly string[], options: object = {}) {
  const compilerOptions = { noUnusedLocals: false, erasableSyntaxOnly: false, moduleDetection: 'force', ...options };
  const config = { extends: join(ROOT, 'tsconfig.json'), compilerOptions, include: [], files };
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify(config));
  const tsc = join(ROOT, 'node_modules/typescript/bin/tsc');
  const run = spawnSync(process.execPath, [tsc, '-p', folder, '--pretty', 'false'], { cwd: ROOT, encoding: 'utf8' });
  const found = [...run.stdout.matchAll(/^(\S.*)\((\d+),\d+\): error (.*(?:\n .*)*)/gm)];
  const errors: Diagnostic[] = found.map(([, file, line, text]) => ({ file: resolve(ROOT, file), line: +line, text }));
  const inSource = errors.length > 0 && errors.every(({ file }) => /\.tsx?$/.test(file));
  if (run.status !== 0 && !inSource) throw new Error(`tsc did not run:\n${run.stdout}${run.stderr}`);
  return { errors, output: run.stdout };
}
