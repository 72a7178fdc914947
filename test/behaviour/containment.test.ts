import { archetype, catalog, codec, MainCharacter, Player } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { describe, expect, it } from 'vitest';
import { simulated, simulatedGame } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const fields = { name: codec.str(16) };
const Box = archetype('Box', { ...server, fields });
const Pet = archetype('Pet', { ...server, ownership: ['transferOnEnter', 'transferOnLeave'], fields });
const Toy = archetype('Toy', { replicated: 'reliable', propagates: 'ownershipBased', clientCreates: 4, fields });
const game = catalog({ Box, Pet, Toy });

const names = (entities) => [...entities].map(({ name }) => name);

/** A chest that holds a bag and a map, with a coin in the bag. */
function furnish(world, options = {}) {
  const chest = world.create(Box, { name: 'chest' }, options);
  const bag = world.create(Box, { name: 'bag' }, { parent: chest });
  const map = world.create(Box, { name: 'map' }, { parent: chest });
  return { chest, bag, map, coin: world.create(Box, { name: 'coin' }, { parent: bag }) };
}

async function start(Room = replicatedRoom(game)) {
  const sim = await simulated(Room, { quiet: true });
  const client = await sim.join();
  return { sim, client, world: sim.room.world, player: sim.room.world.get(client.player.netId) };
}

describe('a child', () => {
  it("has its parent's owner and scope from before its create listeners run", async () => {
    const { world, player } = await start();
    const cave = world.createArea('cave');
    const chest = world.create(Box, {}, { owner: player, scope: cave });
    const heard = [];
    world.onCreate(Box, (box) => heard.push(box.parent === chest && box.owner === player && box.scope === cave));
    const coin = world.create(Box, {}, { parent: chest });
    expect(heard).toEqual([true]);
    expect([chest.parent, chest.children.length, chest.children[0] === coin]).toEqual([null, 1, true]);
  });

  it('goes where its root goes, and listeners hear once all of it has changed hands', async () => {
    const { world, player } = await start();
    const { chest, coin } = furnish(world);
    const heard = [];
    world.onTransfer(Box, (box, from) => heard.push([box.name, from, coin.owner === player]));
    world.transfer(chest, player);
    expect(heard).toEqual(['chest', 'bag', 'map', 'coin'].map((name) => [name, null, true]));
    world.move(chest, world.createArea('cave'));
    expect(coin.scope.name).toBe('cave');
    world.attach(chest, player.character);
    expect(coin.scope).toBe(null);
    world.move(player, world.area('cave'));
    expect(coin.scope.name).toBe('cave');
    world.deleteScope(world.area('cave'));
    expect([coin.exists, coin.scope, heard.length]).toEqual([true, null, 4]);
  });

  it.each([
    ['hands the root on', ({ world, chest, other }) => world.transfer(chest, other), [0, 0, 4]],
    ['hands the root back', ({ world, chest }) => world.transfer(chest, null), [4, 0, 0]],
    ['gives a child away', ({ world, map, other }) => world.attach(map, other), [0, 3, 1]],
  ])("is counted right by transfer listeners, though its root's %s", async (_, react, expected) => {
    const { sim, world, player } = await start();
    const other = sim.playerOf(await sim.join());
    const { chest, map } = furnish(world);
    const owners = [null, player, other];
    const counts = [4, 0, 0];
    world.onTransfer(Box, (box, from) => {
      counts[owners.indexOf(from)]--;
      counts[owners.indexOf(box.owner)]++;
      if (box === chest && box.owner === player) react({ world, chest, map, other });
    });
    world.transfer(chest, player);
    expect(counts).toEqual(expected);
  });

  it('keeps its owner, its scope and its own children when it is taken out', async () => {
    const { world, player } = await start();
    const { chest, bag } = furnish(world, { owner: player, scope: world.createArea('cave') });
    world.attach(bag, null);
    world.delete(chest);
    expect([bag.parent, bag.owner === player, bag.scope.name, names(bag.children)]).toEqual([
      null,
      true,
      'cave',
      ['coin'],
    ]);
  });

  it('refuses an owner or a scope of its own, a circle, and too great a depth, and nothing changes', async () => {
    const { world, player } = await start();
    const { chest, bag, coin } = furnish(world);
    expect(() => world.transfer(bag, player)).toThrow(/has the owner of the Box that contains it/);
    expect(() => world.move(bag, player)).toThrow(/has the scope of the Box/);
    expect(() => world.create(Box, {}, { parent: bag, owner: player })).toThrow(/give "parent" without them/);
    expect(() => world.create(Box, {}, { parent: bag, scope: null })).toThrow(/give "parent" without them/);
    expect(() => world.create(Box, {}, { parent: undefined })).toThrow(/"parent" is undefined/);
    expect(() => world.attach(bag, undefined)).toThrow(/or null for none/);
    for (const parent of [chest, coin]) expect(() => world.attach(chest, parent)).toThrow(/inside itself/);
    for (const own of [player, player.character]) expect(() => world.attach(own, bag)).toThrow(/cannot have a parent/);
    expect(world.query(Box).count).toBe(4);
    const nest = [world.create(Box)];
    while (nest.length <= 32) nest.push(world.create(Box, {}, { parent: nest.at(-1) }));
    expect(() => world.create(Box, {}, { parent: nest[32] })).toThrow(/at most 32/);
    expect(() => world.attach(chest, nest[30])).toThrow(/at most 32/);
    expect([world.query(Box).count, chest.parent]).toEqual([37, null]);
    world.attach(chest, nest[29]);
  });

  it('is not subject to its own ownership tags', async () => {
    const { sim, world, client, player } = await start();
    const caged = world.create(Pet, {}, { parent: world.create(Box) });
    const carried = world.create(Pet, {}, { parent: player });
    const pet = world.create(Pet, {}, { owner: player });
    const collar = world.create(Box, {}, { parent: pet });
    const heir = await sim.join();
    await client.leave();
    await sim.until(() => !player.exists);
    expect([caged.owner, carried.exists, collar.owner.netId]).toEqual([null, false, heir.player.netId]);
  });
});

describe('deleting a parent', () => {
  it('tells parents first, while all can be read, and then removes all', async () => {
    const { world } = await simulatedGame(game);
    const { chest, coin } = furnish(world);
    const heard = [];
    world.onDelete(Box, (box) => heard.push(`${box.name} ${box.parent?.name} ${chest.name} ${coin.name}`));
    world.delete(chest);
    expect(heard).toEqual(['chest undefined', 'bag chest', 'map chest', 'coin bag'].map((it) => `${it} chest coin`));
    expect(world.query(Box).count).toBe(0);
  });

  it('spares what a listener takes out, and tells of what it puts in or deletes, once each', async () => {
    const { world } = await simulatedGame(game);
    const { chest, bag, map } = furnish(world);
    const heard = [];
    world.onDelete(Box, (box) => {
      heard.push(box.name);
      if (box === chest) world.attach(bag, null);
      if (box !== map) return;
      world.create(Box, { name: 'dust' }, { parent: chest });
      for (const each of [map, chest]) world.delete(each);
      expect(() => world.attach(map, null)).toThrow(/is being deleted/);
      heard.push(map.name);
    });
    world.delete(chest);
    expect(heard).toEqual(['chest', 'map', 'map', 'dust']);
    expect(names(world.query(Box))).toEqual(['bag', 'coin']);
  });

  it("from a child's listener leaves that child readable by its other listeners", async () => {
    const { world } = await simulatedGame(game);
    const { chest, bag } = furnish(world);
    const heard = [];
    world.onDelete(Box, (box) => box === bag && world.delete(chest));
    world.onDelete(Box, (box) => heard.push(box.name));
    world.delete(bag);
    expect([heard, world.query(Box).count]).toEqual([['chest', 'map', 'bag', 'coin'], 0]);
  });

  it('ends, with an error in the log, though listeners add children for ever', async () => {
    const { sim, world } = await start();
    const chest = world.create(Box);
    world.onDelete(Box, () => world.create(Box, {}, { parent: chest }));
    world.delete(chest);
    expect([world.query(Box).count, sim.room.stats.errors]).toEqual([0, 1]);
  });

  it('gives the server what a listener takes out of a leaving character or a deleted area', async () => {
    const { sim, world, client, player } = await start();
    const sword = world.create(Box, {}, { parent: player.character });
    const { chest, bag } = furnish(world, { scope: world.createArea('cave') });
    world.onDelete(MainCharacter, () => world.attach(sword, null));
    world.onDelete(Box, (box) => box === chest && world.attach(bag, null));
    world.deleteScope(world.area('cave'));
    await client.leave();
    await sim.until(() => !player.exists);
    expect([sword.owner, bag.scope, world.query(Box).count]).toEqual([null, null, 3]);
  });
});

describe('a join that fails', () => {
  async function failing(prepare, onJoin) {
    let made = null;
    class Town extends replicatedRoom(game) {
      onJoin(client, { fails }) {
        if (!fails) return;
        onJoin(this.world, this.playerOf(client), made);
        throw new Error('no room');
      }
    }
    const { sim, world, player } = await start(Town);
    made = prepare(world, player);
    const describeAll = () =>
      [...world.query(Box)].map((box) => [box.name, box.parent?.netId, box.owner?.netId, box.scope?.name]);
    const before = describeAll();
    await expect(sim.join({ options: { fails: true } })).rejects.toThrow();
    await sim.until(() => world.query(Player).count === 1);
    expect(describeAll()).toEqual(before);
  }

  const newBox = (world, parent) => world.create(Box, { name: 'new' }, { parent });
  const handings = {
    'a child': (world, { character }, { bag }) => world.attach(bag, character),
    'a root': (world, player, { chest }) => world.attach(chest, player),
    'a root that they then unpacked': (world, player, { chest, bag, coin }) => {
      world.transfer(chest, player);
      world.attach(coin, null);
      world.attach(bag, coin);
      world.attach(chest, bag);
    },
    'what went into a new bag': (world, player, { coin }) => world.attach(coin, newBox(world, player)),
    'what was in a new bag before that was theirs': (world, player, { coin }) => {
      const sack = newBox(world, null);
      world.attach(coin, sack);
      world.attach(sack, player);
    },
    'a bag without what was made in it': (world, player, { bag }) => {
      world.attach(bag, player);
      newBox(world, newBox(world, bag));
    },
    'what went into their scope': (world, player, { bag }) =>
      world.attach(bag, world.create(Box, {}, { scope: player })),
  };
  it.each(Object.keys(handings))('gives back %s', async (name) => {
    await failing((world) => furnish(world), handings[name]);
    await failing((world, owner) => furnish(world, { owner, scope: world.createArea('cave') }), handings[name]);
  });
});
