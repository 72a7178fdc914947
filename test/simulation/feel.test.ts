import { describe, expect, it } from 'vitest';
import { apart, BAD_LINK, frames, GRID, GRID_STEP, stepsOf, walkingGame } from '../support/netcode.ts';
import { simulatedGame } from '../support/simulation.ts';

const SEEDS = Array.from({ length: Number(process.env.SEEDS ?? 4) }, (_, i) => i + 1);
const TARGET_RADIUS = 0.5;

describe.each([
  ['segments', 'datagram'],
  ['segments', 'websocket'],
  ['datagrams', 'datagram'],
  ['datagrams', 'websocket'],
])('on a link of 150 ms with jitter and loss, with positions as %s and the %s channel', (travel, channel) => {
  const { game, Body, Walk, Fire } = walkingGame(travel);

  async function start(seed) {
    const { sim, room } = await simulatedGame(game, { grid: GRID }, { seed });
    const link = { ...BAD_LINK, datagrams: channel === 'datagram' };
    const [runner, watcher] = [await sim.join(link), await sim.join(link)];
    await sim.until(() => runner.channel === channel && watcher.channel === channel);
    await sim.advance(1000);
    const target = watcher.world.get(runner.character.netId);
    const real = sim.playerOf(runner).character;
    return { sim, room, watcher, real, me: runner.predict(Walk), drawn: () => watcher.smooth(target).position };
  }

  it.each(SEEDS)('a walker is never seen to step backwards (seed %d)', async (seed) => {
    const { sim, me, drawn } = await start(seed);
    const xs = [];
    await frames(sim, 15_000, () => {
      me.update({ x: 1, y: 0 });
      xs.push(drawn().x);
    });
    expect(xs.at(-1)).toBeGreaterThan(95);
    expect(Math.min(...stepsOf(xs))).toBeGreaterThan(-1e-9);
  });

  it(
    'a dodging player moves at once, is barely corrected, and is hit where they are drawn',
    async () => {
      const count = { shots: 0, hits: 0, hitsWithoutRewind: 0, correction: 0 };
      for (const seed of SEEDS) {
        const { sim, room, watcher, real, me, drawn } = await start(seed);
        room.handle(Fire, ({ asSeen }, { at }) => {
          count.shots++;
          const seen = asSeen(real, Body.field.position);
          if (seen && apart(at, seen) <= TARGET_RADIUS) count.hits++;
          if (apart(at, real.position) <= TARGET_RADIUS) count.hitsWithoutRewind++;
        });
        let keys = { x: 0, y: 0 };
        let turnAt = 0;
        await frames(sim, 30_000, (frame) => {
          if (sim.now >= turnAt) {
            const angle = sim.random() * 2 * Math.PI;
            keys = { x: Math.cos(angle), y: Math.sin(angle) };
            turnAt = sim.now + 300 + sim.random() * 700;
          }
          const before = me.state.position;
          const { x, y } = me.update(keys).position;
          expect((x - before.x) * keys.x + (y - before.y) * keys.y).toBeGreaterThan(0);
          count.correction = Math.max(count.correction, me.correction);
          // Each shot then waits in the room behind its shooter's inputs.
          watcher.predict(Walk).update({ x: -keys.y, y: keys.x });
          const at = drawn();
          if (frame % 12 === 11) watcher.send(Fire, { at });
        });
        await sim.advance(1500);
      }
      if (process.env.SEEDS) console.log(travel, channel, count);
      expect(count.shots).toBe(SEEDS.length * 150);
      expect(count.hits / count.shots).toBeGreaterThanOrEqual(channel === 'datagram' ? 0.99 : 0.98);
      expect(count.hitsWithoutRewind / count.shots).toBeLessThan(0.1);
      // Two roundings of half a step, on each of two axes.
      expect(count.correction).toBeLessThanOrEqual(GRID_STEP * Math.SQRT2);
    },
    SEEDS.length * 30_000,
  );
});
