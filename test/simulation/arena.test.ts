import { MainCharacter } from 'shapewire';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { Arena } from '../../rooms/arena.ts';
import * as shapes from '../../shapes/index.ts';
import { BODY_RADIUS, CAMP, distance, EDGE, GATE, ROCKS } from '../../shapes/map.ts';
import { WALK_SPEED } from '../../shapes/movement.ts';
import { seededRandom } from '../../src/testing/random.ts';
import { BAD_LINK, frames } from '../support/netcode.ts';
import { simulated } from '../support/simulation.ts';

const { Body, Bot, Buy, Crate, Creature, Emote, HandOver, MoveTo, Pose, Rename, Shoot, Slain, Steer } = shapes;
const spot = (x: number, z: number) => ({ x, y: 0, z });

afterEach(() => vi.restoreAllMocks());

/** The arena, emptied of all that it made itself unless it is `populated`. */
async function start({ populated = false, seed = 1 } = {}) {
  vi.spyOn(Math, 'random').mockImplementation(seededRandom(seed));
  const sim = await simulated(Arena, { seed });
  const { world } = sim.room;
  if (!populated) for (const entity of [...world.query(Body), ...world.query(Crate)]) world.delete(entity);
  const add = (archetype, values) => world.create(archetype, values, { scope: world.area('meadow') });
  const join = async (position?, link = {}) => {
    const client = await sim.join({ latency: 40, ...link });
    const player = sim.playerOf(client);
    if (position) player.character.position = position;
    await sim.tick(8);
    return { client, player, character: player.character };
  };
  return { sim, world, add, join };
}

describe('walking', () => {
  it.each([false, true])('reaches a clicked point at walking speed (steering: %s)', async (steering) => {
    const { sim, join } = await start();
    const [{ client, character }, other] = [await join(spot(0, 0)), await join()];
    const pass = (ms) => frames(sim, ms, () => steering && client.predict(Steer).update({ x: 0, z: 0 }));
    await pass(200);
    client.send(MoveTo, { x: 10, z: -3 });
    await pass(1000);
    expect(distance(CAMP, character.position)).toBeGreaterThan(WALK_SPEED * 0.9);
    expect(distance(CAMP, character.position)).toBeLessThan(WALK_SPEED + 1e-6);
    await pass(1200);
    expect(distance(other.client.world.get(character.netId).position, spot(10, -3))).toBeLessThan(0.01);
    expect(distance(client.predict(Steer).state.position, spot(10, -3))).toBeLessThan(0.01);
  });

  it('gains nothing from large inputs, diagonals or a goal on top of the keys', async () => {
    const { sim, join } = await start();
    const { client, character } = await join(spot(0, 0));
    await frames(sim, 1500, (frame) => {
      client.predict(Steer).update({ x: 127, z: 127 });
      if (frame % 10 === 5) client.send(MoveTo, { x: 50, z: 50 });
    });
    expect(distance(CAMP, character.position)).toBeGreaterThan(WALK_SPEED * 1.3);
    expect(distance(CAMP, character.position)).toBeLessThanOrEqual(WALK_SPEED * 1.5);
  });

  it('keeps a click that comes right after a key, whose inputs the room has yet to run', async () => {
    const { sim, join } = await start();
    const { client, character } = await join(spot(0, 0), BAD_LINK);
    const steer = (ms, input) => frames(sim, ms, () => client.predict(Steer).update({ x: 0, z: 0, ...input }));
    await steer(1000, { x: 1 });
    await steer(50, { click: { x: 0, z: 3 } });
    await steer(2500, {});
    expect(distance(character.position, spot(0, 3))).toBeLessThan(0.01);
  });

  it('goes round rocks and stops at the edge', async () => {
    const { sim, join } = await start();
    const [rock] = ROCKS;
    const { client, character } = await join(spot(rock.x - 4, rock.z + 0.1));
    client.send(MoveTo, { x: 8000, z: rock.z });
    const clear = () => expect(distance(rock, character.position)).toBeGreaterThan(rock.radius + BODY_RADIUS - 1e-6);
    await frames(sim, 12_000, clear, 50);
    expect(character.position.x).toBeCloseTo(EDGE);
  });
});

describe('a player', () => {
  it('buys with gold, and is refused without it', async () => {
    const { join } = await start();
    const [{ client, player }, other] = [await join(), await join()];
    expect(await client.call(Buy, { item: 'potion' })).toEqual({ balance: 40 });
    expect(client.player).toMatchObject({ balance: 40, potions: 1 });
    await expect(client.call(Buy, { item: 'sword' })).rejects.toMatchObject({ code: 'tooPoor' });
    player.balance = 100;
    expect(await client.call(Buy, { item: 'sword' })).toEqual({ balance: 0 });
    expect([...client.player.unlocked]).toEqual(['Armed']);
    expect(other.client.world.get(player.netId).swords).toBeUndefined();
  });

  it.each([
    ['  Ada\r\n', 'Ada'],
    ['😀'.repeat(16), '😀'.repeat(16)],
    ['x'.repeat(33), 'Guest 1'],
    [' ', 'Guest 1'],
    [{ length: 3 }, 'Guest 1'],
  ])('who joins as %j is called %j', async (name, expected) => {
    const { join } = await start();
    expect((await join(undefined, { options: { name } })).client.player.name).toBe(expected);
  });

  it('is renamed and emotes for all to see', async () => {
    const { sim, join } = await start();
    const [{ client, character }, other] = [await join(), await join()];
    client.send(Rename, { name: ' Grace ' });
    client.character.override(Emote.field.id, 2);
    await sim.tick(4);
    expect(other.client.world.get(character.netId).emoteId).toBe(2);
    expect(other.client.world.get(character.netId).owner.name).toBe('Grace');
  });

  it('changes area only at the gate, and is then seen only there', async () => {
    const { sim, join } = await start();
    const [{ client, character }, other] = [await join(spot(5, 0)), await join()];
    await expect(client.requestArea('cavern')).rejects.toMatchObject({ code: 'denied' });
    character.position = spot(GATE.x, GATE.z);
    await expect(client.requestArea(null)).rejects.toMatchObject({ code: 'denied' });
    await client.requestArea('cavern');
    await sim.tick(3);
    expect(client.area.name).toBe('cavern');
    expect([...client.player.unlocked]).toEqual(['Explorer']);
    expect(other.client.world.query(MainCharacter).count).toBe(1);
  });
});

describe('shooting', () => {
  it('slays a creature, pays all who hit it, and another takes its place', async () => {
    const { sim, world, add, join } = await start();
    const [first, second, idle] = [await join(spot(4, 0)), await join(spot(4, 2)), await join(spot(0, 0))];
    const creature = add(Creature, { position: spot(12, 0), health: 40, maxHealth: 60 });
    const slain = [];
    idle.client.on(Slain, (event) => slain.push(event.creature.netId));
    await sim.tick(4);
    for (const { client } of [first, second]) {
      client.send(Shoot, client.smooth(client.world.get(creature.netId)).position);
      await sim.tick(3);
    }
    expect(slain).toEqual([creature.netId]);
    expect([first, second, idle].map(({ client }) => client.player.balance)).toEqual([56, 56, 50]);
    expect([...first.client.player.unlocked]).toEqual(['Hunter']);
    expect(first.player.targetIds).toEqual([creature.netId]);
    expect(first.client.player.targetIds).toEqual([]);
    await sim.tick(25);
    expect([creature.exists, world.query(Creature).count]).toEqual([false, 1]);
  });

  it('is stopped by a rock, by the camp and by the rate of the weapon', async () => {
    const { sim, join } = await start();
    const [rock] = ROCKS;
    const [{ client, character }, victim] = [
      await join(spot(rock.x - 4, rock.z)),
      await join(spot(rock.x + 4, rock.z)),
    ];
    const healthAfter = async (shots) => {
      for (let i = 0; i < shots; i++) client.send(Shoot, victim.character.position);
      await sim.tick(20);
      return victim.character.health;
    };
    expect(await healthAfter(1)).toBe(100);
    [character.position, victim.character.position] = [spot(0, 0), spot(5, 0)];
    await sim.tick(10);
    expect(await healthAfter(1)).toBe(100);
    victim.character.position = spot(9, 0);
    await sim.tick(10);
    expect(await healthAfter(50)).toBe(20);
  });

  it('hits a dodging player as drawn, on a bad link', async () => {
    const { sim, join } = await start();
    const [shooter, runner] = [await join(spot(0, 0), BAD_LINK), await join(spot(10, -3), BAD_LINK)];
    runner.character.health = runner.character.maxHealth = 10_000;
    const target = shooter.client.world.get(runner.character.netId);
    await frames(sim, 22_000, (frame) => {
      runner.client.predict(Steer).update({ x: 0, z: frame % 90 < 45 ? 1 : -1 });
      const { position } = shooter.client.smooth(target);
      if (frame >= 120 && frame % 24 === 0) shooter.client.send(Shoot, position);
    });
    await sim.advance(1000);
    expect((10_000 - runner.character.health) / 20).toBeGreaterThanOrEqual(49);
  });

  it('costs its victim a potion, and then half their gold', async () => {
    const { sim, join } = await start();
    const [{ client }, { player, character }] = [await join(spot(0, 0)), await join(spot(9, 0))];
    player.potions = 1;
    for (const [balance, inCamp] of [
      [50, false],
      [25, true],
    ]) {
      character.health = 5;
      client.send(Shoot, character.position);
      await sim.tick(3);
      expect([character.health, player.potions, player.balance]).toEqual([100, 0, balance]);
      expect(distance(CAMP, character.position) < CAMP.radius).toBe(inCamp);
    }
  });

  it('is not the only danger: creatures bite, and the camp heals', async () => {
    const { sim, add, join } = await start();
    const { client, character } = await join(spot(9, 0));
    add(Creature, { position: spot(13, 0) });
    await sim.tick(60);
    expect(client.character.health).toBeLessThan(90);
    client.send(MoveTo, { x: 0, z: 0 });
    await sim.tick(80);
    expect(character.health).toBe(100);
  });
});

describe('a crate', () => {
  async function carrying() {
    const { sim, world, add, join } = await start();
    const [ada, grace] = [await join(spot(10, 0)), await join(spot(10, 2))];
    const crate = add(Crate, { position: spot(11, 0) });
    await sim.tick(3);
    const copyOf = ({ client }) => client.world.get(crate.netId);
    await ada.client.requestOwnership(copyOf(ada));
    return { sim, world, add, ada, grace, crate, copyOf };
  }

  it('is moved by its carrier alone, and within reach', async () => {
    const { sim, ada, grace, crate, copyOf } = await carrying();
    await expect(grace.client.requestOwnership(copyOf(grace))).rejects.toMatchObject({ code: 'denied' });
    copyOf(ada).override(Pose.field.position, spot(9, 1));
    copyOf(ada).override(Pose.field.yaw, 190);
    await sim.tick(4);
    expect(distance(copyOf(grace).position, spot(9, 1))).toBeLessThan(0.01);
    expect(copyOf(grace).yaw).toBeCloseTo(-170, 1);
    copyOf(ada).override(Pose.field.position, spot(0, 0));
    await sim.tick(4);
    expect(crate.position.x).toBeCloseTo(7);
    expect(ada.player.balance).toBe(50);
  });

  it('is picked up only from nearby, and one at a time', async () => {
    const { sim, add, ada, grace } = await carrying();
    const [near, far] = [add(Crate, { position: spot(9, 0) }), add(Crate, { position: spot(30, 0) })];
    await sim.tick(3);
    for (const [{ client }, { netId }] of [
      [ada, near],
      [grace, far],
    ]) {
      await expect(client.requestOwnership(client.world.get(netId))).rejects.toMatchObject({ code: 'denied' });
    }
  });

  it('is handed to a neighbour, who is paid for bringing it to the camp', async () => {
    const { sim, world, ada, grace, crate, copyOf } = await carrying();
    const handOver = () =>
      ada.client.call(HandOver, { crate: copyOf(ada), to: ada.client.world.get(grace.character.netId) });
    grace.character.position = spot(-10, 0);
    await expect(handOver()).rejects.toMatchObject({ code: 'outOfReach' });
    grace.character.position = spot(10, 2);
    await handOver();
    await expect(handOver()).rejects.toMatchObject({ code: 'notOwner' });
    grace.client.map(Pose.field.position, { pull: () => grace.client.character.position });
    grace.client.send(MoveTo, { x: 0, z: 0 });
    await sim.tick(40);
    expect([ada.player.balance, grace.player.balance]).toEqual([50, 80]);
    expect([[...ada.player.unlocked], [...grace.player.unlocked]]).toEqual([['Generous'], ['Courier']]);
    expect([crate.exists, world.query(Crate).count]).toEqual([false, 1]);
  });

  it.each([
    ['puts it down', ({ ada, copyOf }) => ada.client.release(copyOf(ada))],
    ['leaves the room', ({ ada }) => ada.client.leave()],
    [
      'takes the gate',
      ({ ada }) => (ada.character.position = spot(GATE.x, GATE.z)) && ada.client.requestArea('cavern'),
    ],
  ])('stays where it is when its carrier %s', async (_, act) => {
    const scene = await carrying();
    await act(scene);
    await scene.sim.tick(5);
    expect(scene.copyOf(scene.grace).owner).toBeNull();
    expect(scene.copyOf(scene.grace).position.x).toBeCloseTo(11);
  });
});

describe('a guest', () => {
  const [ADA, GRACE] = ['0123456789abcdef', 'fedcba9876543210'].map((half) => half.repeat(2));

  it('keeps a name, gold and items through a crash that comes as a purchase is answered', async () => {
    const { sim, join } = await start();
    const { client, player } = await join(undefined, { token: ADA, options: { name: 'Ada' } });
    player.balance = 135;
    client.send(Rename, { name: 'Lovelace' });
    await client.call(Buy, { item: 'sword' });
    await client.call(Buy, { item: 'potion' });
    sim.crash();
    await sim.restart();
    const back = await sim.join({ token: ADA, options: { name: 'Ada' } });
    expect(back.player).toMatchObject({ name: 'Lovelace', balance: 25, potions: 1, swords: 1 });
    expect([[...back.player.unlocked], back.area.name]).toEqual([['Armed'], 'meadow']);
    expect((await sim.join({ token: GRACE })).player).toMatchObject({ name: 'Guest 1', balance: 50, swords: 0 });
  });

  it('is not taken by whoever has read the database, and is not stored without a token', async () => {
    const { sim, join } = await start();
    const { client } = await join(undefined, { token: ADA });
    await client.call(Buy, { item: 'potion' });
    const [account] = await sim.store.names('account');
    await expect(sim.join({ token: account })).rejects.toThrow('32 hexadecimal digits');
    const other = await sim.join({ options: { account, token: ADA } });
    expect(await other.call(Buy, { item: 'potion' })).toEqual({ balance: 40 });
    expect([client.status, other.player.name]).toEqual(['connected', 'Guest 2']);
    expect(await sim.store.names('account')).toEqual([account]);
    expect(account + JSON.stringify(sim.logs)).not.toContain(ADA);
  });
});

it.each([1, 2])('the arena plays on by itself, and replicas on bad links converge (seed %d)', async (seed) => {
  const { sim, world, join } = await start({ populated: true, seed });
  const players = [await join(undefined, BAD_LINK), await join(undefined, BAD_LINK)];
  let slain = 0;
  world.onDelete(Creature, () => slain++);
  for (let round = 0; round < 10; round++) {
    for (const { client } of players) client.send(MoveTo, { x: sim.random() * 100 - 50, z: sim.random() * 100 - 50 });
    await sim.tick(80);
  }
  await sim.settle();
  expect(slain).toBeGreaterThan(3);
  expect([Creature, Bot, Crate].map((kind) => world.query(kind).count)).toEqual([120, 6, 10]);
  expect(players[0].client.world.query(Creature).count).toBeLessThan(50);
  expect(sim.logs.filter(({ level }) => level === 'error' || level === 'warn')).toEqual([]);
});
