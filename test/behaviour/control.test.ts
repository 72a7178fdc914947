import { archetype, catalog, codec, command, field, input, MainCharacter, mixin } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { simulate } from 'shapewire/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { z } from 'zod';
import { cartGame } from '../support/carts.ts';
import { apart, BAD_LINK, frames, GRID, GRID_STEP } from '../support/netcode.ts';
import { simulated, simulatedGame } from '../support/simulation.ts';

const { Cart, Person, Rider, Crate, Walk, Drive } = cartGame();
const Grab = command('Grab', { fields: { cart: codec.ref(Cart) } });
const Thought = archetype('Thought');
const game = catalog({ Cart, Person, Rider, Crate, Walk, Drive, Grab, Thought });
const [AHEAD, BRAKE] = [1, 0].map((gas) => ({ gas, turn: 0 }));

class Yard extends replicatedRoom(game, { grid: GRID, viewRadius: 100 }) {
  cart = this.world.create(Cart);
  rolesOf(_, { role = 'player' }) {
    return [role];
  }
  async onJoin(client, { takes = false, fails = false }) {
    if (takes) this.world.control(this.playerOf(client), this.cart);
    if (!fails) return;
    await new Promise((done) => this.clock.setTimeout(done, 200));
    throw new Error('no');
  }
}

async function start(link = {}) {
  const sim = await simulated(Yard, { quiet: true });
  const { world, cart } = sim.room;
  const enter = async () => {
    const client = await sim.join({ latency: 100, ...link });
    const player = sim.playerOf(client);
    const heard = [];
    client.onControl((entity) => heard.push(entity?.netId ?? null));
    const [walk, drive] = [client.predict(Walk), client.predict(Drive)];
    const press = (keys = AHEAD) => [walk.update({ x: keys.gas }), drive.update(keys)];
    return { client, player, heard, walk, drive, press, character: player.character };
  };
  const [ann, bob] = [await enter(), await enter()];
  await sim.advance(500);
  return { sim, world, cart, ann, bob };
}

describe('a player', () => {
  it('steers their character, then a cart, and their character again', async () => {
    const { sim, world, cart, ann } = await start();
    const { client, player, character, walk, drive, press } = ann;
    expect([client.controlled, walk.active, drive.active]).toEqual([client.character, true, false]);
    await frames(sim, 500, () => press());
    await sim.advance(500);
    expect([character.position.x > 2, cart.position.x]).toEqual([true, 0]);

    world.control(player, cart);
    expect([world.controlledBy(player), world.controllerOf(cart), world.controllerOf(character)]).toEqual([
      cart,
      player,
      null,
    ]);
    const stood = character.position.x;
    await sim.advance(200);
    expect([client.controlled.netId, walk.active, drive.active]).toEqual([cart.netId, false, true]);
    expect(drive.update(AHEAD).position.x).toBeGreaterThan(0);
    await frames(sim, 1000, () => press());
    await frames(sim, 4000, () => press(BRAKE));
    expect(cart.position.x).toBeGreaterThan(11);
    expect(apart(drive.state.position, cart.position)).toBeLessThan(GRID_STEP * 2);
    expect([character.position.x, cart.owner]).toEqual([stood, null]);

    world.control(player, null);
    await frames(sim, 500, () => press());
    expect(character.position.x).toBeGreaterThan(stood + 1);
    expect(ann.heard).toEqual([cart.netId, character.netId]);
  });

  it('sees what is around the cart, and hears nothing more of it once it is taken away', async () => {
    const { sim, world, cart, ann } = await start();
    cart.position.x = 1000;
    world.create(Crate, { position: { x: 1010, y: 0 } });
    world.control(ann.player, cart);
    await sim.advance(300);
    expect([ann.client.controlled?.netId, ann.client.world.query(Crate).count]).toEqual([cart.netId, 1]);
    world.control(ann.player, null);
    cart.speed = 5;
    await sim.advance(1000);
    expect([ann.drive.state.speed, ann.client.world.query(Crate).count]).toEqual([0, 0]);
  });

  it("can take over another's character, who then steers nothing", async () => {
    const { sim, world, ann, bob } = await start();
    world.control(ann.player, bob.character);
    await frames(sim, 1000, () => [ann.walk.update({ x: -1 }), bob.walk.update({ x: 1 })]);
    expect([ann.character.position.x, bob.character.position.x < -3]).toEqual([0, true]);
    expect([world.controlledBy(bob.player), bob.client.controlled, bob.walk.active]).toEqual([null, null, false]);
    world.control(bob.player, bob.character);
    await sim.advance(300);
    expect([ann.client.controlled, bob.client.controlled]).toEqual([ann.client.character, bob.client.character]);
  });

  it('is refused what cannot be steered', async () => {
    const { sim, world, cart, ann, bob } = await start();
    const spectator = sim.playerOf(await sim.join({ options: { role: 'spectator' } }));
    const elsewhere = world.create(Cart, {}, { scope: world.createArea('cave') });
    const gone = world.create(Cart);
    world.delete(gone);
    world.control(ann.player, cart);
    expect(() => world.control(spectator, cart)).toThrow(/spectator/);
    for (const [entity, message] of [
      [bob.player, /Player cannot/],
      [world.create(Thought), /local Thought/],
      [elsewhere, /scope/],
      [gone, /deleted/],
      [undefined, /or null/],
    ])
      expect(() => world.control(ann.player, entity)).toThrow(message);
    expect(world.controlledBy(ann.player)).toBe(cart);
  });
});

describe('a body that is given to a player who sends no inputs', () => {
  const Moving = mixin('Moving', {
    replicated: 'reliable',
    propagates: 'serverAuthoritative',
    extends: [MainCharacter],
    fields: { speed: codec.f32 },
  });
  const Horse = archetype('Horse', { replicated: 'reliable', includes: [Moving] });
  const paced = (name, controls, pace = codec.u8) =>
    input(name, {
      controls,
      fields: { pace },
      predicts: [Moving.field.speed],
      step: (body, keys) => void (body.speed = keys.pace),
    });

  async function mount(inputs, pressed) {
    const { sim, world } = await simulatedGame(catalog({ Moving, Horse, ...inputs }));
    const client = await sim.join({ latency: 100 });
    const player = sim.playerOf(client);
    player.character.speed = 3;
    await frames(sim, 1000, () => pressed && client.predict(pressed).update({ pace: 3 }));
    const horse = world.create(Horse, { speed: 9 });
    world.control(player, horse);
    await sim.advance(1000);
    return { sim, horse, character: player.character };
  }

  it('takes idle steps, though they have never sent one', async () => {
    const { horse, character } = await mount({ Stroll: paced('Stroll'), Ride: paced('Ride', Horse) });
    expect([horse.speed, character.speed]).toEqual([0, 3]);
  });

  it('takes them in a field that they last moved with the input of another body', async () => {
    const Stroll = input('Stroll', { ...paced('Stroll').options, step: (body) => void body.speed++ });
    const { horse } = await mount({ Stroll, Ride: paced('Ride', Horse) }, Stroll);
    expect(horse.speed).toBe(0);
  });

  it('takes none with a default that its check refuses', async () => {
    const { sim, horse } = await mount({ Ride: paced('Ride', Horse, field(codec.u8).check(z.number().min(1))) });
    expect([horse.speed, sim.room.stats.errors]).toEqual([9, 0]);
  });
});

it('one input steers each kind of body that has its shape, under any prefix', async () => {
  const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
  const Legs = mixin('Legs', {
    ...server,
    extends: [MainCharacter],
    fields: { far: codec.f32, pace: field(codec.u8).default(1) },
  });
  const Wolf = archetype('Wolf', { replicated: 'reliable', includes: [[Legs, 'paws']] });
  const Run = input('Run', {
    controls: Legs,
    fields: {},
    predicts: [Legs.field.far],
    reads: [Legs.field.pace],
    step: (legs, _, seconds) => void (legs.far += legs.pace * seconds),
  });
  const { sim, world } = await simulatedGame(catalog({ Legs, Wolf, Run }));
  const wolf = world.create(Wolf, { pawsFar: 100, pawsPace: 10 });
  const client = await sim.join({ latency: 100 });
  const run = client.predict(Run);
  const mismatches = [];
  run.onMismatch((mismatch) => mismatches.push(mismatch));
  await frames(sim, 1000, () => run.update({}));
  expect(run.state.far).toBeCloseTo(1, 1);
  world.control(sim.playerOf(client), wolf);
  await frames(sim, 1000, () => run.update({}));
  expect(Math.floor(run.state.far)).toBe(109);
  expect(client.smooth(client.controlled).pawsFar).toBe(run.state.far);
  expect([wolf.pawsFar > 107, sim.playerOf(client).character.far < 1, mismatches]).toEqual([true, true, []]);
});

describe.each([true, false])('as control changes hands (datagrams: %s)', (datagrams) => {
  const link = { ...BAD_LINK, datagrams };

  it('no input moves a body that it was not made for', async () => {
    const { sim, world, cart, ann } = await start(link);
    const carts = [cart, world.create(Cart)];
    const ran = [0, 0];
    // Each input says which cart its client was steering.
    sim.room.handle(Drive, ({ player }, { turn }) => {
      expect(world.controlledBy(player)).toBe(carts[turn]);
      ran[turn]++;
    });
    await frames(sim, 10_000, () => {
      if (sim.random() < 0.03) world.control(ann.player, carts[Math.floor(sim.random() * 2)]);
      ann.drive.update({ gas: 0, turn: Number(ann.client.controlled?.netId === carts[1].netId) });
    });
    expect(sim.room.stats.errors).toBe(0);
    expect(Math.min(...ran)).toBeGreaterThan(60);
  });

  it('none of a former controller is run, even once they have it back', async () => {
    const { sim, world, cart, ann, bob } = await start(link);
    const ran = [];
    sim.room.handle(Drive, ({ player }, { gas }) => void ran.push([player === ann.player, gas]));
    const drive = (ms, gas) => frames(sim, ms, () => [ann, bob].map((each) => each.drive.update({ gas, turn: 0 })));
    world.control(ann.player, cart);
    await drive(1000, 1);
    world.control(bob.player, cart);
    ran.length = 0;
    await drive(1000, 1);
    expect(new Set(ran.map(([isAnn]) => isAnn))).toEqual(new Set([false]));
    expect(ann.client.controlled).toBe(ann.client.character);

    world.control(bob.player, null);
    await sim.tick();
    world.control(bob.player, cart);
    ran.length = 0;
    await sim.until(() => bob.heard.length === 3);
    await drive(1000, -1);
    expect(ran.length).toBeGreaterThan(20);
    expect(ran.filter(([, gas]) => gas === 1)).toEqual([]);
  });
});

describe('control', () => {
  async function driving() {
    const scene = await start();
    scene.world.control(scene.ann.player, scene.cart);
    await frames(scene.sim, 500, () => scene.ann.press());
    return scene;
  }

  it.each([
    ['the cart is deleted', ({ world, cart }) => world.delete(cart)],
    ['the cart moves to another area', ({ world, cart }) => world.move(cart, world.createArea('cave'))],
  ])('goes back to the character when %s', async (_, end) => {
    const scene = await driving();
    const { sim, world, ann } = scene;
    end(scene);
    expect(world.controlledBy(ann.player)).toBe(ann.character);
    await frames(sim, 1000, () => ann.press());
    expect([ann.client.controlled, ann.character.position.x > 3]).toEqual([ann.client.character, true]);
    expect(sim.room.stats.errors).toBe(0);
  });

  it('lasts when both move to an area on one tick, and ends for good when one leaves it', async () => {
    const { sim, world, cart, ann } = await driving();
    const cave = world.createArea('cave');
    world.move(cart, cave);
    world.move(ann.player, cave);
    await sim.advance(300);
    expect(ann.heard).toEqual([cart.netId]);
    world.move(ann.player, null);
    await sim.tick();
    world.move(ann.player, cave);
    expect(world.controllerOf(cart)).toBeNull();
  });

  it('ends with its player, and leaves the cart', async () => {
    const { sim, world, cart, ann } = await driving();
    await sim.until(ann.client.leave());
    await sim.tick();
    expect([cart.exists, world.controllerOf(cart)]).toEqual([true, null]);
  });

  it('outlasts a drop and a reload of the page', async () => {
    const { sim, cart, ann } = await driving();
    sim.link(ann.client).drop(300);
    await frames(sim, 3000, () => ann.press());
    expect([ann.heard, cart.speed > 11]).toEqual([[cart.netId], true]);
    const again = await sim.reload(ann.client);
    await frames(sim, 2000, () => again.predict(Drive).update({ gas: -1, turn: 0 }));
    expect([again.controlled.netId, cart.speed < -11]).toEqual([cart.netId, true]);
  });

  it('is put back when the handler that took it fails, and nobody hears of it', async () => {
    const { sim, world, cart, ann, bob } = await driving();
    sim.room.handle(Grab, ({ player }, { cart }) => {
      world.control(player, cart);
      throw new Error('jammed');
    });
    bob.client.send(Grab, { cart: bob.client.world.get(cart.netId) });
    await frames(sim, 500, () => ann.press());
    expect(sim.room.stats.errors).toBe(1);
    expect([world.controllerOf(cart), ann.heard, bob.heard]).toEqual([ann.player, [cart.netId], []]);
  });

  it('can be given in onJoin, and goes back if that fails', async () => {
    const { sim, world, cart, ann } = await driving();
    await expect(sim.join({ options: { takes: true, fails: true } })).rejects.toThrow();
    await sim.advance(300);
    expect([world.controllerOf(cart), ann.drive.active]).toEqual([ann.player, true]);
    const client = await sim.join({ options: { takes: true } });
    expect([client.controlled.netId, client.predict(Drive).active]).toEqual([cart.netId, true]);
  });

  it('does not travel, and the same prediction steers a cart in the next room', async () => {
    const sim = await simulate({ yard: Yard, field: class extends Yard {} });
    onTestFinished(() => sim.close());
    const client = await sim.join('yard', { latency: 60, options: { takes: true } });
    const { yard } = sim.rooms;
    const drive = client.predict(Drive);
    void yard.travel(sim.playerOf(client), 'field');
    await frames(sim, 1500, () => drive.update(AHEAD));
    const field = sim.roomOf(client);
    expect([client.controlled.is(MainCharacter), drive.active, field.cart.position.x]).toEqual([true, false, 0]);
    field.world.control(sim.playerOf(client), field.cart);
    await frames(sim, 1000, () => drive.update(AHEAD));
    expect(field.cart.position.x).toBeGreaterThan(3);
  });
});
