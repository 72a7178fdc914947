import assert from 'node:assert/strict';
import { Player } from 'shapewire';
import { bindingOf } from '../../../src/colyseus/room.ts';
import type { Accounts } from './accounts.ts';
import type { Auditor } from './auditor.ts';
import { GOLD_A_WORLD, ITEMS_A_WORLD, shapes } from './game.ts';
import { holdingsIn, holdingsOf } from './holdings.ts';
import type { Stage } from './stage.ts';

const { Item, Chest, Till, Trade, SureTrade } = shapes;

export const ON_PURPOSE = 'failed on purpose';

export interface JoinPlan {
  readonly world: string;
  readonly account: string | null;
  readonly waitMs: number;
  readonly fails: boolean;
  /** Its `onJoin` ends by asking for a commit. */
  readonly saves: boolean;
}

export type FullStage = Stage & { readonly auditor: Auditor; readonly accounts: Accounts };

const rootOf = (entity) => (entity.parent ? rootOf(entity.parent) : entity);
const within = (entity) => [entity, ...entity.children.flatMap(within)];

/** The game in one run of one room. It moves gold and items about, and never makes or destroys any. */
export class Market {
  name = '';
  till;
  /** When each deed of this run was done, by its number. */
  readonly doneAt = new Map<number, number>();
  hasCrashed = false;
  /** Its process is dead or paused. */
  isStill = false;
  hasBeenStill = false;

  constructor(
    readonly room,
    private stage: FullStage,
  ) {}

  /** The name under which the database knows it. */
  get holder(): string | undefined {
    return bindingOf(this.room).engine.saving?.holder.id;
  }

  /** Whether it has an excuse for not having committed all that it did. */
  get mayHaveLost(): boolean {
    const hasGivenUp = ({ roomId, msg }) => roomId === this.room.roomId && msg.includes('can save no more');
    return this.hasBeenStill || this.stage.sim.logs.some(hasGivenUp);
  }

  get players() {
    return [...this.room.world.query(Player)];
  }

  async create(name: string) {
    const { room, stage } = this;
    const { world } = room;
    const stored = stage.auditor.imageOf({ kind: 'world', name });
    this.name = name;
    if (room.restored) {
      stage.count('worldsLoaded');
      const roots = [Till, Chest, Item].flatMap((shape) => [...world.query(shape)]).filter(({ parent }) => !parent);
      stage.check(() => assert.deepEqual(holdingsOf(roots), holdingsIn(stored), `${name} loaded what is not stored`));
    } else {
      await this.populate();
    }
    this.till = world.query(Till).first();
    world.onDelete(Player, (player) => stage.check(() => this.seeOut(player)));
    room.handle(Trade, ({ player }, { fails }) => this.trade(player, fails));
    room.handle(SureTrade, async ({ player }, { fails, waitMs }) => {
      if (waitMs > 0) await this.wait(waitMs);
      if (player.exists) this.trade(player, fails && waitMs === 0);
      return { holder: this.holder, deed: this.till.deeds };
    });
  }

  tick() {
    const { dice, check, isPlaying } = this.stage;
    if (isPlaying && this.till && dice.chance(0.6)) check(() => this.trade(dice.pick(this.parties)));
  }

  /** It is async only where it waits. */
  join(player, plan: JoinPlan) {
    const { room, stage } = this;
    const isRestored = room.isRestored(player);
    const finish = () => {
      if (plan.fails) throw new Error(ON_PURPOSE);
      if (player.exists && plan.account !== null) stage.check(() => this.trade(player));
      if (plan.saves) room.save().catch(() => {});
    };
    if (plan.account !== null) stage.check(() => stage.accounts.arrive(this, player));
    if (isRestored) this.trade(player, plan.fails && plan.waitMs === 0);
    return plan.waitMs > 0 ? this.wait(plan.waitMs).then(finish) : finish();
  }

  async leave(player) {
    const { dice, check } = this.stage;
    if (dice.chance(0.3)) await this.wait(dice.between(0, 900));
    // What a guest is handed before their join has finished goes back, and the till would not know.
    if (player.exists && this.room.world.stateOf(player) !== 'joining') check(() => this.trade(player));
    if (dice.chance(0.1)) throw new Error(ON_PURPOSE);
  }

  /** One deed between this party and another. */
  trade(party, fails = false) {
    const { dice, count, sim } = this.stage;
    const pair = [party, dice.pick(this.parties)];
    const [giver, taker] = dice.chance(0.5) ? pair : pair.toReversed();
    const gold = dice.below(giver.gold / 2);
    this.pay(giver, -gold);
    this.moveItem(giver, taker);
    if (fails) {
      count('failedTrades');
      throw new Error(ON_PURPOSE);
    }
    this.pay(taker, gold);
    for (const each of new Set(pair)) if (each.is(Player)) each.deeds++;
    this.doneAt.set(++this.till.deeds, sim.now);
  }

  private get parties() {
    const { world } = this.room;
    const isThere = (player) => ['playing', 'dropped'].includes(world.stateOf(player));
    return [...world.query(Chest), ...this.players.filter(isThere)];
  }

  private wait(ms: number) {
    return new Promise((resolve) => this.room.clock.setTimeout(resolve, ms));
  }

  /** A world that was stored between these steps would have too little. */
  private async populate() {
    const { world } = this.room;
    const { dice } = this.stage;
    world.create(Till);
    const first = world.create(Chest, { gold: GOLD_A_WORLD / 2 });
    if (dice.chance(0.2)) await this.wait(dice.between(0, 1300));
    const chests = [first, world.create(Chest, { gold: GOLD_A_WORLD / 2 })];
    for (let i = 0; i < ITEMS_A_WORLD; i++) world.create(Item, { serial: this.name + i }, { parent: chests[i % 2] });
  }

  private seeOut(player) {
    const { world } = this.room;
    const { dice, accounts } = this.stage;
    const isStored = world.accountOf(player) !== null && this.room.isRestored(player);
    if (isStored && dice.chance(0.3)) this.pay(world.query(Chest).first(), -this.pay(player, -dice.below(player.gold)));
    if (world.accountOf(player) !== null) accounts.depart(this, player);
  }

  private isGuests(entity): boolean {
    const root = rootOf(entity);
    return !root.is(Item) && !root.is(Chest) && this.room.world.accountOf(root) === null;
  }

  private pay(party, gold: number): number {
    party.gold += gold;
    if (this.isGuests(party)) this.till.gold += gold;
    return gold;
  }

  /** One of the giver's or from the ground, into the taker or one of their items, or onto the ground. */
  private moveItem(giver, taker) {
    const { world } = this.room;
    const { dice } = this.stage;
    const allOf = (party) => [party, party.character ?? []].flat().flatMap(within);
    const loose = [...world.query(Item)].filter(({ parent }) => !parent);
    let item = dice.pick([...allOf(giver), ...loose].filter((each) => each.is(Item)));
    if (!item) return;
    if (item.children.length === 0 && dice.chance(0.2)) {
      const { serial } = item;
      world.delete(item);
      item = world.create(Item, { serial, maker: giver });
    }
    const moved = within(item);
    world.attach(item, dice.chance(0.15) ? null : dice.pick(allOf(taker).filter((each) => !moved.includes(each))));
    item['wear' in item ? 'wear' : 'age'] = dice.below(256);
    for (const { serial } of moved) {
      if (this.isGuests(item)) this.till.lent.set(serial, true);
      else this.till.lent.remove(serial);
    }
  }
}
