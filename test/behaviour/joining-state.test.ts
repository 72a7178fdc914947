import { archetype, catalog, codec, field, local, MainCharacter, mixin, Player } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { describe, expect, it } from 'vitest';
import { simulated } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
let poolIsEmpty = false;
const Body = mixin('Body', {
  ...server,
  extends: [MainCharacter],
  fields: { name: codec.interned(16), skin: field(codec.u8).onEnter() },
});
const Physics = mixin('Physics', {
  extends: [MainCharacter],
  fields: {
    body: local(() => {
      if (poolIsEmpty) throw new Error('the pool is empty');
    }),
  },
});
const Pet = archetype('Pet', { ...server, ownership: ['transferOnLeave'], fields: { name: codec.str(16) } });
const Npc = archetype('Npc', { ...server, ownership: ['transferOnEnter'], fields: { mood: codec.u8 } });
const Boat = archetype('Boat', { ...server, fields: { size: codec.u8 } });
const game = catalog({ Body, Physics, Pet, Npc, Boat });

/** A room whose `onJoin`, for a client with the option `slow`, runs `before` and then waits to be let go. */
async function start(before = (_room, _player, _client) => {}, options = {}) {
  const hooks = [];
  const waiting = [];
  class Town extends replicatedRoom(game, options) {
    async onJoin(client, { slow }) {
      if (!slow) return;
      before(this, this.playerOf(client), client);
      await new Promise((resolve, reject) => waiting.push({ client, resolve, reject }));
      Object.assign(this.playerOf(client).character, { name: 'Red', skin: 7 });
      hooks.push('joined');
    }
    onDrop() {
      hooks.push('drop');
    }
    async onLeave(client) {
      await null;
      hooks.push(`leave ${this.playerOf(client).character.name}`);
    }
    onDispose() {
      hooks.push('dispose');
    }
  }
  const sim = await simulated(Town, { quiet: true, patience: 0 });
  const joinSlowly = async () => {
    const outcome = sim.join({ options: { slow: true } }).catch((error) => error);
    await sim.until(() => waiting.length > 0);
    const hook = waiting.pop();
    return { ...hook, outcome, player: sim.room.playerOf(hook.client) };
  };
  return { sim, world: sim.room.world, hooks, joinSlowly };
}

const countsIn = (world) => [Player, MainCharacter, Pet].map((shape) => world.query(shape).count);

describe('a player whose onJoin is under way', () => {
  it('is in no byte that others get, nor is what they own or keep in their scope, until it has finished', async () => {
    const { sim, world, joinSlowly } = await start((room, player) => {
      player.character.name = 'Nameless';
      room.world.create(Pet, { name: 'Owned' }, { owner: player, visibleTo: () => true });
      room.world.create(Pet, { name: 'Scoped' }, { scope: player });
    });
    const watcher = await sim.join({ recording: true });
    const entered = [];
    watcher.world.onEnter(Body, (body) => body.isMine || entered.push([body.name, body.skin]));
    const { player, resolve, outcome } = await joinSlowly();
    const late = await sim.join();
    await sim.tick(5);
    expect([world.stateOf(player), countsIn(watcher.world)]).toEqual(['joining', [2, 2, 0]]);
    const bytes = Buffer.concat(sim.link(watcher).received.map((packet) => packet.bytes)).toString('latin1');
    expect(bytes).not.toMatch(/Nameless|Owned|Scoped/);
    sim.assertConverged();

    resolve();
    await outcome;
    await sim.tick();
    expect(world.stateOf(player)).toBe('playing');
    expect(entered.at(-1)).toEqual(['Red', 7]);
    expect([countsIn(watcher.world), countsIn(late.world)]).toEqual([
      [3, 3, 2],
      [3, 3, 2],
    ]);
  });

  it('is handed nothing as master, and does not take over from one who finished first', async () => {
    const { sim, world, joinSlowly } = await start((room, player) => room.world.move(player, room.world.area('town')));
    const town = world.createArea('town');
    const npc = world.create(Npc, {}, { scope: town });
    const { player, resolve, outcome } = await joinSlowly();
    expect([town.master, npc.owner]).toEqual([player, null]);
    const quick = sim.playerOf(await sim.join());
    world.move(quick, town);
    resolve();
    await outcome;
    expect([town.master, npc.owner, town.players]).toEqual([quick, quick, [quick, player]]);
  });

  it('takes what follows the master once it has finished', async () => {
    const { world, joinSlowly } = await start();
    const npc = world.create(Npc);
    const { player, resolve, outcome } = await joinSlowly();
    resolve();
    await outcome;
    expect(npc.owner).toBe(player);
  });
});

describe('a join that fails', () => {
  it.each([30, 0])('in onJoin runs no other hook and leaves nothing, with a grace of %i', async (reconnectionGrace) => {
    let boat = null;
    const { sim, world, hooks, joinSlowly } = await start(
      ({ world }, player) => {
        world.create(Pet, {}, { owner: player });
        world.create(Pet, {}, { scope: player });
        world.transfer(world.create(Pet), player);
        world.transfer(boat, player);
        world.setTeam(player, 'red');
      },
      { limits: { reconnectionGrace } },
    );
    const watcher = await sim.join();
    boat = world.create(Boat, {}, { owner: sim.playerOf(watcher) });
    const npc = world.create(Npc);
    const states = [];
    world.onDelete(Player, (player) => states.push(world.stateOf(player)));
    const { reject, outcome } = await joinSlowly();
    reject(new Error('banned'));
    expect((await outcome).message).toContain('banned');
    await sim.tick(2);
    expect([hooks, states, countsIn(world)]).toEqual([[], ['failed'], [1, 1, 0]]);
    expect([boat.owner, npc.exists]).toEqual([sim.playerOf(watcher), true]);
    sim.assertConverged();
  });

  it("puts back what was moved to the player's scope, and another player's gift", async () => {
    const { sim, world, joinSlowly } = await start();
    const giver = sim.playerOf(await sim.join());
    const [harbour, wreck] = ['harbour', 'wreck'].map((name) => world.createArea(name));
    const [boat, sunk] = [harbour, wreck].map((scope) => world.create(Boat, {}, { scope }));
    const { player, reject, outcome } = await joinSlowly();
    const [gift, own] = [world.create(Pet, {}, { owner: giver, scope: giver }), world.create(Pet)];
    for (const each of [boat, sunk, gift, own]) {
      world.transfer(each, player);
      world.move(each, player);
    }
    world.deleteScope(wreck);
    reject(new Error('banned'));
    await outcome;
    expect([boat, sunk, gift, own].map(({ exists }) => exists)).toEqual([true, false, true, false]);
    expect([boat.owner, boat.scope.name, gift.owner, gift.scope.name]).toEqual([
      null,
      'harbour',
      giver,
      giver.sessionId,
    ]);
    await sim.settle();
  });

  it('hands back what came to it by way of another that failed', async () => {
    const { sim, world, joinSlowly } = await start();
    const owner = sim.playerOf(await sim.join());
    const boat = world.create(Boat, {}, { owner });
    const joins = [await joinSlowly(), await joinSlowly()];
    for (const { player } of joins) world.transfer(boat, player);
    for (const { reject, outcome } of joins.toReversed()) {
      reject(new Error('banned'));
      await outcome;
    }
    expect(boat.owner).toBe(owner);
  });

  it('as its character is made leaves no player', async () => {
    const { sim, world } = await start();
    poolIsEmpty = true;
    const outcome = await sim.join().catch((error) => error);
    poolIsEmpty = false;
    expect([outcome.message, countsIn(world)]).toEqual(['the pool is empty', [0, 0, 0]]);
  });

  it('for lack of room for its character leaves no player', async () => {
    const { sim, world } = await start(undefined, { limits: { entities: 3 } });
    await sim.join();
    await expect(sim.join()).rejects.toThrow('limits.entities');
    expect(countsIn(world)).toEqual([1, 1, 0]);
  });

  it('because a listener kicks the new player runs no hook', async () => {
    const { sim, world, hooks } = await start();
    world.onCreate(Player, ({ sessionId }) => sim.room.kickClient(sessionId));
    await expect(sim.join({ options: { slow: true } })).rejects.toThrow();
    expect([hooks, countsIn(world)]).toEqual([[], [0, 0, 0]]);
  });
});

describe('a player who goes while onJoin is under way', () => {
  const ENDS = {
    kickClient: (sim, client) => sim.room.kickClient(client.sessionId),
    'kickClient with a code': (sim, client) => sim.room.kickClient(client.sessionId, 4100),
    'client.leave': (_sim, client) => client.leave(),
    'a lost socket': (_sim, client) => client.ref.close(1006),
  };

  it.each(Object.keys(ENDS))('by %s is never seen, and gets one onLeave after onJoin has finished', async (end) => {
    const { sim, world, hooks, joinSlowly } = await start();
    const watcher = await sim.join();
    let entered = 0;
    watcher.world.onEnter(Player, () => entered++);
    const { client, resolve, outcome } = await joinSlowly();
    ENDS[end](sim, client);
    await sim.advance(20_000);
    expect(hooks).toEqual([]);
    resolve();
    expect(await outcome).toBeInstanceOf(Error);
    await sim.tick(2);
    expect([hooks, entered, countsIn(world)]).toEqual([['joined', 'leave Red'], 1, [1, 1, 0]]);
  });

  it("hears a kick's code and reason without waiting for onJoin", async () => {
    const { sim, joinSlowly } = await start();
    const { client, resolve, outcome } = await joinSlowly();
    sim.room.kickClient(client.sessionId, 4100, 'banned');
    expect(await sim.until(outcome, 100)).toMatchObject({ name: 'JoinError', code: 4100, message: 'banned' });
    resolve();
  });

  it('gets no onLeave if onJoin then throws', async () => {
    const { sim, world, hooks, joinSlowly } = await start();
    const { client, reject, outcome } = await joinSlowly();
    sim.room.kickClient(client.sessionId);
    reject(new Error('no such account'));
    await outcome;
    await sim.tick();
    expect([hooks, countsIn(world)]).toEqual([[], [0, 0, 0]]);
  });

  it('holds up a closing room until onJoin and onLeave have run', async () => {
    const { sim, hooks, joinSlowly } = await start();
    const { resolve } = await joinSlowly();
    const closed = sim.room.disconnect();
    await sim.advance(5000);
    resolve();
    await sim.until(closed);
    expect(hooks).toEqual(['joined', 'leave Red', 'dispose']);
  });

  it('does not hold it up for ever', async () => {
    const { sim, hooks, joinSlowly } = await start();
    await joinSlowly();
    await sim.until(sim.room.disconnect(), 11_000);
    expect(hooks).toEqual(['dispose']);
    expect(sim.logs.at(-1).msg).toContain('has not finished');
  });
});

it('goes through its states, and has an onLeave before onDispose even if it had dropped', async () => {
  const { sim, world, hooks } = await start();
  const client = await sim.join();
  const player = sim.playerOf(client);
  const states = [world.stateOf(player)];
  world.onDelete(Player, () => states.push(world.stateOf(player)));
  sim.link(client).drop(300);
  await sim.tick();
  states.push(world.stateOf(player));
  await sim.until(() => client.status === 'connected');
  states.push(world.stateOf(player));
  sim.link(client).drop(60_000);
  await sim.tick();
  await sim.until(sim.room.disconnect());
  expect(states).toEqual(['playing', 'dropped', 'playing', 'left']);
  expect(hooks).toEqual(['drop', 'drop', 'leave ', 'dispose']);
});

it.each([100, 3000])('comes back after a second drop of %i ms in the middle of a slow onReconnect', async (ms) => {
  const hooks = [];
  class Slow extends replicatedRoom(game) {
    onDrop() {
      hooks.push('drop');
    }
    async onReconnect() {
      hooks.push('back');
      await new Promise((resolve) => this.clock.setTimeout(resolve, 1000));
    }
    onLeave() {
      hooks.push('leave');
    }
  }
  const sim = await simulated(Slow, { patience: 0 });
  const client = await sim.join();
  sim.link(client).drop();
  await sim.until(() => hooks.includes('back'));
  sim.link(client).drop(ms);
  await sim.advance(15_000);
  expect([client.status, hooks]).toEqual(['connected', ['drop', 'back', 'drop', 'back']]);
  await sim.settle();
});
