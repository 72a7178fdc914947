import { openDatabase } from '../../../src/storage/drivers/open.ts';
import { imageOf } from '../../../src/storage/log/replay.ts';
import { GOLD_EACH, ITEMS_EACH } from './game.ts';
import type { Tally } from './trader.ts';

/** Holds what is in the database against what the traders were told. Returns one line for each thing that is wrong. */
export async function audit(databaseUrl: string, tallies: readonly Tally[]): Promise<string[]> {
  const database = await openDatabase(databaseUrl);
  const problems: string[] = [];
  const copies = new Array(tallies.length * ITEMS_EACH).fill(0);
  let gold = 0;
  for (const kind of ['world', 'account'] as const) {
    for (const name of await database.names(kind)) {
      const { entities } = imageOf({ kind, name }, await database.read({ kind, name }));
      for (const { archetype, fields } of entities) {
        if (archetype === 'Item') copies[fields.serial as number]++;
        if (archetype !== 'Player') continue;
        const { sales, repeats } = fields as Record<string, number>;
        const { answered, unknown } = tallies.find(({ number }) => `${number}` === name);
        gold += fields.gold as number;
        if (repeats > 0) problems.push(`trader ${name} had ${repeats} sales run twice`);
        if (!(sales >= answered && sales <= answered + unknown))
          problems.push(`trader ${name} has ${sales} sales stored, ${answered} answered and ${unknown} unknown`);
      }
    }
  }
  await database.close();
  for (const [serial, count] of copies.entries())
    if (count !== 1) problems.push(`item ${serial} exists ${count} times`);
  if (gold !== tallies.length * GOLD_EACH) problems.push(`there is ${gold} gold, of ${tallies.length * GOLD_EACH}`);
  for (const { number, errors } of tallies) problems.push(...errors.map((error) => `trader ${number}: ${error}`));
  return problems;
}
