import {
  archetype,
  catalog,
  codec,
  command,
  computed,
  dictionaryOf,
  event,
  field,
  input,
  listOf,
  MainCharacter,
  mixin,
  rpc,
} from 'shapewire';
import { z } from 'zod';
import type { Random } from './random.ts';

// A game that uses every codec and every kind of record, note and packet.

const between = (low, high) => (random: Random) => low + random.share() * (high - low);
const whole = (low, high) => (random: Random) => low + random.below(high - low + 1);
const point = (axes, reach) => (random: Random) =>
  Object.fromEntries([...axes].map((axis) => [axis, between(-reach, reach)(random)]));
const oneOf =
  (...choices) =>
  (random: Random) =>
    random.pick(choices);
const word = oneOf('', 'oak', 'élan', '龍', 'a🐺', 'birch', 'elm', 'yew');

/** Each codec, and how to make a value of it. */
const SAMPLES = {
  flag: [codec.bool, oneOf(false, true)],
  bits: [codec.bits(11), whole(0, 2047)],
  mood: [codec.enum(['positive', 'calm', 'cross']), oneOf('positive', 'calm', 'cross')],
  u8: [codec.u8, whole(0, 255)],
  u16: [codec.u16, whole(0, 65535)],
  u32: [codec.u32, whole(0, 2 ** 32 - 1)],
  i8: [codec.i8.saturate(), whole(-128, 127)],
  i16: [codec.i16, whole(-32768, 32767)],
  i32: [codec.i32, whole(-(2 ** 31), 2 ** 31 - 1)],
  varUInt: [codec.varUInt, whole(0, 300)],
  varInt: [codec.varInt, whole(-1e6, 1e6)],
  f16: [codec.f16, between(-100, 100)],
  f32: [codec.f32, between(-1e38, 1e38)],
  f64: [codec.f64, between(-1e307, 1e307)],
  quant: [codec.quant(-5, 5, 16), between(-5, 4)],
  quantize: [codec.quantize(0, 1, 8), between(0, 1)],
  unorm: [codec.unorm(24), between(0, 1)],
  snorm: [codec.snorm(8), between(-1, 1)],
  angle: [codec.angle(32), between(-3, 3)],
  degrees: [codec.quantizeAngle(16), between(-170, 170)],
  vec2: [codec.vec2(0.1, 8), point('xy', 10)],
  vec3: [codec.vec3(0.01, 16), point('xyz', 100)],
  vector2: [codec.vector2(codec.f16), point('xy', 10)],
  vector3: [codec.vector3(codec.bits(3)), oneOf({ x: 1, y: 7, z: 0 }, { x: 5, y: 2, z: 3 })],
  pos2: [codec.pos2, point('xy', 50)],
  pos3: [codec.pos3, point('xyz', 50)],
  quat3: [codec.quat3, point('xyzw', 1)],
  tickLo: [codec.tickLo, oneOf(0, 1)],
  target: [codec.entityRef, (random: Random, entities) => random.pick([null, ...entities])],
  str: [codec.str(8), word],
  interned: [codec.interned(8), word],
  blob: [codec.blob(6), (random: Random) => random.bytes(random.below(7))],
  bytes: [codec.bytes(2), (random: Random) => random.bytes(2)],
  list: [codec.list(codec.list(codec.bool, 0, 2), 1, 3), oneOf([[]], [[true], [false, true]])],
  struct: [
    codec.struct({ on: codec.bool, name: codec.interned(8) }),
    (random: Random) => ({ on: random.chance(0.5), name: word(random) }),
  ],
  cut: [codec.str(4).saturate(), word],
  union: [
    codec.union('is', { none: {}, lamp: { on: codec.bool }, sign: { words: codec.str(8), by: codec.entityRef } }),
    (random: Random, entities) =>
      random.pick([
        { is: 'none' },
        { is: 'lamp', on: true },
        { is: 'sign', words: word(random), by: entities[0] ?? null },
      ]),
  ],
  optional: [codec.optional(codec.u8), oneOf(undefined, 3)],
  nullable: [codec.nullable(codec.str(8)), oneOf(null, 'x')],
} as const;

const everyCodec = Object.fromEntries(Object.entries(SAMPLES).map(([name, [of]]) => [name, of]));

/** A value of each codec. References point at these entities. */
export const sample = (random: Random, entities: unknown[]) =>
  Object.fromEntries(Object.entries(SAMPLES).map(([name, [, make]]) => [name, make(random, entities)]));

const byServer = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const byOwner = { replicated: 'reliable', propagates: 'ownershipBased' } as const;

export const MOST_WEIGHT = 100;

export const Sampler = archetype('Sampler', { ...byOwner, fields: everyCodec });
export const Stone = archetype('Stone', { ...byServer, static: true, fields: { size: codec.u8 } });
export const Marker = archetype('Marker', { replicated: 'reliable' });
export const Walker = archetype('Walker', {
  ...byServer,
  fields: {
    position: field(codec.pos2).motion({ teleport: 30, velocityFrom: 'velocity' }),
    velocity: field(codec.vel2).notSent(),
    facing: field(codec.f32).heading(),
    roll: field(codec.quat3).motion(),
    health: field(codec.u16).fraction('most', { name: 'hp', group: 'vitals' }),
    most: field(codec.u16).default(100).notSent(),
    hurt: computed(codec.bool, ['health'], (health) => health < 50, { group: 'vitals' }),
    breed: field(codec.interned(8)).onEnter().indexed(),
  },
});
export const Ghost = archetype('Ghost', {
  ...byServer,
  replicated: 'unreliable',
  fields: {
    position: field(codec.pos3).motion(),
    visible: codec.bool,
    aura: codec.struct({ lit: codec.bool, level: codec.bits(4) }),
  },
});
export const Crate = archetype('Crate', {
  ...byOwner,
  clientCreates: 3,
  fields: {
    position: field(codec.pos2).position({ teleport: 500 }),
    weight: field(codec.u8).check(z.number().max(MOST_WEIGHT)),
    secret: field(codec.str(8)).owner(),
    marks: listOf(codec.u8, 2).default([1]).team(),
    items: listOf(codec.struct({ count: codec.u8, rare: codec.bool }), 4),
    notes: dictionaryOf(codec.str(8), codec.entityRef, 3),
  },
});
export const Purse = mixin('Purse', {
  ...byServer,
  extends: [MainCharacter, Crate],
  fields: { gold: codec.varUInt, stride: codec.f32, deeds: field(listOf(codec.interned(8), 3)).owner() },
});
export const Pose = mixin('Pose', {
  ...byOwner,
  replicated: 'unreliable',
  extends: [MainCharacter],
  fields: { lean: codec.snorm(16), crouching: codec.bool },
});

export const Tell = command('Tell', { fields: everyCodec });
export const Aim = command('Aim', { fields: { at: codec.angle(8) }, coalesce: 'latest' });
export const Shake = command('Shake', { fields: { crate: codec.entityRef }, owns: 'crate' });
export const Shoot = command('Shoot', { fields: { at: codec.entityRef }, rewinds: [Walker.field.position] });
export const Ban = command('Ban', { roles: ['admin'] });
export const Echo = rpc('Echo', { fields: everyCodec, reply: everyCodec });
export const Order = rpc('Order', {
  fields: { lines: z.array(z.object({ item: z.enum(['nail', 'plank']), weight: z.int().min(0).max(MOST_WEIGHT) })) },
  reply: { count: codec.u8 },
});
export const Told = event('Told', { fields: everyCodec });
export const Spark = event('Spark', { fields: { from: codec.entityRef, hot: codec.bool }, delivery: 'unreliable' });
export const Walk = input('Walk', {
  fields: { pace: codec.snorm(8) },
  predicts: [Purse.field.stride],
  step(state, { pace }, seconds) {
    state.stride += pace * seconds;
  },
});

export const game = catalog({
  ...{ Sampler, Stone, Marker, Walker, Ghost, Crate, Purse, Pose },
  ...{ Tell, Aim, Shake, Shoot, Ban, Echo, Order, Told, Spark, Walk },
});
