import { archetype, catalog, codec, mixin } from 'shapewire';
import { expect, it } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const Tail = mixin('Tail', { ...server, fields: { end: codec.vector2(codec.u8) } });
const Kite = archetype('Kite', { ...server, includes: [[Tail, 'tail']], fields: { at: codec.vec3(0.5, 16) } });

it('writes a vector from its axes, checked and tracked like an assignment', async () => {
  const { sim, world } = await simulatedGame(catalog({ Kite }));
  const kite = world.create(Kite);
  const client = await sim.join();
  kite.setAt(1, 2.5, -3);
  kite.setTailEnd(4, 5);
  expect(() => kite.setTailEnd(6, 256)).toThrow('Tail.end.y takes an integer from 0 to 255');
  expect(() => kite.setAt(9, 9)).toThrow('Kite.at.z takes a number');
  await sim.tick();
  expect(client.world.get(kite.netId).toJSON()).toMatchObject({ at: { x: 1, y: 2.5, z: -3 }, tailEnd: { x: 4, y: 5 } });
  world.delete(kite);
  const next = world.create(Kite);
  expect(() => kite.setAt(7, 7, 7)).toThrow('was deleted');
  expect({ ...next.at }).toEqual({ x: 0, y: 0, z: 0 });
});
