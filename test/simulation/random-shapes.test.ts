// Handles and encoders are compiled for each archetype, so each mix of codec, projection and delivery is new code.
import { archetype, catalog, codec, computed, field, listOf, mixin } from 'shapewire';
import { decode, encode, seededRandom } from 'shapewire/testing';
import { expect, it } from 'vitest';
import { codecSamples } from '../support/codec-samples.ts';
import { simulatedGame } from '../support/simulation.ts';

const SEEDS = Number(process.env.SHAPE_SEEDS ?? 12);
const grid = { min: -100, max: 100 };

/** A random archetype of prefixed mixins, each with one stored `value`, and what clients should read as `seen`. */
function randomArchetype(random) {
  const pick = (choices) => choices[Math.floor(random() * choices.length)];
  const { tickLo: _, ...samples } = codecSamples(random);
  const wire = () => ({ name: 'seen', group: pick([undefined, undefined, 'a', 'b']) });
  const hidden = (of) => field(of).notSent();
  const forms = [
    (of, draw) => ({ of, draw, fields: { value: field(of).replicate(wire()) } }),
    (of, draw) => ({ of, draw, fields: { value: field(of).owner(wire()) }, isPrivate: true }),
    (of, draw) => ({ of, draw, fields: { value: hidden(of), seen: computed(of, ['value'], (value) => value) } }),
    (of, draw) => ({ of, draw, fields: { value: listOf(of, 1).replicate(wire()) }, isList: true }),
    () => ({
      ...{ of: codec.unorm(16), draw: random },
      fields: { value: field(codec.f64).fraction('max', { ...wire(), bits: 16 }), max: hidden(codec.u8).default(1) },
    }),
    () => ({ of: codec.angle(16), draw: () => random() / 10, fields: { value: field(codec.f64).heading(wire()) } }),
    () => ({ of: codec.f32, draw: () => random() / 5, fields: { value: field(codec.f32).replicate(wire()) } }),
  ];
  const parts = Array.from({ length: 1 + random() * 40 }, () => pick(forms)(...pick(Object.values(samples))));
  const placed = pick([field(codec.pos3).motion({ name: 'seen' }), field(codec.pos3).position(wire())]);
  parts.push({ of: codec.pos3, draw: samples.pos3[1], fields: { value: placed } });
  const includes = parts.map(({ fields }, i) => {
    const [replicated, propagates] = [pick(['reliable', 'unreliable']), pick(['serverAuthoritative', 'both'])];
    return [mixin(`Part${i}`, { replicated, propagates, fields }), `p${i}`];
  });
  return { parts, Thing: archetype('Thing', { replicated: true, includes }) };
}

it.for(Array.from({ length: SEEDS }, (_, i) => i + 1))('random shapes arrive exactly, with seed %i', async (seed) => {
  const random = seededRandom(seed);
  const { parts, Thing } = randomArchetype(random);
  const { sim, room, world } = await simulatedGame(catalog({ Thing }), { grid }, { seed });
  const link = { latency: 60, jitter: 30, loss: 0.2 };
  const clients = [await sim.join(link), await sim.join(link)];
  const entities = [world.create(Thing), world.create(Thing, {}, { owner: sim.playerOf(clients[0]) })];
  const write = (entity, i) => {
    if (!parts[i].isList) entity[`p${i}Value`] = parts[i].draw();
    else if (entity[`p${i}Value`].count === 0) entity[`p${i}Value`].add(parts[i].draw());
    else entity[`p${i}Value`].clear();
  };
  for (let tick = 0; tick < 30; tick++) {
    for (const entity of entities) for (const i of parts.keys()) if (random() < 0.2) write(entity, i);
    if (tick === 10) world.transfer(entities[0], sim.playerOf(clients[1]));
    if (tick === 20) clients.push(await sim.join(link));
    await sim.tick();
  }
  await sim.settle();

  for (const client of clients) {
    for (const entity of entities) {
      const copy = client.world.get(entity.netId);
      parts.forEach(({ of, isList, isPrivate }, i) => {
        const [stored, seen] = [entity[`p${i}Value`], copy[`p${i}Seen`]];
        const rounded = (value) => decode(of, encode(of, value, { grid }), { grid });
        const expected = isList ? [...stored].map(rounded) : isPrivate && !copy.isMine ? undefined : rounded(stored);
        expect(isList ? [...seen] : seen, `Part${i}, in ${of}`).toEqual(expected);
      });
    }
  }
  expect(room.stats.errors).toBe(0);
});
