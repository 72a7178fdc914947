import assert from 'node:assert/strict';
import { Decoder, Encoder, Schema, schema, t, type } from '@colyseus/schema';
import { archetype, catalog, codec, DeclarationError, field, fromSchema, Player } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { simulate } from 'shapewire/testing';
import { describe, expect, it, onTestFinished, vi } from 'vitest';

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

  it.each([
    ['a view', t.uint8().view(), /Unit\.it: .*owner\(\)/],
    ['a view in a nested class', t.array(schema({ card: t.uint8().view() })), /Unit\.it\.card: .*owner\(\)/],
    ['a view in a part', t.ref(schema({ cards: t.array('uint8').view() })), /Unit\.it\.cards: .*owner\(\)/],
    ['a stream', t.stream(Leaf), /stream/],
    ['a bigint', t.bigint64(), /bigint64/],
    ['patchOnly', t.uint8().patchOnly(), /event/],
    ['a range that wraps and is no angle', t.quantized({ min: 0, max: 24, mode: 'wrap' }), /wrap/],
    ['a default that does not fit', t.uint8().default(-1), /Unit\.it: its default does not fit/],
  ])('names the field and the way out for %s', (_, it, message) => {
    const convert = () => fromSchema('Unit', schema({ x: t.uint8(), it }));
    expect(convert).toThrow(DeclarationError);
    expect(convert).toThrow(message);
  });

  it('reports all that remains in one error', () => {
    const Deck = schema({ cards: t.array('uint8').view(), seed: t.bigint64() });
    const Class = schema({ gold: t.uint8().view(), flash: t.uint8().patchOnly(), deck: Deck, fine: t.uint8() });
    const places = ['Player', 'Player.glod', 'Player.gold', 'Player.flash', 'Player.deck.cards', 'Player.deck.seed'];
    const report = new RegExp(
      `6 things do not convert:${places.map((place) => `\\n- ${place}: .*`).join('')}\\nReplace`,
    );
    expect(() => fromSchema('Player', Class, { omit: ['glod'] })).toThrow(report);
  });

  it('refuses what is no Schema class', () => {
    expect(() => fromSchema('Unit', class {})).toThrow(/a Schema class/);
  });

  it('takes undefined and null, as an empty value', async () => {
    const Class = schema({ n: t.uint8().default(3), s: t.string(), b: t.boolean(), o: t.uint8().optional(), at: Leaf });
    const { sim, made, seen } = await replicate(fromSchema('Unit', Class), { n: null, s: 's', b: true, o: 1 }, {}, {});
    expect(seen[0].n).toBe(0);
    for (const [index, nothing] of [undefined, null].entries())
      Object.assign(made[index], { n: nothing, s: nothing, b: nothing, o: nothing, at: nothing });
    made[2].at = { x: undefined };
    await sim.tick(2);
    for (const { n, s, b, o, at } of [made[0], made[1], seen[0], seen[1]])
      expect([n, s, b, o, at]).toEqual([0, '', false, undefined, undefined]);
    expect(seen[2].at).toEqual({ x: 0 });
    expect(() => (made[0].n = 'three')).toThrow(/Unit\.n/);
  });

  it('keeps a set free of repeats, and takes a collection as a list', async () => {
    const Class = schema({ users: t.set('string'), rolls: t.collection('uint8') });
    const { sim, made, seen } = await replicate(fromSchema('Desk', Class), { users: ['a', 'a', 'b'], rolls: [1, 1] });
    for (const user of ['b', 'c']) made[0].users.add(user);
    made[0].users.remove('a');
    expect(() => made[0].users.set(0, 'c')).toThrow(/does not have/);
    await sim.tick(2);
    expect([[...seen[0].users], [...seen[0].rolls]]).toEqual([
      ['b', 'c'],
      [1, 1],
    ]);
  });

  it('adds an underscore to a name that every handle has, and takes an instance as values', async () => {
    const Class = schema({ owner: t.string(), hits: t.array('uint8'), tags: t.set('string'), ranks: t.map('uint8') });
    const instance = new Class({ owner: 'ann' });
    instance.hits.push(1);
    instance.tags.add('hot');
    instance.ranks.set('bow', 2);
    const [{ owner, owner_, hits, tags, ranks }] = (await replicate(fromSchema('Shot', Class), instance)).seen;
    expect([owner, owner_, [...hits], [...tags], [...ranks]]).toEqual([null, 'ann', [1], ['hot'], [['bow', 2]]]);
  });
});

/** What `@type` does, for a test that is compiled with no decorators. */
function typed(Class, fields) {
  for (const [name, declared] of Object.entries(fields)) type(declared)(Class.prototype, name);
  return Class;
}

describe("a converted class's defaults", () => {
  it("are each entity's own, from one instance", async () => {
    let [now, serial] = [1000, 0];
    class Line extends Schema {
      constructor() {
        super();
        this.sentAt = now;
        this.id = ++serial;
        this.label = `#${this.id}`;
        this.readers = [];
        this.target = null;
        this._room = {};
      }
    }
    const Shape = fromSchema('Line', typed(Line, { sentAt: 'number', id: 'uint8', label: 'string' }));
    [now, serial] = [2000, 0];
    const { sim, made, seen } = await replicate(Shape, {}, { sentAt: 5 });
    now = 3000;
    made.push(sim.room.world.create(Shape));
    expect(made.map(({ sentAt, id, label }) => [sentAt, id, label])).toEqual([
      [2000, 1, '#1'],
      [5, 2, '#2'],
      [3000, 3, '#3'],
    ]);
    made[0].readers.push('ann');
    made[0].target = made[1];
    await sim.tick(2);
    expect([made[0].readers, made[1].readers, seen[0].readers, seen[0].target]).toEqual([['ann'], [], null, null]);
    expect(Object.keys(Shape.field)).not.toContain('_room');
  });

  const FIELDS = { name: 'string', x: 'number', health: 'uint8' };
  class Positional extends Schema {
    constructor(name, x, health = 7) {
      super();
      Object.assign(this, { name: `Sir ${name}`, x: x + 1, health });
    }
  }
  class Destructured extends Schema {
    constructor({ name, x }) {
      super();
      Object.assign(this, { name, x, health: 7 });
    }
  }
  class Deep extends Schema {
    constructor(room) {
      super();
      for (const item of room.data.items()) this.name = item;
      Object.assign(this, { name: room.name.trim(), x: room.map.spawn().x * 2, room, health: 7 });
    }
  }
  for (const Class of [Positional, Destructured, Deep]) typed(Class, FIELDS);

  it.each([Positional, Destructured, Deep, class Heir extends Deep {}])(
    'leave out what comes from the arguments of %o',
    async (Class) => {
      const [{ name, x, health, room = null }] = (await replicate(fromSchema('Unit', Class), {})).made;
      expect([name, x, health, room]).toEqual(['', 0, 7, null]);
    },
  );

  it('leave out collections and helpers that were made of a missing argument, or hold the instance', async () => {
    class Bag extends Schema {
      constructor(room, size) {
        super();
        this.tags = [`size ${size}`];
        this.sizes = [1, size * 2];
        this.fixed = [1, 2];
        this.friends = [new Positional(size, size)];
        this.mover = { map: { of: room.map.load() } };
        this.brain = { body: this };
        this.notes = { seen: 0 };
      }
    }
    typed(Bag, { tags: ['string'], sizes: ['number'], fixed: ['number'], friends: [Positional] });
    const [bag] = (await replicate(fromSchema('Bag', Bag), {})).made;
    expect([bag.tags, bag.sizes, bag.fixed, bag.friends].map((list) => [...list])).toEqual([
      [],
      [],
      [1, 2],
      [{ name: '', x: 0, health: 7 }],
    ]);
    expect([bag.mover, bag.brain, bag.notes]).toEqual([null, null, { seen: 0 }]);

    class Pet extends Schema {
      brain = { body: this };
      ratios = [NaN];
    }
    const [pet] = (await replicate(fromSchema('Pet', typed(Pet, { age: 'uint8' })), {})).made;
    expect([pet.brain, pet.ratios]).toEqual([null, [NaN]]);
  });

  it("leave out what comes from the arguments of a schema()'s initialize", async () => {
    const Knight = schema({
      name: t.string(),
      initialize(name) {
        this.name = `Sir ${name}`;
      },
    });
    expect((await replicate(fromSchema('Knight', Knight), {})).made[0].name).toBe('');
  });

  it('keep a random id that has "NaN" in it', async () => {
    let id = 'V1StGXR8';
    class Drop extends Positional {
      constructor(name) {
        super(name);
        this.id = id;
      }
    }
    const Shape = fromSchema('Drop', Drop);
    id = 'V1NaNXR8';
    expect((await replicate(Shape, {})).made[0].id).toBe('V1NaNXR8');
  });

  it('do not run the constructor again for an instance that is given', async () => {
    const names = [];
    class Counted extends Schema {
      constructor(name) {
        super();
        names.push(name);
      }
    }
    const Shape = fromSchema('Counted', typed(Counted, FIELDS));
    names.length = 0;
    await replicate(Shape, new Counted('ann'));
    expect(names).toEqual(['ann']);
  });

  it.each(['setInterval', 'setTimeout'])('are asked for when the constructor calls %s, which is cancelled', (start) => {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const real = globalThis[start];
    class Healing extends Positional {
      timer = globalThis[start](() => this.health++, 1000);
    }
    expect(() => fromSchema('Unit', Healing)).toThrow(/starts a timer.*`defaults`/);
    expect(() => fromSchema('Unit', Healing, { defaults: () => new Healing('a', 1) })).toThrow(/starts a timer/);
    expect(fromSchema('Unit', Healing, { defaults: () => ({}) }).name).toBe('Unit');
    expect([vi.getTimerCount(), globalThis[start]]).toEqual([0, real]);
  });

  it("come from `defaults`, but never from a sample's arguments", async () => {
    const firstWith = async (defaults) => (await replicate(fromSchema('Unit', Positional, { defaults }), {})).made[0];
    expect((await firstWith(() => new Positional('Sample', 40))).toJSON()).toMatchObject({ name: '', x: 0, health: 7 });
    expect((await firstWith(() => ({ x: 4 }))).toJSON()).toMatchObject({ name: '', x: 4, health: 0 });
  });

  it.each([
    (kind) => assert(kind === 'orc'),
    (node) => {
      while (node.a.b) node = node.next;
    },
  ])('are asked for when the constructor cannot run without real arguments', (check) => {
    class Strict extends Positional {
      constructor(given) {
        super();
        check(given);
      }
    }
    expect(() => fromSchema('Unit', Strict)).toThrow(/constructor threw .*`defaults`/s);
    expect(fromSchema('Unit', Strict, { defaults: () => ({}) }).name).toBe('Unit');
  });
});

describe('a field that may hold a subclass', () => {
  const Thing = schema({ id: t.uint8() });
  const Sword = Thing.extend({ damage: t.uint8(), weight: t.uint8() });
  const Potion = Thing.extend({ colour: t.string(), weight: t.float32() });
  const Bag = fromSchema('Bag', schema({ things: t.array(Thing) }));

  it("carries each subclass's fields", async () => {
    const things = [new Sword({ id: 1, damage: 9, weight: 3 }), new Potion({ id: 2, colour: 'red', weight: 0.5 })];
    const { seen } = await replicate(Bag, { things });
    expect([...seen[0].things]).toEqual([
      { id: 1, damage: 9, weight: 3 },
      { id: 2, colour: 'red', weight: 0.5 },
    ]);
  });

  it('refuses an instance whose fields it would lose', async () => {
    const Gem = Thing.extend({ carats: t.uint8() });
    const { sim, made } = await replicate(Bag, {});
    expect(() => made[0].things.add(new Gem({ id: 1, carats: 2 }))).toThrow(/no "carats"/);
    expect(() => sim.room.world.create(Bag, new Gem())).toThrow(/no "id"/);
  });

  it('reports what a subclass hides, and types that differ', () => {
    const Base = schema({ id: t.uint8() });
    Base.extend({ secret: t.uint8(), size: t.uint8() });
    Base.extend({ secret: t.uint8().view(), size: t.string() });
    expect(() => fromSchema('Box', schema({ it: Base }))).toThrow(/it\.size: subclasses.*\n.*it\.secret: who sees/);
  });
});

describe('a class for players', () => {
  const Class = schema({ sessionId: t.string(), roles: t.uint8(), name: t.string().default('guest') });

  it('is told how to add to the built-in Player', () => {
    expect(() => fromSchema('Player', Class)).toThrow("fromSchema('PlayerState', Class, { extends: [Player] })");
    expect(() => catalog({ Mine: archetype('Player') })).toThrow(/Player is built in.*a mixin that extends it/);
    const Numbered = schema({ sessionId: t.uint8() });
    expect(() => fromSchema('State', Numbered, { extends: [Player] })).toThrow(
      /sessionId: the built-in Player has a string/,
    );
  });

  it('becomes a mixin of it', async () => {
    const { sim } = await replicate(fromSchema('PlayerState', Class, { extends: [Player] }));
    const { player, sessionId } = await sim.join();
    expect([player.name, player.sessionId, player.roles_]).toEqual(['guest', sessionId, 0]);
  });
});
