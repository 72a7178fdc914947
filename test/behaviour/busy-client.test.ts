import { archetype, catalog, codec, command, listOf, MainCharacter, mixin, rpc } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';

const owned = { replicated: 'reliable', propagates: 'ownershipBased' } as const;
const Ant = archetype('Ant', { ...owned, fields: { step: codec.u32 }, clientCreates: 4 });
const Hand = mixin('Hand', { ...owned, extends: [MainCharacter], fields: { slot: codec.u32 } });
const Mural = archetype('Mural', {
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: { lines: listOf(codec.str(60_000)) },
});
const Sell = command('Sell', { fields: { step: codec.u32 } });
const Ban = command('Ban', { roles: ['admin'] });
const Knock = rpc('Knock');
const game = catalog({ Ant, Hand, Mural, Sell, Ban, Knock });
const { slot } = Hand.field;

/** A client whose ants, if it has any, take several times the room's rate. */
async function scene(count: number, limits = {}, link = {}) {
  const { sim, room, world } = await simulatedGame(game, {
    limits: { bytesPerSecond: 8192, messageBytes: 1000, ...limits },
  });
  const client = await sim.join({ latency: 40, ...link });
  const player = sim.playerOf(client);
  const ants = Array.from({ length: count }, () => world.create(Ant, {}, { owner: player }));
  const drawn = { step: 0 };
  /** For each sale, whether the writes before it had arrived. */
  const sales = [];
  const told = [];
  client.onRefusal(({ code }, subject) => told.push(`${subject} ${code}`));
  client.map(Ant, { pull: () => ({ step: (drawn.step = Math.floor(sim.now)) }) });
  room.handle(Sell, (_, { step }) => void sales.push(ants.every((ant) => ant.step >= step)));
  room.handle(Knock, () => {});
  await sim.advance(300);
  return {
    ...{ sim, room, world, client, character: player.character, sales, told, link: sim.link(client) },
    async sell(times: number) {
      for (let i = 0; i < times; i++) {
        client.send(Sell, drawn);
        await sim.advance(34);
      }
    },
    back: () => sim.until(() => client.status === 'connected' && client.synced),
    /** Makes a view that takes so many frames of 1,000 bytes. */
    async paint(frames: number) {
      for (let i = 0; i < frames; i++) world.create(Mural, { lines: ['x'.repeat(1000)] });
      await sim.tick(frames + 2);
    },
  };
}

describe('a client with a crowd to write', () => {
  it('leaves though its game goes on sending, and is told of what came too late', async () => {
    const { client, sales, told, sell } = await scene(100);
    await sell(10);
    void client.leave();
    await sell(60);
    expect([client.status, sales]).toEqual(['closed', new Array(10).fill(true)]);
    expect(told.filter((each) => each === 'Sell offline')).toHaveLength(60);
    expect(told).toContain('Ant offline');
  });

  it('sends all of its replay before it leaves', async () => {
    const { sim, client, link, sales, sell, back } = await scene(300);
    link.drop(300);
    await sell(5);
    await back();
    await sim.until(client.leave());
    expect(sales).toEqual(new Array(5).fill(true));
  });

  it('does not copy the crowd for each frame of a resumed view', async () => {
    const { sim, link, sales, told, sell, back, paint } = await scene(100, { frameBytes: 1000 });
    await paint(30);
    link.drop(100);
    await sim.advance(50);
    await back();
    await sell(1);
    await sim.advance(1000);
    expect([sales, told]).toEqual([[true], []]);
  });

  it.each([40, 70])('does not copy the crowd for each of %i commands during a drop', async (count) => {
    const { sim, link, sales, sell, back } = await scene(100);
    link.drop(count * 34 + 100);
    await sell(count);
    await back();
    await sim.advance(2000);
    expect(sales).toEqual(new Array(Math.min(count, 64)).fill(true));
  });
});

it('keeps its writes on time while it acknowledges a large download', async () => {
  const { sim, world, client, character } = await scene(0, { bytesPerSecond: 1000 }, { bandwidth: 300_000 });
  world.create(Mural, { lines: new Array(20).fill('x'.repeat(60_000)) });
  await sim.advance(2000);
  client.character.override(slot, 4);
  await sim.advance(200);
  expect([character.slot, client.world.query(Mural).count]).toEqual([4, 0]);
});

it('hears only `skipped` of what it wrote to a creation that was skipped', async () => {
  const { sim, client, character, link, told } = await scene(0);
  link.drop(300);
  await sim.advance(100);
  client.character.override(slot, 1);
  character.slot = 2;
  client.world.create(Ant);
  await sim.advance(2000);
  expect(new Set(told)).toEqual(new Set(['MainCharacter overwritten', 'Ant skipped']));
});

describe('a game that tries again as soon as it is refused', () => {
  it('does not overflow the stack on a closed room', async () => {
    const { sim, client, told } = await scene(0);
    client.onRefusal(() => client.send(Ban));
    await sim.until(client.leave());
    client.send(Ban);
    await sim.tick();
    expect(told).toEqual(new Array(4).fill('Ban offline'));
  });

  it('lets the client reconnect while no more calls may wait', async () => {
    const { sim, client, link } = await scene(0);
    link.drop(100);
    await sim.advance(50);
    for (let i = 0; i < 64; i++) client.send(Sell, { step: 0 });
    const knock = (tries: number) => client.call(Knock).catch(() => (tries < 2000 ? knock(tries + 1) : 'gave up'));
    await knock(0);
    expect(client.status).toBe('connected');
  });
});

describe('a burst of refusals', () => {
  it('closes no client, and is not repeated as the room says goodbye', async () => {
    const { sim, client, character, link, told } = await scene(0, { bytesPerSecond: 131_072, queuedBytes: 2048 });
    link.drop(300);
    await sim.advance(100);
    client.character.override(slot, 1);
    character.slot = 2;
    for (let i = 0; i < 60; i++) client.send(Sell, { step: 0 });
    await sim.advance(2000);
    expect([told.length, client.status]).toEqual([61, 'connected']);

    const { bytesIn } = client.traffic;
    await sim.until(client.leave());
    expect(client.traffic.bytesIn - bytesIn).toBeLessThan(200);
    expect(told).toHaveLength(61);
  });

  it('is told in full to a client that is closed for it', async () => {
    const { sim, room, client, told } = await scene(0, { refusalsPerSecond: 10, refusalSeconds: 1 });
    for (const count of [4, 10]) {
      for (let i = 0; i < count; i++) client.send(Ban);
      await sim.advance(200);
    }
    expect([client.status, room.stats.refusals.role]).toEqual(['closed', 11]);
    expect(told).toEqual([...new Array(11).fill('Ban role'), ...new Array(3).fill('Ban offline')]);
  });
});
