import { archetype, catalog, codec, field, listOf } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';

const Cart = archetype('Cart', {
  replicated: 'reliable',
  propagates: 'ownershipBased',
  fields: { x: codec.i16, fuel: field(codec.u8).default(50), load: listOf(codec.u8, 8), hitch: codec.entityRef },
});
const game = catalog({ Cart });

async function scene(latency = 100) {
  const { sim, room, world } = await simulatedGame(game);
  const errors = [];
  const log = { warn() {}, error: (error) => errors.push(error) };
  const [owner, other] = [await sim.join({ latency, log }), await sim.join()];
  const cart = world.create(Cart, { x: 3 }, { owner: sim.playerOf(owner) });
  await sim.tick(3);
  return { sim, room, world, owner, other, cart, errors };
}

function copyInto(list, items) {
  while (list.count > items.length) list.removeAt(list.count - 1);
  for (const [i, item] of items.entries()) i < list.count ? list.set(i, item) : list.add(item);
}

/** Joins all of a cart to a plain object. */
function mapBody(client) {
  const body = { x: 0, fuel: 0, load: [] };
  client.map(Cart, {
    pull(_, { load }) {
      copyInto(load, body.load);
      return { x: body.x, fuel: body.fuel };
    },
    push: (cart) => void Object.assign(body, { x: cart.x, fuel: cart.fuel, load: [...cart.load] }),
  });
  return body;
}

describe('mappings', () => {
  it('give the game an entity’s values before they first pull it', async () => {
    const { sim, owner, cart } = await scene();
    const body = mapBody(owner);
    await sim.tick(5);
    expect([body.x, body.fuel, cart.x, cart.fuel]).toEqual([3, 50, 3, 50]);
  });

  it('carry a whole shape from the owner’s game to the others’', async () => {
    const { sim, owner, other, cart } = await scene();
    const [mine, theirs] = [mapBody(owner), mapBody(other)];
    await sim.tick();
    Object.assign(mine, { x: -8, load: [4, 7] });
    theirs.x = 99;
    await sim.tick(5);
    expect(theirs).toEqual({ x: -8, fuel: 50, load: [4, 7] });
    expect(cart.toJSON()).toMatchObject(theirs);
  });

  it('carry one collection', async () => {
    const { sim, owner, other, cart } = await scene();
    let shown = null;
    const mapping = { pull: (_, load) => copyInto(load, [1, 2]), push: (_, load) => (shown = [...load]) };
    owner.map(Cart.field.load, { pull: mapping.pull });
    other.map(Cart.field.load, mapping);
    await sim.tick(5);
    expect([[...cart.load], shown]).toEqual([
      [1, 2],
      [1, 2],
    ]);
  });

  it('push a server’s write or an override before that field is pulled again', async () => {
    const { sim, owner, cart } = await scene();
    const body = mapBody(owner);
    await sim.tick();
    cart.x = 40;
    cart.load.add(9);
    await sim.tick(6);
    expect([body.x, body.load, cart.x, [...cart.load]]).toEqual([40, [9], 40, [9]]);
    owner.world.get(cart.netId).override(Cart.field.x, 41);
    await sim.tick(6);
    expect([body.x, cart.x]).toEqual([41, 41]);
  });

  it('keep what the game did to one field when another is pushed', async () => {
    const { sim, owner, cart } = await scene();
    const body = mapBody(owner);
    await sim.tick();
    const stop = owner.world.onChange(Cart, () => {
      stop();
      body.fuel = 49;
      body.load.push(2);
    });
    cart.x = 40;
    await sim.tick(8);
    expect(body).toEqual({ x: 40, fuel: 49, load: [2] });
    expect(cart.toJSON()).toMatchObject(body);
  });

  it('turn round when the entity changes hands', async () => {
    const { sim, world, owner, other, cart } = await scene();
    const [first, second] = [mapBody(owner), mapBody(other)];
    await sim.tick();
    first.x = 10;
    await sim.tick(4);
    cart.fuel = 7;
    world.transfer(cart, sim.playerOf(other));
    await sim.tick(4);
    expect([second.x, second.fuel, cart.fuel]).toEqual([10, 7, 7]);
    first.x = 500;
    second.x = 11;
    await sim.tick(5);
    expect([first.x, cart.x]).toEqual([11, 11]);
  });

  it('do not clear a reference to an entity that the owner cannot see', async () => {
    const { sim, world, owner, cart } = await scene();
    let hitch = null;
    owner.map(Cart.field.hitch, { pull: () => hitch, push: (_, value) => (hitch = value) });
    const hidden = world.create(Cart, {}, { visibleTo: 'owner' });
    cart.hitch = hidden;
    await sim.tick(8);
    expect(cart.hitch).toBe(hidden);
  });

  it('report one that throws, and never pull what could not be pushed', async () => {
    const { sim, owner, cart, errors } = await scene();
    const stop = owner.map(Cart.field.x, {
      pull: () => 0,
      push() {
        throw new Error('no sprite yet');
      },
    });
    owner.map(Cart.field.fuel, { pull: () => 20 });
    await sim.tick(5);
    expect([cart.x, cart.fuel, errors[0].message]).toEqual([3, 20, 'no sprite yet']);
    stop();
    errors.length = 0;
    await sim.tick(2);
    expect(errors).toEqual([]);
  });

  it('lend a collection only for the length of the pull', async () => {
    const { sim, owner } = await scene();
    let kept = null;
    owner.map(Cart.field.load, { pull: (_, load) => void (kept = load) });
    await sim.tick(2);
    expect(() => kept.add(1)).toThrow(expect.objectContaining({ code: 'collectionOutsideMapping' }));
  });
});
