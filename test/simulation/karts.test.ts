// examples/karts on a bad link. With SEEDS=20 it prints the figures in docs/physics.md.
import { describe, expect, it } from 'vitest';
import { Bot } from '../../examples/karts/bot.ts';
import { Drive } from '../../examples/karts/game.ts';
import { Match } from '../../examples/karts/match.ts';
import { CAR, HALF_LENGTH, HALF_WIDTH } from '../../examples/karts/pitch.ts';
import { Ball, Score } from '../../examples/karts/shapes.ts';
import { rotationOf } from '../../examples/karts/turns.ts';
import { BAD_LINK, FRAME_MS, frames } from '../support/netcode.ts';
import { simulated } from '../support/simulation.ts';

const SEEDS = Number(process.env.SEEDS ?? 1);
const SECONDS = process.env.SEEDS ? 20 : 8;

/** One player chases the ball as it is drawn. Each report that arrives gives a correction of each body, in metres. */
async function play(seed: number, hasBots: boolean, datagrams: boolean, corrections) {
  const sim = await simulated(Match, { seed });
  const { room } = sim;
  if (!hasBots) room.bots.clear();
  const client = await sim.join({ ...BAD_LINK, datagrams });
  await sim.until(() => client.controlled !== null && (!datagrams || client.channel === 'datagram'));
  room.world.teleport(room.ball, { x: sim.random() * 10 - 5, y: 3, z: sim.random() * 20 - 10 });
  const me = client.predict(Drive);
  const driver = new Bot(0.5);
  const frame = () => {
    const ball = client.drawn.query(Ball).first();
    me.update(driver.drive(client.smooth(client.controlled), ball.position, true, FRAME_MS / 1000));
  };
  // The room's queue of inputs takes a moment to fit the link.
  await frames(sim, 1000, frame);
  me.onCorrection((netId, distance) => {
    corrections[netId === room.ball.netId ? 'ball' : netId === client.controlled.netId ? 'car' : 'others'].push(
      distance,
    );
  });
  let rolled = 0;
  await frames(sim, SECONDS * 1000, () => {
    frame();
    rolled += (Math.hypot(room.ball.velocity.x, room.ball.velocity.z) * FRAME_MS) / 1000;
  });
  expect(room.stats.errors).toBe(0);
  await sim.close();
  return rolled;
}

function spreadOf(values: number[]) {
  const sorted = values.toSorted((a, b) => a - b);
  const at = (share: number) => sorted[Math.floor(share * (sorted.length - 1))];
  return { count: sorted.length, median: at(0.5), p99: at(0.99), largest: at(1) };
}

describe('at 150 ms, 30 ms of jitter and 5% loss', () => {
  const rows = [
    { name: 'alone', hasBots: false, datagrams: true },
    { name: 'with three bots', hasBots: true, datagrams: true },
    ...(process.env.SEEDS ? [{ name: 'with three bots, on the WebSocket only', hasBots: true, datagrams: false }] : []),
  ];

  it.for(rows)('car and ball need small corrections $name', { timeout: 60_000 * SEEDS }, async (row) => {
    const corrections = { car: [], ball: [], others: [] };
    let rolled = 0;
    for (let seed = 1; seed <= SEEDS; seed++) rolled += await play(seed, row.hasBots, row.datagrams, corrections);
    const [car, ball, others] = Object.values(corrections).map(spreadOf);
    const speed = rolled / SEEDS / SECONDS;
    if (process.env.SEEDS) console.info(row.name, { car, ball, others, "the ball's mean speed": speed });

    expect(speed).toBeGreaterThan(2);
    expect(ball.count).toBeGreaterThan(SEEDS * SECONDS * 20);
    expect(Math.max(car.median, ball.median)).toBeLessThan(0.01);
    expect(car.p99).toBeLessThan(row.hasBots ? 1 : 0.3);
    expect(ball.p99).toBeLessThan(row.hasBots ? 2 : 0.5);
  });
});

it("a car slides along an end wall without catching on the goal's side", async () => {
  const sim = await simulated(Match);
  const { room } = sim;
  const [car] = room.cars;
  room.bots.clear();
  const slowest = [];
  for (const z of [-13.9, -13.8, -13.7, -13.6, -13.5]) {
    room.world.teleport(car, { x: HALF_LENGTH - CAR.halfWidth + 0.03, y: CAR.halfHeight, z });
    Object.assign(car, { rotation: rotationOf(-Math.PI / 2), velocity: { x: 3, y: 0, z: 12 }, throttle: 1 });
    Object.assign(car, { spin: { x: 0, y: 0, z: 0 } });
    await sim.tick(6);
    slowest.push(car.velocity.z);
  }
  expect(Math.min(...slowest)).toBeGreaterThan(11);
});

it('bots score and keep the ball in play, and take a car back from a player who leaves', async () => {
  const sim = await simulated(Match);
  const { room } = sim;
  const [ann, bob] = [await sim.join(), await sim.join()];
  await sim.tick(2);
  expect([ann.controlled.team, bob.controlled.team]).toEqual(['blue', 'orange']);
  await sim.advance(500);
  expect(room.cars[0].throttle).toBe(0);
  await sim.until(ann.leave());
  await sim.tick(2);
  expect(room.cars[0].throttle).not.toBe(0);

  const score = bob.world.query(Score).first();
  await sim.until(() => {
    expect(Math.abs(room.ball.position.z)).toBeLessThan(HALF_WIDTH);
    return score.blue + score.orange > 0;
  }, 300_000);
  expect(Math.abs(room.ball.position.x)).toBeGreaterThan(HALF_LENGTH);
  await sim.until(() => Math.abs(room.ball.position.x) < 1, 3000);
  expect(score.blue + score.orange).toBe(1);
});
