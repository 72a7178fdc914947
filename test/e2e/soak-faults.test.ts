// The soak is worth something only if it fails on a broken engine, so each fault is put into a copy of the source.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it, onTestFinished } from 'vitest';

const root = fileURLToPath(new URL('../..', import.meta.url));

const FAULTS = [
  {
    name: "the server's settling",
    file: 'src/replication/encode/encoder-source.ts',
    sound: /settles\$\{section\.index\} = true/,
    broken: 'z = 0',
    symptom: /differences on tick/,
  },
  {
    name: "a client's settling",
    file: 'client-sdk/outbox/writes.ts',
    sound: /SETTLE_SECONDS \* 1000/,
    broken: 'Infinity',
    symptom: /differences on tick/,
  },
  {
    name: 'the epoch check',
    file: 'src/gate/checks.ts',
    sound: /store\.get\(slot, EPOCH\) !== epoch/,
    broken: 'false',
    symptom: /from an earlier epoch landed/,
  },
  {
    name: 'the visibility filter',
    file: 'src/replication/interest/placement.ts',
    sound: /buckets\.layer\(this\.scopeOf\(slot\), audience\)/,
    broken: 'buckets.layer(0, audience)',
    symptom: /may not see it|hidden text/,
  },
];

it.each(FAULTS)('the soak catches it when $name is broken', ({ name, file, sound, broken, symptom }) => {
  const copy = mkdtempSync(join(tmpdir(), 'shapewire-fault-'));
  onTestFinished(() => rmSync(copy, { recursive: true }));
  for (const path of ['src', 'client-sdk', 'test/soak', 'package.json', 'tsconfig.json']) {
    cpSync(join(root, path), join(copy, path), { recursive: true });
  }
  symlinkSync(join(root, 'node_modules'), join(copy, 'node_modules'));
  const source = readFileSync(join(copy, file), 'utf8');
  expect(source).toMatch(sound);
  writeFileSync(join(copy, file), source.replace(sound, broken));

  const run = spawnSync(process.execPath, ['--import', 'tsx', 'test/soak/run.ts', '--seeds', '40'], {
    cwd: copy,
    encoding: 'utf8',
  });
  console.info(`With ${name} broken, ${JSON.parse(run.stdout).failed} of 40 seeds fail`);
  expect(run.status).toBe(1);
  expect(run.stderr).toMatch(symptom);
  expect(run.stderr).toMatch(/npm run soak -- --seed \d+/);
});
