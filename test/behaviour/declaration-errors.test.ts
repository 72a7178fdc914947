import { readFileSync } from 'node:fs';
import {
  archetype,
  catalog,
  codec,
  command,
  computed,
  DeclarationError,
  dictionaryOf,
  event,
  field,
  input,
  listOf,
  local,
  MainCharacter,
  mixin,
  Player,
  rpc,
} from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { simulatedGame } from '../support/simulation.ts';

const sent = { replicated: 'reliable', propagates: 'both' };
const thing = (fields, options = {}) => archetype('Thing', { ...sent, fields, ...options });
const gameOf = (fields, options?) => catalog({ Thing: thing(fields, options) });
const localMixin = (a) => mixin('Notes', { fields: { a } });
const order = (a) => command('Order', { fields: { a } });
const Tag = mixin('Tag', { ...sent, fields: { tag: codec.u8 } });
const { u8, pos2 } = codec;
const step = () => {};

const Bag = archetype('Bag', { ...sent, fields: { size: u8, items: listOf(u8) } });
const Buy = rpc('Buy', { fields: { count: u8 }, reply: { left: u8 } });
const bags = catalog({ Bag, Buy });

/** Runs `misuse` with the server's handle to a bag, its owner's, and the world. */
const withBag = (misuse) => async () => {
  const { sim, world } = await simulatedGame(bags);
  const client = await sim.join();
  const bag = world.create(Bag, {}, { owner: sim.playerOf(client) });
  await sim.tick();
  misuse(bag, client.world.get(bag.netId), world);
};

/** For each code: what the error must name, and ways to make the mistake. */
const MISTAKES = {
  badCodecArgument: [['codec.quant', () => codec.quant(1, 0, 8)]],
  enumTooWide: [['codec.enum(a, …)', () => codec.enum(['a', 'b', 'c'], 1)]],
  badName: [
    ['my thing', () => archetype('my thing')],
    ['Thing.__proto__', () => thing({ ['__proto__']: u8 })],
    ['Thing.constructor', () => thing({ constructor: u8 })],
    ['Thing.a', () => gameOf({ a: field(u8).replicate({ name: "a'; b" }) })],
    ['Notes.extends', () => mixin('Notes', { extends: [[Player, '1st']] })],
    ['Order.$a', () => command('Order', { fields: { $a: u8 } })],
  ],
  badOption: [
    ['Thing.a', () => gameOf({ a: field(codec.quat3).motion({ teleport: 9 }) })],
    ['Thing.a', () => gameOf({ a: field(codec.angle(8)).motion({ tolerance: 0 }) })],
    ['Thing.a', () => replicatedRoom(gameOf({ a: field(codec.quat3).motion({ tolerance: 0.2 }) }))],
    ['Thing.a', () => replicatedRoom(gameOf({ a: field(codec.angle(8)).motion({ tolerance: 0.5 }) }))],
    ['Thing', () => thing({ a: u8 }, { propagates: 'ServerAuthoritative' })],
    ['Thing', () => thing({ a: u8 }, { replicated: 'yes' })],
    ['Thing', () => thing({ a: u8 }, { statc: true })],
    ['Thing', () => thing({ a: u8 }, { ownership: ['keep'] })],
    ['Thing', () => thing({ a: u8 }, { base: Player })],
    ['Thing', () => archetype('Thing', { clientCreates: 1 })],
    ['Thing.a', () => thing({ a: field(codec.vec2(1, 8)).indexed() })],
    ['Thing.a', () => thing({ a: field(u8).owner().notSent() })],
    ['Thing.a', () => thing({ a: field(u8).check(() => true) })],
    ['Thing.a', () => thing({ a: field(codec.f32).threshold(1).heading() })],
    ['Thing.a', () => gameOf({ a: field(u8).threshold(1) })],
    ['Thing.a', () => gameOf({ a: field(pos2).motion({ tolerence: 1 }) })],
    ['Thing.a', () => gameOf({ a: field(pos2).motion({ teleport: 0 }) })],
    ['Thing.a', () => gameOf({ a: computed(u8, ['b']), b: u8 })],
    ['listOf()', () => listOf(u8, 0)],
    ['Order', () => command('Order', { rate: 0 })],
    ['Order', () => command('Order', { roles: 'admin' })],
    ['Order', () => rpc('Order', { coalesce: 'latest' })],
    ['Order.a', () => command('Order', { fields: { a: u8 }, owns: 'a' })],
    ['Steer', () => input('Steer', { fields: {}, predicts: [], step })],
    ['catalog.PRICES', () => catalog({ PRICES: {} })],
    ['room options.tickRate', () => replicatedRoom(bags, { tickRate: 0 })],
    ['Bag.size', withBag((_, __, world) => world.lookup(Bag.field.size, 1))],
  ],
  badDefault: [
    ['Thing.a', () => gameOf({ a: field(u8).default(256) })],
    ['Thing.a', () => gameOf({ a: field(codec.i32).default(-1).owner(u8) })],
    ['Thing.a', () => gameOf({ a: listOf(u8, 1).default([1, 2]) })],
    ['Thing.a', () => gameOf({ a: field(u8.saturate()).default(1).bigint() })],
    ['Notes.a', () => catalog({ Notes: mixin('Notes', { extends: [Player], fields: { a: local().default([]) } }) })],
  ],
  emptyMixin: [['Notes', () => mixin('Notes', { replicated: true })]],
  collectionAssigned: [['Bag.items', withBag((bag) => (bag.items = []))]],
  missingPropagation: [
    ['Notes', () => mixin('Notes', { replicated: true, fields: { a: u8 } })],
    ['Thing', () => archetype('Thing', { base: Bag, fields: { a: u8 } })],
  ],
  needlessPropagation: [
    ['Thing', () => thing({})],
    ['Notes', () => mixin('Notes', { propagates: 'both', fields: { a: u8 } })],
  ],
  clientAssignment: [['Bag.size', withBag((_, seen) => (seen.size = 1))]],
  collectionOutsideMapping: [['Bag.items', withBag((_, seen) => seen.items.add(1))]],
  localCollection: [listOf(u8), dictionaryOf(u8, u8)].map((a) => ['Notes.a', () => localMixin(a)]),
  localInterning: [['Notes.a', () => localMixin(codec.list(codec.interned(8), 0, 1))]],
  localQuantizing: [codec.f16, codec.quantizeAngle(8), codec.vector3(codec.quantize(0, 1, 8)), pos2, codec.quat3].map(
    (a) => ['Notes.a', () => localMixin(a)],
  ),
  localProjection: [
    ['Notes.a', () => localMixin(field(u8).owner())],
    ['Thing', (Thing = archetype('Thing')) => catalog({ Thing }).project(Thing, (b) => b)],
    [
      'Notes.a',
      (Thing = thing({ b: u8 }, { includes: [localMixin(u8)] })) =>
        catalog({ Thing }).project(Thing, (b) => b.replicate('a')),
    ],
  ],
  misplacedOption: [
    ['Thing', () => archetype('Thing', { extends: [Player] })],
    ['Notes', () => mixin('Notes', { static: true })],
    ['Notes.extends', () => mixin('Notes', { extends: [Tag] })],
    ['Thing.includes', () => archetype('Thing', { includes: [Bag] })],
    ['Thing', () => archetype('Thing', { base: Tag })],
  ],
  unsendable: [
    ...[local(), new Map(), z.number(), undefined].map((a) => ['Thing.a', () => thing({ a })]),
    ...[listOf(u8), local(), 5, codec.vel2].map((a) => ['Order.a', () => order(a)]),
    ['Thing.a', () => gameOf({ a: field(codec.vel2).replicate() })],
    ['listOf()', () => listOf(listOf(u8))],
  ],
  noDefaultCodec: [
    ...[z.date(), z.bigint(), z.any(), z.union([z.string(), z.number()])].map((a) => ['Order.a', () => order(a)]),
    ['Order.a.b', () => order(z.object({ b: z.map(z.string(), z.string()) }))],
  ],
  twoPositions: [['Thing.b', () => gameOf({ a: field(pos2).position(), b: field(pos2).motion() })]],
  badFraction: [
    ['Thing.a', () => gameOf({ a: field(u8).fraction('max') })],
    ['Thing.a', () => gameOf({ a: field(u8).fraction('max'), max: codec.bool })],
    ['Thing.a', () => gameOf({ a: field(codec.str(4)).fraction('max'), max: u8 })],
  ],
  badInput: [
    ['Thing.a', () => gameOf({ a: computed(u8, ['b'], step) })],
    ['Thing.a', () => gameOf({ a: computed(u8, [], step) })],
    ['Thing.a', () => gameOf({ a: field(pos2).motion({ velocityFrom: 'b' }), b: codec.vel3 })],
    ['Bag.colour', () => bags.project(Bag, (b) => b.replicate('colour'))],
    ['Buy.colour', () => bags.recode(Buy, { colour: u8 })],
  ],
  codecMismatch: [
    ['Thing.a', () => gameOf({ a: field(codec.str(4)).replicate(u8) })],
    ['Thing.a', () => gameOf({ a: field(codec.bool).heading() })],
    ['Thing.a', () => thing({ a: field(codec.f32).bigint() })],
    ['Buy.left', () => bags.recode(Buy, {}, { left: codec.str(4) })],
  ],
  projectionOnMessage: [
    ['Order.a', () => order(field(u8).owner())],
    ['Order.a', () => order(field(u8).default(1).indexed())],
    ['Told.a', () => event('Told', { fields: { a: field(pos2).motion() } })],
  ],
  notAPosition: [
    ['Thing.a', () => gameOf({ a: field(codec.vec2(1, 8)).motion() })],
    ['Thing.a', () => gameOf({ a: field(u8).position() })],
    ['Thing.a', () => gameOf({ a: field(codec.f32).motion() })],
    ['Thing.a', () => gameOf({ a: field(codec.quat3).position() })],
    ['Thing.a', () => gameOf({ a: listOf(codec.quat3).motion() })],
  ],
  publicAndOwner: [
    ['Thing.a', () => gameOf({ a: field(u8).replicate().owner({ name: 'b' }) })],
    ['Thing.a', () => gameOf({ a: field(u8).owner().onEnter({ name: 'b' }) })],
    ['Bag.size', () => bags.project(Bag, (b) => b.owner('size').heading('size', { name: 'b' }))],
  ],
  duplicateMember: [
    ['Tag.tag', () => gameOf({ tag: u8 }, { includes: [Tag] })],
    ['Tag', () => gameOf({ a: u8 }, { includes: [Tag, [Tag, 'other']] })],
    ['Thing.owner', () => gameOf({ owner: u8 })],
    ['Notes.roles', () => catalog({ Notes: mixin('Notes', { extends: [Player], fields: { roles: u8 } }) })],
    ['Thing.b', () => gameOf({ a: field(u8).replicate({ name: 'b' }), b: u8 })],
    ['Thing.a', () => gameOf({ a: field(u8).fraction('b').owner(), b: u8 })],
  ],
  duplicateName: [
    ['Bag', () => catalog({ Bag, Other: command('Bag') })],
    ['Player', () => catalog({ Own: archetype('Player') })],
  ],
  unsaturatedBigint: [
    ['Thing.a', () => gameOf({ a: field(codec.u32).bigint() })],
    ['Thing.a', () => gameOf({ a: field(u8.saturate()).bigint().owner(u8) })],
  ],
  datagramTooLarge: [['Thing', () => replicatedRoom(gameOf({ a: codec.str(2000) }, { replicated: 'unreliable' }))]],
  missingGrid: [
    ['Thing.a', () => replicatedRoom(gameOf({ a: pos2 }))],
    ['Order', () => replicatedRoom(catalog({ Order: order(pos2) }))],
  ],
  gridTooCoarse: [
    ['Thing.a', () => replicatedRoom(gameOf({ a: field(pos2).motion() }), { grid: { min: 0, max: 1000, bits: 8 } })],
  ],
  notInCatalog: [
    ['Tag', withBag((_, __, world) => world.query(Tag))],
    ['Thing', withBag((_, __, world) => world.create(thing({ a: u8 })))],
    ['Order', () => bags.recode(order(u8), {})],
    ['Tag.tag', () => catalog({ Tag, Steer: input('Steer', { fields: {}, predicts: [Tag.field.tag], step }) })],
  ],
};

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');

describe('declaration errors', () => {
  const cases = Object.entries(MISTAKES).flatMap(([code, ways]) => ways.map((way, i) => [code, i, ...way]));

  it.for(cases)('%s, case %i, names %s', async ([code, , where, mistake]) => {
    const error = await (async () => mistake())().then(
      () => undefined,
      (thrown) => thrown,
    );
    expect(error).toBeInstanceOf(DeclarationError);
    expect(error.code).toBe(code);
    expect(error.message.slice(0, where.length + 2)).toBe(`${where}: `);
  });

  it('are each tried here, and listed in docs/errors.md', () => {
    const declared = read('src/codec/errors.ts')
      .match(/(?<=^ {2}\| ')\w+/gm)
      .sort();
    expect(Object.keys(MISTAKES).sort()).toEqual(declared);
    expect(
      read('docs/errors.md')
        .match(/(?<=^\| `)\w+(?=` +\|)/gm)
        .sort(),
    ).toEqual(declared);
  });

  it('leave the nearest right forms alone', () => {
    const Twice = mixin('Twice', { ...sent, extends: [MainCharacter, Bag], fields: { twice: u8 } });
    const Thing = thing(
      {
        health: field(codec.f32).threshold(1).fraction('max', { name: 'hp' }).owner(),
        max: field(codec.u32).bigint().notSent(),
        hurt: computed(codec.bool, ['health'], (health) => health < 5),
      },
      { base: Bag, includes: [Twice] },
    );
    const { fields } = catalog({ Thing }).description.archetypes.find(({ name }) => name === 'Thing');
    expect(fields.map(({ name }) => name)).toEqual(['health', 'hp', 'hurt', 'items', 'size', 'twice']);
  });
});
