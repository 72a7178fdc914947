import { replicatedRoom } from 'shapewire/server';
import { describe, expect, it } from 'vitest';
import { FRAME_MS, frames, GRID, stepsOf, walkingGame } from '../support/netcode.ts';
import { simulated } from '../support/simulation.ts';

const { game } = walkingGame();
const start = (options?) => simulated(replicatedRoom(game, { grid: GRID }), options);

describe("a client's clock", () => {
  it.each([1, 2 ** 31 - 30])('tracks the server from tick %d on', async (firstTick) => {
    const sim = await start({ firstTick });
    const client = await sim.join({ latency: 200 });
    await sim.advance(3000);
    await sim.tick();
    expect(client.clock.serverTick).toBeCloseTo(sim.room.world.tick - 1, 1);
    expect(client.clock.renderDelay).toBeCloseTo(75);
    expect(client.clock.serverTick - client.clock.renderTick).toBeCloseTo((100 + 75) / 50, 1);
  });

  it('draws farther behind while there is jitter, and catches up after it', async () => {
    const sim = await start();
    const client = await sim.join({ latency: 60, jitter: 120 });
    await frames(sim, 3000, () => client.clock.renderTick);
    expect(client.clock.renderDelay).toBeGreaterThan(160);
    expect(client.clock.renderDelay).toBeLessThanOrEqual(75 + 120);
    await frames(sim, 3000, () => expect(client.clock.renderTick).toBeLessThan(client.tick));
    sim.link(client).set({ latency: 60 });
    await sim.advance(9000);
    expect(client.clock.renderDelay).toBeCloseTo(75);
  });

  it('does not pay for one hiccup', async () => {
    const sim = await start();
    const client = await sim.join({ latency: 60 });
    await sim.advance(3000);
    sim.link(client).reading = false;
    await sim.advance(300);
    sim.link(client).reading = true;
    await sim.advance(1000);
    expect(client.clock.renderDelay).toBeCloseTo(75);
  });

  it.each([1, 2, 3])('never runs backwards, whatever the link does (seed %d)', async (seed) => {
    const sim = await start({ seed });
    const client = await sim.join();
    const [render, server] = [[], []];
    for (const latency of [0, 900, 20, 3000, 300, 0]) {
      sim.link(client).set({ latency, jitter: sim.random() * 100, loss: sim.random() * 0.2 });
      if (latency === 300) sim.link(client).drop(800);
      await frames(sim, 2500, () => {
        render.push(client.clock.renderTick);
        server.push(client.clock.serverTick);
      });
    }
    expect(Math.min(...stepsOf(render), ...stepsOf(server))).toBeGreaterThanOrEqual(0);
    sim.link(client).set({});
    await frames(sim, 12_000, () => client.clock.renderTick, 100);
    expect(client.tick - client.clock.renderTick).toBeGreaterThan(0);
    expect(client.tick - client.clock.renderTick).toBeLessThan(2);
  });

  it('follows a room that lengthens its tick and shortens it again', async () => {
    const sim = await start();
    const client = await sim.join({ latency: 80 });
    sim.tickCost = 70;
    const render = [];
    const watch = () => {
      render.push(client.clock.renderTick);
      expect(client.clock.renderTick).toBeLessThan(client.tick + 0.5);
      expect(client.clock.renderTick).toBeGreaterThan(client.tick - 3);
    };
    await sim.advance(200);
    await frames(sim, 4000, watch);
    expect(client.clock.tickMs).toBe(100);
    expect(stepsOf(render).at(-1)).toBeCloseTo(FRAME_MS / 100, 2);
    sim.tickCost = 0;
    await frames(sim, 7000, watch);
    expect(client.clock.tickMs).toBe(50);
    expect(stepsOf(render).at(-1)).toBeCloseTo(FRAME_MS / 50, 2);
    // It waits for the first of the longer ticks.
    expect(stepsOf(render).filter((step) => !(step > 0)).length).toBeLessThanOrEqual(3);
  });
});
