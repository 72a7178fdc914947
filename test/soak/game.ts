// A game that uses every feature. Its values say when, and by whom, they were written, so that checks can tell.
import {
  archetype,
  catalog,
  codec,
  command,
  computed,
  dictionaryOf,
  event,
  field,
  listOf,
  MainCharacter,
  mixin,
  rpc,
} from 'shapewire';
import { replicatedRoom } from 'shapewire/server';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;

export const Body = mixin('Body', {
  ...server,
  extends: [MainCharacter],
  fields: { position: field(codec.pos2).position() },
});

/** `term` counts an entity's changes of hands. `label` and `secret` hold texts that are searched for in packets. */
export const Record = mixin('Record', {
  ...server,
  extends: [MainCharacter],
  fields: {
    term: codec.varUInt,
    version: codec.varUInt,
    label: codec.interned(24),
    secret: field(codec.str(24)).owner(),
    ledger: listOf(codec.u16, 12).owner(),
  },
});

export const Beacon = mixin('Beacon', {
  replicated: 'unreliable',
  propagates: 'serverAuthoritative',
  fields: { pulse: codec.varUInt, glow: codec.f32, lit: codec.bool },
});

/** Each of an owner's numbers is the time of the write and the term that it was written in: see `signed`. */
export const Pose = mixin('Pose', {
  extends: [MainCharacter],
  replicated: 'unreliable',
  propagates: 'ownershipBased',
  fields: { stamp: codec.u32, aim: codec.quantizeAngle(16) },
});

export const Creature = archetype('Creature', {
  ...server,
  includes: [Record, Beacon],
  fields: {
    position: field(codec.pos2).motion({ tolerance: 0.05, teleport: 30, maxAge: 1 }),
    health: field(codec.i32).fraction('maxHealth', { name: 'hp', group: 'vitals' }).owner(),
    maxHealth: field(codec.i32).default(100).notSent(),
    hurt: computed(codec.bool, ['health'], (health: number) => health < 50, { group: 'vitals' }),
    heading: field(codec.f32).heading(),
    warmth: codec.f32,
    tilt: codec.quat3,
    target: codec.entityRef,
    items: listOf(codec.struct({ kind: codec.interned(8), count: codec.u8 }), 10),
  },
});

export const Drone = archetype('Drone', {
  replicated: 'unreliable',
  propagates: 'ownershipBased',
  includes: [Record],
  ownership: ['keepOwner', 'transferOnLeave'],
  fields: { position: field(codec.pos2).motion({ tolerance: 0.1 }) },
});

export const Crate = archetype('Crate', {
  replicated: 'reliable',
  propagates: 'ownershipBased',
  includes: [Record, Pose, Beacon],
  ownership: ['transferOnLeave', 'transferOnEnter'],
  fields: {
    position: field(codec.pos2).position(),
    touched: field(codec.u32).replicate({ group: 'state' }),
    open: field(codec.bool).replicate({ group: 'state' }),
    note: field(codec.u8).owner(),
    bag: listOf(codec.u8, 10),
    tags: dictionaryOf(codec.str(4), codec.u8, 6),
  },
});

export const Marker = archetype('Marker', {
  replicated: 'reliable',
  propagates: 'ownershipBased',
  includes: [Record],
  clientCreates: 3,
  fields: { colour: codec.u8 },
});

export const Use = command('Use', { fields: { crate: codec.entityRef, term: codec.varUInt }, owns: 'crate' });
export const Count = rpc('Count', { fields: { number: codec.varUInt }, reply: { version: codec.varUInt } });
export const News = event('News', { fields: { number: codec.varUInt, about: codec.entityRef } });
export const Spark = event('Spark', {
  fields: { number: codec.varUInt, about: codec.entityRef },
  delivery: 'unreliable',
});

export const game = catalog({ Body, Record, Pose, Creature, Drone, Crate, Marker, Use, Count, News, Spark });

const TERMS = 1024;
export const signed = (time: number, term: number) => Math.floor(time) * TERMS + (term % TERMS);
export const isSignedIn = (value: number, term: number) => value % TERMS === term % TERMS;
export const timeOf = (value: number) => Math.floor(value / TERMS);

export const SIZE = 100;
export const RADIUS = 30;
const grid = { min: -SIZE, max: SIZE };

export const ROOMS = [
  { grid },
  { grid, viewRadius: RADIUS },
  { grid, viewRadius: RADIUS, limits: { queuedBytes: 16_384, internedTexts: 12 } },
  { grid, viewRadius: RADIUS, bytesPerSecond: 2500 },
  { grid, limits: { frameBytes: 200, queuedBytes: 16_384 } },
].map((options) => ({ options, Room: replicatedRoom(game, options) }));
