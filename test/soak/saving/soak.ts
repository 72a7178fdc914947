import assert from 'node:assert/strict';
import { simulate } from 'shapewire/testing';
import { Accounts } from './accounts.ts';
import { Auditor } from './auditor.ts';
import { ACCOUNTS, OUTAGE_SECONDS, roomsFor, shapes, WORLDS } from './game.ts';
import { type FullStage, type JoinPlan, Market, ON_PURPOSE } from './market.ts';
import { Stage } from './stage.ts';

const { Trade, SureTrade } = shapes;

const STEPS = 16;
const LONGEST_STEP_MS = 500;
/** With the half second between commits and a tick of 200 ms, a commit that takes this long still keeps the promise. */
const HEALTHY_LATENCY_MS = 200;
const MOST_LOST_MS = 1000;
const PLAYABLE_WITHIN_MS = 10_000;
const STORAGE_FAILURE = /\[(unavailable|fenced|held)]/;

/** Plays one random game of trades while processes and the database fail, and throws if a promise of saving is broken. */
export async function soakSaving(seed: number) {
  const rooms = roomsFor((room) => match.cast(room));
  const sim = await simulate({ market: rooms[0] }, { seed, patience: 0, quiet: true });
  const stage = new Stage(sim);
  const auditor = new Auditor(stage);
  const match = new Match(Object.assign(stage, { auditor, accounts: new Accounts(stage, auditor) }), rooms);
  try {
    await match.play();
    await match.heal();
    return { ticks: Math.round(sim.now / 200), refusals: {}, checked: stage.counts };
  } finally {
    await sim.close();
  }
}

class Match {
  /** Every run of every room, oldest first. */
  private readonly markets: Market[] = [];
  private clients = [];
  /** Joins, restarts and faults that are under way. */
  private readonly pending = new Set<Promise<unknown>>();
  private healthySince = 0;
  private version = 0;

  /** Each with its weight. */
  private readonly events: [number, () => unknown][] = [
    [14, () => this.join(this.anyPlan())],
    [24, () => this.withClient((client) => this.call(client))],
    [4, () => this.withClient((client) => client.leave())],
    [3, () => this.withClient((client) => this.rejoin(client))],
    [2, () => this.withClient((client) => this.stage.sim.link(client).drop(this.stage.dice.between(0, 1500)))],
    [2, () => this.withClient((client) => this.stage.sim.roomOf(client).kickClient(client.sessionId))],
    [2, () => this.withMarket(({ room }) => room.save().catch(() => {}))],
    [2, () => this.withMarket((market) => this.crash(market))],
    [1, () => this.withMarket((market) => this.pause(market))],
    [1, () => this.withMarket(({ room }) => this.begin(this.stage.sim.restart(room)))],
    [0.5, () => this.deploy()],
    [0.5, () => this.begin(this.stage.sim.create('market', { world: this.stage.dice.pick(WORLDS) }))],
    [3, () => this.disturbStore()],
  ];

  constructor(
    private stage: FullStage,
    private rooms,
  ) {}

  cast(room): Market {
    const market = new Market(room, this.stage);
    this.markets.push(market);
    return market;
  }

  async play() {
    const { sim, dice } = this.stage;
    const total = this.events.reduce((sum, [weight]) => sum + weight, 0);
    sim.store.latency = dice.pick([0, 0, 10, 60, HEALTHY_LATENCY_MS]);
    for (let i = 0; i < 3; i++) this.join(this.anyPlan());
    for (let step = 0; step < STEPS; step++) {
      // A timer of its own, since a join that waits would move time past the end of an `advance`.
      await sim.until(this.later(dice.chance(0.2) ? 0 : dice.between(0, LONGEST_STEP_MS)));
      this.check();
      for (let events = 1 + dice.below(3); events > 0; events--) {
        let roll = dice.between(0, total);
        this.events.find(([weight]) => (roll -= weight) < 0)[1]();
      }
    }
  }

  /** Lets every fault run its course. Then each world must open, and each account sign in. */
  async heal() {
    const { sim, dice } = this.stage;
    this.stage.isPlaying = false;
    await sim.until(Promise.all(this.pending));
    this.check();
    const joins = ACCOUNTS.map((account, i) => {
      const options = { world: WORLDS[(i + dice.below(2)) % WORLDS.length], account, waitMs: 0 };
      // A room that is about to learn that it was taken over may get the first try.
      const join = () => sim.join({ options, datagrams: false });
      return join().catch(() => this.later(1000).then(join));
    });
    await sim.until(Promise.all(joins), PLAYABLE_WITHIN_MS);
    await sim.close();
    this.check();
    const isFault = ({ level, err }) =>
      level === 'error' && err?.message !== ON_PURPOSE && !STORAGE_FAILURE.test(err?.message);
    assert.deepEqual(sim.logs.filter(isFault), []);
  }

  private get running(): Market[] {
    const { auditor } = this.stage;
    return this.markets.filter(({ till, hasCrashed, holder }) => till && !hasCrashed && auditor.isEnrolled(holder));
  }

  private get isHealthy(): boolean {
    const { down, latency, lostAcknowledgements } = this.stage.sim.store;
    return !down && latency <= HEALTHY_LATENCY_MS && lostAcknowledgements === 0;
  }

  /** A crash at this instant would lose at most the last second. */
  private check() {
    const { sim, auditor, failures, count } = this.stage;
    if (failures.length > 0) throw failures[0];
    const due = sim.now - MOST_LOST_MS;
    for (const { name, doneAt, holder, mayHaveLost } of this.isHealthy ? this.running : []) {
      const first = doneAt.get((auditor.committed.get(holder) ?? 0) + 1) ?? Infinity;
      if (mayHaveLost || due < this.healthySince) continue;
      assert.ok(first >= due, `${name} would lose more than the last second`);
      count('lastSeconds');
    }
  }

  private begin(work: Promise<unknown>) {
    const isExpected = (error) =>
      error.name === 'JoinError' || STORAGE_FAILURE.test(error.message) || /died|is down/.test(error.message);
    const done = work
      .catch((error) => isExpected(error) || this.stage.failures.push(error))
      .finally(() => this.pending.delete(done));
    this.pending.add(done);
  }

  private later(ms: number, run = () => {}): Promise<void> {
    const done = new Promise<void>((resolve) => this.stage.sim.store.time.after(ms, resolve)).then(run);
    this.begin(done);
    return done;
  }

  private withClient(run: (client) => unknown) {
    this.clients = this.clients.filter(({ status }) => status !== 'closed');
    const client = this.stage.dice.pick(this.clients.filter(({ status }) => status === 'connected'));
    if (client && !this.markets.find(({ room }) => room.roomId === client.roomId).isStill) run(client);
  }

  private withMarket(run: (market: Market) => unknown) {
    const market = this.stage.dice.pick(this.running.filter(({ isStill }) => !isStill));
    if (market) run(market);
  }

  private anyPlan(): JoinPlan {
    const { dice } = this.stage;
    return {
      world: dice.pick(WORLDS),
      account: dice.chance(0.2) ? null : dice.pick(ACCOUNTS),
      waitMs: dice.chance(0.25) ? dice.between(1, 1200) : 0,
      fails: dice.chance(0.12),
      saves: dice.chance(0.2),
    };
  }

  private join(plan: JoinPlan) {
    const { sim, dice, failures } = this.stage;
    const log = { warn() {}, error: (error) => failures.push(error) };
    const joining = sim.join({ options: plan, datagrams: false, latency: dice.pick([0, 40, 200]), log });
    this.begin(joining.then((client) => this.clients.push(Object.assign(client, { plan }))));
  }

  private rejoin(client) {
    client.leave();
    this.join({ ...this.anyPlan(), account: client.plan.account });
  }

  private call(client) {
    const { dice, auditor, check, count } = this.stage;
    const fails = dice.chance(0.2);
    if (dice.chance(0.3)) return client.call(Trade, { fails }).catch(() => {});
    const answered = ({ holder, deed }) => {
      assert.ok(auditor.committed.get(holder) >= deed, 'a durable call was answered, and is not stored');
      count('durableAnswers');
    };
    return client.call(SureTrade, { fails, waitMs: dice.pick([0, 0, 0, 300]) }).then(
      (answer) => check(() => answered(answer)),
      () => {},
    );
  }

  private crash(market: Market) {
    const { sim, dice, count } = this.stage;
    market.hasCrashed = market.hasBeenStill = market.isStill = true;
    sim.crash(market.room, { keepsLease: dice.chance(0.4) });
    count('crashes');
  }

  private pause(market: Market) {
    const { sim, dice } = this.stage;
    const resume = sim.pause(market.room);
    market.hasBeenStill = market.isStill = true;
    this.join({ ...this.anyPlan(), world: dice.chance(0.7) ? market.name : dice.pick(WORLDS) });
    this.later(dice.chance(0.5) ? dice.between(0, 2000) : dice.between(6000, 8000), () => {
      market.isStill = false;
      resume();
    });
  }

  private deploy() {
    const { sim, count } = this.stage;
    if (this.markets.some(({ isStill, hasCrashed }) => isStill && !hasCrashed)) return;
    this.begin(sim.deploy({ market: this.rooms[++this.version % this.rooms.length] }).then(() => count('deploys')));
  }

  private disturbStore() {
    const { sim, dice } = this.stage;
    const { store } = sim;
    if (!this.isHealthy) return;
    const [setting, value] = dice.pick([
      ['down', true],
      ['latency', dice.between(300, 1500)],
      ['lostAcknowledgements', dice.between(0.2, 0.7)],
    ]);
    const before = store[setting];
    store[setting] = value;
    this.healthySince = Infinity;
    this.later(dice.between(0, OUTAGE_SECONDS * 1500), () => {
      store[setting] = before;
      // A call that is under way takes the old latency, and a commit that waited goes first.
      this.healthySince = sim.now + (setting === 'latency' ? value : 0) + 500;
    });
  }
}
