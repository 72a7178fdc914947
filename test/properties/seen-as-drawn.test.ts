import { archetype, catalog, codec, command, computed, field } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { seededRandom } from '../../src/testing/random.ts';
import { codecSamples } from '../support/codec-samples.ts';
import { apart } from '../support/netcode.ts';
import { simulatedGame } from '../support/simulation.ts';

const Look = (rewinds) => command('Look', { fields: { number: codec.u16 }, rewinds, rate: 100, burst: 100 });

/** Each codec and each projection, with a function that gives its next value from its last. */
function samples(random: () => number, placing: string) {
  const by = (size: number) => (random() * 2 - 1) * size;
  const creep = (last: number) => last + 0.02 + by(0.05);
  const turn = (last: number) => last + (random() < 0.5 ? by(0.02) : by(2.5));
  let velocity = { x: 0, y: 0 };
  const walk = ({ x, y }) => {
    if (random() < 0.3) velocity = random() < 0.3 ? { x: 0, y: 0 } : { x: by(0.4), y: by(0.4) };
    velocity = { x: velocity.x - velocity.y / 9, y: velocity.y + velocity.x / 9 };
    return { x: x + velocity.x, y: y + velocity.y };
  };
  return {
    ...Object.fromEntries(Object.entries(codecSamples(random)).map(([name, sample]) => [`a_${name}`, sample])),
    at: [field(codec.pos2)[placing]({ teleport: 20 }), walk],
    slow: [codec.f32, creep],
    coarse: [field(codec.f64).threshold(3), (last) => last + by(1)],
    radians: [field(codec.f32).heading(), turn],
    degrees: [field(codec.quantizeAngle(16)).heading({ bits: 8 }), (last) => turn(last / 57) * 57],
    narrowed: [field(codec.f64).replicate(codec.quant(-50, 50, 8)), () => by(50)],
    wrapped: [field(codec.f32).replicate(codec.angle(8)), turn],
    renamed: [field(codec.f32).replicate(codec.f16, { name: 'alias' }), () => by(9)],
    grouped: [field(codec.f32).replicate(codec.f32, { group: 'pair' }), creep],
    partner: [field(codec.u8).replicate(codec.u8, { group: 'pair' }), () => Math.floor(random() * 9)],
    health: [field(codec.i32).fraction('most'), () => Math.floor(random() * 100)],
    most: [field(codec.i32).default(100), () => 100 + Math.floor(random() * 50)],
    secret: [field(codec.f32).owner(), () => by(9)],
    first: [field(codec.f32).default(0.3).onEnter(), (last) => last],
    odd: [codec.f64, () => [NaN, Infinity, 1, 2, 3][Math.floor(random() * 5)]],
    half: [computed(codec.f32, ['slow'], (slow: number) => slow / 2)],
  };
}

const plain = (value) => (value?.x === undefined ? value : { ...value });

describe('asSeen() gives what smooth() gave, for every codec and projection', () => {
  it.each([
    ['motion', 'reliable'],
    ['position', 'reliable'],
    ['motion', 'unreliable'],
    ['position', 'unreliable'],
  ])('with a %s() that is %s', async (placing, replicated) => {
    const random = seededRandom(placing.length + replicated.length);
    const all = Object.entries(samples(random, placing));
    const fields = Object.fromEntries(all.map(([name, [declared]]) => [name, declared]));
    const Thing = archetype('Thing', { replicated, propagates: 'serverAuthoritative', fields });
    const look = Look(all.map(([name]) => Thing.field[name]));
    const { sim, room, world } = await simulatedGame(catalog({ Thing, look }), { grid: { min: -100, max: 100 } });
    const client = await sim.join({ latency: 120, jitter: 10 });
    const thing = world.create(Thing, {}, { owner: sim.playerOf(client) });
    room.onTick = () => {
      for (const [name, [, next]] of all) if (next && random() < 0.6) thing[name] = next(thing[name]);
    };
    const [drawn, seen] = [[], []];
    room.handle(look, ({ asSeen }, { number }) => {
      seen[number] = Object.fromEntries(all.map(([name]) => [name, asSeen(thing, Thing.field[name])]));
    });
    await sim.advance(1000);
    const copy = client.world.get(thing.netId);
    for (let frame = 0; frame < 260; frame++) {
      const view = client.smooth(copy);
      const values = all.map(([name]) => [name, plain(view[name === 'renamed' ? 'alias' : name])]);
      if (frame >= 20) client.send(look, { number: drawn.push(Object.fromEntries(values)) - 1 });
      await sim.advance(1000 / 43);
    }
    await sim.advance(500);
    const rounded = (list) =>
      JSON.parse(JSON.stringify(list, (_, value) => (typeof value === 'number' ? value.toPrecision(9) : value)));
    expect(new Set(drawn.map(({ a_f32 }) => a_f32)).size).toBeGreaterThan(100);
    const errors = [];
    for (const [number, { at, ...values }] of drawn.entries()) {
      const { at: seenAt, ...seenValues } = seen[number];
      expect(rounded(seenValues), `frame ${number}`).toEqual(rounded(values));
      errors.push(apart(at, seenAt));
    }
    // A stop is drawn up to its tolerance early, if the news of it has come by then.
    expect(Math.max(...errors)).toBeLessThan(placing === 'motion' ? 0.05 : 1e-9);
    expect(errors.reduce((sum, error) => sum + error) / errors.length).toBeLessThan(0.002);
  });
});

it.each(['reliable', 'unreliable'])('asSeen() follows %s curves and spins as smooth() does', async (replicated) => {
  const fields = {
    at: field(codec.pos2).motion(),
    yaw: field(codec.angle(8)).motion(),
    roll: field(codec.quat3).motion({ tolerance: 0.5 }),
  };
  const Thing = archetype('Thing', { replicated, propagates: 'serverAuthoritative', fields });
  const tokens = Object.keys(fields).map((name) => Thing.field[name]);
  const look = Look(tokens);
  const { sim, room, world } = await simulatedGame(catalog({ Thing, look }), { grid: { min: -100, max: 100 } });
  const client = await sim.join({ latency: 120, jitter: 10 });
  const thing = world.create(Thing);
  let angle = 0;
  room.onTick = () => {
    angle += 0.1 + 0.05 * Math.sin(angle);
    const [x, y] = [Math.cos(angle), Math.sin(angle)];
    Object.assign(thing, { at: { x: x * 5, y: y * 3 }, yaw: angle, roll: { x: 0.6 * y, y: 0, z: 0.8 * y, w: x } });
  };
  const numbersOf = (values) => values.flatMap((value) => (typeof value === 'number' ? value : Object.values(value)));
  const [drawn, seen] = [[], []];
  room.handle(look, ({ asSeen }) => void seen.push(numbersOf(tokens.map((token) => asSeen(thing, token)))));
  await sim.advance(1000);
  for (let frame = 0; frame < 150; frame++) {
    const { at, yaw, roll } = client.smooth(client.world.get(thing.netId));
    if (frame >= 20) client.send(look, { number: drawn.push(numbersOf([at, yaw, roll])) });
    await sim.advance(1000 / 43);
  }
  await sim.advance(500);
  expect(new Set(drawn.map((values) => values[2])).size).toBeGreaterThan(100);
  expect(seen).toEqual(drawn.map((values) => values.map((value) => expect.closeTo(value, 8))));
});
