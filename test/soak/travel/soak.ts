import assert from 'node:assert/strict';
import { Player } from 'shapewire';
import { simulate } from 'shapewire/testing';
import { bindingOf } from '../../../src/colyseus/room.ts';
import { LETTER_BOX } from '../../../src/colyseus/travel/network.ts';
import { imageOf } from '../../../src/storage/log/replay.ts';
import { diceFrom } from '../dice.ts';
import {
  Bag,
  Chest,
  type Director,
  ITEMS_A_WORLD,
  Item,
  NAMES,
  placeFor,
  serialsIn,
  Trade,
  WORLDS,
  within,
} from './game.ts';

const JOURNEYS = 3;
const TICK_MS = 100;

/** In their order. Each fault comes as one of them begins, or a little later. */
export const STEPS = [
  ...['start', 'expect', 'onAuth', 'handOver', 'onLeave', 'release'],
  ...['claim', 'onJoin', 'checkpoint', 'commit', 'verdict', 'return'],
];
export const FAULTS = ['sourceCrash', 'destinationCrash', 'bothCrash', 'sourceStall', 'destinationStall', 'drop'];

/** Sends players between worlds while they trade, breaks something at one step of each journey, and checks all. */
export async function soakTravel(seed: number) {
  let tour: Tour;
  const Place = placeFor(() => tour);
  const take = Place.prototype[LETTER_BOX];
  Place.prototype[LETTER_BOX] = function (letter) {
    tour.step(letter.type);
    return take.call(this, letter);
  };
  const sim = await simulate({ place: Place }, { seed, patience: 0, quiet: true });
  try {
    tour = new Tour(sim);
    await tour.begin();
    // Seeds that follow one another go through every pair of a step and a fault.
    for (let i = seed * JOURNEYS; i < (seed + 1) * JOURNEYS; i++)
      await tour.journey(STEPS[i % STEPS.length], FAULTS[Math.floor(i / STEPS.length) % FAULTS.length]);
    return { ticks: Math.round(sim.now / TICK_MS), refusals: {}, checked: tour.counts };
  } finally {
    await sim.close();
  }
}

class Tour implements Director {
  readonly counts: Record<string, number> = {};
  private readonly dice;
  private readonly clients = new Map<string, never>();
  private readonly rooms = [];
  /** Those that have crashed or stalled in this journey, or crashed before it. */
  private readonly harmed = new Set();
  private readonly dead = new Set();
  /** By room: what the guest, who is not stored, has had there since all was last saved. */
  private readonly exposed = new Map<unknown, Set<string>>();
  private readonly failures: unknown[] = [];
  private serials = WORLDS.flatMap((world) => Array.from({ length: ITEMS_A_WORLD }, (_, i) => world + i));
  private trap: { step: string; spring(): void } | undefined;
  private isTrading = false;
  /** The saving of the destination whose `onJoin` has begun. */
  private joining;

  constructor(private sim) {
    const { memory } = sim.store;
    const { commit, claim } = memory;
    this.dice = diceFrom(sim.random);
    memory.commit = (given) => {
      const done = commit.call(memory, given);
      if (this.joining?.holder.id === given.holder) this.step('commit');
      if (given.writes.some(({ release }) => release)) this.step('release');
      return done;
    };
    memory.claim = (holder, key, options) => {
      const done = claim.call(memory, holder, key, options);
      if (key.kind === 'account') this.step('claim');
      return done;
    };
  }

  opened(room) {
    this.rooms.push(room);
    room.onTicked(() => this.check(() => this.checkThisMoment()));
  }

  step(name: string, room?) {
    if (name === 'onJoin') this.joining = bindingOf(room).engine.saving;
    const { trap } = this;
    if (trap?.step !== name) return;
    this.trap = undefined;
    trap.spring();
  }

  check(run: () => void) {
    try {
      run();
    } catch (error) {
      this.failures.push(error);
    }
  }

  /** Moves a few items between this player, or any, and others or the chest. */
  trade(room, player?, gives = 0.5) {
    for (let i = player ? 4 : 1; i > 0; i--) this.moveItem(room, player, gives);
  }

  private moveItem(room, player, gives: number) {
    const { dice } = this;
    const { world } = room;
    const present = [...world.query(Player)].filter((each) => ['playing', 'dropped'].includes(world.stateOf(each)));
    const parties = [world.query(Chest).first(), ...present];
    const pair = [player ?? dice.pick(parties), dice.pick(parties)];
    const [giver, taker] = dice.chance(gives) ? pair : pair.toReversed();
    this.expose(room);
    const item = this.isTrading && dice.pick(within(giver).filter((each) => each.is(Item)));
    if (item) world.attach(item, dice.pick(within(taker).filter((each) => !each.is(Item))));
    this.expose(room);
  }

  async begin() {
    for (const world of WORLDS) await this.sim.open('place', { world });
    for (const name of NAMES) await this.join(name);
  }

  async journey(step: string, fault: string) {
    const { sim, dice } = this;
    const isForAccounts = step === 'release' || step === 'claim';
    const name =
      !isForAccounts && dice.chance(step === 'checkpoint' ? 1 : 0.7) ? 'guest' : dice.pick(NAMES.slice(0, -1));
    const client = this.clients.get(name) as never;
    const source = sim.roomOf(client);
    const world = dice.pick(dice.chance(0.1) ? WORLDS : WORLDS.filter((each) => each !== source.name));
    const destination = await sim.open('place', { world });
    const refuses = step === 'return' ? 'onJoin' : dice.pick([...Array(6), 'onJoin', 'onAuth']);
    const waitMs = ['checkpoint', 'commit'].includes(step) || dice.chance(0.3) ? dice.between(600, 1200) : 0;
    sim.store.latency = dice.pick([0, 10, 60]);
    this.isTrading = true;
    await this.play(dice.between(200, 700));

    let resumeAt = 0;
    const strike = () => {
      const hit = { source: [source], destination: [destination], both: [source, destination] }[
        fault.split(/[A-Z]/)[0]
      ];
      if (!hit) return sim.link(client).drop(dice.between(0, 3000));
      for (const room of hit) {
        const stallMs = dice.between(500, 6000);
        this.expose(room);
        this.harmed.add(room);
        resumeAt = sim.now + stallMs;
        if (fault.endsWith('Stall')) sim.stall(stallMs, room);
        else sim.crash(this.dead.add(room) && room, { keepsLease: dice.chance(0.3) });
      }
    };
    const spring = () => {
      this.count(`${fault} at ${step}`);
      // A hook is the room's own code, and no process dies in the middle of that and then runs the rest.
      sim.link(client).time.after(dice.pick([0, 0, 1, dice.between(0, 60)]), strike);
    };
    let outcome: string | undefined;
    this.trap = { step, spring };
    this.joining = undefined;
    source.travel(sim.playerOf(client), 'place', { world, refuses, waitMs, trades: dice.chance(0.9) }).then(
      () => (outcome = 'arrived'),
      () => (outcome = 'stayed'),
    );
    this.step('start');
    await this.play(1500);
    await sim.until(() => sim.now >= resumeAt && (outcome !== undefined || this.dead.has(source)), 60_000);
    this.trap = undefined;
    await this.comeToRest();

    const isUnharmed = (room) => !this.harmed.has(room);
    if (outcome && isUnharmed(source) && isUnharmed(destination)) {
      assert.equal(
        sim.roomOf(client),
        outcome === 'arrived' ? destination : source,
        `${name} ${outcome}, and is elsewhere`,
      );
      this.count(outcome);
    }
    // A guest who is turned back to a room that has died is lost with it, and with all that they had by then.
    const isStranded = name === 'guest' && !this.running.includes(source) && sim.roomOf(client) !== destination;
    const ended = [...this.harmed].filter((room) => !this.running.includes(room));
    await this.checkStock(isStranded ? [...ended, destination] : ended);
  }

  private get running() {
    return this.rooms.filter((room) => !this.dead.has(room) && !this.hasStopped(room));
  }

  private hasStopped(room): boolean {
    return bindingOf(room).engine.saving.phase === 'ended';
  }

  private count(name: string) {
    this.counts[name] = (this.counts[name] ?? 0) + 1;
  }

  private async join(name: string) {
    const { sim, dice } = this;
    const log = { warn() {}, error: (error) => this.failures.push(error) };
    const link = { latency: dice.pick([0, 40, 200]), datagrams: false };
    this.clients.set(name, await sim.join({ token: name, options: { world: dice.pick(WORLDS) }, ...link, log }));
  }

  private async play(ms: number) {
    for (const end = this.sim.now + ms; this.sim.now < end; await this.sim.advance(50)) {
      const client = this.dice.pick([...this.clients.values()]);
      if (client.status !== 'closed') client.send(Trade, { world: client.world.query(Chest).first().world });
    }
  }

  private guestsIn(room) {
    return [...room.world.query(Player)].filter((player) => room.world.accountOf(player) === null);
  }

  private expose(room) {
    this.exposed.set(room, new Set([...(this.exposed.get(room) ?? []), ...serialsIn(this.guestsIn(room))]));
  }

  /** A room that has stalled may hold what it has lost the right to, until it finds out. */
  private checkThisMoment() {
    const rooms = this.running.filter((room) => !this.harmed.has(room));
    const all = (shape, field) => rooms.flatMap(({ world }) => Array.from(world.query(shape), (each) => each[field]));
    for (const found of [all(Item, 'serial'), all(Player, 'name').filter(Boolean), all(Bag, 'of')])
      assert.equal(new Set(found).size, found.length, `something is in two places: ${found.sort()}`);
  }

  /** Until every client plays, and no room has a player that is nobody's. */
  private async comeToRest() {
    const { sim, clients } = this;
    const isIdle = () => this.running.every((room) => !bindingOf(room).travel.isUnderWay);
    const isSettled = (client) =>
      client.status === 'closed' || (client.status === 'connected' && this.running.includes(sim.roomOf(client)));
    this.isTrading = false;
    await sim.advance(700);
    await sim.until(() => isIdle() && [...clients.values()].every(isSettled), 60_000);
    for (const [name, { session }] of clients)
      assert.equal(session.closure?.reason, undefined, `${name} was thrown out`);
    for (const world of WORLDS) await sim.open('place', { world });
    const players = () => this.running.flatMap(({ world }) => [...world.query(Player)]);
    await sim.until(() => players().length === NAMES.length, 60_000);
    assert.deepEqual(
      players()
        .map(({ name }) => name)
        .sort(),
      NAMES,
    );
    for (const player of players())
      assert.equal(within(player).filter((each) => each.is(Bag)).length, 1, `${player.name} has not one bag`);
  }

  /** What the guest has had in the rooms that are `excused` may be lost. */
  private async checkStock(excused) {
    const { sim, exposed, harmed } = this;
    const { memory } = sim.store;
    await sim.until(Promise.all(this.running.map((room) => room.save())));
    const found = serialsIn(this.running.flatMap((room) => this.guestsIn(room)));
    for (const kind of ['world', 'account']) {
      for (const name of await memory.names(kind)) {
        const { entities } = imageOf({ kind, name }, await memory.read({ kind, name }));
        found.push(...entities.flatMap(({ fields }) => fields.serial ?? []));
      }
    }
    if (this.failures.length > 0) throw this.failures[0];
    assert.equal(new Set(found).size, found.length, `an item was doubled: ${found.sort()}`);
    const mayBeLost = excused.flatMap((room) => [...(exposed.get(room) ?? [])]);
    const lost = this.serials.filter((serial) => !found.includes(serial) && !mayBeLost.includes(serial));
    assert.deepEqual(lost, [], `an item was lost: ${lost}`);
    this.serials = found;
    harmed.clear();
    exposed.clear();
  }
}
