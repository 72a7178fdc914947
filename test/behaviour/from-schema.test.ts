import { Decoder, Encoder, Schema, schema, t, type } from '@colyseus/schema';
import { catalog, codec, DeclarationError, field, fromSchema } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { simulate } from 'shapewire/testing';
import { describe, expect, it, onTestFinished } from 'vitest';

/** Creates one entity with each set of values, and returns the server's handles and a client's. */
async function replicate(Shape, ...values) {
  const sim = await simulate(class extends replicatedRoom(catalog({ Shape })) {}, { seed: 1 });
  onTestFinished(() => sim.close());
  const client = await sim.join();
  const made = values.map((each) => sim.room.world.create(Shape, each));
  await sim.tick(3);
  const copies = new Map([...client.world.query(Shape)].map((copy) => [copy.netId, copy]));
  return { sim, made, seen: made.map(({ netId }) => copies.get(netId)) };
}

function throughSchema(Class, values) {
  const decoded = new Class();
  new Decoder(decoded).decode(new Encoder(new Class(values)).encodeAll());
  return decoded;
}

describe('fromSchema', () => {
  it('carries each primitive type to the ends of its range', async () => {
    const values = {
      ...{ int8: -128, uint8: 255, int16: -32_768, uint16: 65_535, int32: -(2 ** 31), uint32: 2 ** 32 - 1 },
      ...{ int64: -Number.MAX_SAFE_INTEGER, uint64: Number.MAX_SAFE_INTEGER, float32: 1.5, float64: Math.PI },
      ...{ number: 16_777_217, boolean: true, string: 'héllo' },
    };
    const All = schema(Object.fromEntries(Object.keys(values).map((name) => [name, t[name]()])));
    const { seen } = await replicate(fromSchema('All', All), values);
    for (const [name, value] of Object.entries(values)) expect(seen[0][name], name).toBe(value);
  });

  it('sends a small change to a float, as Schema does', async () => {
    const Unit = fromSchema('Unit', schema({ x: t.number(), y: t.float32() }));
    const { sim, made, seen } = await replicate(Unit, { x: 1, y: 1 });
    made[0].x = made[0].y = 1.03125;
    await sim.tick(1);
    expect([seen[0].x, seen[0].y]).toEqual([1.03125, 1.03125]);
  });

  it.each([
    { min: -1, max: 1, bits: 8, exact: true },
    { min: -1, max: 1, bits: 32, exact: true },
    { min: 0, max: 1, bits: 16, exact: true },
    { min: -500, max: 500, bits: 16, exact: true },
    { min: 10, max: 90, bits: 8, exact: false },
    { min: -500, max: 500, bits: 32, exact: false },
  ])('quantizes $min to $max in $bits bits as Schema does', async ({ exact, ...range }) => {
    const { min, max, bits } = range;
    const Class = schema({ value: t.quantized(range) });
    const samples = [min - 5, max + 5, ...Array.from({ length: 38 }, (_, i) => min + ((max - min) * i) / 37)];
    const { seen } = await replicate(fromSchema('Gauge', Class), ...samples.map((value) => ({ value })));
    const tolerance = exact ? 1e-12 : (1.01 * (max - min)) / (2 ** bits - 2);
    samples.forEach((value, i) => {
      expect(Math.abs(seen[i].value - throughSchema(Class, { value }).value)).toBeLessThanOrEqual(tolerance);
    });
  });

  it('wraps radians and degrees to the same direction, within half a turn of zero', async () => {
    const Class = schema({ yaw: t.angle(), hue: t.quantized({ min: 0, max: 360, mode: 'wrap' }) });
    const { seen } = await replicate(fromSchema('Turret', Class), { yaw: 3.5 * Math.PI, hue: 630 });
    expect(seen[0].yaw).toBeCloseTo(-Math.PI / 2);
    expect(seen[0].hue).toBeCloseTo(-90);
  });

  it('turns nested classes, arrays and maps into structs, lists and dictionaries, with their defaults', async () => {
    const Point = schema({ x: t.int16().default(3), y: t.int16() });
    const Hero = schema({
      name: t.string().default('nobody'),
      title: t.string().optional(),
      at: Point,
      path: t.array(Point),
      scores: t.map('uint8'),
    });
    const { sim, made, seen } = await replicate(fromSchema('Hero', Hero), {});
    expect([seen[0].name, seen[0].title, seen[0].at]).toEqual(['nobody', undefined, { x: 3, y: 0 }]);
    made[0].path.add({ x: 1, y: 2 });
    made[0].scores.set('first', 9);
    made[0].title = 'Sir';
    await sim.tick(2);
    expect([[...seen[0].path], seen[0].scores.get('first'), seen[0].title]).toEqual([[{ x: 1, y: 2 }], 9, 'Sir']);
  });

  it('reads decorated classes, their parents and their initializers', async () => {
    class Base extends Schema {
      constructor() {
        super();
        this.health = 100;
      }
    }
    type('uint8')(Base.prototype, 'health');
    class Orc extends Base {}
    type(['string'])(Orc.prototype, 'shouts');
    const { seen } = await replicate(fromSchema('Orc', Orc), { shouts: ['hi'] });
    expect([seen[0].health, [...seen[0].shouts]]).toEqual([100, ['hi']]);
  });

  it('keeps what Schema does not send on the server', async () => {
    const Class = schema({
      seed: t.uint8().fullStateOnly(),
      old: t.uint8().deprecated(),
      cooldown: t.number().default(2).noSync(),
    });
    const Chest = fromSchema('Chest', Class);
    const { sim, made, seen } = await replicate(Chest, { seed: 4 });
    made[0].seed = 5;
    await sim.tick(2);
    expect(Object.keys(Chest.field).sort()).toEqual(['cooldown', 'seed']);
    expect([made[0].cooldown, seen[0].cooldown, seen[0].seed]).toEqual([2, undefined, 4]);
  });

  it('takes fields, omissions and bounds from its options', async () => {
    const Class = schema({ gold: t.uint16().view(), tags: t.set('string'), name: t.string(), bag: t.array('uint8') });
    const options = { fields: { gold: field(codec.u16).owner() }, omit: ['tags'], maxTextBytes: 4, maxEntries: 1 };
    const { made, seen } = await replicate(fromSchema('Trader', Class, options), { gold: 7, bag: [1] });
    expect([made[0].gold, seen[0].gold]).toEqual([7, undefined]);
    expect(() => (made[0].name = 'longer')).toThrow(/at most 4/);
    expect(() => made[0].bag.add(2)).toThrow(/bag/);
    expect(() => fromSchema('Trader', Class, { ...options, omit: ['tags', 'nmae'] })).toThrow(/no "nmae" to omit/);
  });

  const Leaf = schema({ x: t.uint8() });
  class Tree extends Schema {}
  type(Tree)(Tree.prototype, 'parent');
  let serial = 0;

  it.each([
    ['a view', t.uint8().view(), /Unit\.it: .*owner\(\)/],
    ['a view in a nested class', t.array(schema({ card: t.uint8().view() })), /Unit\.it\.card: .*owner\(\)/],
    ['a set', t.set('string'), /no sets/],
    ['a collection', t.collection('string'), /no "collection"/],
    ['a stream', t.stream(Leaf), /stream/],
    ['a bigint', t.bigint64(), /bigint64/],
    ['patchOnly', t.uint8().patchOnly(), /event/],
    ['a range that wraps and is no angle', t.quantized({ min: 0, max: 24, mode: 'wrap' }), /wrap/],
    ['a collection in an entry', t.map(schema({ bag: t.array('uint8') })), /Unit\.it\.bag: .*archetype/],
    ['a class that holds itself', t.ref(Tree), /entityRef/],
    ['a default that varies', t.uint32().default(() => serial++), /differs for each instance/],
    ['an object that is not sent', t.ref(Map).default(new Map()).noSync(), /local\(\)/],
  ])('names the field and the way out for %s', (_, it, message) => {
    const convert = () => fromSchema('Unit', schema({ x: t.uint8(), it }));
    expect(convert).toThrow(DeclarationError);
    expect(convert).toThrow(message);
  });

  it('refuses what is no Schema class, and says when it cannot make an instance', () => {
    expect(() => fromSchema('Unit', class {})).toThrow(/a Schema class/);
    class Needy extends Leaf {
      constructor(from) {
        super();
        this.x = from.x;
      }
    }
    expect(() => fromSchema('Unit', Needy)).toThrow(/`defaults`/);
    expect(fromSchema('Unit', Needy, { defaults: () => new Needy({ x: 6 }) }).field.x.definition.initial).toBe(6);
  });
});
