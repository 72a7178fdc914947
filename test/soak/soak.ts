import assert from 'node:assert/strict';
import { Player } from 'shapewire';
import { simulate } from 'shapewire/testing';
import { bindingOf } from '../../src/colyseus/room.ts';
import { BLUNDER, Blunders } from './blunders.ts';
import { Farewells } from './farewells.ts';
import { Record, ROOMS } from './game.ts';
import { Guest } from './guest.ts';
import { Hindsight } from './hindsight.ts';
import { Host } from './host.ts';
import { Ledger } from './ledger.ts';
import { type JoinPlan, Lives, NO_ACCOUNT } from './lives.ts';
import { stageFor } from './stage.ts';
import { Steering } from './steering.ts';

const TICKS = 80;
const FIRST_TICKS = [1, 2 ** 16 - 50, 2 ** 31 - 60, 2 ** 32 - 60];
const FAILURES: JoinPlan['outcome'][] = ['throw', 'throw', 'kick', 'kickAndThrow'];
const LONGEST_WAIT_MS = 40_000;
const CALM_ENTITIES = 16;
const TICKS_TO_CATCH_UP = 40;
/** A budget must first pay off up to two seconds of debt, from what the steady load leaves of it. */
const TICKS_TO_CATCH_UP_ON_A_BUDGET = 200;

/** Plays one random game on a bad network, heals it, and throws if any check fails. The seed decides everything. */
export async function soak(seed: number) {
  const { Room, options } = ROOMS[seed % ROOMS.length];
  const sim = await simulate(Room, {
    seed,
    firstTick: FIRST_TICKS[Math.floor(seed / ROOMS.length) % FIRST_TICKS.length],
    // A few generations short of the last, which no game could wait for.
    firstGeneration: seed % 7 < 2 ? 2 ** 31 - 1 - (seed % 3) : 0,
    patience: 0,
    quiet: true,
  });
  try {
    const match = new Match(sim, options);
    await match.play();
    await match.heal();
    if (seed % 3 === 0) await match.close();
    match.audit();
    return { ticks: Math.round(sim.now / 50), refusals: sim.room.stats.refusals, checked: match.stage.counts };
  } finally {
    await sim.close();
  }
}

class Match {
  readonly stage;
  private host: Host;
  private lives: Lives;
  private parts: { ledger: Ledger; steering: Steering; farewells: Farewells };
  /** All that have joined, and those of them that are not closed. */
  private everyone: Guest[] = [];
  private guests: Guest[] = [];
  private playing = true;
  /** The game goes on with a load that every room's limits have room for. */
  private isCalm = false;

  constructor(
    private sim,
    private options,
  ) {
    const { room } = sim;
    const stage = stageFor(sim, options.viewRadius !== undefined);
    const lives = new Lives(stage);
    const host = new Host(stage);
    const hindsight = new Hindsight(stage);
    new Blunders(stage);
    const bump = (entity) => host.bump(entity);
    const farewells = new Farewells(stage, bump);
    this.stage = stage;
    this.host = host;
    this.lives = lives;
    this.parts = { ledger: new Ledger(stage, bump), steering: new Steering(stage), farewells };

    room.hooks = { join: lives.join.bind(lives), leave: stage.guard(lives.leave.bind(lives)) };
    room.onTick = stage.guard(() => {
      if (this.isCalm) for (const entity of [...room.world.query(Record)].slice(0, CALM_ENTITIES)) bump(entity);
      if (!this.playing) return;
      host.act();
      for (const guest of this.guests) guest.act();
      if (this.guests.length > 1 && stage.dice.chance(0.005)) this.kick(stage.dice.pick(this.guests));
    });
    room.onBeforePatch = stage.guard(() => {
      for (const recorder of [stage.oracle, hindsight, farewells]) recorder.record();
      host.check();
      for (const guest of this.guests) guest.check(options.limits?.queuedBytes ?? 2 ** 20);
      this.guests = this.guests.filter(({ client }) => client.status !== 'closed');
    });
  }

  async play() {
    const { sim } = this;
    const { dice, failures } = this.stage;
    for (let count = dice.chance(0.3) ? 6 : 2 + dice.below(2); count > 0; count--)
      await this.join({ ticks: 0, outcome: 'finish' });
    for (const end = sim.room.world.tick + TICKS; sim.room.world.tick < end && failures.length === 0; ) {
      await sim.tick(1 + dice.below(8));
      if (dice.chance(0.12))
        await Promise.all(Array.from({ length: dice.pick([1, 1, 2]) }, () => this.join(this.anyPlan())));
      if (dice.chance(0.5) && this.guests.length > 0) await this.disturb(dice.pick(this.guests));
    }
    this.throwFailure();
  }

  async heal() {
    const { sim } = this;
    const isDone = ({ pendingCalls, client }: Guest) => pendingCalls === 0 && client.status !== 'reconnecting';
    this.playing = false;
    // The last writes meet the bad network too, or nothing would ever need to settle.
    await sim.tick(3);
    for (const { client } of this.guests) Object.assign(sim.link(client), { reading: true, udpBlocked: false }).set({});
    for (const guest of this.guests) guest.callLast();
    this.isCalm = true;
    await sim.until(() => this.guests.every(isDone), LONGEST_WAIT_MS);
    await this.checkBackInStep();
    this.isCalm = false;
    await this.parts.steering.drain();
    await sim.settle();
    this.throwFailure();
    this.lives.checkNoneIsJoining();
    for (const guest of this.guests) guest.checkAtRest();
  }

  /** Plays on for a moment, and ends the room in the middle of it. */
  async close() {
    const { sim } = this;
    const { dice } = this.stage;
    for (const { client } of this.guests) sim.link(client).set(this.conditions());
    this.playing = true;
    const latecomer = dice.chance(0.3) && this.join({ ticks: 6, outcome: dice.pick(['finish', 'throw']) }, true);
    await sim.tick(4);
    this.host.act();
    this.lives.noteClosing();
    this.playing = false;
    const players = sim.room.world.query(Player);
    // Colyseus ends a room that has a dropped player on a real timer.
    const endsAtOnce = [...players].every(({ connected }) => connected);
    const closed = this.parts.farewells.close(players);
    await sim.until(Promise.all([endsAtOnce && closed, latecomer]), LONGEST_WAIT_MS);
    await sim.until(() => this.guests.every(({ client }) => client.status === 'closed'), LONGEST_WAIT_MS);
    await sim.advance(0);
    this.throwFailure();
    this.lives.checkAllHaveLeft();
  }

  audit() {
    for (const guest of this.everyone) guest.audit();
    const isFault = ({ level, err, fault }) =>
      level === 'error' && ![NO_ACCOUNT, BLUNDER].includes(err?.message) && !fault?.endsWith(BLUNDER);
    assert.deepEqual(this.sim.logs.filter(isFault), []);
  }

  private async checkBackInStep() {
    const { sim } = this;
    const { replication, model } = bindingOf(sim.room).engine;
    const isBehind = ({ client }: Guest) => {
      const player = client.status === 'connected' && sim.room.world.get(client.player.netId);
      return player && replication.viewerOf(model.sessions.of(player))?.state === 'behind';
    };
    const ticks = this.options.bytesPerSecond ? TICKS_TO_CATCH_UP_ON_A_BUDGET : TICKS_TO_CATCH_UP;
    if (this.guests.some(isBehind)) this.stage.count('catchUps');
    // A rule that follows the load shows several entities at once, which may put a client behind for another tick.
    let waiting = this.guests.filter(isBehind);
    for (let tick = 0; tick < ticks && waiting.length > 0; tick++) {
      await sim.tick();
      waiting = waiting.filter(isBehind);
    }
    assert.equal(waiting.length, 0, 'a client whose load fits is not back in step');
  }

  private throwFailure() {
    const { failures } = this.stage;
    if (failures.length > 0) throw failures[0];
  }

  private conditions() {
    const { dice } = this.stage;
    return {
      latency: dice.between(0, 1) ** 2 * 800,
      jitter: dice.between(0, 100),
      loss: dice.between(0, 0.3),
      burst: dice.pick([1, 1, 3]),
      duplication: dice.between(0, 0.1),
      reordering: dice.between(0, 0.2),
      bandwidth: dice.chance(0.25) ? dice.between(1500, 6000) : undefined,
    };
  }

  private anyPlan(): JoinPlan {
    const { dice } = this.stage;
    return { ticks: dice.below(7), outcome: dice.chance(0.5) ? 'finish' : dice.pick(FAILURES) };
  }

  private seat(client) {
    const guest = new Guest(client, this.stage, this.parts);
    this.everyone.push(guest);
    this.guests.push(guest);
  }

  private async join(plan: JoinPlan, isTooLate = false) {
    const { sim } = this;
    const { dice, fail } = this.stage;
    const settings = { datagrams: dice.chance(0.85), recording: true, log: { warn() {}, error: fail } };
    const succeeds = plan.outcome === 'finish' && !isTooLate;
    const link = {
      latency: dice.between(0, 100),
      proxied: dice.chance(0.4),
      bandwidth: dice.pick([undefined, 20_000]),
    };
    const client = await sim.join({ ...settings, ...link, options: plan }).catch((error) => {
      if (succeeds || error.name !== 'JoinError') fail(error);
    });
    if (!client) return;
    if (!succeeds) fail(new Error(`${client.sessionId} got in, though its join failed`));
    sim.link(client).set(this.conditions());
    this.seat(client);
  }

  private kick({ client }: Guest) {
    const player = this.sim.room.world.get(client.player.netId);
    if (player) this.parts.farewells.kick(player);
  }

  private async disturb(guest: Guest) {
    const { sim } = this;
    const { dice, fail } = this.stage;
    const { client } = guest;
    const link = sim.link(client);
    const reload = async () => {
      if (client.status !== 'connected' || !link.reading) return;
      link.set({ latency: 50 });
      guest.reloaded = true;
      await sim.reload(client).then(
        (next) => this.seat(next),
        (error) => this.parts.farewells.ended.has(client.sessionId) || fail(error),
      );
      link.set(this.conditions());
    };
    const mischief = [
      () => link.drop(dice.between(0, 600)),
      () => client.drop(),
      () => {
        link.reading = !link.reading;
        guest.stoppedReading = true;
      },
      () => (link.udpBlocked = !link.udpBlocked),
      () => link.set(this.conditions()),
      () => guest.leave(),
      reload,
    ];
    if (!guest.leaving) await dice.pick(mischief)();
  }
}
