import { describe, expect, it } from 'vitest';
import { cartGame, seatOf } from '../support/carts.ts';
import { apart, BAD_LINK, frames, GRID } from '../support/netcode.ts';
import { simulatedGame } from '../support/simulation.ts';

const SEEDS = Array.from({ length: Number(process.env.SEEDS ?? 2) }, (_, i) => i + 1);
/** A cart is over 2 long. Each of two segments may be 0.05 off, and a heading 2°. */
const PARTED = 0.25;
/** Where only the cart's position can be lost, a tick and a half at top speed. */
const PARTED_BY_LOSS = 0.9;

/** Two players ride one cart for 12 seconds, and take turns to drive. Returns the farthest that each saw anyone from their seat. */
async function ride({ game, Cart, Rider, Drive, Walk, seatRiders }, channel, seed) {
  const { sim, room, world } = await simulatedGame(game, { grid: GRID }, { seed });
  const cart = world.create(Cart);
  room.onTick = () => seatRiders(world);
  const link = { ...BAD_LINK, datagrams: channel === 'datagram' };
  const clients = [await sim.join(link), await sim.join(link)];
  for (const rider of world.query(Rider)) rider.cart = cart;
  await sim.until(() => clients.every((client) => client.channel === channel));
  await sim.advance(1000);

  const seen = { driving: 0, riding: 0, lead: 0, drivenFrames: 0 };
  let keys = { gas: 1, turn: 0 };
  await frames(sim, 12_000, (frame) => {
    if (frame % 240 === 0) world.control(sim.playerOf(clients[(frame / 240) % 2]), cart);
    if (sim.random() < 0.03) keys = { gas: sim.random() < 0.8 ? 1 : -1, turn: sim.random() * 2 - 1 };
    for (const client of clients) {
      const drive = client.predict(Drive);
      client.predict(Walk).update({ x: 1 });
      const predicted = drive.update(keys);
      const newest = client.world.get(cart.netId);
      const drawn = client.drawn.query(Cart).first();
      const role = drive.active ? 'driving' : 'riding';
      // A game may draw the cart by either, and riders by either.
      const riders = [...client.drawn.query(Rider), client.smooth(client.character)];
      for (const each of drive.active ? [predicted, drawn] : [drawn])
        for (const rider of frame > 30 ? riders : [])
          seen[role] = Math.max(seen[role], apart(seatOf(each), rider.position));
      if (!drive.active) continue;
      seen.drivenFrames++;
      seen.lead = Math.max(seen.lead, apart(drawn.position, newest.position));
    }
  });
  await sim.close();
  return seen;
}

describe.each([
  ['segments', 'segments', 'datagram'],
  ['segments', 'segments', 'websocket'],
  ['datagrams', 'datagrams', 'datagram'],
  ['datagrams', 'segments', 'datagram'],
])(
  'on a link of 150 ms with jitter and loss, with carts as %s, people as %s and the %s channel',
  (carts, people, channel) => {
    it(
      'a cart and its driver never part',
      async () => {
        const worst = { driving: 0, riding: 0, lead: 0 };
        for (const seed of SEEDS) {
          const seen = await ride(cartGame(carts, people), channel, seed);
          expect(seen.drivenFrames).toBeGreaterThan(600);
          expect(seen.lead).toBeGreaterThan(1.5);
          for (const key in worst) worst[key] = Math.max(worst[key], seen[key]);
        }
        console.info(`${carts}, ${people}, ${channel}, ${SEEDS.length} seeds:`, worst);
        expect(Math.max(worst.driving, worst.riding)).toBeLessThan(carts === people ? PARTED : PARTED_BY_LOSS);
      },
      20_000 * SEEDS.length,
    );
  },
);

it('they do part in a game that names no riders', async () => {
  const seen = await ride(cartGame('segments', 'segments', { carries: false }), 'datagram', 1);
  expect(seen.driving).toBeGreaterThan(PARTED * 8);
});
