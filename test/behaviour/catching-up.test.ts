import { archetype, catalog, codec, field, rpc } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const Unit = archetype('Unit', { ...server, fields: { position: field(codec.pos3).position(), mark: codec.u8 } });
const Tree = archetype('Tree', { ...server, static: true, fields: { position: field(codec.pos3).position() } });
const Mural = archetype('Mural', { ...server, fields: { paint: codec.blob(4_000_000) } });
const Pet = archetype('Pet', {
  replicated: 'reliable',
  propagates: 'ownershipBased',
  fields: { mood: codec.u8, name: codec.str(200) },
});
const Mark = rpc('Mark', { reply: { other: codec.entityRef } });
const Ping = rpc('Ping');
const Chunk = rpc('Chunk', { reply: { data: codec.blob(300_000) } });
const game = catalog({ Unit, Tree, Mural, Pet, Mark, Ping, Chunk });
const grid = { min: -1024, max: 1024 };

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

/** Units that take a small step on every tick. */
async function crowd(count, options) {
  const { sim, room, world } = await simulatedGame(game, { grid, ...options });
  const units = times(count, (i) => world.create(Unit, { position: { x: i % 200, y: i / 10, z: 0 } }));
  room.onTick = () => {
    for (const [i, { position }] of units.entries()) {
      const step = 0.004 * Math.sin(world.tick + i);
      units[i].setPosition(position.x + step, position.y - step, position.z + step);
    }
  };
  const bytesOver = async (client, ticks) => {
    const { bytesIn } = client.traffic;
    await sim.tick(ticks);
    return (client.traffic.bytesIn - bytesIn) / ticks;
  };
  return { sim, room, world, units, bytesOver };
}

describe('a client whose steady stream fits', () => {
  // The stream takes about 3,150 bytes a tick, and all of the units' whole values four times that.
  const tight = [
    ['a frame', { limits: { frameBytes: 4000 } }],
    ['a frame, among tiles', { viewRadius: 300, limits: { frameBytes: 4200 } }],
    ['its budget', { bytesPerSecond: 80_000 }],
  ] as const;

  it.each(tight)('%s is in step within 2 s of joining, and of a teleport', async (_, options) => {
    const { sim, world, units, bytesOver } = await crowd(1000, options);
    const client = await sim.join();
    world.setView(sim.playerOf(client), 'viewRadius' in options ? { centre: { x: 100, y: 50, z: 0 } } : {});
    for (let round = 0; round < 2; round++) {
      await sim.tick(40);
      expect(await bytesOver(client, 10)).toBeLessThan(3400);
      sim.assertConverged();
      for (const { position } of units) position.z += 30;
    }
  });
});

it('brings large entities that keep changing up to date, one at a time', async () => {
  const { sim, room, world } = await simulatedGame(game, { grid, limits: { frameBytes: 45_000 } });
  const murals = times(100, () => world.create(Mural, { paint: new Uint8Array(1000) }));
  room.onTick = () => {
    for (const mural of murals.slice(0, 30)) mural.paint = new Uint8Array(1000).fill(world.tick);
  };
  const client = await sim.join();
  await sim.tick(10);
  sim.assertConverged();
  expect(client.synced).toBe(true);
});

it('encodes a large first view once for all who join together', async () => {
  const { sim, room, world } = await simulatedGame(game, { grid, limits: { frameBytes: 8000 } });
  times(5000, (i) => world.create(Tree, { position: { x: i % 1000, y: 0, z: 0 } }));
  await sim.tick();
  const clients = await Promise.all(times(8, () => sim.join()));
  await sim.settle();
  expect(clients.map((client) => client.world.query(Tree).count)).toEqual(times(8, () => 5000));
  expect(room.stats.bytesEncoded.Tree).toBeLessThan(clients[0].traffic.bytesIn * 1.3);
});

it('takes a large area from a client a frame at a time', async () => {
  const { sim, world } = await simulatedGame(game, { grid, limits: { frameBytes: 5000 } });
  const area = world.createArea('forest');
  for (let i = 0; i < 8000; i++) world.move(world.create(Tree), area);
  const client = await sim.join({ recording: true });
  world.move(sim.playerOf(client), area);
  await sim.settle();
  sim.link(client).received.length = 0;
  world.move(sim.playerOf(client), null);
  await sim.settle();
  expect(client.world.query(Tree).count).toBe(0);
  expect(Math.max(...sim.link(client).received.map(({ bytes }) => bytes.length))).toBeLessThan(5100);
});

describe('a reply during a large first view', () => {
  it('follows what its handler wrote and what it names, and waits for nothing else', async () => {
    const { sim, room, units } = await crowd(3000, { bytesPerSecond: 4000 });
    room.handle(Mark, () => {
      units.at(-1).mark = 7;
      return { other: units.at(-100) };
    });
    const client = await sim.join();
    const { tick } = client;
    const { other } = await client.call(Mark);
    expect([client.world.get(units.at(-1).netId).mark, other.netId]).toEqual([7, units.at(-100).netId]);
    expect([client.synced, client.tick - tick < 4]).toEqual([false, true]);
  });

  it('follows what an async handler wrote on an earlier tick', async () => {
    const { sim, room, world } = await simulatedGame(game, { grid, bytesPerSecond: 2000 });
    const units = times(3000, () => world.create(Unit));
    const written = units.slice(-40);
    room.handle(Ping, async () => {
      for (const unit of written) unit.mark = 1;
      await new Promise((resolve) => room.clock.setTimeout(resolve, 120));
    });
    const client = await sim.join();
    await client.call(Ping);
    expect(written.map(({ netId }) => client.world.get(netId)?.mark)).toEqual(times(40, () => 1));
    expect(client.synced).toBe(false);
  });
});

describe('a healthy client is not closed for', () => {
  it('a burst of large replies, which keep their order', async () => {
    const { sim, room } = await simulatedGame(game, { grid });
    let made = 0;
    room.handle(Chunk, () => ({ data: new Uint8Array(32_768).fill(made++) }));
    const client = await sim.join({ bandwidth: 1_000_000, latency: 60 });
    const order = [];
    await sim.until(Promise.all(times(49, () => client.call(Chunk).then(({ data }) => order.push(data[0])))));
    expect([client.status, order]).toEqual(['connected', times(49, (i) => i)]);
  });

  it('more replies than the server holds: it refuses the calls', async () => {
    const { sim, room } = await simulatedGame(game, { grid });
    room.handle(Chunk, () => ({ data: new Uint8Array(256 * 1024) }));
    const client = await sim.join();
    const outcomes = await sim.until(Promise.allSettled(times(40, () => client.call(Chunk))));
    expect(outcomes.map(({ reason }) => reason?.code)).toEqual(times(40, (i) => (i < 32 ? undefined : 'tooManyCalls')));
    expect(client.status).toBe('connected');
  });

  it('one value that takes its link longer than stallTime', async () => {
    const { sim, world } = await simulatedGame(game, { grid });
    const client = await sim.join({ bandwidth: 100_000 });
    const { netId } = world.create(Mural, { paint: new Uint8Array(2_000_000).fill(3) });
    for (let second = 0; second < 22; second++) {
      await sim.advance(1000);
      expect(sim.link(client).bufferedBytes).toBeLessThan(100_000);
    }
    expect([client.status, client.world.get(netId).paint.at(-1)]).toEqual(['connected', 3]);
  });

  it('a great many entities of its own', async () => {
    const { sim, world } = await simulatedGame(game, { grid });
    const first = await sim.join({ recording: true });
    times(8000, () => world.create(Pet, { name: 'x'.repeat(200) }, { owner: sim.playerOf(first) }));
    await sim.settle();
    const client = await sim.reload(first);
    await sim.settle();
    expect([client.status, client.world.query(Pet).count]).toEqual(['connected', 8000]);
    expect(Math.max(...sim.link(client).received.map(({ bytes }) => bytes.length))).toBeLessThan(133_000);
  });
});

it('keeps a write of the server’s from an owner that has not been sent it yet', async () => {
  const { sim, world } = await simulatedGame(game, { grid, limits: { frameBytes: 4096 } });
  const client = await sim.join();
  const pets = times(200, () => world.create(Pet, {}, { owner: sim.playerOf(client) }));
  await sim.settle();
  for (const pet of pets) Object.assign(pet, { name: 'y'.repeat(200), mood: 1 });
  await sim.tick(2);
  const last = client.world.get(pets.at(-1).netId);
  expect(last.mood).toBe(0);
  last.override(Pet.field.mood, 9);
  await sim.settle();
  expect([pets.at(-1).mood, last.mood]).toEqual([1, 1]);
});
