import assert from 'node:assert/strict';
import { test } from 'node:test';
import { simulate } from 'shapewire/testing';
import { Meadow } from './meadow.ts';
import { WalkTo } from './shapes.ts';

test('a character walks to where its player clicked', async (context) => {
  const sim = await simulate(Meadow, { seed: 1 });
  context.after(() => sim.close());
  const client = await sim.join({ latency: 80 });

  client.send(WalkTo, { x: 240, y: 240 });
  await sim.tick(100);

  assert.equal(Math.round(client.character.x), 240);
  sim.assertConverged();
});
