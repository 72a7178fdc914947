import { archetype, catalog, codec, field } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const grid = { min: -1024, max: 1024 };

async function moving(motion = {}, values = {}) {
  const Ship = archetype('Ship', {
    ...server,
    fields: { position: field(codec.pos3).motion(motion), velocity: codec.vel3 },
  });
  const { sim, world } = await simulatedGame(catalog({ Ship }), { grid });
  const client = await sim.join();
  const ship = world.create(Ship, values);
  await sim.tick();
  const copy = client.world.get(ship.netId);
  const flight = { sim, ship, copy, client, segments: 0, worst: 0 };
  client.world.onChange(Ship, () => flight.segments++);
  const fly = async (ticks, place) => {
    for (let tick = 1; tick <= ticks; tick++) {
      place?.(tick);
      await sim.tick();
      const off = ['x', 'y', 'z'].map((axis) => copy.position[axis] - ship.position[axis]);
      flight.worst = Math.max(flight.worst, Math.hypot(...off));
    }
  };
  return Object.assign(flight, { fly });
}

describe('motion', () => {
  it('sends a straight run once, and again at each maxAge', async () => {
    const flight = await moving({ maxAge: 2 });
    await flight.fly(130, (tick) => (flight.ship.position = { x: tick * 0.21, y: tick * -0.0137, z: 0 }));
    expect(flight.segments).toBe(4);
    // Rounding the velocity may use up half the tolerance, no more.
    expect(flight.worst).toBeLessThan(0.025 + 0.001);
  });

  it('fits a noisy run over its length, and not over the last step', async () => {
    const flight = await moving();
    const noise = () => (flight.sim.random() - 0.5) * 0.02;
    await flight.fly(400, (tick) => (flight.ship.position = { x: tick * 0.2 + noise(), y: noise(), z: 0 }));
    expect(flight.segments).toBeLessThan(15);
    expect(flight.worst).toBeLessThanOrEqual(0.05);
  });

  it.each([0.3, 0.004])('stops an entity that went at %f a tick and is no longer written, exactly', async (step) => {
    const flight = await moving();
    await flight.fly(40, (tick) => (flight.ship.position.x = tick * step));
    await flight.fly(8);
    const { segments } = flight;
    expect(flight.copy.position.x).toBeCloseTo(40 * step, 3);
    await flight.fly(150);
    expect(flight.segments).toBe(segments);
    expect(flight.worst).toBeLessThanOrEqual(0.05);
  });

  it('jumps over a step faster than the teleport speed, and glides through one at that speed', async () => {
    const flight = await moving({ teleport: 12 });
    const drawn = [];
    const draw = async (ms, place?) => {
      for (let time = 0; time < ms; time += 10) {
        if (time % 50 === 0) place?.();
        await flight.sim.advance(10);
        drawn.push(flight.client.smooth(flight.copy).position.x);
      }
    };
    await draw(300);
    await draw(250, () => (flight.ship.position.x += 0.6));
    await draw(300);
    expect(Math.max(...drawn.slice(1).map((x, i) => x - drawn[i]))).toBeLessThan(0.2);
    flight.ship.position.x = 4;
    await draw(500);
    expect(drawn.filter((x) => x > 3.01 && x < 3.99)).toEqual([]);
    expect(drawn.at(-1)).toBeCloseTo(4, 3);
  });

  it('takes the velocity from a field, so a bullet needs no record after its first', async () => {
    const flight = await moving({ velocityFrom: 'velocity' }, { velocity: { x: 30, y: 0, z: -4 } });
    await flight.fly(60, (tick) => (flight.ship.position = { x: tick * 1.5, y: 0, z: tick * -0.2 }));
    expect(flight.segments).toBe(0);
    expect(flight.worst).toBeLessThanOrEqual(0.05);
  });

  it('takes back the velocity of a teleport that went nowhere, if no step follows', async () => {
    const flight = await moving({ velocityFrom: 'velocity' }, { velocity: { x: 3, y: 0, z: 0 } });
    await flight.fly(20);
    flight.sim.room.world.teleport(flight.ship, { x: 0, y: 0, z: 0 });
    await flight.fly(20);
    expect(flight.worst).toBeLessThanOrEqual(0.05);
  });

  it('gives a newcomer the segment that the others are on', async () => {
    const flight = await moving();
    let ticks = 0;
    flight.sim.room.onTick = () => (flight.ship.position.z = ++ticks * 0.37);
    await flight.sim.tick(30);
    const late = await flight.sim.join();
    await flight.sim.tick(3);
    expect(late.world.get(flight.ship.netId).position).toEqual(flight.copy.position);
  });

  it('derives the width of a velocity from the teleport speed and the longest tick', async () => {
    const bytesOfTurn = async (motion) => {
      const flight = await moving(motion);
      const link = Object.assign(flight.sim.link(flight.client), { recording: true });
      await flight.fly(1, () => (flight.ship.position.x = 0.1));
      return link.received.find(({ bytes }) => bytes[0] === 15).bytes.length;
    };
    const narrowest = await bytesOfTurn({ teleport: 4, maxAge: 0.5, ignoreTickDilation: true });
    expect(await bytesOfTurn({ teleport: 4, maxAge: 0.5 })).toBe(narrowest + 1);
    expect(await bytesOfTurn({ teleport: 400 })).toBe(narrowest + 2);
  });
});
