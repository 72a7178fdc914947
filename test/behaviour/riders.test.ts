import { archetype, catalog, codec, field, input } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { cartGame, seatOf, TOP_SPEED } from '../support/carts.ts';
import { apart, frames, GRID, stepsOf } from '../support/netcode.ts';
import { simulatedGame } from '../support/simulation.ts';

const { game, Cart, Crate, Walk, Drive, seatRiders } = cartGame();

async function start() {
  const { sim, room, world } = await simulatedGame(game, { grid: GRID });
  const cart = world.create(Cart);
  const client = await sim.join({ latency: 200 });
  const player = sim.playerOf(client);
  const drawn = ({ netId }) => client.smooth(client.world.get(netId));
  const play = (ms, keys, frame = () => {}) =>
    frames(sim, ms, () => {
      client.predict(Walk).update({ x: 0 });
      client.predict(Drive).update(keys);
      frame();
    });
  room.onTick = () => seatRiders(world);
  return { sim, room, world, cart, client, player, driver: player.character, drawn, play };
}

describe('a predicted cart', () => {
  it('is drawn as it is predicted, and its driver sits and turns with it', async () => {
    const { world, cart, client, player, driver, drawn, play } = await start();
    driver.cart = cart;
    world.control(player, cart);
    await play(500, { gas: 0, turn: 0 });
    await play(3000, { gas: 1, turn: 1 }, () => {
      const { position, heading } = client.predict(Drive).state;
      expect([drawn(cart).position, drawn(cart).heading]).toEqual([position, heading]);
      expect(apart(drawn(driver).position, seatOf(drawn(cart)))).toBeLessThan(0.15);
      expect(Math.cos(drawn(driver).heading - heading)).toBeGreaterThan(0.999);
    });
    expect(apart(drawn(cart).position, cart.position)).toBeGreaterThan(1);
  });

  it('carries what it contains, at any depth, and nothing else', async () => {
    const { room, world, cart, player, drawn, play } = await start();
    const box = world.create(Crate, {}, { parent: cart });
    const [inner, loose] = [world.create(Crate, {}, { parent: box }), world.create(Crate)];
    room.onTick = () => {
      for (const crate of [box, inner, loose]) crate.position = seatOf(cart);
    };
    world.control(player, cart);
    await play(500, { gas: 0, turn: 0 });
    await play(2000, { gas: 1, turn: 0.3 }, () => drawn(loose).position);
    const [ofBox, ofInner, ofLoose] = [box, inner, loose].map((crate) =>
      apart(drawn(crate).position, seatOf(drawn(cart))),
    );
    expect(Math.max(ofBox, ofInner)).toBeLessThan(0.15);
    expect(ofLoose).toBeGreaterThan(2);
  });

  it('makes no jump as it is taken and given up on the move, nor does its driver', async () => {
    const { room, world, cart, player, driver, drawn, play } = await start();
    driver.cart = cart;
    cart.speed = TOP_SPEED;
    room.onTick = () => {
      if (!world.controllerOf(cart)) cart.position.x += TOP_SPEED / 20;
      seatRiders(world);
    };
    const xs = [[], []];
    const note = () => [cart, driver].forEach((entity, i) => void xs[i].push(drawn(entity).position.x));
    await play(500, { gas: 1, turn: 0 });
    for (const body of [null, cart, null]) {
      world.control(player, body);
      await play(1500, { gas: 1, turn: 0 }, note);
    }
    for (const steps of xs.map(stepsOf)) {
      expect(Math.max(...steps)).toBeLessThan((TOP_SPEED / 60) * 2.5);
      expect(Math.min(...steps)).toBeGreaterThan(-0.05);
    }
  });

  it('takes its driver along in a teleport, on the same frame', async () => {
    const { world, cart, player, driver, drawn, play } = await start();
    driver.cart = cart;
    world.control(player, cart);
    await play(500, { gas: 0, turn: 0 });
    world.teleport(cart, { x: 3, y: 0 });
    const xs = new Set();
    await play(1000, { gas: 0, turn: 0 }, () => {
      xs.add(drawn(cart).position.x);
      expect(apart(drawn(driver).position, seatOf(drawn(cart)))).toBeLessThan(0.15);
    });
    expect(xs).toEqual(new Set([0, 3]));
  });
});

it.each([
  ['a rotation', codec.quat3, (angle) => ({ x: 0, y: Math.sin(angle / 2), z: 0, w: Math.cos(angle / 2) })],
  ['an angle about y', codec.angle(16), (angle) => angle],
])('in three dimensions a rider turns with %s', async (_, facing, facingAt) => {
  const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
  const position = field(codec.pos3).position();
  const Ship = archetype('Ship', { ...server, fields: { position, facing, yaw: field(codec.f64).notSent() } });
  const Gun = archetype('Gun', { ...server, fields: { position } });
  const Sail = input('Sail', {
    controls: Ship,
    fields: {},
    predicts: [Ship.field.position, Ship.field.facing, Ship.field.yaw],
    step(ship, _, seconds) {
      ship.facing = facingAt((ship.yaw += 2 * seconds));
      ship.position.z += 4 * seconds;
    },
  });
  const bow = ({ position: { x, y, z }, yaw }) => ({ x: x + 3 * Math.cos(yaw), y: y + 1, z: z - 3 * Math.sin(yaw) });
  const { sim, room, world } = await simulatedGame(catalog({ Ship, Gun, Sail }), { grid: GRID });
  const ship = world.create(Ship);
  const gun = world.create(Gun, {}, { parent: ship });
  room.onTick = () => void (gun.position = bow(ship));
  const client = await sim.join({ latency: 200 });
  world.control(sim.playerOf(client), ship);
  await sim.advance(500);
  await frames(sim, 3000, () => {
    const [wanted, { position }] = [bow(client.predict(Sail).update({})), client.smooth(client.world.get(gun.netId))];
    for (const axis of 'xyz') expect(position[axis]).toBeCloseTo(wanted[axis], 1);
  });
  expect(ship.yaw).toBeGreaterThan(5);
});
