import { describe, expect, it } from 'vitest';
import { PLANTS } from '../crashes/plants.ts';
import { run } from '../support/processes.ts';
import { ROOT } from '../support/typecheck.ts';

const crashes = (...flags: string[]) =>
  run(ROOT, [process.execPath, '--import', 'tsx', 'test/crashes/run.ts', ...flags]);

describe('servers that are killed during trades', () => {
  it.each([
    ['sqlite', 6],
    ['postgres', 3],
  ])('make, lose and forget nothing on %s', async (database, kills) => {
    const totals = JSON.parse(await crashes('--database', database, '--kills', `${kills}`, '--untimed'));
    expect(totals).toMatchObject({ kills, failures: 0 });
    expect(totals.tradesKept).toBeGreaterThan(0);
  });

  it.each(Object.entries(PLANTS))('are caught with the planted fault %s', async (name, { symptom }) => {
    await expect(crashes('--kills', '40', '--lanes', '1', '--plant', name)).rejects.toThrow(symptom);
  });
});
