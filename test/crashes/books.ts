import { chestsOf, firstItemsOf, GOLD_IN_A_CHEST, type Holding, type Stock, type Traded } from './game.ts';

type Holdings = Record<string, Holding>;

/** What is known of a server's life as it is killed. */
export interface Life {
  readonly journal: readonly Traded[];
  /** By town, the highest number that a durable call was answered with. */
  readonly answered: ReadonlyMap<string, number>;
  readonly killedAt: number;
}

const goldIn = (holdings: Holdings): number => Object.values(holdings).reduce((sum, { gold }) => sum + gold, 0);
const itemsIn = (holdings: Holdings): string[] =>
  Object.values(holdings)
    .flatMap(({ items }) => items)
    .sort();

/** Who should have what, kept apart from any server. */
export class Books {
  private readonly holdings: Record<string, { gold: number; items: string[] }> = {};
  private readonly trades = new Map<string, number>();

  constructor(towns: readonly string[], accounts: readonly string[]) {
    for (const chest of towns.flatMap(chestsOf))
      this.holdings[chest] = { gold: GOLD_IN_A_CHEST, items: firstItemsOf(chest) };
    for (const account of accounts) this.holdings[account] = { gold: 0, items: [] };
  }

  /** Throws unless what was found is exactly what each town's trades left, up to its last durable one or later. */
  settle({ journal, answered, killedAt }: Life, stocks: ReadonlyMap<string, Stock>) {
    const found: Holdings = Object.assign({}, ...Array.from(stocks.values(), ({ holdings }) => holdings));
    if (goldIn(found) !== goldIn(this.holdings))
      throw new Error(`gold was made or lost: there is ${goldIn(found)} of ${goldIn(this.holdings)}`);
    if (itemsIn(found).join() !== itemsIn(this.holdings).join())
      throw new Error(`items were made or lost: there are ${itemsIn(found).join(', ')}`);

    for (const [town, { trades }] of stocks) {
      if (trades < (this.trades.get(town) ?? 0)) throw new Error(`${town} has lost trades that an earlier crash kept`);
      if (trades < (answered.get(town) ?? 0))
        throw new Error(`an answered durable trade is gone: ${town} has ${trades} of ${answered.get(town)}`);
      this.trades.set(town, trades);
    }
    const isKept = ({ town, number }: Traded): boolean => number <= stocks.get(town).trades;
    const lost = journal.filter((traded) => !isKept(traded));
    const lossMs = Math.max(0, ...lost.map(({ at }) => killedAt - at));

    for (const traded of journal.filter(isKept)) this.apply(traded);
    for (const [name, { gold, items }] of Object.entries(this.holdings)) {
      const [expected, actual] = [{ gold, items: items.toSorted() }, found[name]].map((each) => JSON.stringify(each));
      if (actual !== expected) throw new Error(`${name} has ${actual}, but the stored trades leave ${expected}`);
    }
    return { kept: journal.length - lost.length, lost: lost.length, lossMs };
  }

  private apply({ from, to, gold, item }: Traded): void {
    const [giver, taker] = [this.holdings[from], this.holdings[to]];
    if (gold > giver.gold || (item && !giver.items.includes(item)))
      throw new Error(`${from} gave away ${gold} gold and ${item}, which the stored trades do not leave them`);
    giver.gold -= gold;
    taker.gold += gold;
    if (item) taker.items.push(...giver.items.splice(giver.items.indexOf(item), 1));
  }
}
