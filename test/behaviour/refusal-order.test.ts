import { archetype, catalog, codec, command, Refusal } from 'shapewire';
import { expect, it } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';

const Sign = archetype('Sign', {
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: { text: codec.str(200) },
});
const Buy = command('Buy');
const Ban = command('Ban', { roles: ['admin'] });

it('tells each refusal once over a drop, also when a game’s own was waiting for state', async () => {
  const { sim, room, world } = await simulatedGame(catalog({ Sign, Buy, Ban }), { bytesPerSecond: 1000 });
  room.handle(Buy, () => {
    for (let i = 0; i < 30; i++) world.create(Sign, { text: 'x'.repeat(200) });
    throw new Refusal('tooPoor');
  });
  const client = await sim.join();
  const told = [];
  client.onRefusal(({ code }) => told.push(code));
  client.send(Buy);
  client.send(Ban);
  await sim.tick(3);
  expect(told).toEqual([]);

  sim.link(client).drop();
  await sim.settle();
  expect(told).toEqual(['tooPoor', 'role']);
});
