import { archetype, catalog, codec } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';

const Unit = archetype('Unit', { replicated: 'reliable', propagates: 'serverAuthoritative', fields: { a: codec.u32 } });
const game = catalog({ Unit });

/** A room that sends about 80 bytes a second for each unit. */
async function busy(count) {
  const { sim, room, world } = await simulatedGame(game);
  const units = Array.from({ length: count }, () => world.create(Unit));
  room.onTick = () => {
    for (const unit of units) unit.a = Math.floor(sim.random() * 2 ** 32);
  };
  /** The most that the client was behind, in seconds, and the share of ticks on which it was counted as slow. */
  const watch = async (client, seconds) => {
    let [behind, slow] = [0, 0];
    for (let tick = 0; tick < seconds * 20; tick++) {
      await sim.tick();
      behind = Math.max(behind, (world.tick - 1 - client.tick) / 20);
      slow += room.stats.slowClients;
    }
    return { behind, slow: slow / seconds / 20 };
  };
  return { sim, room, units, watch };
}

describe('a link behind a proxy that is slower than the room', () => {
  it.each([
    { bandwidth: 25_000, latency: 100 },
    { bandwidth: 40_000, latency: 0 },
    { bandwidth: 60_000, latency: 300, jitter: 40 },
  ])('is at most 1.5 s behind, is counted as slow, and is kept busy: %o', async (conditions) => {
    const { sim, watch } = await busy(1000);
    const client = await sim.join({ ...conditions, proxied: true });
    const { behind, slow } = await watch(client, 15);
    expect(behind).toBeLessThan(1.5);
    expect(slow).toBeGreaterThan(0.7);
    expect(client.traffic.bytesIn / 15).toBeGreaterThan(conditions.bandwidth * 0.85);
  });

  it('is noticed when it narrows in the middle of a game, and is in step again once it has healed', async () => {
    const { sim, watch } = await busy(1000);
    const client = await sim.join({ bandwidth: 5_000_000, latency: 40, proxied: true });
    expect(await watch(client, 3)).toEqual({ behind: 0.05, slow: 0 });
    sim.link(client).set({ bandwidth: 50_000, latency: 40 });
    expect((await watch(client, 8)).behind).toBeLessThan(1.5);
    sim.link(client).set({});
    await sim.advance(2000);
    expect(await watch(client, 1)).toEqual({ behind: 0, slow: 0 });
    sim.assertConverged();
  });
});

describe('a link is not slow', () => {
  it.each([300, 900])('for being wide and %i ms long', async (latency) => {
    const { sim, watch } = await busy(2000);
    const client = await sim.join({ bandwidth: 10_000_000, latency, proxied: true });
    expect((await watch(client, 4)).slow).toBe(0);
    const { behind, slow } = await watch(client, 4);
    expect([behind <= latency / 2000 + 0.051, slow]).toEqual([true, 0]);
  });

  it('for long, when its route gets longer', async () => {
    const { sim, watch } = await busy(500);
    const client = await sim.join({ bandwidth: 10_000_000, latency: 20, proxied: true });
    await sim.advance(2000);
    sim.link(client).set({ bandwidth: 10_000_000, latency: 800 });
    await sim.advance(12_000);
    const { behind, slow } = await watch(client, 3);
    expect([behind < 0.5, slow]).toEqual([true, 0]);
  });

  it('because the server has stalled', async () => {
    const { sim, watch } = await busy(1000);
    const client = await sim.join({ bandwidth: 10_000_000, latency: 80, proxied: true });
    await sim.advance(2000);
    sim.tickCost = 2000;
    await sim.tick();
    sim.tickCost = 0;
    expect((await watch(client, 2)).slow).toBe(0);
  });
});

it('asks a client that is sent little for no acknowledgement but its pings', async () => {
  const { sim } = await busy(10);
  const client = await sim.join({ bandwidth: 1_000_000, recording: true });
  await sim.advance(1000);
  const { sent } = sim.link(client);
  sent.length = 0;
  await sim.advance(10_000);
  expect(sent.length).toBeLessThanOrEqual(10);
});
