// The soak is worth something only if it fails on a broken engine.
import { expect, it } from 'vitest';
import { PLANTS } from '../soak/scenarios.ts';
import { runPlanted } from '../support/planting.ts';

it.each(Object.keys(PLANTS))('the soak catches the fault %s', (name) => {
  const { status, stdout, stderr } = runPlanted('soak', name, '--seeds', '200', '--failures', '3');
  const { failed, seeds } = JSON.parse(stdout);
  console.info(`With ${name}, ${failed} of ${seeds} seeds fail`);
  expect(stderr).toMatch(PLANTS[name].symptom);
  expect(stderr).toMatch(new RegExp(`npm run soak -- --seed \\d+ --plant ${name}`));
  expect(status).toBe(1);
});
