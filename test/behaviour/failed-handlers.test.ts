import {
  archetype,
  catalog,
  codec,
  command,
  dictionaryOf,
  event,
  field,
  input,
  listOf,
  local,
  MainCharacter,
  mixin,
  Player,
  rpc,
} from 'shapewire';
import { Refusal, replicatedRoom } from 'shapewire/server';
import { describe, expect, it } from 'vitest';
import { bindingOf } from '../../src/colyseus/room.ts';
import { simulated, simulatedGame } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const Wallet = mixin('Wallet', {
  ...server,
  extends: [Player],
  fields: { gold: field(codec.varUInt).default(30), bag: listOf(codec.u8, 2), pets: codec.u8 },
});
const Body = mixin('Body', { ...server, extends: [MainCharacter], fields: { steps: codec.u16, noise: codec.u16 } });
const Pet = archetype('Pet', {
  ...server,
  fields: {
    position: field(codec.pos2).position(),
    kind: field(codec.u8).indexed(),
    tricks: dictionaryOf(codec.u16, codec.u8, 1000),
  },
});
const Physical = mixin('Physical', { extends: [Pet], fields: { body: local(() => null), collar: local(() => null) } });
const Collar = archetype('Collar', { ...server, fields: { size: codec.u8 } });
const Cart = archetype('Cart', {
  replicated: 'reliable',
  propagates: 'ownershipBased',
  clientCreates: 1,
  fields: { load: codec.u8 },
});
const Do = command('Do');
const Ask = rpc('Ask', { reply: { gold: codec.u8 } });
const Sold = event('Sold');
const Walk = input('Walk', {
  fields: { pace: codec.u8 },
  predicts: [Body.field.steps],
  rate: 20,
  step(state, { pace }) {
    state.steps += pace;
  },
});
const game = catalog({ Wallet, Body, Pet, Physical, Collar, Cart, Do, Ask, Sold, Walk });

function fail(): never {
  throw new Error('planned');
}

async function walk(sim, ...clients) {
  const predictions = clients.map((client) => client.predict(Walk));
  for (let tick = 0; tick < 12; tick++) {
    for (const prediction of predictions) prediction.update({ pace: 1 });
    await sim.tick();
  }
}

async function scene(limits = {}) {
  const { sim, room, world } = await simulatedGame(game, { grid: { min: -99, max: 99 }, limits }, { quiet: true });
  const client = await sim.join();
  client.onRefusal(() => {});
  const player = sim.playerOf(client);
  /** Runs a handler, and gives the code that its call is refused with. */
  const call = async (handler) => {
    const remove = room.handle(Ask, handler);
    const code = await client.call(Ask).catch((refusal) => refusal.code);
    remove();
    return code;
  };
  const failAfter = async (run) => {
    const { errors } = room.stats;
    expect(await call(() => fail(run()))).toBe('failed');
    expect([room.stats.errors, sim.logs.at(-1).err.message]).toEqual([errors + 1, 'planned']);
  };
  return { sim, room, world, client, player, call, failAfter };
}

describe('a handler', () => {
  it('that fails leaves a kept vector with its own entity, though its row was lent to another', async () => {
    const { sim, world, client, failAfter } = await scene();
    const pet = world.create(Pet, { position: { x: 1, y: 2 } });
    const { position } = pet;
    await sim.tick();
    let ofUndone = position;
    await failAfter(() => {
      world.delete(pet);
      ofUndone = world.create(Pet).position;
      ofUndone.x = 9;
    });
    expect(() => (ofUndone.y = 9)).toThrow('This Pet was deleted');
    position.y = 3;
    await sim.tick();
    expect({ ...pet.position }).toEqual({ x: 1, y: 3 });
    expect(client.world.get(pet.netId).position.y).toBeCloseTo(3);
  });

  it('that overflows the bag gives the gold back, and sends no event', async () => {
    const { sim, room, client, player } = await scene();
    let sales = 0;
    client.on(Sold, () => sales++);
    room.handle(Do, () => {
      player.gold -= 10;
      room.emit(Sold, {}, 'everyone');
      player.bag.add(7);
    });
    for (let i = 0; i < 3; i++) client.send(Do);
    await sim.settle();
    expect([player.gold, client.player.gold, [...client.player.bag], sales]).toEqual([10, 10, [7, 7], 2]);
  });

  const refuse = () => {
    throw new Refusal('no');
  };
  it.each([
    ['throws', (spend) => () => fail(spend()), 'failed', 30],
    ['throws what is no error', (spend) => () => Promise.reject(spend()), 'failed', 30],
    ['is async, and throws at once', (spend) => async () => fail(spend()), 'failed', 30],
    ['gives a reply that does not fit', (spend) => () => ({ gold: spend() + 256 }), 'failed', 30],
    ['is async, and gives such a reply at once', (spend) => async () => ({ gold: spend() + 256 }), 'failed', 30],
    ['refuses', (spend) => () => refuse(spend()), 'no', 20],
    ['is async, and refuses at once', (spend) => async () => refuse(spend()), 'no', 20],
    ['throws after an await', (spend) => async () => fail(await spend()), 'failed', 20],
  ])('that %s', async (_, handlerFor, code, gold) => {
    const { call, player } = await scene();
    expect([await call(handlerFor(() => (player.gold -= 10))), player.gold]).toEqual([code, gold]);
  });

  it('that is async is undone before the next one runs, with no microtask between them', async () => {
    const { sim, room, client, player } = await scene();
    const other = await sim.join();
    other.onRefusal(() => {});
    const seen = [];
    room.handle(Walk, async () => {
      queueMicrotask(() => seen.push('microtask'));
      seen.push(player.gold);
      fail((player.gold -= 10));
    });
    await walk(sim, client, other);
    expect(seen.join()).toContain('30,30,microtask');
    expect(new Set(seen)).toEqual(new Set([30, 'microtask']));
  });

  it('that finds the room full is undone, and its caller is told why', async () => {
    const { call, world, player } = await scene({ entities: 3 });
    const code = await call(() => {
      player.gold -= 10;
      world.create(Pet);
      world.create(Pet);
    });
    expect([code, player.gold, world.query(Pet).count]).toEqual(['entityLimit', 30, 0]);
  });

  it('that overflows the stack, wherever that strikes, is undone', async () => {
    const { sim, call, world, player } = await scene();
    const pet = world.create(Pet, { kind: 1 }, { owner: player });
    const churn = (last) => {
      const next = world.create(Pet, { kind: last.kind, tricks: [[1, 1]] }, { owner: player });
      world.delete(last);
      next.tricks.set(2, 2);
      churn(next);
    };
    const nested = (depth) => (depth > 0 ? [nested(depth - 1)] : churn(pet));
    for (let depth = 0; depth < 8; depth++) {
      expect(await call(() => nested(depth))).toBe('failed');
      expect([[...world.query(Pet)], world.lookupAll(Pet.field.kind, 1)]).toEqual([[pet], [pet]]);
    }
    await sim.settle();
  });

  it('of an input is undone by itself, and the step that the client predicted stands', async () => {
    const { sim, room, client, player } = await scene();
    room.handle(Walk, ({ character }) => fail(character.noise++));
    await walk(sim, client);
    expect(player.character.steps).toBeGreaterThan(3);
    expect([player.character.noise, room.stats.errors]).toEqual([0, player.character.steps]);
  });

  it("that closes a player's connection leaves them disconnected", async () => {
    const { sim, room, player, failAfter } = await scene();
    const { connections, model } = bindingOf(room).engine;
    const other = sim.playerOf(await sim.join());
    await failAfter(() => {
      player.gold = 0;
      connections.close(connections.of(model.sessions.of(other)));
    });
    expect([player.gold, other.connected]).toEqual([30, false]);
  });

  it('that kicks a player who has yet to say hello does not undo their onLeave', async () => {
    class Inn extends replicatedRoom(game, { grid: { min: -99, max: 99 } }) {
      onLeave() {
        this.world.create(Collar);
      }
    }
    const sim = await simulated(Inn, { quiet: true });
    const { room } = sim;
    const client = await sim.join();
    room.handle(Ask, () => fail(room.kickClient(room.clients[1].sessionId)));
    sim.join({ latency: 1000 }).catch(() => {});
    await sim.until(() => room.world.query(Player).count === 2);
    await expect(client.call(Ask)).rejects.toMatchObject({ code: 'failed' });
    await sim.tick(2);
    expect([room.world.query(Player).count, room.world.query(Collar).count]).toEqual([1, 1]);
  });
});

describe('an entity', () => {
  it('whose deletion is undone has its handle, id, vector and collection back, also if its row was reused', async () => {
    const { sim, world, client, failAfter } = await scene();
    const pets = [0, 1, 2].map((x) => world.create(Pet, { position: { x, y: 0 }, tricks: [[x, 1]] }));
    const { position, tricks, netId } = pets[1];
    await sim.settle();
    const news = [];
    client.world.onEnter(Pet, () => news.push('enter'));
    client.world.onLeave(Pet, () => news.push('leave'));
    news.length = 0;
    await failAfter(() => {
      world.delete(pets[1]);
      for (let i = 0; i < 100; i++) world.create(Pet, { position: { x: 9, y: 9 } });
    });
    position.y = 5;
    tricks.set(4, 4);
    await sim.settle();
    expect([...world.query(Pet)].map((pet) => pets.indexOf(pet))).toEqual([0, 1, 2]);
    expect(world.get(netId)).toBe(pets[1]);
    expect([{ ...pets[1].position }, [...client.world.get(netId).tricks.keys()], news]).toEqual([
      { x: 1, y: 5 },
      [1, 4],
      [],
    ]);
  });

  it('whose creation is undone is deleted, and its id is never used again', async () => {
    const { world, failAfter } = await scene();
    const made = [];
    await failAfter(() => made.push(world.create(Pet)));
    const [pet] = made;
    expect(() => pet.kind).toThrow('was deleted');
    expect(world.create(Pet).netId).not.toBe(pet.netId);
    expect([pet.exists, world.get(pet.netId)]).toEqual([false, undefined]);
  });

  it('keeps its place in a long dictionary, and in an index whose gaps were closed', async () => {
    const { world, failAfter } = await scene();
    const keys = Array.from({ length: 500 }, (_, i) => (i * 7) % 500);
    const pets = keys.map(() => world.create(Pet, { kind: 1 }));
    for (const key of keys) pets[0].tricks.set(key, 1);
    await failAfter(() => {
      for (const key of keys.slice(0, 400).sort()) {
        pets[0].tricks.remove(key);
        pets[key].kind = 2;
      }
    });
    expect([...pets[0].tricks.keys()]).toEqual(keys);
    expect(world.lookupAll(Pet.field.kind, 1).map((pet) => pets.indexOf(pet))).toEqual([...keys.keys()]);
  });

  it('is near where it was, also if the first search was made in the handler', async () => {
    const { world, failAfter } = await scene();
    const pet = world.create(Pet, { position: { x: -90, y: 0 } });
    await failAfter(() => {
      pet.position.x = 90;
      world.near({ x: 90, y: 0 }, 1, Pet);
    });
    expect(world.near({ x: -90, y: 0 }, 1, Pet)).toEqual([pet]);
  });

  it.each([
    ['a transfer', (world, cart) => world.transfer(cart, null)],
    ['a write', (_, cart) => (cart.load = 9)],
    ['a deletion', (world, cart) => world.delete(cart)],
  ])("takes its owner's write that crossed %s which was undone", async (_, change) => {
    const { sim, room, world, client, player } = await scene();
    const cart = world.create(Cart, {}, { owner: player });
    room.handle(Do, () => fail(change(world, cart)));
    await sim.settle();
    sim.link(client).set({ latency: 200 });
    client.send(Do);
    await sim.tick();
    client.world.get(cart.netId).override(Cart.field.load, 5);
    await sim.settle();
    expect([cart.load, room.stats.refusals]).toEqual([5, { failed: 1 }]);
  });

  it('shows change readers what it had before the handler, and nothing of the handler', async () => {
    const { sim, room, world, client, player } = await scene();
    const { store } = bindingOf(room).engine.model;
    const [written, deleted] = [world.create(Pet), world.create(Pet)];
    await sim.settle();
    const shown = [];
    store.addReader({
      readDeleted: (slots) => shown.push(`${slots.length} deleted`),
      readDirty(rows) {
        for (const row of rows.dirty.subarray(0, rows.dirtyCount))
          shown.push(rows.plan.columns.filter((column) => rows.isWritten(row, column)).map(({ where }) => where));
      },
    });
    const other = room.handle(Ask, () => ({ gold: (written.kind = 1) }));
    room.handle(Do, () => {
      player.gold = written.position.x = 1;
      for (const pet of [written, deleted, world.create(Pet)]) world.delete(pet);
      fail();
    });
    const asked = client.call(Ask);
    client.send(Do);
    await asked;
    other();
    expect(shown).toEqual([['Pet.kind']]);
  });
});

describe('listeners', () => {
  it('hear of each undoing, and a count ends right in a field and in a variable', async () => {
    const { world, player, failAfter } = await scene();
    const heard = [];
    let count = 0;
    world.onCreate(Pet, ({ kind }) => heard.push(['create', kind, ++count, ++player.pets]));
    world.onDelete(Pet, ({ kind }) => heard.push(['delete', kind, --count, --player.pets]));
    world.onTransfer(Pet, ({ kind, owner }, from) => heard.push(['transfer', kind, from === player, owner === player]));
    world.onChange(Pet, () => heard.push(['change']));
    const [first, second] = [1, 2].map((kind) => world.create(Pet, { kind }));
    await failAfter(() => {
      world.delete(first);
      world.transfer(second, player);
      second.position.x = 4;
      world.create(Pet, { kind: 3 });
      heard.length = 0;
    });
    expect(heard.map((news) => news.slice(0, 3))).toEqual([
      ['delete', 3, 1],
      ['create', 1, 2],
      ['transfer', 2, true],
    ]);
    expect([count, player.pets, second.owner]).toEqual([2, 2, null]);
  });

  it('that respawn, drop loot or emit as they hear of an undoing change nothing', async () => {
    const { sim, room, world, client, failAfter } = await scene();
    let sales = 0;
    client.on(Sold, () => sales++);
    world.onDelete(Pet, (pet) => {
      world.delete(pet);
      world.create(Pet, { kind: pet.kind + 1 });
      world.create(Collar);
      room.emit(Sold, {}, 'everyone');
    });
    await failAfter(() => world.create(Pet));
    await sim.settle();
    expect([world.query(Pet).count, world.query(Collar).count, sales]).toEqual([0, 0, 0]);
  });

  it('rebuild what they keep in a local field, and find the entity that they kept there as it was', async () => {
    const { world, failAfter } = await scene();
    const physics = new Set();
    world.onCreate(Pet, (pet) => {
      physics.add((pet.body = {}));
      pet.collar = world.create(Collar);
    });
    world.onDelete(Pet, (pet) => {
      physics.delete(pet.body);
      world.delete(pet.collar);
    });
    const pet = world.create(Pet);
    const { collar } = pet;
    await failAfter(() => {
      world.delete(pet);
      world.create(Pet);
    });
    expect([physics.size, physics.has(pet.body), pet.collar === collar]).toEqual([1, true, true]);
    expect([...world.query(Collar)]).toEqual([collar]);
  });

  it('of creation are not told again where nobody heard of the deletion', async () => {
    const { world, failAfter } = await scene();
    let made = 0;
    world.onCreate(Pet, () => made++);
    const pet = world.create(Pet);
    await failAfter(() => world.delete(pet));
    expect([made, pet.exists]).toEqual([1, true]);
  });
});

describe('a hook that throws is undone:', () => {
  it.each([
    ['onOwnershipRequest', (client, carts) => client.requestOwnership(client.world.get(carts.free.netId))],
    ['onMoveRequest', (client) => client.requestArea('north')],
    ['onCreateRequest', (client) => client.world.confirmed(client.world.create(Cart))],
    ['checkWrite', (client, carts) => client.world.get(carts.own.netId).override(Cart.field.load, 5)],
  ])('%s', async (hook, ask) => {
    const { sim, room, world, client, player } = await scene();
    const carts = { free: world.create(Cart), own: world.create(Cart, {}, { owner: player }) };
    const spend = () => fail((player.gold -= 10));
    world.createArea('north');
    if (hook === 'checkWrite') room.checkWrite(Cart.field.load, spend);
    else room[hook] = spend;
    await sim.settle();
    Promise.resolve(ask(client, carts)).catch(() => {});
    await sim.settle();
    expect([player.gold, room.stats.refusals]).toEqual([30, { failed: 1 }]);
  });
});

it('an attempt inside another is undone by itself, and with the outer one', async () => {
  const { room, player } = await scene();
  const { undo } = bindingOf(room).engine.model;
  const outer = () => {
    player.gold = 1;
    expect(() => undo.attempt(() => fail((player.gold = 2)))).toThrow('planned');
    expect(player.gold).toBe(1);
    undo.attempt(() => (player.pets = 3));
    throw new Refusal('no');
  };
  expect(() => undo.attempt(outer, () => true)).toThrow(Refusal);
  expect([player.gold, player.pets]).toEqual([30, 0]);
});
