import { archetype, catalog, codec } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';

/** A light room, in a process that other work blocks for `busyMs(tick)` after each of its ticks. */
async function roomBeside(busyMs: (tick: number) => number, options = {}) {
  const { sim, room } = await simulatedGame(catalog({}), options);
  const game = { seconds: 0, ticks: 0, latest: 0 };
  room.onTick = (seconds) => (game.seconds += seconds);
  room.onTicked((_, lateMs) => {
    game.latest = Math.max(game.latest, lateMs);
    sim.stall(busyMs(++game.ticks));
  });
  const speedOver = async (ms: number) => {
    const from = game.seconds;
    await sim.advance(ms);
    return ((game.seconds - from) * 1000) / ms;
  };
  const dilations = () => sim.logs.filter(({ msg }) => msg.includes('has changed')).map(({ dilation }) => dilation);
  return { sim, game, speedOver, dilations };
}

describe('a room in a busy process', () => {
  it('keeps game time, holds its longer tick while the load lasts, and then shortens it', async () => {
    let busyMs = 120;
    const { sim, speedOver, dilations } = await roomBeside(() => busyMs);
    await sim.advance(4000);
    expect(await speedOver(60_000)).toBeCloseTo(1, 2);
    expect(dilations()).toEqual([2, 3]);
    busyMs = 0;
    await sim.advance(20_000);
    expect(dilations()).toEqual([2, 3, 2, 1]);
  });

  it('keeps game time when only some ticks are late', async () => {
    const { sim, speedOver, dilations } = await roomBeside(() => 0);
    const speedBesideHeavyRoom = async (rounds: number) => {
      let sum = 0;
      for (let round = 0; round < rounds; round++) {
        sim.stall(140);
        sum += await speedOver(330);
      }
      return sum / rounds;
    };
    await speedBesideHeavyRoom(40);
    expect(await speedBesideHeavyRoom(100)).toBeCloseTo(1, 2);
    expect(dilations()).toEqual([2, 3]);
  });

  it('tries a shorter tick less and less often, if that is what overloads it', async () => {
    let isShort = true;
    const { sim, dilations } = await roomBeside(() => (isShort ? 70 : 0));
    sim.room.onTick = (seconds) => (isShort = seconds < 0.06);
    await sim.advance(120_000);
    expect(dilations()).toEqual([2, 1, 2, 1, 2, 1, 2, 1, 2]);
  });

  it('tells of a stall, and changes nothing for it', async () => {
    const { sim, game } = await roomBeside((tick) => (tick % 40 === 0 ? 5000 : 0));
    await sim.advance(30_000);
    expect([game.latest, sim.logs]).toEqual([4950, []]);
  });

  it('warns once a minute while its longest tick is too short', async () => {
    const { sim } = await roomBeside(() => 100, { maxTickDilation: 1 });
    await sim.advance(90_000);
    expect(sim.logs.map(({ msg }) => /game time may run slow/.test(msg))).toEqual([true, true]);
  });
});

it('tells a client of a longer tick that began while its link took nothing', async () => {
  const fields = { text: codec.str(4000) };
  const Sign = archetype('Sign', { replicated: 'reliable', propagates: 'serverAuthoritative', fields });
  const { sim, world } = await simulatedGame(catalog({ Sign }), { maxTickDilation: 2 });
  const sign = world.create(Sign);
  const client = await sim.join({ latency: 40, datagrams: false, bandwidth: 50_000 });
  await sim.advance(1000);
  sim.link(client).reading = false;
  sign.text = 'x'.repeat(3000);
  await sim.advance(1000);
  sim.tickCost = 60;
  await sim.advance(1500);
  sim.link(client).reading = true;
  await sim.advance(1000);
  expect(client.clock.tickMs).toBe(100);
});
