import { archetype, catalog, codec, field, rpc } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { GRID } from '../support/netcode.ts';
import { simulatedGame } from '../support/simulation.ts';

const Target = archetype('Target', {
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: {
    position: field(codec.pos2).motion({ teleport: 30 }),
    facing: codec.angle(16),
    steps: codec.u16,
    odd: codec.bool,
    size: codec.f32,
  },
});
const { position, facing, steps, odd, size } = Target.field;
const Look = rpc('Look', {
  fields: { at: codec.entityRef },
  reply: { x: codec.f64 },
  rewinds: [position, facing, steps, odd],
});
const game = catalog({ Target, Look });

/** The target goes one unit each tick, so a distance is an age. */
async function start(limits = {}, options = {}) {
  const { sim, room, world } = await simulatedGame(game, { grid: GRID, limits }, options);
  const target = world.create(Target);
  room.onTick = () => {
    target.position.x++;
    target.facing += 1;
    target.odd = ++target.steps % 2 === 1;
  };
  const client = await sim.join({ latency: 200 });
  await sim.advance(1510);
  const look = (at, read) => {
    const stop = room.handle(Look, async ({ asSeen }, { at }) => ({ x: await read(asSeen, at) }));
    return sim.until(client.call(Look, { at }).finally(stop)).then(({ x }) => x);
  };
  return { sim, world, client, target, look, copy: client.world.get(target.netId) };
}

const ageInTicks = (asSeen, target) => target.position.x - asSeen(target, position).x;

describe('asSeen()', () => {
  it.each([1, 2 ** 31 - 35, 2 ** 32 - 35])('reads what the sender drew, from tick %d on', async (firstTick) => {
    const { sim, client, copy, look } = await start({}, { firstTick });
    client.smooth(copy).facing;
    for (let i = 0; i < 4; i++) {
      await sim.advance(213);
      const { x } = client.smooth(copy).position;
      expect(await look(copy, (asSeen, at) => asSeen(at, position).x)).toBeCloseTo(x, 1);
      const drawn = client.smooth(copy).facing;
      expect(await look(copy, (asSeen, at) => asSeen(at, facing))).toBeCloseTo(drawn, 1);
    }
  });

  it.each([
    [{}, 15],
    [{ rewindAge: 0.2 }, 4],
    [{ rewindAge: 0 }, 0],
  ])('gives a client that claims an old time no more than the cap of %o', async (limits, ticks) => {
    const { client, copy, look } = await start(limits);
    for (const renderTick of [client.tick - 20, 0, -1e6, client.tick + 2 ** 31 + 100]) {
      Object.defineProperty(client.clock, 'renderTick', { value: renderTick, configurable: true });
      expect(await look(copy, ageInTicks)).toBe(ticks);
    }
  });

  it('finds no fraction in an integer or a boolean', async () => {
    const { copy, look } = await start();
    await look(copy, (asSeen, at) => {
      const { x } = asSeen(at, position);
      expect(x % 1).toBeGreaterThan(0);
      expect([asSeen(at, steps), asSeen(at, odd)]).toEqual([Math.floor(x), Math.floor(x) % 2 === 1]);
      return 0;
    });
  });

  it('gives the present to a client that claims the future', async () => {
    const { client, copy, look } = await start();
    Object.defineProperty(client.clock, 'renderTick', { value: client.tick + 1000 });
    expect(await look(copy, ageInTicks)).toBe(0);
  });

  it('holds a handler that asks late to the cap', async () => {
    const { sim, copy, look } = await start({ rewindAge: 0.5 });
    const age = await look(copy, async (asSeen, at) => {
      await new Promise((resolve) => sim.room.clock.setTimeout(resolve, 2000));
      return ageInTicks(asSeen, at);
    });
    expect(age).toBe(10);
  });

  it('finds nothing in between the ends of a teleport', async () => {
    const { sim, client, target, copy, look } = await start();
    sim.room.onTick = undefined;
    const { x } = target.position;
    target.position.x = 1000;
    Object.defineProperty(client.clock, 'renderTick', { value: sim.room.world.tick - 0.5 });
    expect(await look(copy, (asSeen, at) => asSeen(at, position).x)).toBe(x);
  });

  it('reads a new entity at its first value, and not at that of the last one in its place', async () => {
    const { sim, world, target, look } = await start();
    sim.room.onTick = undefined;
    world.delete(target);
    await sim.tick(2);
    const next = world.create(Target, { position: { x: -7, y: 0 } });
    expect(await look(null, (asSeen) => asSeen(next, position).x)).toBe(-7);
    const created = (asSeen) => asSeen(world.create(Target, { position: { x: 9, y: 0 } }), position).x;
    expect(await look(null, created)).toBe(9);
  });

  it('names the fix for a field that no message rewinds', async () => {
    const { copy, look } = await start();
    await look(copy, (asSeen, at) => {
      expect(() => asSeen(at, size)).toThrow(/Target\.size.*rewinds/);
      return 0;
    });
  });
});
