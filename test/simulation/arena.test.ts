import { catalog, codec, field, listOf, MainCharacter, mixin, Player } from 'shapewire';
import { guestWith, replicatedRoom } from 'shapewire/server';
import { simulate } from 'shapewire/testing';
import { afterEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { rooms } from '../../rooms/arena.ts';
import * as shapes from '../../shapes/index.ts';
import { BODY_RADIUS, CAMP, distance, EDGE, isInside, ROCKS } from '../../shapes/map.ts';
import { WALK_SPEED } from '../../shapes/movement.ts';
import { GATES } from '../../shapes/places.ts';
import { seededRandom } from '../../src/testing/random.ts';
import { BAD_LINK, FRAME_MS, frames } from '../support/netcode.ts';

const { Body, Bot, Buy, Crate, Creature, Emote, Emoted, HandOver, MoveTo, PickUp, PutDown } = shapes;
const { Rename, Shoot, Shot, Slain, Steer, TakeGate } = shapes;
const spot = (x: number, z: number) => ({ x, y: 0, z });
const [TO_CAVERN, TO_DUNES] = GATES.meadow.map(({ x, z }) => spot(x, z));
const [ADA, GRACE] = ['0123456789abcdef', 'fedcba9876543210'].map((half) => half.repeat(2));

afterEach(() => vi.restoreAllMocks());

/** The game, whose rooms have no creatures or bots of their own unless it is `populated`. */
async function start({ populated = false, seed = 1, store = undefined, names = ['arena', 'dunes'] } = {}) {
  vi.spyOn(Math, 'random').mockImplementation(seededRandom(seed));
  const emptied = (Room) =>
    class extends Room {
      onCreate() {
        super.onCreate();
        if (!populated) for (const body of [...this.world.query(Body)]) this.world.delete(body);
      }
    };
  const sim = await simulate(Object.fromEntries(names.map((name) => [name, emptied(rooms[name])])), { seed, store });
  onTestFinished(() => sim.close());
  const { world } = await sim.open('arena');
  const add = (shape, values) => world.create(shape, values, { scope: world.area('meadow') });
  const join = async (position?, link = {}) => {
    const client = await sim.join('arena', { latency: 40, ...link });
    const refusals = [];
    client.onRefusal(({ code }) => refusals.push(code));
    const player = sim.playerOf(client);
    if (position) player.character.position = position;
    await sim.tick(8);
    return { client, player, character: player.character, refusals };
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

  it.each([
    ['in one frame of the input', (_client, click) => ({ click })],
    ['as a command', (client, click) => client.send(MoveTo, click)],
  ])('keeps a click right after a key’s release, %s, on a fast screen and a bad link', async (_, clickAt) => {
    const { sim, join } = await start();
    const { client, character } = await join(spot(0, 0), BAD_LINK);
    const steer = (count, input, frameMs = FRAME_MS / 4) =>
      frames(sim, count * frameMs, () => client.predict(Steer).update({ x: 0, z: 0, ...input }), frameMs);
    for (const held of [60, 61, 62, 63]) {
      await steer(held, { x: 1 });
      await steer(4, {});
      await steer(3, { x: 1 });
      await steer(4, {});
      await steer(1, clickAt(client, { x: 0, z: held - 60 }));
      await steer(90, {}, FRAME_MS);
      expect(distance(character.position, spot(0, held - 60))).toBeLessThan(0.01);
    }
  });

  it('goes on to a clicked point in a hidden tab, and stops when the connection drops', async () => {
    const { sim, join } = await start();
    const { client, character } = await join(spot(0, 0));
    const clickAndHide = (click) => frames(sim, 100, () => client.predict(Steer).update({ x: 0, z: 0, click }));
    await clickAndHide({ x: 12, z: 0 });
    await sim.advance(3000);
    expect(character.position.x).toBeCloseTo(12, 2);
    await clickAndHide({ x: 0, z: 0 });
    sim.link(client).drop(5000);
    await sim.advance(4000);
    expect(character.position.x).toBeGreaterThan(8);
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
    ['A\ud83d', 'A\ufffd'],
    [{ length: 3 }, 'Guest 1'],
  ])('who joins as %j is called %j', async (name, expected) => {
    const { join } = await start();
    expect((await join(undefined, { options: { name } })).client.player.name).toBe(expected);
  });

  it('is renamed for all to see, but not to nothing', async () => {
    const { join } = await start();
    const [{ client, player }, other] = [await join(), await join()];
    await client.call(Rename, { name: ' Grace ' });
    await expect(client.call(Rename, { name: ' ' })).rejects.toMatchObject({ code: 'invalid' });
    expect(other.client.world.get(player.netId).name).toBe('Grace');
  });

  it('emotes at once and once only, and a reload leaves nothing of it behind', async () => {
    const { sim, join } = await start();
    const [{ client, character }, other] = [await join(), await join()];
    const heard = [];
    for (const each of [client, other.client]) each.drawn.on(Emoted, ({ by, word }) => heard.push([by.isMine, word]));
    await sim.tick(4);
    const seen = () => JSON.stringify(other.client.world.get(character.netId));
    const before = seen();
    client.send(Emote, { word: 'Help!' }, ({ emit }) => emit(Emoted, { by: client.character, word: 'Help!' }));
    expect(heard).toEqual([[true, 'Help!']]);
    await sim.tick(4);
    await sim.reload(client);
    await sim.tick(10);
    expect(heard.slice(1)).toEqual([[false, 'Help!']]);
    expect(seen()).toBe(before);
  });
});

describe('a gate', () => {
  const arrival = ({ client }) => new Promise((resolve) => client.onTravel(resolve));

  it('leads to the cavern only from close by, where a player is not seen from the meadow', async () => {
    const { sim, join } = await start();
    const [{ client, character, refusals }, other] = [await join(spot(0, 0)), await join()];
    client.send(TakeGate);
    await expect(client.requestArea('cavern')).rejects.toMatchObject({ code: 'denied' });
    expect([refusals, client.area.name]).toEqual([['outOfReach'], 'meadow']);
    character.position = TO_CAVERN;
    client.send(TakeGate);
    await sim.tick(4);
    expect([client.area.name, [...client.player.unlocked]]).toEqual(['cavern', ['Explorer']]);
    expect(other.client.world.query(MainCharacter).count).toBe(1);
  });

  it.each([ADA, undefined])('leads to the dunes in another room, and back with a crate (token %s)', async (token) => {
    const { sim, join } = await start();
    const ada = await join(TO_DUNES, { token, options: { name: 'Ada' } });
    const { client } = ada;
    await client.call(Buy, { item: 'potion' });
    client.send(TakeGate);
    client.send(TakeGate);
    expect(await sim.until(arrival(ada))).toBe('dunes');
    await sim.tick(4);
    expect([sim.roomOf(client), client.area.name]).toEqual([sim.rooms.dunes, 'dunes']);
    expect(client.player).toMatchObject({ name: 'Ada', balance: 40, potions: 1 });
    expect(distance(client.character.position, TO_DUNES)).toBeLessThan(0.01);

    const crate = sim.rooms.dunes.world.query(Crate).first();
    crate.position = TO_DUNES;
    await client.call(PickUp, { crate: client.world.get(crate.netId) });
    client.send(TakeGate);
    expect(await sim.until(arrival(ada))).toBe('arena');
    client.send(MoveTo, CAMP);
    await sim.tick(40);
    expect([client.area.name, client.player.balance]).toEqual(['meadow', 100]);
    expect([...client.player.unlocked]).toEqual(['Voyager', 'Courier']);
  });

  it.each([
    ['a second tab', (sim) => sim.join('arena', { token: ADA })],
    ['a crash of the room behind', (sim) => sim.crash(sim.rooms.arena)],
  ])('neither loses nor doubles gold or a crate at %s, at any step of the way', async (_, disturb) => {
    for (const ticks of [1, 2, 3]) {
      const { sim, add, join } = await start();
      const { client, character } = await join(TO_DUNES, { token: ADA });
      await sim.join('dunes');
      sim.rooms.arena.world.attach(add(Crate, { worth: 77 }), character);
      await client.call(Buy, { item: 'potion' });
      client.send(TakeGate);
      await sim.tick(ticks);
      await disturb(sim);
      await sim.advance(2000);
      const { player } = await sim.join('arena', { token: ADA });
      const crates = [sim.rooms.arena, sim.rooms.dunes].flatMap(({ world }) => [...world.query(Crate)]);
      expect([player.balance, player.potions, crates.filter(({ worth }) => worth === 77).length]).toEqual([40, 1, 1]);
    }
  });

  it('says so when the other room cannot be reached, and the player plays on', async () => {
    const { sim, join } = await start({ names: ['arena'] });
    const { client, refusals } = await join(TO_DUNES);
    client.send(TakeGate);
    await sim.until(() => client.player.newsCount === 1);
    expect([client.player.news, client.area.name, refusals]).toEqual([{ kind: 'gateShut' }, 'meadow', []]);
  });
});

describe('shooting', () => {
  it('slays a creature, pays all who hit it, and another takes its place', async () => {
    const { sim, world, add, join } = await start();
    const [first, second, idle] = [await join(spot(12, -9)), await join(spot(12, 9)), await join(spot(0, 0))];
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

  it('is stopped by a rock and by the rate of the weapon', async () => {
    const { sim, join } = await start();
    const [rock] = ROCKS;
    const [{ client }, victim] = [await join(spot(rock.x - 4, rock.z)), await join(spot(rock.x + 4, rock.z))];
    const healthAfter = async (shots) => {
      for (let i = 0; i < shots; i++) client.send(Shoot, victim.character.position);
      await sim.tick(20);
      return victim.character.health;
    };
    expect(await healthAfter(1)).toBe(100);
    victim.character.position = spot(9, 0);
    await sim.tick(10);
    expect(await healthAfter(50)).toBe(20);
  });

  it.each([
    ['out of the camp', spot(5, 0), spot(9, 0), false],
    ['into the camp', spot(9, 0), spot(5.9, 0), false],
    ['across the camp', spot(8, 0), spot(-8, 0), false],
    ['at a player who is away', spot(9, 0), spot(9, 4), true],
  ])('does no harm %s', async (_, from, to, isAway) => {
    const { sim, join } = await start();
    const [{ client }, victim] = [await join(from), await join(to)];
    victim.character.health = 5;
    if (isAway) sim.link(victim.client).drop(10_000);
    await sim.tick(2);
    client.send(Shoot, to);
    await sim.tick(4);
    expect([victim.player.balance, victim.player.newsCount]).toEqual([50, 0]);
    expect(victim.character.health).toBeGreaterThanOrEqual(5);
  });

  it('shows at once to the shooter, and once to everyone', async () => {
    const { sim, join } = await start();
    const [{ client }, other] = [await join(spot(9, 0)), await join()];
    const heard = [];
    for (const each of [client, other.client]) each.drawn.on(Shot, ({ by }) => heard.push(by.isMine));
    await sim.tick(4);
    client.send(Shoot, spot(9, 9), ({ emit }) => emit(Shot, { by: client.character, end: spot(9, 18) }));
    expect(heard).toEqual([true]);
    await sim.tick(20);
    expect(heard).toEqual([true, false]);
  });

  it('hits a dodging player as drawn, on a bad link', async () => {
    const { sim, join } = await start();
    const [shooter, runner] = [await join(spot(3, -10), BAD_LINK), await join(spot(13, -13), BAD_LINK)];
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

  it('costs its victim a potion, and then half their gold, and tells them of each', async () => {
    const { sim, join } = await start();
    const [{ client }, victim] = [await join(spot(9, 4), { options: { name: 'Ada' } }), await join(spot(9, 0))];
    const { player, character } = victim;
    player.potions = 1;
    for (const [balance, inCamp, news] of [
      [50, false, { kind: 'drank', potionsLeft: 0 }],
      [25, true, { kind: 'fell', by: 'Ada', goldLost: 25 }],
    ]) {
      character.health = 5;
      client.send(Shoot, character.position);
      await sim.tick(3);
      expect([character.health, player.potions, player.balance]).toEqual([100, 0, balance]);
      expect([isInside(CAMP, character.position), victim.client.player.news]).toEqual([inCamp, news]);
    }
    expect(client.world.get(player.netId).news).toBeUndefined();
  });

  it('tells a player who fell on a dead link, once they are back', async () => {
    const { sim, add, join } = await start();
    const { client, player, character } = await join(spot(9, 0));
    sim.link(client).reading = false;
    character.health = 1;
    add(Creature, { position: spot(10, 0) });
    await sim.until(() => player.balance === 25);
    sim.link(client).drop(1000);
    sim.link(client).reading = true;
    await sim.until(() => client.player.newsCount === 1);
    expect(client.player.news).toEqual({ kind: 'fell', by: 'A creature', goldLost: 25 });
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
    const [ada, grace] = [await join(spot(10, 0), { token: ADA }), await join(spot(10, 2), { token: GRACE })];
    const crate = add(Crate, { position: spot(11, 0), worth: 30 });
    await sim.tick(3);
    const pickUp = ({ client }, { netId } = crate) => client.call(PickUp, { crate: client.world.get(netId) });
    const handOver = () => ada.client.call(HandOver, { to: ada.client.world.get(grace.character.netId) });
    await pickUp(ada);
    return { sim, world, add, ada, grace, crate, pickUp, handOver };
  }

  it('is picked up only from nearby, one at a time, and not out of another’s arms', async () => {
    const { sim, add, ada, grace, pickUp } = await carrying();
    const [near, far] = [add(Crate, { position: spot(9, 0) }), add(Crate, { position: spot(30, 0) })];
    await sim.tick(3);
    await expect(pickUp(ada, near)).rejects.toMatchObject({ code: 'handsFull' });
    await expect(pickUp(grace, far)).rejects.toMatchObject({ code: 'outOfReach' });
    await expect(pickUp(grace)).rejects.toMatchObject({ code: 'outOfReach' });
  });

  it('is handed to a neighbour, who is paid for bringing it to the camp, and is refused nothing', async () => {
    const { sim, ada, grace, crate, handOver } = await carrying();
    grace.character.position = spot(-10, 0);
    await expect(handOver()).rejects.toMatchObject({ code: 'outOfReach' });
    grace.character.position = spot(10, 2);
    await handOver();
    await expect(handOver()).rejects.toMatchObject({ code: 'outOfReach' });
    expect(grace.client.player.news).toEqual({ kind: 'gift', from: 'Guest 1' });
    sim.link(grace.client).set(BAD_LINK);
    await frames(sim, 2500, () => grace.client.predict(Steer).update({ x: 0, z: 0, click: CAMP }));
    expect([ada.player.balance, grace.player.balance]).toEqual([50, 80]);
    expect([[...ada.player.unlocked], [...grace.player.unlocked]]).toEqual([['Generous'], ['Courier']]);
    expect([crate.exists, ada.refusals, grace.refusals]).toEqual([false, [], []]);
  });

  it('is not handed to a player who is away', async () => {
    const { sim, ada, grace, crate, handOver } = await carrying();
    sim.link(grace.client).drop(10_000);
    await sim.tick(2);
    await expect(handOver()).rejects.toMatchObject({ code: 'away', message: 'Guest 2 is away' });
    expect(crate.parent).toBe(ada.character);
  });

  it.each([
    ['puts it down', ({ ada }) => ada.client.call(PutDown)],
    ['leaves the room', ({ ada }) => ada.client.leave()],
    [
      'falls',
      ({ ada, grace }) => {
        ada.character.health = 1;
        grace.client.send(Shoot, ada.character.position);
      },
    ],
  ])('lies there for anyone when its carrier %s', async (_, act) => {
    const scene = await carrying();
    const { sim, grace, crate, pickUp } = scene;
    await act(scene);
    await sim.tick(5);
    expect([crate.owner, distance(grace.client.world.get(crate.netId).position, spot(10, 0)) < 0.01]).toEqual([
      null,
      true,
    ]);
    await pickUp(grace);
    expect(crate.parent).toBe(grace.character);
  });

  it('goes through a gate with its carrier', async () => {
    const { sim, ada, crate } = await carrying();
    ada.character.position = TO_CAVERN;
    ada.client.send(TakeGate);
    await ada.client.call(PutDown);
    await sim.tick(2);
    expect([crate.scope.name, crate.parent]).toEqual(['cavern', null]);
  });

  it('is one of a stock that neither runs out nor grows without end', async () => {
    const { sim, world, add } = await start();
    const inMeadow = () => [...world.query(Crate)].filter(({ scope }) => scope.name === 'meadow').length;
    await sim.tick(2);
    expect(inMeadow()).toBe(5);
    for (let i = 0; i < 50; i++) add(Crate, {});
    await sim.tick(2);
    expect(inMeadow()).toBe(20);
  });

  it.each(['restart', 'crash'])('is still carried, on the same spot, by one who comes back from a %s', async (how) => {
    const { sim, world, ada } = await carrying();
    const lying = (from) =>
      [...from.query(Crate)].filter(({ parent }) => !parent).map(({ position }) => ({ ...position }));
    await sim.advance(1500);
    const before = lying(world);
    const back = new Promise((resolve) => ada.client.onReenter(resolve));
    await sim[how]();
    await sim.until(back);
    await sim.tick(4);
    expect(ada.client.character.children.map(({ worth }) => worth)).toEqual([30]);
    expect(distance(ada.client.character.position, spot(10, 0))).toBeLessThan(0.01);
    expect(lying(sim.rooms.arena.world)).toEqual(before);
  });
});

describe('a guest', () => {
  it('keeps a name, gold and items through a crash that comes as a purchase is answered', async () => {
    const { sim, join } = await start();
    const { client, player } = await join(undefined, { token: ADA, options: { name: 'Ada' } });
    player.balance = 135;
    await client.call(Rename, { name: 'Lovelace' });
    await client.call(Buy, { item: 'sword' });
    await client.call(Buy, { item: 'potion' });
    sim.crash();
    await sim.until(new Promise((resolve) => client.onReenter(resolve)));
    expect(client.player).toMatchObject({ name: 'Lovelace', balance: 25, potions: 1, swords: 1 });
    expect([[...client.player.unlocked], client.area.name]).toEqual([['Armed'], 'meadow']);
    const other = await sim.join('arena', { token: GRACE });
    expect(other.player).toMatchObject({ name: 'Guest 1', balance: 50, swords: 0 });
  });

  it('who was gone for longer than the room waits starts in the camp', async () => {
    const { sim, join } = await start();
    const [{ client }] = [await join(spot(12, 0), { token: ADA }), await join()];
    sim.link(client).drop(40_000);
    await sim.until(() => client.status === 'closed');
    const back = await sim.join('arena', { token: ADA });
    expect([back.player.name, isInside(CAMP, back.character.position)]).toEqual(['Guest 1', true]);
  });

  it('who was stored when the game had no worlds has all that they had', async () => {
    const saved = { extends: [Player], saved: true, replicated: 'reliable', propagates: 'serverAuthoritative' };
    const { varUInt } = codec;
    const titles = codec.enum(['Hunter', 'Courier', 'Explorer', 'Generous', 'Armed']);
    const first = catalog({
      Named: mixin('Named', { ...saved, fields: { name: codec.str(128) } }),
      Wallet: mixin('Wallet', {
        ...saved,
        fields: { balance: varUInt, potions: field(varUInt).owner(), swords: field(varUInt).owner() },
      }),
      Achievements: mixin('Achievements', { ...saved, fields: { unlocked: listOf(titles, 8) } }),
    });
    const had = { name: 'Ada', balance: 7, potions: 2, swords: 3 };
    const old = await simulate(
      class extends replicatedRoom(first) {
        accountOf = () => guestWith(ADA).account;
        onJoin(client) {
          const player = Object.assign(this.playerOf(client), had);
          player.unlocked.add('Armed');
          this.world.move(player, this.world.createArea('cavern'));
        }
      },
    );
    await old.join();
    await old.close();

    const { client } = await (await start({ store: old.store })).join(undefined, { token: ADA });
    expect(client.player).toMatchObject(had);
    expect([[...client.player.unlocked], client.area.name, client.character.health]).toEqual([
      ['Armed'],
      'meadow',
      100,
    ]);
    expect(isInside(CAMP, client.character.position)).toBe(true);
  });

  it('is not taken by whoever has read the database, and is not stored without a token', async () => {
    const { sim, join } = await start();
    const { client } = await join(undefined, { token: ADA });
    await client.call(Buy, { item: 'potion' });
    const [account] = await sim.store.names('account');
    await expect(sim.join('arena', { token: account })).rejects.toThrow('32 hexadecimal digits');
    const other = await sim.join('arena', { options: { account, token: ADA } });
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
