#!/usr/bin/env node
import { run } from './run.ts';

// Output that was cut short, by a full disk for one, must not pass for a whole export.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') process.stderr.write(`The output could not be written: ${error.message}\n`);
  process.exit(2);
});

const code = await run(process.argv.slice(2), {
  cwd: process.cwd(),
  env: process.env,
  print: (line) => process.stdout.write(`${line}\n`),
  printError: (line) => process.stderr.write(`${line}\n`),
});

// A game's module may have started a timer or a server, so the process is ended once its output has drained.
process.stderr.write('', () => process.stdout.write('', () => process.exit(code)));
