import { execFileSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { ROOT } from '../support/typecheck.ts';

const PROGRAM = `import('./src/world/table.ts').then(({ Table }) =>
  Table.prototype.writing.call({ undoLog: {}, observers: [] }))`;

const numberIn = (pattern: RegExp, ...options: string[]) =>
  Number(pattern.exec(execFileSync(process.execPath, options, { cwd: ROOT, encoding: 'utf8' }))?.[1]);

// Inlined, it doubles the cost of every write to a field that some handler writes too.
it("a setter's slow path is too long for V8 to inline", () => {
  const printing = ['--print-bytecode', '--print-bytecode-filter=writing', '--import', 'tsx', '-e', PROGRAM];
  expect(numberIn(/Bytecode length: (\d+)/, ...printing)).toBeGreaterThan(
    numberIn(/--max-inlined-bytecode-size=(\d+)/, '--v8-options'),
  );
});
