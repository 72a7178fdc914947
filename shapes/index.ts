// Everything that the example game sends and saves. The room and the page both import this file.
import {
  archetype,
  catalog,
  codec,
  command,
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
import { z } from 'zod';
import { walk } from './movement.ts';

export const PRICES = { potion: 10, sword: 100 };
export const SHOTS_PER_SECOND = 5;

export const Named = mixin('Named', {
  extends: [Player],
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  saved: true,
  fields: { name: codec.str(128) },
});

export const Wallet = mixin('Wallet', {
  extends: [Player],
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  saved: true,
  fields: {
    balance: field(codec.varUInt).default(50),
    potions: field(codec.varUInt).owner(),
    swords: field(codec.varUInt).owner(),
  },
});

export const Achievements = mixin('Achievements', {
  extends: [Player],
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  saved: true,
  fields: { unlocked: listOf(codec.enum(['Hunter', 'Courier', 'Explorer', 'Generous', 'Armed']), 8) },
});

/** Local, so each end keeps its own: the room shares out bounties by it, and the page marks those targets. */
export const RecentTargets = mixin('RecentTargets', {
  extends: [Player],
  fields: { targetIds: local<number[]>(() => []) },
});

export function rememberTarget(player: { targetIds: number[] }, netId: number): void {
  player.targetIds = [...new Set([netId, ...player.targetIds])].slice(0, 3);
}

/** Whatever walks and can be shot. Others get its health as the fraction `hp`, and only its owner the number. */
export const Body = mixin('Body', {
  extends: [MainCharacter],
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: {
    position: field(codec.pos3).motion({ tolerance: 0.05, teleport: 12 }),
    goal: field(codec.nullable(codec.pos3)).notSent(),
    health: field(codec.i32).default(100).fraction('maxHealth', { name: 'hp', group: 'vitals' }).owner(codec.varUInt),
    maxHealth: field(codec.i32).default(100).notSent(),
  },
});

export const Emote = mixin('Emote', {
  extends: [[MainCharacter, 'emote']],
  replicated: 'reliable',
  propagates: 'ownershipBased',
  fields: { id: codec.u8 },
});

/** Where a character points. It changes with every move of the mouse, so a lost value is not worth sending again. */
export const Aim = mixin('Aim', {
  extends: [MainCharacter],
  replicated: 'unreliable',
  propagates: 'ownershipBased',
  fields: { aim: codec.angle(16) },
});

/** Written by the client that carries the entity. `yaw` is in degrees. */
export const Pose = mixin('Pose', {
  replicated: 'unreliable',
  propagates: 'ownershipBased',
  fields: { position: codec.vector3(codec.quantize(-1024, 1024, 24)), yaw: codec.quantizeAngle(16), speed: codec.f16 },
});

export const Creature = archetype('Creature', {
  includes: [Body],
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: { heading: field(codec.f32).heading(), angry: codec.bool },
});

export const Bot = archetype('Bot', { includes: [Body, Named, Aim], replicated: 'reliable' });

export const Crate = archetype('Crate', { includes: [Pose], replicated: 'reliable' });

const axis = codec.quant(-8192, 8192, 24);

/** A click goes with the keys. As a command it would set the goal only after a round trip. */
export const Steer = input('Steer', {
  fields: { x: codec.i8, z: codec.i8, click: codec.optional(codec.struct({ x: axis, z: axis })) },
  predicts: [Body.field.position, Body.field.goal],
  step: walk,
});
/** For a script, which sends no inputs. */
export const MoveTo = command('MoveTo', { fields: { x: axis, z: axis }, rate: 10, burst: 20, coalesce: 'latest' });

/** Fires towards a point. The rate is the weapon's, and the burst lets in shots that the network bunched up. */
export const Shoot = command('Shoot', {
  fields: { x: axis, z: axis },
  rate: SHOTS_PER_SECOND,
  burst: 4,
  rewinds: [Body.field.position],
});

export const playerName = z.string().trim().min(1).max(32);
export const Rename = command('Rename', { fields: { name: field(codec.str(128)).check(playerName) }, rate: 2 });
/** Its answer waits until the purchase is in the database. */
export const Buy = rpc('Buy', {
  fields: { item: z.enum(['potion', 'sword']) },
  reply: { balance: codec.varUInt },
  durable: true,
});
export const HandOver = rpc('HandOver', { fields: { crate: codec.entityRef, to: codec.entityRef }, owns: 'crate' });

export const Shot = event('Shot', {
  fields: { by: codec.entityRef, hit: codec.entityRef, end: codec.pos3 },
  delivery: 'unreliable',
});
export const Slain = event('Slain', { fields: { creature: codec.entityRef } });

export const game = catalog({
  ...{ Named, Wallet, Achievements, RecentTargets, Body, Emote, Aim, Pose, Creature, Bot, Crate },
  ...{ Steer, MoveTo, Shoot, Rename, Buy, HandOver, Shot, Slain },
});
export type ArenaGame = typeof game;
