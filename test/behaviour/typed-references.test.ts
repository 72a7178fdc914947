import { archetype, catalog, codec, command, listOf, MainCharacter, Player } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { describe, expect, it } from 'vitest';
import { simulated, simulatedGame } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const Dog = archetype('Dog', { ...server, fields: { master: codec.ref(Player), litter: listOf(codec.ref('Dog'), 4) } });
const Pat = command('Pat', { fields: { dog: codec.ref(Dog) } });
const game = catalog({ Dog, Pat });

describe('a reference to a shape', () => {
  it('resolves on both ends, and throws at a write of another shape', async () => {
    const { sim, world } = await simulatedGame(game);
    const client = await sim.join({ catalog: null });
    const dog = world.create(Dog, { master: sim.playerOf(client) });
    dog.litter.add(dog);
    expect(() => (dog.master = dog)).toThrow('Dog.master takes a Player of this room');
    expect(() => dog.litter.add(dog.master)).toThrow('takes a Dog');
    await sim.tick();
    const copy = client.world.get(dog.netId);
    expect(copy.master).toBe(client.player);
    expect(copy.litter.get(0)).toBe(copy);
  });

  it('keeps another shape from reaching a handler, whatever a client sends', async () => {
    const { sim, room, world } = await simulatedGame(game);
    const patted = [];
    room.handle(Pat, (_, { dog }) => patted.push(dog.netId));
    const dog = world.create(Dog);
    const client = await sim.join();
    expect(() => client.send(Pat, { dog: client.character })).toThrow('takes a Dog');
    for (const { netId } of [world.query(MainCharacter).first(), dog])
      sim.link(client).inject(Uint8Array.of(17, 127, 1, 0, netId, 0));
    await sim.tick();
    expect([patted, room.stats.refusals.invalid]).toEqual([[dog.netId], 1]);
  });

  it('must name a replicated shape of the catalog', () => {
    expect(() => catalog({ Pat })).toThrow(/Pat\.dog: it refers to Dog.*notInCatalog/);
  });
});

it("runs a room whose fields use its world on the simulator's time", async () => {
  class Kennel extends replicatedRoom(game) {
    dog = this.world.create(Dog);
  }
  const sim = await simulated(Kennel, { firstTick: 500 });
  sim.link(await sim.join()).drop(60_000);
  await sim.advance(31_000);
  expect(sim.room.world.query(Player).count).toBe(0);
  expect(sim.room.world.tick).toBeGreaterThan(1100);
});
