import { archetype, catalog, codec, field } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { FRAME_MS, frames, GRID, stepsOf } from '../support/netcode.ts';
import { simulatedGame } from '../support/simulation.ts';

const SPEED = 6;
const STRIDE = (SPEED * FRAME_MS) / 1000;
const point = field(codec.pos2);
const cartOf = (position, replicated: 'reliable' | 'unreliable' = 'reliable') =>
  archetype('Cart', { replicated, propagates: 'serverAuthoritative', fields: { position } });

describe.each([
  ['motion()', cartOf(point.motion())],
  ['position()', cartOf(point.position())],
  ['unreliable position()', cartOf(point.position(), 'unreliable')],
])('a cart that is sent by %s', (_, Cart) => {
  async function start() {
    const { sim, room, world } = await simulatedGame(catalog({ Cart }), { grid: GRID });
    const cart = world.create(Cart);
    room.onTick = (seconds) => void (cart.position.x += SPEED * seconds);
    const client = await sim.join({ latency: 60 });
    const draw = async (ms: number) => {
      const xs = [];
      await frames(sim, ms, () => xs.push(client.drawn.query(Cart).first().position.x));
      return stepsOf(xs);
    };
    await draw(3000);
    return { sim, client, draw };
  }
  const expectSteady = (steps: number[]) => {
    expect(Math.min(...steps)).toBeGreaterThan(STRIDE * 0.45);
    expect(Math.max(...steps)).toBeLessThan(STRIDE * 1.3);
  };

  it.each([200, 600, 1500, 8000])('moves steadily within a second of a server stall of %d ms', async (ms) => {
    const { sim, client, draw } = await start();
    sim.stall(ms);
    expect(Math.min(...(await draw(ms + 1000)))).toBeGreaterThanOrEqual(0);
    expectSteady(await draw(3000));
    expect(client.clock.renderDelay).toBeLessThan(client.clock.tickMs * 2);
  });

  it.each([200, 500, 2600])('moves steadily within a second of its latency rising to %d ms', async (latency) => {
    const { sim, client, draw } = await start();
    sim.link(client).set({ latency });
    expect(Math.min(...(await draw(latency / 2 + 1000)))).toBeGreaterThanOrEqual(0);
    expectSteady(await draw(1000));
    expect(client.clock.renderDelay).toBeLessThan(100);
  });

  it('is kept for no more than a second in a hidden tab, where nothing reads it and no timer runs', async () => {
    const { sim, client, draw } = await start();
    const view = client.drawn.query(Cart).first();
    let changes = 0;
    client.drawn.onChange(Cart, () => changes++);
    client.runtime.loop.stop();
    await sim.advance(1500);
    expect(client.parts.replica.latestTick - client.parts.timeline.time).toBeLessThan(20);
    await sim.advance(20_000);
    expect(view.$figure.tracks[0].samples.length).toBeLessThan(150);
    expect(changes).toBeGreaterThan(3);
    expectSteady(await draw(1000));
  });

  it('is drawn as near the newest state as before, once its latency has fallen', async () => {
    const { sim, client, draw } = await start();
    sim.link(client).set({ latency: 700 });
    await draw(10_000);
    sim.link(client).set({ latency: 60 });
    await draw(1000);
    expectSteady(await draw(2500));
    expect(client.clock.serverTick - client.clock.renderTick).toBeLessThan(3);
  });
});

describe('a value that is not finite for one tick', () => {
  it.each([NaN, Infinity])('is drawn for that tick alone: %d', async (bad) => {
    const Gauge = archetype('Gauge', {
      replicated: 'reliable',
      propagates: 'serverAuthoritative',
      fields: { level: codec.f32, position: point.motion({ teleport: 12 }), turn: field(codec.f32).heading() },
    });
    const { sim, room, world } = await simulatedGame(catalog({ Gauge }), { grid: GRID });
    const gauge = world.create(Gauge);
    const client = await sim.join({ latency: 60 });
    const first = world.tick + 10;
    room.onTick = () => {
      gauge.level = gauge.position.x = gauge.turn = world.tick === first + 20 ? bad : (world.tick - first) / 20;
    };
    const view = client.drawn.query(Gauge).first();
    await frames(sim, 3000, () => {
      const time = client.clock.renderTick - first;
      if (time < 0 || (time > 19 && time < 21)) return;
      expect(view.level).toBeCloseTo(time / 20, 4);
      expect(view.turn).toBeCloseTo(time / 20, 1);
      expect(Math.abs(view.position.x - time / 20)).toBeLessThanOrEqual(0.11);
    });
  });
});

describe('a client that is behind', () => {
  /** 300 carts turn back after 4 s and zigzag all the while, each on ticks of its own. One more goes straight. */
  async function watch(options, link = {}) {
    const Cart = cartOf(point.motion());
    const { sim, room, world } = await simulatedGame(catalog({ Cart }), { grid: GRID, ...options });
    const carts = Array.from({ length: 300 }, () => world.create(Cart));
    const straight = world.create(Cart);
    const client = await sim.join({ latency: 60 });
    await sim.until(() => client.synced, 60_000);
    sim.link(client).set({ latency: 60, ...link });
    const first = world.tick;
    room.onTick = (seconds) => {
      straight.position.x += SPEED * seconds;
      for (const [i, cart] of carts.entries()) {
        const age = world.tick - first - (i % 40);
        if (age < 0) continue;
        cart.position.x += SPEED * seconds * (age < 80 ? 1 : -1);
        cart.position.y += SPEED * seconds * (age % 80 < 40 ? 1 : -1);
      }
    };
    const seen = { farthest: 0, newest: 0, straight: [] };
    await frames(sim, 9000, () => {
      for (const { netId, position } of client.drawn.query(Cart)) {
        if (netId === straight.netId) seen.straight.push(position.x);
        else seen.farthest = Math.max(seen.farthest, position.x - 4 * SPEED);
      }
      for (const { netId, position } of client.world.query(Cart))
        if (netId !== straight.netId) seen.newest = Math.max(seen.newest, position.x - 4 * SPEED);
    });
    return seen;
  }

  it('follows an outdated segment for 250 ms at most, and a sound one for as long as it holds', async () => {
    const { farthest, newest, straight } = await watch({ bytesPerSecond: 800 });
    expect(newest).toBeGreaterThan(SPEED);
    expect(farthest).toBeLessThanOrEqual(SPEED * 0.25 + 0.1);
    // Its segment is replaced when it is 5 s old.
    const moving = straight.filter((x) => x > 0);
    expect(Math.min(...stepsOf(moving.slice(30, 150)))).toBeGreaterThan(0);
  });

  it('does the same on a link that is too slow', async () => {
    const { farthest, newest } = await watch({}, { bandwidth: 900 });
    expect(newest).toBeGreaterThan(SPEED / 2);
    expect(farthest).toBeLessThanOrEqual(SPEED * 0.25 + 0.1);
  });
});
