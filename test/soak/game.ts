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
  input,
  listOf,
  MainCharacter,
  mixin,
  rpc,
} from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { PROVISIONAL_SLOT, slotOf } from '../../src/wire/net-id.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;

export const Body = mixin('Body', {
  ...server,
  extends: [MainCharacter],
  fields: { position: field(codec.pos2).position(), trail: field(codec.u32).owner() },
});

/** Only its owner writes it, so a write that is lost was not overwritten. */
export const Diary = mixin('Diary', {
  extends: [MainCharacter],
  replicated: 'reliable',
  propagates: 'ownershipBased',
  fields: { entry: codec.varUInt },
});

/** `term` counts an entity's changes of hands. `label`, `secret` and `plan` hold texts that are searched for in packets. */
export const Record = mixin('Record', {
  ...server,
  extends: [MainCharacter],
  fields: {
    term: codec.varUInt,
    version: codec.varUInt,
    label: codec.interned(24),
    secret: field(codec.str(24)).owner(),
    ledger: listOf(codec.u16, 12).owner(),
    plan: field(codec.interned(24)).team(),
    orders: listOf(codec.u8, 12).team(),
    morale: field(codec.unorm(16)).team(),
  },
});

export const Beacon = mixin('Beacon', {
  replicated: 'unreliable',
  propagates: 'serverAuthoritative',
  fields: { pulse: codec.varUInt, glow: codec.f32, lit: codec.bool, signal: field(codec.str(12)).team() },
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
    yaw: field(codec.angle(8)).motion(),
    roll: field(codec.quat3).motion({ tolerance: 1, maxAge: 1 }),
    target: field(codec.entityRef).indexed(),
    isHunting: computed(codec.bool, ['target'], (target: unknown) => target !== null),
    items: listOf(codec.struct({ kind: codec.interned(8), count: codec.u8 }), 10),
  },
});

export const Drone = archetype('Drone', {
  replicated: 'unreliable',
  propagates: 'ownershipBased',
  includes: [Record],
  ownership: ['keepOwner', 'transferOnLeave'],
  fields: { position: field(codec.pos2).motion({ tolerance: 0.1 }), yaw: field(codec.angle(16)).motion() },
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
    mark: field(codec.u8).team(),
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
export const Say = command('Say', { fields: { number: codec.varUInt } });
export const Shoot = command('Shoot', {
  fields: { renderTick: codec.f64 },
  rewinds: [Record.field.version, Creature.field.position, Creature.field.roll],
});
export const Blunder = command('Blunder');
export const Quit = rpc('Quit');
export const Count = rpc('Count', { fields: { number: codec.varUInt }, reply: { version: codec.varUInt } });
export const News = event('News', { fields: { number: codec.varUInt, about: codec.entityRef } });
export const Spark = event('Spark', {
  fields: { number: codec.varUInt, about: codec.entityRef },
  delivery: 'unreliable',
});

export const Rally = event('Rally', { fields: { text: codec.str(24) } });
export const Farewell = event('Farewell');

/** The trail depends on each step that has a pace, and on their order. */
export const Walk = input('Walk', {
  fields: { number: codec.varUInt, pace: codec.u8 },
  predicts: [Body.field.trail],
  rate: 20,
  step(state, { pace }) {
    if (pace > 0) state.trail = (state.trail * 31 + pace) % 1_000_003;
  },
});

export const game = catalog({
  ...{ Body, Diary, Record, Pose, Creature, Drone, Crate, Marker },
  ...{ Use, Say, Shoot, Blunder, Quit, Count, News, Spark, Rally, Farewell, Walk },
});

/** A client has created it, and the room has yet to say yes. */
export const isUnconfirmed = (entity) => slotOf(entity.netId) === PROVISIONAL_SLOT;

const TERMS = 1024;
export const signed = (time: number, term: number) => Math.floor(time) * TERMS + (term % TERMS);
export const isSignedIn = (value: number, term: number) => value % TERMS === term % TERMS;
export const timeOf = (value: number) => Math.floor(value / TERMS);

export const SIZE = 100;
export const RADIUS = 30;
/** The default of `limits.rewindAge`. */
export const REWIND_TICKS = 15;
const grid = { min: -SIZE, max: SIZE };

const roomWith = (options) =>
  class extends replicatedRoom(game, options) {
    /** Colyseus takes a room's hooks as it starts, before a game has made its own. */
    hooks;

    onJoin(client, plan) {
      return this.hooks.join(client, plan);
    }

    onLeave(client) {
      this.hooks.leave(client);
    }
  };

export const ROOMS = [
  { grid },
  { grid, viewRadius: RADIUS },
  { grid, viewRadius: RADIUS, limits: { queuedBytes: 16_384, internedTexts: 12 } },
  { grid, viewRadius: RADIUS, bytesPerSecond: 2500 },
  { grid, limits: { frameBytes: 200, queuedBytes: 16_384 } },
].map((options) => ({ options, Room: roomWith(options) }));
