import { archetype, catalog, codec, field, listOf, MainCharacter, mixin } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { diceFrom } from '../soak/dice.ts';
import { simulatedGame } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const name = codec.interned(16);
const position = field(codec.pos2).position();
const Body = mixin('Body', { ...server, extends: [MainCharacter], fields: { position } });
const Cart = archetype('Cart', { ...server, fields: { name, position } });
const Item = archetype('Item', { ...server, fields: { name, wear: codec.u8 } });
const Rock = archetype('Rock', { ...server, static: true, fields: { name } });
const Deck = archetype('Deck', { fields: { size: codec.u8 } });
const Toy = archetype('Toy', {
  replicated: 'reliable',
  propagates: 'ownershipBased',
  clientCreates: 4,
  fields: { name },
});
const Folder = archetype('Folder', { ...server, fields: { parent: codec.u8, children: listOf(codec.u8) } });
const game = catalog({ Body, Cart, Item, Rock, Deck, Toy, Folder });
const grid = { min: -500, max: 500 };

async function start(players = 1, options = {}, seed = 1) {
  const { sim, room, world } = await simulatedGame(game, { grid, viewRadius: 40, ...options }, { seed });
  const clients = [];
  while (clients.length < players) clients.push(await sim.join({ recording: true }));
  return { sim, room, world, clients, players: clients.map((client) => world.get(client.player.netId)) };
}

const seenBy = (client) => [...client.world.query()].flatMap((entity) => entity.name ?? []).sort();
const received = (sim, client) => Buffer.concat(sim.link(client).received.map(({ bytes }) => bytes));

describe('who sees a child', () => {
  it("is decided by its root's position, whether or not it has its own", async () => {
    const { sim, world, clients } = await start();
    const cart = world.create(Cart, { name: 'cart', position: { x: 300, y: 0 } });
    const trailer = world.create(Cart, { name: 'trailer' }, { parent: cart });
    world.create(Rock, { name: 'rock' }, { parent: trailer });
    const item = world.create(Item, { name: 'item' }, { parent: cart });
    await sim.tick(2);
    expect(received(sim, clients[0]).includes('trailer')).toBe(false);
    cart.position.x = 10;
    trailer.position.x = 400;
    await sim.tick(2);
    expect(seenBy(clients[0])).toEqual(['cart', 'item', 'rock', 'trailer']);
    cart.position.x = 300;
    item.name = 'last word';
    await sim.tick(2);
    expect([seenBy(clients[0]), received(sim, clients[0]).includes('last word')]).toEqual([[], false]);
    world.attach(item, null);
    await sim.tick(2);
    expect(seenBy(clients[0])).toEqual(['last word']);
  });

  it('is those in its own audience and in each around it', async () => {
    const { sim, world, clients, players } = await start(3);
    for (const [i, team] of ['red', 'red', 'blue'].entries()) world.setTeam(players[i], team);
    const audiences = [
      ['everyone', [0, 1, 2]],
      ['owner', []],
      [{ team: 'red' }, [0, 1]],
      [{ team: 'blue' }, [2]],
      [(player) => player !== players[0], [1, 2]],
      [(player) => player !== players[1], [0, 2]],
    ];
    const outer = world.create(Cart);
    const middle = world.create(Item, {}, { parent: outer });
    const inner = world.create(Item, {}, { parent: middle });
    const core = world.create(Item, {}, { parent: inner });
    for (const a of audiences) {
      for (const b of audiences) {
        for (const c of audiences) {
          for (const [i, entity] of [outer, middle, inner].entries()) world.showTo(entity, [a, b, c][i][0]);
          await sim.tick(2);
          const seeing = [0, 1, 2].filter((i) => clients[i].world.get(core.netId));
          expect(seeing).toEqual(a[1].filter((i) => b[1].includes(i) && c[1].includes(i)));
        }
      }
    }
  });

  it('is its owner alone under a local parent, of which no client hears', async () => {
    const { sim, world, clients, players } = await start(2);
    const card = world.create(Item, { name: 'card' }, { parent: world.create(Deck, {}, { owner: players[0] }) });
    await sim.settle();
    expect([clients.map(seenBy), clients[0].world.get(card.netId).parent]).toEqual([[['card'], []], null]);
  });

  it('costs no bytes while its root walks in view', async () => {
    const walk = async (children) => {
      const { sim, world, clients } = await start();
      const cart = world.create(Cart);
      for (let i = 0; i < children; i++) world.create(Item, {}, { parent: cart });
      await sim.settle();
      const before = sim.room.stats.bytesEncoded.Item;
      for (let x = 0; x < 30; x++) {
        cart.position.x = x;
        await sim.tick();
      }
      return [sim.room.stats.bytesEncoded.Item - before, clients[0].world.get(cart.netId).children.length];
    };
    expect(await walk(100)).toEqual([0, 100]);
  });
});

describe('a client', () => {
  it('reads parent and children, and hears when they change', async () => {
    const { sim, world, clients, players } = await start(2);
    const [bag, box] = ['bag', 'box'].map((each) => world.create(Item, { name: each }, { owner: players[0] }));
    const coin = world.create(Item, { name: 'coin' }, { parent: bag });
    const heard = clients.map((client) => {
      const lines = [];
      const family = (item) => `${item.name} in ${item.parent?.name} with ${item.children.map((it) => it.name)}`;
      client.world.onEnter(Item, (item) => lines.push(`enter ${family(item)}`));
      client.world.onChange(Item, (item, fields) => lines.push(`${fields} ${family(item)}`));
      client.world.onLeave(Item, (item) => lines.push(`leave ${family(item)}`));
      return lines;
    });
    const expectHeard = async (...lines) => {
      await sim.settle();
      for (const each of heard) expect(each.splice(0).sort()).toEqual(lines);
    };
    await expectHeard('enter bag in undefined with coin', 'enter box in undefined with ', 'enter coin in bag with ');
    world.attach(coin, box);
    await expectHeard(
      'children bag in undefined with ',
      'children box in undefined with coin',
      'parent coin in box with ',
    );
    world.delete(coin);
    await expectHeard('children box in undefined with ', 'leave coin in box with ');
  });

  it('reads null for a parent that has yet to arrive, and hears when it does', async () => {
    const { sim, world, clients, players } = await start(1, { limits: { frameBytes: 100 } });
    const scope = world.createArea('cave');
    const items = Array.from({ length: 200 }, () => world.create(Item, {}, { scope }));
    const bag = items[100];
    for (const item of items) if (item !== bag) world.attach(item, bag);
    await sim.tick();
    const orphans = new Set();
    const adopted = new Set();
    clients[0].world.onEnter(Item, (item) => item.netId !== bag.netId && !item.parent && orphans.add(item.netId));
    clients[0].world.onChange(Item, (item, [field]) => field === 'parent' && item.parent && adopted.add(item.netId));
    world.move(players[0], scope);
    await sim.settle();
    expect(orphans.size).toBeGreaterThan(0);
    expect([adopted, clients[0].world.get(bag.netId).children.length]).toEqual([orphans, 199]);
  });

  it('learns on reconnecting what was moved, taken out and deleted meanwhile', async () => {
    const { sim, world, clients } = await start();
    const [bag, box] = [world.create(Item), world.create(Item)];
    const [moved, freed, lost] = [0, 1, 2].map(() => world.create(Item, {}, { parent: bag }));
    await sim.settle();
    const [bagThere, boxThere, movedThere, freedThere] = [bag, box, moved, freed].map((it) =>
      clients[0].world.get(it.netId),
    );
    sim.link(clients[0]).drop(500);
    await sim.tick(2);
    world.attach(moved, box);
    world.attach(freed, null);
    world.delete(lost);
    await sim.until(() => clients[0].status === 'connected');
    await sim.settle();
    expect([bagThere.children.length, movedThere.parent === boxThere, freedThere.parent]).toEqual([0, true, null]);
  });

  it('on an older catalog leaves out the parents and children of kinds that it lacks', async () => {
    const { sim, world } = await start(0);
    const client = await sim.join({ catalog: catalog({ Body, Item }) });
    const bag = world.create(Item);
    const cart = world.create(Cart, {}, { parent: bag });
    const coin = world.create(Item, {}, { parent: cart });
    await sim.settle();
    expect([client.world.get(bag.netId).children, client.world.get(coin.netId).parent]).toEqual([[], null]);
  });

  it('may not take, give up or delete a child, nor delete what holds something that it could not', async () => {
    const { sim, room, world, clients, players } = await start(2);
    room.onOwnershipRequest = () => true;
    const bag = world.create(Toy, {}, { owner: players[0] });
    const toy = world.create(Toy, {}, { parent: bag });
    const item = world.create(Item, {}, { parent: toy });
    await sim.settle();
    const [owner, other] = clients;
    const outcome = (request) =>
      sim.until(
        request.then(
          () => 'done',
          ({ code }) => code,
        ),
      );
    expect(await outcome(other.requestOwnership(other.world.get(toy.netId)))).toBe('denied');
    expect(await outcome(owner.release(owner.world.get(toy.netId)))).toBe('denied');
    expect(await outcome(owner.world.delete(owner.world.get(bag.netId)))).toBe('denied');
    world.delete(item);
    expect(await outcome(owner.world.delete(owner.world.get(toy.netId)))).toBe('denied');
    expect(await outcome(other.requestOwnership(other.world.get(bag.netId)))).toBe('done');
    expect(other.world.get(toy.netId).isMine).toBe(true);
    expect(await outcome(other.world.delete(other.world.get(bag.netId)))).toBe('done');
    expect(toy.exists).toBe(false);
  });

  it.each([1, 2, 3])('converges on a narrow budget while trees are rearranged, seed %i', async (seed) => {
    const { sim, world, clients, players } = await start(3, { bytesPerSecond: 1500 }, seed);
    const dice = diceFrom(sim.random);
    const all = Array.from({ length: 150 }, (_, i) => world.create(i % 3 ? Item : Cart));
    const audiences = ['everyone', 'everyone', 'owner', { team: 'red' }, (player) => player !== players[1]];
    world.setTeam(players[0], 'red');
    const isWithin = (entity, outer) => entity !== null && (entity === outer || isWithin(entity.parent, outer));
    const changes = [
      (entity, other) => isWithin(other, entity) || world.attach(entity, other),
      (entity) => world.attach(entity, dice.pick([null, null, dice.pick(players).character])),
      (entity) => world.showTo(entity, dice.pick(audiences)),
      (entity) => (entity.is(Cart) ? (entity.position.x = dice.between(-80, 80)) : (entity.wear = dice.below(256))),
    ];
    for (let tick = 0; tick < 60; tick++) {
      for (let i = 0; i < 20; i++) dice.pick(changes)(dice.pick(all), dice.pick(all));
      if (dice.chance(0.1)) sim.link(dice.pick(clients)).reading = dice.chance(0.5);
      await sim.tick();
    }
    for (const client of clients) sim.link(client).reading = true;
    await sim.settle();
    expect(clients.map(({ status }) => status)).toEqual(['connected', 'connected', 'connected']);
  });
});

it('fields named parent and children stay fields, on an entity that contains and is contained', async () => {
  const { sim, world, clients } = await start();
  const bag = world.create(Item);
  const folder = world.create(Folder, { parent: 7, children: [1] });
  await sim.settle();
  const heard = [];
  clients[0].world.onChange(Folder, (_, fields) => heard.push(fields));
  world.attach(folder, bag);
  const file = world.create(Item, {}, { parent: folder });
  await sim.settle();
  for (const end of [world, clients[0].world]) {
    const there = end.get(folder.netId);
    expect([there.parent, [...there.children]]).toEqual([7, [1]]);
    expect(end.get(file.netId).parent === there && end.get(bag.netId).children[0] === there).toBe(true);
  }
  world.delete(bag);
  expect([heard, file.exists]).toEqual([[], false]);
});
