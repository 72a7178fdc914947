import { archetype, catalog, codec, field } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { FRAME_MS, frames, GRID, stepsOf } from '../support/netcode.ts';
import { simulatedGame } from '../support/simulation.ts';

/** One entity, whose `value` is `valueAt(ticks since the start)`, and a client that draws it. */
async function watch(value, valueAt, { replicated = 'reliable', link = { latency: 80 }, room = {} } = {}) {
  const Thing = archetype('Thing', { replicated, propagates: 'serverAuthoritative', fields: { value } });
  const { sim, world } = await simulatedGame(catalog({ Thing }), { grid: GRID, ...room });
  const thing = world.create(Thing, { value: valueAt(0) });
  const client = await sim.join(link);
  await sim.advance(500);
  const copy = client.world.get(thing.netId);
  const first = world.tick;
  sim.room.onTick = () => {
    thing.value = valueAt(world.tick - first);
  };
  const draw = async (ms) => {
    const drawn = [];
    await frames(sim, ms, () => drawn.push({ value: client.smooth(copy).value, at: client.clock.renderTick - first }));
    return drawn;
  };
  return { sim, client, thing, copy, draw };
}

const onceMoving = (drawn) => drawn.filter(({ at }) => at > 0);
const along = (tick) => ({ x: tick * 0.3, y: -tick * 0.1 });
const motion = field(codec.pos2).motion({ teleport: 12 });
const position = field(codec.pos2).position({ teleport: 12 });

describe.each(['reliable', 'unreliable'])('smooth() of a %s', (replicated) => {
  it.each([20, 240])('number is its value at the render time, at %d ticks a second', async (tickRate) => {
    const link = { latency: 80, jitter: 150 };
    const { draw } = await watch(codec.f32, (tick) => tick * 2, { replicated, link, room: { tickRate } });
    await draw(2000);
    const drawn = await draw(1000);
    // Jitter can still outrun the delay now and then, which holds the value for a moment.
    const exact = drawn.filter(({ value, at }) => Math.abs(value - at * 2) < 1e-3);
    expect(exact.length / drawn.length).toBeGreaterThan(0.8);
    expect(Math.min(...stepsOf(drawn.map(({ value }) => value)))).toBeGreaterThanOrEqual(0);
  });

  it.each([
    ['vector', codec.vec2(0.001, 24)],
    ['position', position],
    ['motion', motion],
  ])('%s is its value at the render time, while the handle has the newest', async (_, declared) => {
    const { draw, copy } = await watch(declared, along, { replicated });
    const drawn = onceMoving(await draw(2000));
    expect(drawn.length).toBeGreaterThan(100);
    for (const { value, at } of drawn) {
      expect(value.x).toBeCloseTo(along(at).x, 1);
      expect(value.y).toBeCloseTo(along(at).y, 1);
    }
    expect(copy.value.x).toBeGreaterThan(drawn.at(-1).value.x + 0.1);
  });

  it.each([
    ['angle', codec.angle(16), 2 * Math.PI],
    ['angle in degrees', codec.quantizeAngle(16), 360],
    ['heading', field(codec.f32).heading(), 2 * Math.PI],
  ])('%s turns the short way round', async (_, declared, turn) => {
    const { draw } = await watch(declared, (tick) => (tick * turn) / 9, { replicated });
    for (const { value, at } of onceMoving(await draw(2000))) {
      const off = value / turn - at / 9;
      expect(Math.abs(off - Math.round(off))).toBeLessThan(1e-4);
      expect(Math.abs(value)).toBeLessThanOrEqual(turn / 2);
    }
  });

  it('quaternion turns evenly, and stays a rotation', async () => {
    const turned = (tick) => ({ x: 0, y: Math.sin(tick * 0.4), z: 0, w: Math.cos(tick * 0.4) });
    const { draw } = await watch(codec.quat3, turned, { replicated });
    for (const { value, at } of onceMoving(await draw(2000))) {
      expect(Math.hypot(value.x, value.y, value.z, value.w)).toBeCloseTo(1, 3);
      expect(Math.abs(value.y * turned(at).y + value.w * turned(at).w)).toBeCloseTo(1, 4);
    }
  });

  it.each([
    ['position', position],
    ['motion', motion],
  ])('%s jumps over a teleport', async (_, declared) => {
    const { draw } = await watch(declared, (tick) => ({ x: tick * 0.1 + (tick < 10 ? 0 : 500), y: 0 }), { replicated });
    const xs = (await draw(1500)).map(({ value }) => value.x);
    expect(xs.filter((x) => x > 2 && x < 500)).toEqual([]);
    expect(xs.at(-1)).toBeGreaterThan(500);
  });

  it('value that rested starts to move when it was written, and ends exact', async () => {
    const { draw } = await watch(codec.f32, (tick) => (tick < 20 ? 0 : 10), { replicated });
    for (const { value, at } of await draw(2000)) expect(value).toBeCloseTo(Math.max(0, Math.min(1, at - 19)) * 10, 5);
  });
});

describe('smooth()', () => {
  it.each([
    [codec.u8, (tick) => tick * 3],
    [codec.bool, (tick) => tick % 2 === 0],
    [codec.enum(['a', 'b', 'c']), (tick) => (tick % 2 ? 'a' : 'c')],
    [codec.str(8), String],
  ])('gives the value that a %s had at the render time', async (declared, valueAt) => {
    const { draw } = await watch(declared, valueAt);
    const drawn = onceMoving(await draw(1000));
    expect(drawn.length).toBeGreaterThan(40);
    for (const { value, at } of drawn) expect(value).toBe(valueAt(Math.floor(at)));
  });

  it('bridges lost datagrams', async () => {
    const link = { latency: 80, loss: 0.1 };
    const { draw } = await watch(position, along, { replicated: 'unreliable', link });
    await draw(2000);
    const steps = stepsOf((await draw(4000)).map(({ value }) => value.x));
    expect(Math.min(...steps)).toBeGreaterThanOrEqual(0);
    expect(steps.filter((step) => step === 0).length / steps.length).toBeLessThan(0.05);
  });

  it('waits where the news ends, and goes on from there without a jump', async () => {
    const { sim, client, copy, draw } = await watch(motion, along);
    const drawn = await draw(1000);
    sim.link(client).reading = false;
    drawn.push(...(await draw(400)));
    expect(drawn.at(-1).value.x).toBeCloseTo(copy.value.x, 6);
    sim.link(client).reading = true;
    drawn.push(...(await draw(3000)));
    expect(Math.max(...stepsOf(drawn.map(({ value }) => value.x)))).toBeLessThan((1.3 * 6 * FRAME_MS) / 1000);
    expect(client.tick - client.clock.renderTick).toBeLessThan(2);
  });

  it('if asked to, follows a segment for 250 ms past the last news, and no farther', async () => {
    const { sim, client, copy, draw } = await watch(motion, along);
    client.clock.extrapolates = true;
    await draw(1000);
    sim.link(client).reading = false;
    const drawn = await draw(2000);
    expect(drawn.at(-1).value.x).toBeCloseTo(copy.value.x + 5 * 0.3, 2);
    expect(drawn.at(-1).value).toEqual(drawn.at(-60).value);
  });

  it('fades out a wrong extrapolation', async () => {
    const turning = (tick) => ({ x: Math.min(tick, 20) * 0.3, y: Math.max(0, tick - 20) * 0.3 });
    const { sim, client, draw } = await watch(motion, turning);
    client.clock.extrapolates = true;
    const drawn = await draw(1000);
    sim.link(client).reading = false;
    drawn.push(...(await draw(350)));
    sim.link(client).reading = true;
    drawn.push(...(await draw(1000)));
    const [xs, ys] = ['x', 'y'].map((axis) => drawn.map(({ value }) => value[axis]));
    expect(Math.max(...xs)).toBeGreaterThan(turning(20).x + 0.8);
    expect(Math.max(...[...stepsOf(xs), ...stepsOf(ys)].map(Math.abs))).toBeLessThan((2 * 6 * FRAME_MS) / 1000);
    expect(xs.at(-1)).toBeCloseTo(turning(20).x, 2);
  });

  it('does not back up to a stop that a slow segment ran past', async () => {
    const link = { latency: 80, jitter: 100 };
    const { draw } = await watch(motion, (tick) => ({ x: Math.min(tick, 60) * 0.04, y: 0 }), { link });
    const xs = (await draw(4500)).map(({ value }) => value.x);
    expect(Math.min(...stepsOf(xs))).toBeGreaterThanOrEqual(0);
    expect(xs.at(-1)).toBeCloseTo(2.4, 3);
  });

  it("shows a client's own writes at once", async () => {
    const Ball = archetype('Ball', {
      replicated: 'unreliable',
      propagates: 'ownershipBased',
      fields: { x: codec.f32 },
    });
    const { sim, world } = await simulatedGame(catalog({ Ball }));
    const client = await sim.join({ latency: 200 });
    const { netId } = world.create(Ball, {}, { owner: sim.playerOf(client) });
    await sim.advance(500);
    const ball = client.world.get(netId);
    await frames(sim, 500, (frame) => {
      ball.override(Ball.field.x, frame);
      expect(client.smooth(ball).x).toBe(frame);
    });
  });

  it('throws for an entity that is gone', async () => {
    const { sim, client, thing, copy } = await watch(codec.f32, () => 1);
    const view = client.smooth(copy);
    sim.room.onTick = undefined;
    sim.room.world.delete(thing);
    await sim.advance(300);
    expect(view.exists).toBe(false);
    expect(() => view.value).toThrow(ReferenceError);
  });
});
