import { archetype, catalog, codec, dictionaryOf, listOf } from 'shapewire';
import { seededRandom } from 'shapewire/testing';
import { describe, expect, it } from 'vitest';
import { Sequence } from '../../src/world/sequence.ts';
import { statePackets } from '../support/packets.ts';
import { simulatedGame } from '../support/simulation.ts';

const Bag = archetype('Bag', {
  replicated: 'reliable',
  propagates: 'ownershipBased',
  fields: {
    items: listOf(codec.u32, 20_000),
    counts: dictionaryOf(codec.i16, codec.interned(8), 1000),
    few: listOf(codec.struct({ at: codec.vector2(codec.i8), seal: codec.blob(4) }), 2),
  },
});
const Ledger = archetype('Ledger', {
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: { sums: listOf(codec.u32, 1000), byName: dictionaryOf(codec.u16, codec.u32, 1000) },
});
const game = catalog({ Bag, Ledger });

const upTo = (count) => Array.from({ length: count }, (_, i) => i);

/** Makes one random edit to a list and an Array, or to a dictionary and a Map. */
function editBoth(random, { items, counts }, { array, map }) {
  const below = (count) => Math.floor(random() * count);
  const [value, key, index, roll] = [below(50), below(40) - 20, below(array.length), below(200)];
  if (roll < 1) {
    items.clear();
    array.length = 0;
  } else if (roll < 2) {
    counts.clear();
    map.clear();
  } else if (roll < 30) {
    items.add(value);
    array.push(value);
  } else if (roll < 70 || array.length === 0) {
    items.insert(index, value);
    array.splice(index, 0, value);
  } else if (roll < 90) {
    items.set(index, value);
    array[index] = value;
  } else if (roll < 110) {
    items.removeAt(index);
    array.splice(index, 1);
  } else if (roll < 120) {
    expect([items.indexOf(value), items.remove(value)]).toEqual([array.indexOf(value), array.includes(value)]);
    if (array.includes(value)) array.splice(array.indexOf(value), 1);
  } else if (roll < 160) {
    counts[map.has(key) ? 'set' : 'add'](key, `v${value}`);
    map.set(key, `v${value}`);
  } else {
    expect([counts.get(key), counts.containsKey(key), counts.remove(key)]).toEqual([
      map.get(key),
      map.has(key),
      map.delete(key),
    ]);
  }
}

const contentsOf = ({ items, counts }) => [[...items], [...counts]];

describe.each([1, 2, 3])('random edits, seed %i', (seed) => {
  async function scene(conditions) {
    const { sim, room, world } = await simulatedGame(game, {}, { seed });
    const [owner, other] = [await sim.join(conditions), await sim.join()];
    const model = { array: upTo(seed === 3 ? 700 : 3), map: new Map() };
    const bag = world.create(Bag, { items: model.array }, { owner: sim.playerOf(owner) });
    await sim.tick(10);
    const several = (target) => {
      for (let left = sim.random() < 0.1 ? 40 : sim.random() * 4; left >= 1; left--)
        editBoth(sim.random, target, model);
    };
    return { sim, room, owner, other, bag, several, expected: () => [model.array, [...model.map]] };
  }

  it('by the server match an Array and a Map on every tick, as do a client’s change events', async () => {
    const { sim, owner, other, bag, several, expected } = await scene({});
    const seen = other.world.get(bag.netId);
    const [array, map] = [[...seen.items], new Map()];
    seen.items.onChange(({ op, key, value }) => {
      if (op === 'clear') array.length = 0;
      else array.splice(key, op === 'insert' ? 0 : 1, ...(op === 'remove' ? [] : [value]));
    });
    seen.counts.onChange(({ op, key, value }) => map[op === 'remove' ? 'delete' : op](key, value));
    for (let tick = 0; tick < 120; tick++) {
      several(bag);
      await sim.tick();
      for (const held of [bag, seen, owner.world.get(bag.netId), { items: array, counts: map }])
        expect(contentsOf(held)).toEqual(expected());
    }
  });

  it('in an owner’s mapping match an Array and a Map, over a bad link', async () => {
    const { sim, room, owner, other, bag, several, expected } = await scene({ latency: 120, jitter: 40, loss: 0.1 });
    const stop = owner.map(Bag, { pull: (_, collections) => void several(collections) });
    await sim.tick(100);
    stop();
    await sim.settle();
    for (const held of [bag, owner.world.get(bag.netId), other.world.get(bag.netId)])
      expect(contentsOf(held)).toEqual(expected());
    expect(room.stats.refusals).toEqual({});
  });

  it('by the owner and the server at once converge', async () => {
    const { sim, room, owner, bag } = await scene({ latency: 120, jitter: 40, loss: 0.1 });
    const edit = (target) => editBoth(sim.random, target, { array: [...target.items], map: new Map(target.counts) });
    const stop = owner.map(Bag, { pull: (_, collections) => edit(collections) });
    for (let tick = 0; tick < 100; tick++) {
      if (sim.random() < 0.1) edit(bag);
      await sim.tick();
    }
    stop();
    await sim.settle();
    expect(room.stats.refusals).toEqual({});
  });
});

describe('a collection', () => {
  it.each([
    ['set', ({ sums }) => sums.set(900, 4_000_000_000)],
    ['insert', ({ sums }) => sums.insert(900, 4_000_000_000)],
    ['removal', ({ sums }) => sums.removeAt(900)],
    ['dictionary’s set', ({ byName }) => byName.set(900, 4_000_000_000)],
  ])('of 1,000 entries sends one %s in at most 16 bytes, frame included', async (name, edit) => {
    const { sim, world } = await simulatedGame(game);
    const [owner, other] = [await sim.join(), await sim.join()];
    const values = { sums: upTo(name === 'insert' ? 999 : 1000), byName: upTo(1000).map((i) => [i, i]) };
    const ledger = world.create(Ledger, values, { owner: sim.playerOf(owner) });
    await sim.tick(2);
    const links = [owner, other].map((client) => Object.assign(sim.link(client), { recording: true }));
    edit(ledger);
    await sim.settle();
    for (const link of links) {
      const [frame, ...more] = statePackets(link);
      expect(frame.bytes.length).toBeLessThanOrEqual(16);
      expect(more).toEqual([]);
    }
  });

  it('takes more edits from its owner than one message holds', async () => {
    const { sim, room, world } = await simulatedGame(game);
    const owner = await sim.join({ latency: 60 });
    const bag = world.create(Bag, {}, { owner: sim.playerOf(owner) });
    owner.map(Bag.field.items, {
      pull(_, items) {
        while (items.count < 10_000) items.add(items.count);
      },
    });
    await sim.settle();
    expect([[...bag.items], room.stats.refusals]).toEqual([upTo(10_000), {}]);
  });

  it('refuses what does not fit, changes nothing, and never hands out its storage', async () => {
    const { world } = await simulatedGame(game);
    const entry = { at: { x: 1, y: 2 }, seal: Uint8Array.of(1) };
    const bag = world.create(Bag, { few: [entry, entry], counts: [[1, 'one']] });
    const { few, items, counts } = bag;
    entry.at.x = 9;
    few.get(0).seal[0] = 9;
    for (const mistake of [
      () => few.add(entry),
      () => items.add(-1),
      () => items.set(0, 1),
      () => items.insert(1, 1),
      () => items.removeAt(0.5),
      () => counts.set('1', 'one'),
      () => counts.add(1, 'again'),
      () => Object.assign(few.get(0).at, { x: 9 }),
      () => Object.assign(bag, { items: [1] }),
    ])
      expect(mistake).toThrow();
    expect([few.count, items.count, [...counts], counts.get('1'), few.get(2)]).toEqual([
      2,
      0,
      [[1, 'one']],
      undefined,
      undefined,
    ]);
    expect(few.contains({ at: { x: 1, y: 2 }, seal: Uint8Array.of(1) })).toBe(true);
    world.delete(bag);
    for (const use of [() => few.get(0), () => items.add(1), () => [...counts.keys()]]) expect(use).toThrow(/deleted/);
  });
});

describe('a list’s storage', () => {
  it('matches an Array as it grows three levels deep and shrinks to nothing', () => {
    const random = seededRandom(5);
    const [sequence, array] = [new Sequence(), upTo(40_000)];
    for (const item of array) sequence.edit(item, 1, item);
    for (let step = 0; step < 6000; step++) {
      const [index, growth] = [Math.floor(random() ** 8 * array.length), [1, 1, 0, -1][step % 4]];
      sequence.edit(index, growth, -step);
      array.splice(index, growth > 0 ? 0 : 1, ...(growth < 0 ? [] : [-step]));
    }
    expect(array.every((item, i) => Object.is(sequence.get(i), item))).toBe(true);
    while (sequence.size > 100) sequence.edit(50, -1);
    expect(sequence.toArray()).toEqual([...array.slice(0, 50), ...array.slice(-50)]);
    while (sequence.size > 0) sequence.edit(0, -1);
    sequence.edit(0, 1, [7]);
    expect(sequence.toArray()).toEqual([[7]]);
  });
});
