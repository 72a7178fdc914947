// The fuzzer is worth something only if it fails on a broken parser.
import { expect, it } from 'vitest';
import { PLANTS } from '../fuzz/plants.ts';
import { runPlanted } from '../support/planting.ts';

it.each(Object.keys(PLANTS))('the fuzzer catches the fault %s', (name) => {
  const patience = name === 'endless-loop' ? '15' : '60';
  const { status, stderr } = runPlanted('fuzz', name, '--frames', '40000', '--patience', patience);
  console.info(stderr.match(/Seed \d+ failed: .{0,24}/)?.[0]);
  expect(stderr).toMatch(PLANTS[name].symptom);
  expect(stderr).toMatch(new RegExp(`npm run fuzz -- --seed \\d+ --frames 1 --plant ${name}`));
  expect(status).toBe(1);
});
