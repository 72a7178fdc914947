import {
  archetype,
  catalog,
  codec,
  command,
  computed,
  event,
  field,
  input,
  listOf,
  local,
  MainCharacter,
  mixin,
  Player,
  predicted,
  rpc,
} from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { seededRandom } from 'shapewire/testing';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import * as mini from 'zod/mini';
import * as example from '../../shapes/index.ts';
import { simulated, simulatedGame } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const thing = (fields, options = {}) => archetype('Thing', { ...server, fields, ...options });

const shuffled = (items, random) =>
  items
    .map((item) => [random(), item])
    .sort(([a], [b]) => a - b)
    .map(([, item]) => item);
const shuffledKeys = (record, random) => Object.fromEntries(shuffled(Object.entries(record ?? {}), random));

/** The example game declared again in a random order, with each field passed through `restate`. */
function redeclare(random, restate = (declared) => declared) {
  const made = new Map();
  const again = (each) => {
    if (Array.isArray(each)) return [again(each[0]), each[1]];
    if (!Object.values(example).includes(each)) return each;
    if (!made.has(each)) made.set(each, declare(each));
    return made.get(each);
  };
  const token = ({ shape, name }) => again(shape).field[name];
  const declare = ({ kind, name, options: given }) => {
    const isShape = kind === 'mixin' || kind === 'archetype';
    const fields = Object.entries(given.fields ?? {}).map(([key, of]) => [key, isShape ? restate(of) : of]);
    const options = { ...given, fields: Object.fromEntries(shuffled(fields, random)) };
    for (const key of ['includes', 'extends']) if (given[key]) options[key] = shuffled(given[key], random).map(again);
    for (const key of ['predicts', 'rewinds']) if (given[key]) options[key] = shuffled(given[key], random).map(token);
    if (given.makes) options.makes = given.makes.map(({ what }) => predicted(again(what)));
    return { archetype, mixin, command, rpc, event, input }[kind](name, shuffledKeys(options, random));
  };
  const listed = Object.entries(example).filter(([key, value]) => value?.name === key && value.kind);
  return Object.fromEntries(shuffled(listed, random).map(([key, value]) => [key, again(value)]));
}

describe('the example game’s catalog', () => {
  it('is the same in any order of declaration', () => {
    for (let seed = 1; seed <= 20; seed++) expect(catalog(redeclare(seededRandom(seed))).text).toBe(example.game.text);
  });

  it('is the same, byte for byte, from the builder', () => {
    const plain = (...names) => names.map((name) => (b) => b.replicate(name));
    const body = [
      (b) => b.motion('position', { tolerance: 0.05, teleport: 12 }),
      (b) => b.fraction('health', 'maxHealth', { name: 'hp', group: 'vitals' }),
      (b) => b.owner('health', { codec: codec.varUInt }),
    ];
    const calls = {
      Player: [
        ...plain('sessionId', 'connected', 'name', 'balance', 'unlocked'),
        (b) => b.owner('potions').owner('swords'),
        (b) => b.owner('news').owner('newsCount'),
      ],
      MainCharacter: [...body, ...plain('aim')],
      Creature: [...body, (b) => b.heading('heading'), ...plain('angry')],
      Bot: [...body, ...plain('name', 'aim')],
      Crate: plain('position', 'worth'),
    };
    const bare = (declared) => {
      const { codec: of, collection } = declared.definition ?? {};
      return of && !collection ? of : declared;
    };
    for (let seed = 1; seed <= 20; seed++) {
      const random = seededRandom(seed);
      const shapes = redeclare(random, bare);
      let game = catalog(shapes);
      expect(game.text).not.toBe(example.game.text);
      for (const [name, steps] of shuffled(Object.entries(calls), random)) {
        const build = (builder) => shuffled(steps, random).reduce((b, step) => step(b), builder);
        game = game.project({ Player, MainCharacter, ...shapes }[name], build);
      }
      expect([game.text, game.hash]).toEqual([example.game.text, example.game.hash]);
    }
  });
});

describe('the hash', () => {
  const hashOf = ({ fields = {}, options = {}, message = {}, more = {} }) => {
    const Thing = thing({ a: codec.u8, b: codec.f32, ...fields }, options);
    return catalog({ Thing, Order: command('Order', { fields: { a: codec.u8 }, ...message }), ...more }).hash;
  };
  const Notes = mixin('Notes', { extends: [Player], fields: { notes: local() } });

  it.for(
    Object.entries({
      'a local mixin': { more: { Notes }, options: { includes: [Notes] } },
      'a local archetype': { more: { Spark: archetype('Spark', { fields: { a: codec.u8 } }) } },
      'a field that is not sent': { fields: { c: field(codec.u8).notSent(), v: codec.vel2 } },
      'a default, an index or a check': {
        fields: { a: field(codec.u8).default(1).indexed().check(z.number().max(5)) },
      },
      'a threshold': { fields: { b: field(codec.f32).threshold(3) } },
      'how a field is stored': {
        fields: { c: field(codec.f64).replicate(codec.f32, { name: 'b' }), b: field(codec.u8).notSent() },
      },
      'ownership and creation rules': { options: { ownership: ['keepOwner'], clientCreates: 3 } },
      'rates, roles and coalescing': { message: { rate: 1, burst: 2, roles: ['admin'], coalesce: 'latest' } },
    }),
  )('does not change with %s', ([, change]) => expect(hashOf(change)).toBe(hashOf({})));

  it('changes with each thing that a client relies on', () => {
    const { u8 } = codec;
    const as = [u8, codec.i8, u8.saturate(), listOf(u8, 2), listOf(u8, 3), field(u8).owner(), field(u8).onEnter()];
    as.push(field(u8).replicate({ name: 'c' }), field(u8).replicate({ group: 'g' }), computed(u8, ['b'], Math.round));
    as.push(field(codec.pos2).position(), field(codec.pos2).motion(), field(codec.pos2).motion({ tolerance: 1 }));
    const hashes = [
      ...as.map((a) => hashOf({ fields: { a } })),
      ...[{ replicated: 'unreliable' }, { propagates: 'both' }, { static: true }].map((options) => hashOf({ options })),
      hashOf({ message: { fields: { b: u8 } } }),
      hashOf({ more: { Told: event('Told') } }),
    ];
    expect(new Set(hashes).size).toBe(hashes.length);
  });

  it('lets in a client that has other local shapes', async () => {
    const Thing = thing({ a: codec.u8 });
    const Sprite = mixin('Sprite', { extends: [Thing], fields: { frame: field(codec.u8).default(2) } });
    const { sim, world } = await simulatedGame(catalog({ Thing, Notes }));
    world.create(Thing, { a: 1 });
    const client = await sim.join({ catalog: catalog({ Thing, Sprite }) });
    expect([...client.world.query(Sprite)].map(({ a, frame }) => [a, frame])).toEqual([[1, 2]]);
  });
});

describe('a zod field', () => {
  const codecOf = (a) =>
    catalog({ Order: command('Order', { fields: { a } }) }).description.messages[0].fields[1][0][1];

  it.for([
    [z.boolean(), codec.bool],
    [z.number(), codec.f64],
    [z.int(), codec.f64],
    [z.int().min(0).max(99), codec.varUInt],
    [z.number().int().min(-1).max(99), codec.varInt],
    [z.uint32(), codec.varUInt],
    [z.int32(), codec.varInt],
    [z.literal([1, 2]), codec.varInt],
    [z.email(), codec.str(65535)],
    [z.string().transform(Number), codec.str(65535)],
    [z.enum(['a', 'b']), codec.enum(['a', 'b'])],
    [z.union([z.literal('a'), z.literal('b')]), codec.enum(['a', 'b'])],
    [z.array(z.boolean()).readonly(), codec.list(codec.bool, 0, 255)],
    [z.object({ a: z.boolean().nullish() }), codec.struct({ a: codec.optional(codec.nullable(codec.bool)) })],
    [z.boolean().default(true), codec.optional(codec.bool)],
    [mini.int().check(mini.gte(0), mini.lte(9)), codec.varUInt],
    [mini.optional(mini.object({ a: mini.enum(['a']) })), codec.optional(codec.struct({ a: codec.enum(['a']) }))],
  ])('of case %# takes its type’s default codec', ([schema, expected]) =>
    expect(codecOf(schema)).toEqual(expected.spec),
  );
});

describe('recode', () => {
  const Aim = rpc('Aim', { fields: { x: z.number().max(100), y: codec.f64 }, reply: { x: z.number() } });
  const Told = event('Told', { fields: { x: codec.f64 } });
  const coarse = codec.quant(0, 256, 8);
  const declared = catalog({ Aim, Told });
  const recoded = declared.recode(Aim, { x: coarse }).recode(Aim, {}, { x: codec.f16 }).recode(Told, { x: coarse });

  it('changes how the named fields travel, and keeps their checks', async () => {
    const { sim, room } = await simulatedGame(recoded);
    const heard = [];
    room.handle(Aim, (_, aim) => {
      heard.push(aim);
      room.emit(Told, { x: 7.7 }, 'everyone');
      return { x: 2049 };
    });
    const client = await sim.join();
    client.on(Told, (told) => heard.push(told));
    expect(await client.call(Aim, { x: 1.3, y: 1.3 })).toEqual({ x: 2048 });
    await expect(client.call(Aim, { x: 200, y: 0 })).rejects.toMatchObject({ code: 'invalid' });
    expect(heard).toEqual([{ x: 1, y: 1.3 }, { x: 8 }]);
    await (await sim.join({ catalog: declared })).call(Aim, { x: 2.3, y: 1.3 });
    expect(heard.slice(2)).toContainEqual({ x: 2, y: 1.3 });
  });

  it('gives the catalog that declaring those codecs gives', () => {
    const Direct = rpc('Aim', { fields: { x: coarse, y: codec.f64 }, reply: { x: codec.f16 } });
    expect(recoded.text).toBe(catalog({ Direct, Told: event('Told', { fields: { x: coarse } }) }).text);
  });
});

describe('a client with no shapes compiled in', () => {
  it('reads and plays the example game from the catalog that it is sent', async () => {
    const { game, Creature, Buy, Slain } = example;
    class Unsaved extends replicatedRoom(game, { grid: { min: -128, max: 128 } }) {
      static worldOf = () => null;
      accountOf = () => null;
    }
    const sim = await simulated(Unsaved);
    const { room } = sim;
    const { world } = room;
    room.handle(Buy, ({ player }, { item }) => ({ balance: (player.balance -= item.length) }));
    const creature = world.create(Creature, { position: { x: 1, y: 0, z: 2 }, health: 20 });
    const [tool, typed] = [await sim.join({ catalog: null }), await sim.join()];
    expect(tool.catalog).toEqual(game.description);
    expect(await tool.call('Buy', { item: 'sword' })).toEqual({ balance: 45 });
    expect(tool.character.override('aim', 3)).toBe(true);
    const slain = [];
    tool.on('Slain', (payload) => slain.push(payload.creature));
    room.emit(Slain, { creature }, 'everyone');
    await sim.tick(4);
    expect(slain).toEqual([...tool.world.query('Body', 'Creature')]);
    expect(slain[0].toJSON()).toEqual(typed.world.get(creature.netId).toJSON());
    expect([slain[0].hp, typed.world.get(tool.character.netId).aim]).toEqual([0.2, expect.closeTo(3)]);
    await sim.settle();
  });
});
