// The fuzzer is worth something only if it fails on a broken parser, so each fault is put into a copy of the source.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it, onTestFinished } from 'vitest';

const root = fileURLToPath(new URL('../..', import.meta.url));

const FAULTS = [
  {
    name: 'numbers are not taken back',
    file: 'client-sdk/replica/transaction.ts',
    sound: 'this.undoCount - 2',
    broken: '-1',
    symptom: /a refused packet changed the replica/,
  },
  {
    name: 'a forgotten text is not taken back',
    file: 'client-sdk/replica/texts.ts',
    sound: '(this.known = known)',
    broken: '0',
    symptom: /a refused packet (left|changed what)|only because of one that was refused/,
  },
  {
    name: 'an index is not checked',
    file: 'client-sdk/replica/note-reader.ts',
    sound: 'if (!section) throw',
    broken: 'if (false) throw',
    symptom: /TypeError/,
  },
  {
    name: 'a length is trusted',
    file: 'src/wire/reader.ts',
    sound: 'const count = this.varUInt();',
    broken: 'const count = this.varUInt(); this.scratch = new Uint8Array(count >>> 4);',
    symptom: /made memory grow/,
  },
  {
    name: 'a loop does not end',
    file: 'client-sdk/replica/note-reader.ts',
    sound: "throw new WireError('unknown kind of note');",
    broken: 'for (;;);',
    symptom: /it hung/,
  },
  {
    name: 'a catalog is not checked',
    file: 'src/protocol/control.ts',
    sound: 'catalog === undefined || fits(catalog, CATALOG)',
    broken: 'true',
    symptom: /TypeError/,
  },
  {
    name: 'a write is stored before the rest of its record is checked',
    file: 'src/gate/owner-writes.ts',
    sound: 'accepted.push(this.accept(session, entity, value))',
    broken: 'this.store(entity, this.accept(session, entity, value))',
    symptom: /a packet that was refused as \w+ changed/,
  },
  {
    name: 'a number need not be finite',
    file: 'src/codec/numbers.ts',
    sound: '!Number.isFinite(value)',
    broken: 'false',
    symptom: /got through/,
  },
];

it.each(FAULTS)('the fuzzer catches it when $name', ({ file, sound, broken, symptom }) => {
  const copy = mkdtempSync(join(tmpdir(), 'shapewire-fault-'));
  onTestFinished(() => rmSync(copy, { recursive: true }));
  for (const path of ['src', 'client-sdk', 'test/fuzz', 'package.json', 'tsconfig.json']) {
    cpSync(join(root, path), join(copy, path), { recursive: true });
  }
  symlinkSync(join(root, 'node_modules'), join(copy, 'node_modules'));
  const source = readFileSync(join(copy, file), 'utf8');
  expect(source).toContain(sound);
  writeFileSync(join(copy, file), source.replace(sound, broken));

  const options = ['--frames', '40000', '--patience', broken === 'for (;;);' ? '15' : '60'];
  const run = spawnSync(process.execPath, ['--import', 'tsx', 'test/fuzz/run.ts', ...options], {
    cwd: copy,
    encoding: 'utf8',
  });
  console.info(run.stderr.match(/Seed \d+ failed: .{0,24}/)?.[0]);
  expect(run.stderr).toMatch(symptom);
  expect(run.stderr).toMatch(/npm run fuzz -- --seed \d+/);
  expect(run.status).toBe(1);
});
