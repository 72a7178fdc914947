import { archetype, catalog, codec, field } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';

const Gauge = archetype('Gauge', {
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: {
    level: codec.f64,
    fine: field(codec.f32).threshold(0.001),
    drift: codec.vector2(codec.f64),
    facing: field(codec.f32).heading(),
    signed: codec.snorm(16),
    ranged: codec.quantize(-3.3, 3.3, 16),
    offset: codec.vec3(0.01, 16),
    wide: codec.quant(-1, 1, 32),
    turn: codec.angle(16),
    rotation: codec.quat3,
  },
});

async function gauged(values = {}) {
  const { sim, world } = await simulatedGame(catalog({ Gauge }));
  const gauge = world.create(Gauge, values);
  const client = await sim.join({ recording: true });
  const frames = () =>
    sim
      .link(client)
      .received.splice(0)
      .filter(({ bytes }) => bytes[0] === 15);
  frames();
  return { sim, gauge, copy: client.world.get(gauge.netId), frames };
}

describe('precision', () => {
  it('sends zero and the identity rotation exactly', async () => {
    const { sim, gauge, copy } = await gauged({
      signed: 1,
      ranged: 1,
      wide: 0.5,
      turn: 1,
      offset: { x: 1, y: 1, z: 1 },
      rotation: { x: 1, y: 0, z: 0, w: 0 },
    });
    const zeros = {
      signed: 0,
      ranged: 0,
      wide: 0,
      turn: 0,
      offset: { x: 0, y: 0, z: 0 },
      rotation: { x: 0, y: 0, z: 0, w: 1 },
    };
    Object.assign(gauge, zeros);
    await sim.tick();
    expect(copy.toJSON()).toMatchObject(zeros);
  });

  it('is within half a step on both sides of zero, by small differences and by large ones', async () => {
    const { sim, gauge, copy } = await gauged();
    for (let i = -300; i <= 300; i++) {
      const value = (i % 9 === 0 ? -i : i) / 301;
      Object.assign(gauge, { signed: value, ranged: value * 3.3, wide: value, turn: value * Math.PI });
      gauge.offset.y = value * 300;
      await sim.tick();
      expect(Math.abs(copy.signed - value)).toBeLessThanOrEqual(0.5 / 32767);
      expect(Math.abs(copy.ranged - value * 3.3)).toBeLessThanOrEqual(3.3 / 65534);
      expect(Math.abs(copy.wide - value)).toBeLessThanOrEqual(2 ** -32);
      expect(Math.abs(copy.turn - value * Math.PI)).toBeLessThanOrEqual(Math.PI / 65536);
      expect(Math.abs(copy.offset.y - value * 300)).toBeLessThanOrEqual(0.005);
    }
  });

  it('sends a small move of a wide value as one byte', async () => {
    const { sim, gauge, frames } = await gauged();
    gauge.wide = 2 ** -27;
    await sim.tick();
    // The frame's header, the entity, its mask and the difference.
    expect(frames().map(({ bytes }) => bytes.length)).toEqual([2 + 2 + 2 + 1]);
  });

  it.each([0.01, -1e-6])(
    'sends a float that keeps moving one way by %d as it moves, from its second step',
    async (step) => {
      const { sim, gauge, copy } = await gauged();
      const late = [];
      for (let tick = 0; tick < 100; tick++) {
        gauge.level += tick < 50 ? step : -step;
        // Jitter on one axis does not hide the other's movement.
        gauge.drift = { x: (tick % 2) * 0.01, y: gauge.drift.y + step };
        await sim.tick();
        if (copy.level !== gauge.level) late.push(tick);
        if (tick > 0) expect(copy.drift).toEqual({ ...gauge.drift });
      }
      // Just after a turn it may be jitter.
      expect(late).toEqual([0, 50, 51, 52]);
    },
  );

  it('misses no step of a float that slows down, or is written on every third tick', async () => {
    const { sim, gauge, copy } = await gauged();
    for (let tick = 0; tick < 60; tick++) {
      gauge.level += (10 - gauge.level) * 0.2;
      if (tick % 3 === 0) gauge.drift.x += 0.01;
      await sim.tick();
      expect(copy.level).toBe(gauge.level);
      if (tick >= 3) expect(copy.drift.x).toBe(gauge.drift.x);
    }
  });

  it('keeps jitter off the network, and settles while the same value is written again and again', async () => {
    const { sim, gauge, copy, frames } = await gauged();
    for (let tick = 0; tick < 100; tick++) {
      gauge.level = (tick % 2) * 0.05;
      await sim.tick();
    }
    expect(frames()).toEqual([]);
    for (let tick = 0; tick < 1000; tick++) {
      gauge.level = sim.random() * 0.09;
      await sim.tick();
    }
    // About one a second, and few besides.
    expect(frames().length).toBeLessThan(70);
    sim.room.onTick = () => (gauge.level = 0.05);
    await sim.tick(6);
    expect(copy.level).toBe(0.05);
  });

  it('holds no difference back for over a second, though the field is written on every tick', async () => {
    const { sim, gauge, copy } = await gauged();
    const late = [];
    for (let tick = 0; tick < 22; tick++) {
      const wobble = (tick % 2) * -0.001;
      Object.assign(gauge, { level: 0.08 + wobble, facing: 0.02 + wobble });
      await sim.tick();
      late.push([copy.level < 0.07, copy.facing < 0.01]);
    }
    expect(late).toEqual(late.map((_, tick) => [tick < 19, tick < 19]));
  });

  it('measures a vector by distance, and each field by its own threshold', async () => {
    const { sim, gauge, copy } = await gauged();
    Object.assign(gauge, { drift: { x: 0.07, y: 0.07 }, fine: 2 ** -9 });
    await sim.tick();
    expect([copy.drift, copy.fine]).toEqual([{ x: 0, y: 0 }, 2 ** -9]);
    gauge.drift.y = 0.08;
    await sim.tick();
    expect(copy.drift).toEqual({ x: 0.07, y: 0.08 });
  });

  it('sends NaN and infinity at once, and recovers from them', async () => {
    const { sim, gauge, copy } = await gauged();
    for (const level of [NaN, 0.01, Infinity, 0.02]) {
      gauge.level = level;
      await sim.tick();
      expect(copy.level).toBe(level);
    }
  });
});
