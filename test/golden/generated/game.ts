// Three archetypes that between them use every kind of fragment that the server generates.
import { archetype, catalog, codec, computed, dictionaryOf, field, listOf, mixin, Player } from 'shapewire';

const byServer = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;

const Account = mixin('Account', {
  ...byServer,
  extends: [Player],
  fields: {
    name: field(codec.interned(16)).onEnter().indexed(),
    gold: field(codec.u32).owner(),
    health: field(codec.i32).fraction('maxHealth', { name: 'hp', group: 'vitals' }),
    maxHealth: field(codec.i32).default(100).notSent(),
    hurt: computed(codec.bool, ['health'], (health: number) => health < 50, { group: 'vitals' }),
    target: codec.entityRef,
    mana: field(codec.u16).team(),
    friends: dictionaryOf(codec.str(8), codec.entityRef, 4),
  },
});

const Pose = mixin('Pose', {
  replicated: 'unreliable',
  propagates: 'ownershipBased',
  fields: { lean: codec.f32 },
});

const Glow = mixin('Glow', {
  ...byServer,
  replicated: 'unreliable',
  fields: { brightness: codec.f16, fuel: field(codec.u8).team() },
});

const Cart = archetype('Cart', {
  replicated: 'reliable',
  propagates: 'ownershipBased',
  includes: [Pose, Glow],
  fields: {
    position: field(codec.pos2).motion({ teleport: 30 }),
    facing: field(codec.f32).heading(),
    gear: codec.enum(['park', 'drive', 'reverse']),
    cargo: listOf(codec.u8, 8),
  },
});

const Rock = archetype('Rock', {
  ...byServer,
  static: true,
  fields: { position: field(codec.pos2).position(), tilt: codec.quat3, size: codec.varInt.saturate() },
});

export const game = catalog({ Account, Cart, Rock });
export const options = { grid: { min: -512, max: 512 }, viewRadius: 64 };

/** Each archetype, and whether its encoder is kept in the version that counts bytes by field. */
export const KEPT = [
  { name: 'Player', metered: false },
  { name: 'Cart', metered: false },
  { name: 'Rock', metered: true },
];
