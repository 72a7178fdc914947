import { appendFileSync } from 'node:fs';
import { Player } from 'shapewire';
import { Refusal, replicatedRoom } from 'shapewire/server';
import {
  Chest,
  Count,
  chestsOf,
  DurableTrade,
  firstItemsOf,
  GOLD_IN_A_CHEST,
  game,
  Item,
  Market,
  type Stock,
  Trade,
  type Traded,
} from './game.ts';

const { JOURNAL, OUTAGE_SECONDS } = process.env;
const limits = OUTAGE_SECONDS ? { storageOutage: Number(OUTAGE_SECONDS) } : {};

const labelOf = (item): string => [item.name, ...Array.from(item.children, labelOf)].join('+');

export class Town extends replicatedRoom(game, { limits }) {
  private town = '';

  static worldOf(options) {
    return options.town;
  }

  accountOf(_client, options) {
    return options.account ?? null;
  }

  onCreate(options) {
    this.town = options.town;
    if (!this.restored) this.populate();
    for (const message of [Trade, DurableTrade]) this.handle(message, (_sender, terms) => this.trade(terms));
    this.handle(Count, () => ({ json: JSON.stringify(this.count()) }));
    this.log.info({ town: this.town }, 'opened');
  }

  onJoin(client, options) {
    this.playerOf(client).name = options.account ?? '';
  }

  private populate(): void {
    this.world.create(Market, {});
    for (const name of chestsOf(this.town)) {
      const chest = this.world.create(Chest, { name, gold: GOLD_IN_A_CHEST });
      for (const label of firstItemsOf(name)) this.make(label, chest);
    }
  }

  private make(label: string, holder): void {
    label.split('+').reduce((parent, name) => this.world.create(Item, { name }, { parent }), holder);
  }

  private holders() {
    return [...this.world.query(Chest), ...this.world.query(Player)].filter(({ name }) => name);
  }

  private trade(terms) {
    const [from, to] = [terms.from, terms.to].map((name) => this.holders().find((holder) => holder.name === name));
    if (!from || !to) throw new Refusal('absent', 'They are not here');
    const gold = Math.min(terms.gold, from.gold);
    from.gold -= gold;
    to.gold += gold;
    const [given] = from.children;
    const item = given && labelOf(given);
    // Some are made anew, so that creations and deletions are saved too.
    if (given && terms.gold % 4 === 0) {
      this.world.delete(given);
      this.make(item, to);
    } else if (given) this.world.attach(given, to);
    const number = ++this.world.query(Market).first().trades;
    const traded: Traded = { ...terms, town: this.town, number, at: Date.now(), gold, item };
    if (JOURNAL) appendFileSync(JOURNAL, `${JSON.stringify(traded)}\n`);
    return { number };
  }

  private count(): Stock {
    const loose = [...this.world.query(Item)].filter(({ parent }) => !parent);
    const holders = this.holders().concat(loose.length > 0 ? { name: 'the ground', gold: 0, children: loose } : []);
    const holdings = {};
    for (const { name, gold, children } of holders)
      holdings[name in holdings ? `a second ${name}` : name] = { gold, items: Array.from(children, labelOf).sort() };
    return { trades: this.world.query(Market).first().trades, holdings };
  }
}
