import { archetype, catalog, codec, event, field, MainCharacter, mixin, rpc } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const Body = mixin('Body', {
  ...server,
  extends: [MainCharacter],
  fields: { position: field(codec.pos2).position(), clock: codec.varUInt },
});
const Lamp = archetype('Lamp', {
  ...server,
  fields: { position: field(codec.pos2).position(), clock: codec.varUInt, mark: codec.u8 },
});
const Mark = rpc('Mark');
const Lit = event('Lit', { fields: { lamp: codec.entityRef } });
const game = catalog({ Body, Lamp, Mark, Lit });
const options = { grid: { min: -128, max: 128 }, viewRadius: 100 };

/** Lamps in a row away from the players, each written with the tick on every tick. */
async function lit(count, room = {}) {
  const { sim, world } = await simulatedGame(game, { ...options, ...room });
  const lamps = Array.from({ length: count }, (_, i) =>
    world.create(Lamp, { position: { x: 99 - (i * 99) / count, y: 0 } }),
  ).reverse();
  sim.room.onTick = () => {
    for (const entity of [...lamps, ...world.query(MainCharacter)]) entity.clock = world.tick;
  };
  return { sim, world, lamps };
}

describe('a byte budget', () => {
  it('is kept, serves own and near entities first, starves none, and costs others nothing', async () => {
    const { sim, world, lamps } = await lit(200);
    const [poor, rich] = [await sim.join(), await sim.join()];
    world.setView(sim.playerOf(poor), { bytesPerSecond: 2000 });
    await sim.tick(40);
    const { bytesIn } = poor.traffic;
    const oldest = lamps.map(() => 0);
    for (let tick = 0; tick < 200; tick++) {
      await sim.tick();
      expect(poor.character.clock).toBe(world.tick - 1);
      expect(rich.world.get(lamps.at(-1).netId).clock).toBe(world.tick - 1);
      for (const [i, lamp] of lamps.entries())
        oldest[i] = Math.max(oldest[i], lamp.clock - poor.world.get(lamp.netId).clock);
    }
    const perSecond = (poor.traffic.bytesIn - bytesIn) / 10;
    expect(perSecond).toBeGreaterThan(1800);
    expect(perSecond).toBeLessThan(2100);
    expect(oldest[0] * 2).toBeLessThan(oldest.at(-1));
    expect(Math.max(...oldest)).toBeLessThan(100);
    await sim.settle();
  });

  it('starves nothing even when it is smaller than what the client owns', async () => {
    const { sim, lamps } = await lit(5, { bytesPerSecond: 20 });
    const client = await sim.join();
    await sim.tick(400);
    for (const lamp of lamps) expect(lamp.clock - client.world.get(lamp.netId).clock).toBeLessThan(300);
  });

  it('still puts a reply after its state, and an event after its entity', async () => {
    const { sim, world, lamps } = await lit(200, { bytesPerSecond: 1000 });
    const far = lamps.at(-1);
    sim.room.handle(Mark, () => void far.mark++);
    const client = await sim.join();
    const marks = [];
    client.on(Lit, ({ lamp }) => marks.push(lamp?.mark));
    sim.room.emit(Lit, { lamp: world.create(Lamp, { position: { x: 0, y: 99 }, mark: 7 }) }, 'everyone');
    await sim.tick();
    expect(marks).toEqual([7]);
    await client.call(Mark);
    expect(client.world.get(far.netId).mark).toBe(1);
  });
});

describe('a large first view', () => {
  it('is spread over ticks, nearest first, and says when it is complete', async () => {
    const { sim, lamps } = await lit(1000, { limits: { frameBytes: 2000 } });
    sim.room.onTick = undefined;
    const client = await sim.join({ recording: true });
    const arrived = [];
    client.world.onEnter(Lamp, (lamp) => arrived.push(lamp.netId));
    while (arrived.length < lamps.length) {
      expect(client.synced).toBe(false);
      await sim.tick();
    }
    expect(client.synced).toBe(true);
    expect(arrived.toSorted()).toEqual(lamps.map(({ netId }) => netId).toSorted());
    // They come a tile at a time, and a tile is a quarter of the radius.
    const tiles = arrived.map((netId) => Math.floor((client.world.get(netId).position.x + 128) / 25));
    expect(tiles).toEqual(tiles.toSorted((a, b) => a - b));
    expect(Math.max(...sim.link(client).received.map(({ bytes }) => bytes.length))).toBeLessThan(2050);
  });
});

describe('a socket that backs up', () => {
  it('is skipped and not queued for, disturbs nobody, and catches up to current values', async () => {
    const { sim, world, lamps } = await lit(1000);
    const [slow, other] = [await sim.join(), await sim.join()];
    const kept = slow.world.get(lamps[0].netId);
    const link = Object.assign(sim.link(slow), { reading: false });
    for (let tick = 0; tick < 150; tick++) {
      world.delete(lamps.pop());
      lamps.splice(1, 0, world.create(Lamp));
      await sim.tick();
      expect(other.character.clock).toBe(world.tick - 1);
    }
    expect(link.bufferedBytes).toBeLessThan(80_000);
    expect(sim.room.stats.slowClients).toBe(1);
    link.reading = true;
    await sim.tick(2);
    sim.assertConverged();
    expect([kept.clock, sim.room.stats.slowClients]).toEqual([world.tick - 1, 0]);
  });
});
