import { archetype, catalog, codec, command, field, input, MainCharacter, mixin, rpc } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { onSocket, varUInt } from '../support/packets.ts';
import { simulatedGame } from '../support/simulation.ts';

const owned = { propagates: 'ownershipBased' } as const;
const Bird = archetype('Bird', { ...owned, replicated: 'unreliable', fields: { step: codec.u32 } });
const Ant = archetype('Ant', { ...owned, replicated: 'reliable', fields: { step: codec.u32 }, clientCreates: 4 });
const Cart = archetype('Cart', {
  ...owned,
  replicated: 'unreliable',
  fields: { position: field(codec.pos2).position({ teleport: 10 }) },
});
const Hand = mixin('Hand', { ...owned, extends: [MainCharacter], replicated: 'reliable', fields: { slot: codec.u32 } });
const Sell = command('Sell', { fields: { slot: codec.u32, step: codec.u32 }, rate: 10, burst: 3 });
const Knock = rpc('Knock');
const game = catalog({ Bird, Ant, Cart, Hand, Sell, Knock });
const grid = { min: 0, max: 512 };

/** A client that writes the time to all of its entities on every frame: many times what the room's rate allows. */
async function scene(kind, count = 200, join = {}) {
  const limits = { bytesPerSecond: 8192, messageBytes: 2048 };
  const { sim, room, world } = await simulatedGame(game, { limits, grid });
  const client = await sim.join({ latency: 40, ...join });
  const player = sim.playerOf(client);
  const crowd = Array.from({ length: count }, () => world.create(kind, {}, { owner: player }));
  const heard = [];
  const drawn = { step: 0 };
  await sim.tick(3);
  const start = sim.now;
  client.onRefusal(({ code }) => heard.push(code));
  client.map(kind, {
    pull: () =>
      kind === Cart
        ? { position: { x: (9 * (sim.now - start)) / 1000, y: 0 } }
        : { step: (drawn.step = Math.floor(sim.now)) },
  });
  room.handle(Knock, () => {});
  const oldest = () => Math.min(...crowd.map(({ step }) => step));
  return { sim, room, world, client, player, crowd, heard, drawn, oldest };
}

describe('a client with more to write than the room takes', () => {
  it.each([
    ['by datagram', Bird, {}],
    ['unreliably on the WebSocket', Bird, { datagrams: false }],
    ['reliably', Ant, {}],
  ])('serves each entity in turn %s, and its own character at once', async (_, kind, join) => {
    const { sim, room, client, player, oldest } = await scene(kind, 200, join);
    await sim.advance(1500);
    for (let slot = 1; slot <= 10; slot++) {
      client.character.override(Hand.field.slot, slot);
      await sim.advance(200);
      expect(player.character.slot).toBe(slot);
      expect(sim.now - oldest()).toBeLessThan(1000);
    }
    await client.call(Knock);
    expect(room.stats.refusals).toEqual({});
  });

  it('runs each command after the writes before it, and falls no further behind', async () => {
    const { sim, room, client, player, drawn, oldest } = await scene(Ant);
    const sales = [];
    room.handle(Sell, (_, { slot, step }) => {
      sales.push({ isExact: player.character.slot === slot, isAfter: oldest() >= step, isLate: sim.now - step > 2000 });
    });
    await sim.advance(100);
    for (let slot = 1; slot <= 60; slot++) {
      client.character.override(Hand.field.slot, slot);
      client.send(Sell, { slot, step: drawn.step });
      await sim.advance(150);
    }
    await sim.until(client.leave());
    expect(sales).toEqual(new Array(60).fill({ isExact: true, isAfter: true, isLate: false }));
    expect(room.stats.refusals).toEqual({});
  });

  it('keeps that order across a drop', async () => {
    const { sim, room, client, player, drawn, oldest } = await scene(Ant);
    const sales = [];
    room.handle(Sell, (_, { slot, step }) => void sales.push(player.character.slot === slot && oldest() >= step));
    await sim.advance(100);
    for (let slot = 1; slot <= 12; slot++) {
      client.character.override(Hand.field.slot, slot);
      client.send(Sell, { slot, step: drawn.step });
      if (slot === 6) sim.link(client).drop(200);
      await sim.advance(150);
    }
    await sim.until(() => sales.length === 12, 10_000);
    expect([sales.every(Boolean), room.stats.refusals]).toEqual([true, {}]);
  });

  it('is not too fast for having waited its turn, or for a stall', async () => {
    const { sim, room, crowd } = await scene(Cart);
    await sim.advance(2000);
    sim.stall(1500);
    await sim.advance(3000);
    expect([crowd[0].position.x > 35, room.stats.refusals]).toEqual([true, {}]);
  });

  it('is not refused what a silent link has held up', async () => {
    const { sim, room, client } = await scene(Bird, 200, { datagrams: false });
    await sim.advance(2000);
    sim.link(client).set({ latency: 6000 });
    await sim.advance(100);
    sim.link(client).set({});
    await sim.advance(5000);
    expect(room.stats.refusals).toEqual({});
  });
});

describe('a stall of the server', () => {
  it("counts against no client's rates, and raises none for long", async () => {
    const { sim, room, client } = await scene(Bird);
    let sold = 0;
    room.handle(Sell, () => void sold++);
    await sim.advance(1000);
    sim.stall(5000);
    for (let i = 0; i < 50; i++) {
      client.send(Sell, { slot: 0, step: 0 });
      await sim.advance(110);
    }
    await sim.advance(3000);
    expect([sold, room.stats.refusals]).toEqual([50, {}]);
    for (let i = 0; i < 5; i++) client.send(Sell, { slot: 0, step: 0 });
    await sim.advance(200);
    expect(room.stats.refusals).toEqual({ messageRate: 2 });
  });
});

describe('writes that cross a transfer or a deletion', () => {
  it.each([Bird, Ant])('are no news, and never close a client ($name)', async (kind) => {
    const limits = { refusalsPerSecond: 1, refusalSeconds: 1 };
    const { sim, room, world } = await simulatedGame(game, { limits, grid });
    const client = await sim.join({ latency: 400 });
    const crowd = Array.from({ length: 30 }, () => world.create(kind, {}, { owner: sim.playerOf(client) }));
    client.map(kind, { pull: () => ({ step: Math.floor(sim.now) }) });
    room.onCreateRequest = () => false;
    await sim.advance(1500);
    for (const [i, entity] of crowd.entries()) {
      if (i % 3 === 0) world.delete(entity);
      else world.transfer(entity, null);
      if (i % 3 === 2) world.transfer(entity, sim.playerOf(client));
    }
    const heard = [];
    client.onRefusal(({ code }) => heard.push(code));
    client.world.create(Ant);
    await sim.advance(2000);
    expect([heard, client.status]).toEqual([['denied'], 'connected']);
    expect(Object.keys(room.stats.refusals)).toEqual(
      expect.arrayContaining(['notOwner', 'staleEpoch', 'unknownEntity']),
    );
  });
});

describe('a client that packs tiny records by hand', () => {
  async function flood(prepare, seconds: number) {
    const { sim, room, world } = await simulatedGame(game, { limits: { bytesPerSecond: 16_384 }, grid });
    const client = await sim.join({ log: { warn() {}, error() {} } });
    const ant = world.create(Ant, {}, { owner: sim.playerOf(client) });
    const index = client.catalog.archetypes.findIndex(({ name }) => name === 'Ant');
    const record = [...varUInt(ant.netId), 0, index, 1, 0];
    await sim.tick(2);
    await prepare(sim, ant);
    for (let i = 0; i < seconds * 2; i++) {
      sim.link(client).inject(onSocket(4, 0, 0, 0, 0, 1, ...new Array(1000).fill(record).flat()));
      await sim.advance(500);
    }
    return { client, refusals: room.stats.refusals };
  }

  it('is charged for each as if it were longer', async () => {
    const { refusals } = await flood(() => {}, 5);
    // 10 kB a second on the wire, and 32 kB as it is charged.
    expect(refusals.byteRate).toBeGreaterThanOrEqual(4);
  });

  it('is charged for each one-byte input too', async () => {
    const Walk = mixin('Walk', {
      extends: [MainCharacter],
      replicated: 'reliable',
      propagates: 'serverAuthoritative',
      fields: { x: codec.u8 },
    });
    const Step = input('Step', { fields: { by: codec.u8 }, predicts: [Walk.field.x], step() {} });
    const limits = { bytesPerSecond: 4096, messageBytes: 1024 };
    const { sim, room } = await simulatedGame(catalog({ Walk, Step }), { limits });
    const client = await sim.join({ log: { warn() {}, error() {} } });
    // 2 kB on the wire, and 7.5 kB as it is charged.
    for (let i = 0; i < 30; i++) sim.link(client).inject(onSocket(5, 0, 0, 1, 64, ...new Array(64).fill(1)));
    await sim.tick();
    expect(room.stats.refusals.byteRate).toBeGreaterThanOrEqual(14);
  });

  it('is closed for writing on to what it lost long ago, in however few packets', async () => {
    const { client } = await flood(async (sim, ant) => {
      sim.room.world.transfer(ant, null);
      await sim.advance(31_000);
    }, 5);
    expect(client.session.closure?.reason).toBe('tooManyRefusals');
  });
});
