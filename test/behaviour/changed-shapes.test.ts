import { archetype, catalog, codec, field, listOf, mixin, Player } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { type SimulatedStore, simulate } from 'shapewire/testing';
import { describe, expect, it } from 'vitest';
import type { Store } from '../../src/testing/store.ts';
import { server } from '../support/town.ts';

const saved = { ...server, saved: true } as const;
const shape = (name: string, fields = {}) => archetype(name, { ...saved, fields: { mark: codec.u8, ...fields } });
const wallet = (fields) => mixin('Wallet', { ...saved, extends: [Player], fields });

/** Gives a function that runs one catalog after another on one store. */
function deploys() {
  let store: SimulatedStore | undefined;
  async function run(shapes, play: (world, sim) => unknown = () => {}, name = 'town') {
    class Room extends replicatedRoom(catalog(shapes)) {
      static worldOf = () => name;
      accountOf = () => 'ann';
    }
    const sim = await simulate(Room, { store, quiet: true });
    store = sim.store;
    try {
      return await play(sim.room.world, sim);
    } finally {
      await sim.close();
    }
  }
  const read = (kind: 'world' | 'account', name: string) => (store as Store).memory.read({ kind, name });
  return Object.assign(run, { read });
}

const valuesOf = (Shape) => (world) => Array.from(world.query(Shape), (each: { toJSON(): object }) => each.toJSON());

describe('an added field', () => {
  it('gets its default, and keeps that when the default changes', async () => {
    const run = deploys();
    const [Old, New, Newer] = [undefined, 5, 7].map((level) =>
      shape('Item', level ? { level: field(codec.u8).default(level) } : {}),
    );
    await run({ Old }, (world) => Array.from({ length: 50 }, () => world.create(Old)));
    expect(await run({ New }, valuesOf(New))).toMatchObject(Array(50).fill({ level: 5 }));
    expect(await run({ Newer }, valuesOf(Newer))).toMatchObject(Array(50).fill({ level: 5 }));
  });
});

describe('a removed archetype', () => {
  it('moves and is deleted with its parent, and is back with what it contains after a roll-back', async () => {
    const run = deploys();
    const [Box, Gem] = [shape('Box', { size: codec.u8 }), shape('Gem', { cut: codec.u8 })];
    await run({ Box, Gem }, (world) => {
      for (const size of [1, 2]) {
        const gem = world.create(Gem, { cut: size }, { parent: world.create(Box, { size }) });
        world.create(Box, { size: size * 10 }, { parent: gem });
      }
    });
    await run({ Box }, async (world, sim) => {
      const [taken, destroyed, ...others] = world.query(Box);
      expect(others).toEqual([]);
      world.attach(taken, sim.playerOf(await sim.join()));
      world.delete(destroyed);
    });
    await run({ Box, Gem }, async (world, sim) => {
      expect(world.query(Gem).count).toBe(0);
      const player = sim.playerOf(await sim.join());
      expect(player.children).toMatchObject([{ size: 1, children: [{ cut: 1, children: [{ size: 10 }] }] }]);
    });
  });
});

describe('a migration', () => {
  it('sees the other fields, and runs once', async () => {
    const run = deploys();
    const Old = shape('Item', { name: codec.str(8), count: codec.u8 });
    let runs = 0;
    const label = (count, { name }) => `${count} ${name} ${++runs}`;
    const New = shape('Item', { label: field(codec.str(20)).renamedFrom('count').migrate(label) });
    await run({ Old }, (world) => world.create(Old, { name: 'nail', count: 3 }));
    await run({ New });
    expect(await run({ New }, valuesOf(New))).toMatchObject([{ label: '3 nail 1' }]);
  });

  it("keeps a tick's age in a younger world", async () => {
    const run = deploys();
    const Mark = shape('Mark');
    await run({ Mark, Wallet: wallet({ paidAt: codec.tickLo }) }, async (world, sim) => {
      await sim.tick(60);
      sim.playerOf(await sim.join()).paidAt = world.tick - 30;
    });
    const Wallet = wallet({ paidAt: listOf(codec.tickLo).migrate((tick) => [tick]) });
    const age = async (world, sim) => -sim.playerOf(await sim.join()).paidAt.get(0) + world.tick;
    expect(await run({ Mark, Wallet }, age, 'wild')).toBeCloseTo(32, -1);
  });
});

describe('a value that no longer fits', () => {
  const failing = () => {
    throw new Error('no idea');
  };

  it.each([
    [codec.u16, 300, codec.u8, 'Item.it is stored as 300, which no longer fits and needs migrate()'],
    [codec.f64, Number.NaN, codec.i32, 'Item.it is stored as {"$number":"NaN"}'],
    [codec.enum(['a', 'b']), 'b', codec.enum(['a', 'c']), 'Item.it is stored as "b"'],
    [codec.bool, true, codec.u8, 'Item.it is stored as true'],
    [codec.optional(codec.u8), undefined, codec.u8, 'Item.it is stored as {"$undefined":true}'],
    [codec.vec3(1, 16), { x: 1, y: 2, z: 3 }, codec.vec2(1, 16), 'has no member "z"'],
    [codec.struct({ a: codec.u8, b: codec.u8 }), { a: 1, b: 2 }, codec.struct({ a: codec.u8 }), 'has no member "b"'],
    [listOf(codec.u8), [1, 2, 3], listOf(codec.u8, 2), 'Item.it is stored as [1,2,3]'],
    [codec.str(8), 'ab', listOf(codec.str(1)), 'Item.it is stored as "ab"'],
    [codec.str(8), 'ab', field(codec.u8).migrate(failing), '"ab", and its migrate() failed: no idea'],
    [codec.str(8), 'ab', field(codec.u8).migrate(() => 999), '"ab", and its migrate() failed'],
  ])('stops its world from opening, by name, and leads to no write (%#)', async (before, value, after, message) => {
    const run = deploys();
    const Old = shape('Item', { it: before });
    await run({ Old }, (world) => world.create(Old, { it: value }));
    const stored = await run.read('world', 'town');
    await expect(run({ New: shape('Item', { it: after }) })).rejects.toThrow(message);
    expect(await run.read('world', 'town')).toEqual(stored);
    expect(await run({ Old }, valuesOf(Old))).toMatchObject([{ it: value }]);
  });

  it('keeps its account out and as it was, and the room open', async () => {
    const run = deploys();
    const Gem = shape('Gem');
    await run({ Gem, Wallet: wallet({ gold: codec.u16 }) }, async (world, sim) => {
      world.create(Gem, {}, { parent: Object.assign(sim.playerOf(await sim.join()), { gold: 300 }) });
    });
    const stored = await run.read('account', 'ann');
    await run({ Gem, Wallet: wallet({ gold: codec.u8 }) }, async (world, sim) => {
      await expect(sim.join()).rejects.toThrow('[misfit]');
      await sim.room.save();
      expect(sim.logs.at(-1).err.message).toContain('Player.gold is stored as 300');
      expect([world.query(Player).count, world.query(Gem).count]).toEqual([0, 0]);
    });
    expect(await run.read('account', 'ann')).toEqual(stored);
  });
});
