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
  predicted,
  rpc,
} from 'shapewire';
import { z } from 'zod';
import { walk } from './movement.ts';

export const PRICES = { potion: 10, sword: 100 };
export const SHOTS_PER_SECOND = 5;
export const EMOTES = ['Hello!', 'Help!', 'Thanks!'] as const;
/** The game's own refusals, whose messages are written for players. Any other's is for a developer. */
export const REFUSALS = ['tooPoor', 'outOfReach', 'handsFull', 'away'] as const;

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const name = codec.str(128).saturate();
const axis = codec.quant(-8192, 8192, 24);

export const Named = mixin('Named', { ...server, extends: [Player], saved: true, fields: { name } });

export const Wallet = mixin('Wallet', {
  ...server,
  extends: [Player],
  saved: true,
  fields: {
    balance: field(codec.varUInt).default(50),
    potions: field(codec.varUInt).owner(),
    swords: field(codec.varUInt).owner(),
  },
});

export const Achievements = mixin('Achievements', {
  ...server,
  extends: [Player],
  saved: true,
  fields: { unlocked: listOf(codec.enum(['Hunter', 'Courier', 'Explorer', 'Generous', 'Armed', 'Voyager']), 8) },
});

/** The last thing that befell a player. An event would not reach one whose connection had just died. */
export const News = mixin('News', {
  ...server,
  extends: [Player],
  fields: {
    newsCount: field(codec.varUInt).owner(),
    news: field(
      codec.union('kind', {
        none: {},
        fell: { by: name, goldLost: codec.varUInt },
        drank: { potionsLeft: codec.varUInt },
        gift: { from: name },
        gateShut: {},
      }),
    ).owner(),
  },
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
  ...server,
  extends: [MainCharacter],
  saved: true,
  fields: {
    position: field(codec.pos3).motion({ tolerance: 0.05, teleport: 12 }),
    goal: field(codec.nullable(codec.pos3)).notSent().notSaved(),
    health: field(codec.i32).default(100).fraction('maxHealth', { name: 'hp', group: 'vitals' }).owner(codec.varUInt),
    maxHealth: field(codec.i32).default(100).notSent().notSaved(),
  },
});

/** Where a character points. It changes with every move of the mouse, so a lost value is not worth sending again. */
export const Aim = mixin('Aim', {
  extends: [MainCharacter],
  replicated: 'unreliable',
  propagates: 'ownershipBased',
  fields: { aim: codec.angle(16) },
});

export const Creature = archetype('Creature', {
  ...server,
  includes: [Body],
  fields: { heading: field(codec.f32).heading(), angry: codec.bool },
});

export const Bot = archetype('Bot', { includes: [Body, Named, Aim], replicated: 'reliable' });

/** It lies at its `position`, unless a character contains it. */
export const Crate = archetype('Crate', { ...server, saved: true, fields: { position: codec.pos3, worth: codec.u8 } });

export const Shot = event('Shot', { fields: { by: codec.ref(Body), end: codec.pos3 }, delivery: 'unreliable' });
export const Hit = event('Hit', { fields: { by: codec.ref(Body), body: codec.ref(Body) }, delivery: 'unreliable' });
export const Slain = event('Slain', { fields: { creature: codec.ref(Creature) } });
export const Emoted = event('Emoted', { fields: { by: codec.ref(Body), word: codec.enum(EMOTES) } });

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
  makes: [predicted(Shot)],
});
export const Emote = command('Emote', { fields: { word: codec.enum(EMOTES) }, rate: 5, makes: [predicted(Emoted)] });
/** A command, since a player who travels is gone before a call could be answered. */
export const TakeGate = command('TakeGate', { rate: 2 });

export const playerName = z
  .string()
  .trim()
  .min(1, 'A name cannot be empty')
  .max(32, 'A name has at most 32 characters');
export const Rename = rpc('Rename', { fields: { name: field(name).check(playerName) }, rate: 2 });
/** Its answer waits until the purchase is in the database. */
export const Buy = rpc('Buy', {
  fields: { item: z.enum(['potion', 'sword']) },
  reply: { balance: codec.varUInt },
  durable: true,
});
export const PickUp = rpc('PickUp', { fields: { crate: codec.ref(Crate) } });
export const PutDown = rpc('PutDown');
export const HandOver = rpc('HandOver', { fields: { to: codec.ref(MainCharacter) } });

export const game = catalog({
  ...{ Named, Wallet, Achievements, News, RecentTargets, Body, Aim, Creature, Bot, Crate },
  ...{ Shot, Hit, Slain, Emoted },
  ...{ Steer, MoveTo, Shoot, Emote, TakeGate, Rename, Buy, PickUp, PutDown, HandOver },
});
export type ArenaGame = typeof game;
