// What a handle has on each end, for each way of putting shapes together.
import {
  archetype,
  catalog,
  codec,
  computed,
  dictionaryOf,
  field,
  listOf,
  local,
  MainCharacter,
  mixin,
  Player,
  type Quaternion,
  type Vector2,
  type Vector3,
} from 'shapewire';
import type * as Client from 'shapewire/client';
import type * as Server from 'shapewire/server';
import { typeOf } from './exact.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const owned = { replicated: true, propagates: 'ownershipBased' } as const;

export const Health = mixin('Health', {
  ...server,
  extends: [MainCharacter],
  fields: {
    health: field(codec.i32).fraction('max', { name: 'hp' }).owner(codec.varUInt),
    max: field(codec.i32).notSent(),
  },
});
export const Paint = mixin('Paint', { ...owned, fields: { colour: codec.enum(['red', 'blue']) } });
export const Label = mixin('Label', { ...server, fields: { label: field(codec.str(16)).indexed() } });
export const Creature = archetype('Creature', {
  ...server,
  includes: [Health, Label],
  fields: {
    position: field(codec.pos3).motion({ velocityFrom: 'velocity' }),
    velocity: codec.vel3,
    facing: field(codec.f32).heading({ name: 'yaw' }),
    breed: field(codec.u8).onEnter().indexed(),
    target: codec.entityRef,
    gold: field(codec.u32.saturate()).bigint(),
    hurt: computed(codec.bool, ['health', 'max'], (health: number, max: number) => health < max),
    rich: computed(codec.bool, ['gold'], (gold: bigint) => gold > 9n, { owner: true }),
  },
});
export const Boss = archetype('Boss', { base: Creature });
export const Dragon = archetype('Dragon', {
  base: Boss,
  propagates: 'serverAuthoritative',
  includes: [[Paint, 'wing']],
  fields: { hoard: listOf(codec.entityRef, 8) },
});
export const Chest = archetype('Chest', {
  ...owned,
  includes: [[Health, 'lid'], Paint, Label],
  clientCreates: 2,
  fields: {
    slots: dictionaryOf(codec.str(8), codec.struct({ count: codec.u8, at: codec.vec2(1, 8) })),
    secrets: field(listOf(codec.u8)).owner(),
    turn: codec.quat3,
    path: codec.list(codec.vec2(1, 8), 0, 4),
    picture: codec.blob(9),
    note: codec.nullable(codec.str(9)),
  },
});
export const Sprite = mixin('Sprite', {
  extends: [Creature, [Player, 'ui']],
  fields: { canvas: local<HTMLCanvasElement>(), seen: local(() => new Set<number>()), frame: codec.u8 },
});
export const Spark = archetype('Spark', { includes: [Paint], fields: { at: codec.vector2(codec.f64) } });
export const Wall = archetype('Wall', { ...server, static: true, fields: { at: codec.vec2(1, 8) } });
export const Tower = archetype('Tower', { base: Wall });
export const Cracks = mixin('Cracks', { extends: [Wall], fields: { cracks: codec.u8 } });
export const Marker = archetype('Marker', { replicated: true });

export const game = catalog({ Health, Dragon, Chest, Sprite, Spark, Tower, Cracks, Marker });
type Game = typeof game;
declare const world: Server.World<Game>;
declare const room: Client.ClientRoom<Game>;
declare const player: Server.PlayerOf<Game>;

// The server has every stored field, under its own name.
export const creature = world.create(Creature, { health: 1, gold: 2n, target: player });
typeOf(creature.health).is<number>();
typeOf(creature.max).is<number>();
typeOf(creature.gold).is<bigint>();
typeOf(creature.position).is<Vector3>();
typeOf(creature.target).is<Server.AnyEntity<Game> | null>();
typeOf(creature.owner).is<Server.PlayerOf<Game> | null>();
typeOf(creature.canvas).is<HTMLCanvasElement | null>();
typeOf(creature.seen).is<Set<number>>();
typeOf(player.uiFrame).is<number>();
typeOf(player.character?.health).is<number | undefined>();
creature.position.x += 1;
creature.target = creature;
// @ts-expect-error
creature.hp;
// @ts-expect-error
creature.hurt;
// @ts-expect-error
creature.target = 3;
// @ts-expect-error
creature.override(Label.field.label, '');
// @ts-expect-error
player.sessionId = '';
// @ts-expect-error
world.create(Creature, { healht: 1 });
// @ts-expect-error
world.create(Creature, { position: { x: 1, y: 2 } });
// @ts-expect-error
world.create(Health);

// A spread has the fields alone.
typeOf({ ...creature }.health).is<number>();
world.create(Creature, { ...creature });
// @ts-expect-error
({ ...creature }).netId;
// @ts-expect-error
world.delete({ ...creature });

// A struct's optional members may be left out.
const entry = codec.struct({ id: codec.u8, note: codec.optional(codec.str(8)) });
field(entry).default({ id: 1 });
// @ts-expect-error
field(entry).default({ note: '' });

// Bases, includes and prefixes.
const dragon = world.create(Dragon, { wingColour: 'red', hoard: [creature, null] });
typeOf(dragon.wingColour).is<'red' | 'blue'>();
typeOf(dragon.frame).is<number>();
typeOf(dragon.hoard).is<Server.List<Server.AnyEntity<Game> | null>>();
dragon satisfies Server.Entity<Game, typeof Creature>;
dragon satisfies Server.Entity<Game, typeof Paint>;
// @ts-expect-error
creature satisfies Server.Entity<Game, typeof Boss>;
// @ts-expect-error
dragon.colour;

// Collections are changed through their methods, and whole values are replaced whole.
const chest = world.create(Chest, { lidMax: 3, slots: [['a', { count: 1, at: { x: 0, y: 0 } }]] });
typeOf(chest.slots.get('a')?.count).is<number | undefined>();
typeOf(chest.turn).is<Quaternion>();
typeOf(chest.picture).is<Uint8Array>();
typeOf(chest.note).is<string | null>();
chest.secrets.add(1);
chest.path = [{ x: 1, y: 2 }];
// @ts-expect-error
chest.secrets = world.create(Chest).secrets;
// @ts-expect-error
chest.path.push({ x: 1, y: 2 });
// @ts-expect-error
chest.path[0].x = 1;
// @ts-expect-error
for (const slot of chest.slots.values()) slot.at.x = 1;

// A static archetype's replicated fields are fixed, in those derived from it too.
const tower = world.create(Tower, { at: { x: 1, y: 2 } });
tower.cracks++;
// @ts-expect-error
tower.at = { x: 0, y: 0 };
// @ts-expect-error
tower.at.x = 0;

// A query by a mixin gives each archetype that has it.
for (const labelled of world.query(Label)) {
  typeOf(labelled.label).is<string>();
  // @ts-expect-error
  labelled.turn;
  if (labelled.is(Chest)) typeOf(labelled.turn).is<Quaternion>();
  else typeOf(labelled.facing).is<number>();
}
for (const both of world.query(Creature, Label)) typeOf(both.breed).is<number>();
for (const both of world.query(Creature, Paint)) if (both.is(Dragon)) both.wingColour = 'blue';

// Narrowing keeps both branches, also where two archetypes have the same fields.
declare const unknownEntity: Server.AnyEntity<Game>;
if (unknownEntity.is(Creature)) typeOf(unknownEntity.health).is<number>();
if (unknownEntity.is(Label)) typeOf(unknownEntity.label).is<string>();
if (!unknownEntity.is(Marker)) typeOf(unknownEntity.netId).is<number>();
if (!creature.is(Boss)) typeOf(creature.health).is<number>();
if (creature.is(Dragon)) typeOf(creature.hoard.count).is<number>();

typeOf(world.lookup(Creature.field.breed, 1)?.facing).is<number | undefined>();
typeOf(world.lookup(Label.field.label, 'a')?.label).is<string | undefined>();
typeOf(world.lookup(Player.field.sessionId, 'a')).is<Server.PlayerOf<Game> | undefined>();
// @ts-expect-error
world.lookup(Label.field.label, 1);

// A client has what it is sent, under the wire's names, and its own local fields.
export const seen = room.world.query(Creature).first() as Client.Entity<Game, typeof Creature>;
typeOf(seen.hp).is<number>();
typeOf(seen.health).is<number | undefined>();
typeOf(room.character.health).is<number>();
typeOf(seen.yaw).is<number>();
typeOf(seen.breed).is<number>();
typeOf(seen.gold).is<number>();
typeOf(seen.hurt).is<boolean>();
typeOf(seen.rich).is<boolean | undefined>();
typeOf(seen.position).is<{ readonly x: number; readonly y: number; readonly z: number }>();
typeOf(seen.target).is<Client.AnyEntity<Game> | null>();
typeOf(seen.owner?.sessionId).is<string | undefined>();
seen.canvas = document.createElement('canvas');
room.player.uiFrame++;
// @ts-expect-error
seen.max;
// @ts-expect-error
seen.facing;
// @ts-expect-error
seen.velocity;
// @ts-expect-error
seen.hp = 1;
// @ts-expect-error
seen.position.x = 1;
if (seen.target?.is(Chest)) typeOf(seen.target.lidHp).is<number>();
typeOf(room.world.lookup(Creature.field.breed, 1)?.yaw).is<number | undefined>();

room.world.onEnter(Chest, (each) => {
  typeOf(each.secrets).is<Client.ClientList<number> | undefined>();
  typeOf(each.picture).is<Uint8Array>();
  typeOf(each.slots.get('a')?.count).is<number | undefined>();
  // @ts-expect-error
  each.secrets?.add(1);
  // @ts-expect-error
  each.slots.clear();
  // @ts-expect-error
  each.override(Chest.field.secrets, []);
});

// override takes a field that the entity has, and a value of its type.
for (const painted of room.world.query(Paint)) {
  typeOf(painted.override(Paint.field.colour, 'red')).is<boolean>();
  // @ts-expect-error
  painted.override(Paint.field.colour, 'green');
}
// @ts-expect-error
seen.override(Paint.field.colour, 'red');

// Nothing of a local archetype is sent, so all of it can be written.
const spark = room.world.create(Spark, { colour: 'red' });
spark.colour = 'blue';
spark.at.x++;
typeOf(spark.at).is<Vector2>();
room.world.create(Chest, { colour: 'red', secrets: [1] });
// @ts-expect-error
room.world.create(Chest, { label: 'only the server gives it a value' });

room.map(Paint.field.colour, { pull: () => 'red', push: (_, colour) => typeOf(colour).is<'red' | 'blue'>() });
room.map(Chest.field.secrets, { pull: (each, secrets) => secrets.add(each.lidHp) });
// @ts-expect-error
room.map(Paint.field.colour, { pull: () => 'green' });

// The builder replaces a client's view of an archetype, and of what is derived from it.
export const spectated = game.project(Creature, (builder) =>
  builder
    .position('position', { name: 'at' })
    .replicate('max', { codec: codec.u16 })
    .replicate('gold', { codec: codec.u16.saturate() })
    .owner('label')
    .computed('mood', codec.enum(['calm', 'wild']), ['health', 'label'], (health, label) => {
      typeOf(health).is<number>();
      typeOf(label).is<string>();
      return health > 1 ? 'calm' : 'wild';
    }),
);
declare const projected: Client.Entity<typeof spectated, typeof Dragon>;
typeOf(projected.at.z).is<number>();
typeOf(projected.max).is<number>();
typeOf(projected.label).is<string | undefined>();
typeOf(projected.mood).is<'calm' | 'wild'>();
typeOf(projected.wingColour).is<'red' | 'blue'>();
typeOf(projected.frame).is<number>();
projected satisfies Client.Entity<typeof spectated, typeof Creature>;
// @ts-expect-error
projected.hp;
// @ts-expect-error
projected.position;
declare const stored: Server.Entity<typeof spectated, typeof Creature>;
typeOf(stored.health).is<number>();
// @ts-expect-error
game.project(Creature, (builder) => builder.replicate('nothing'));
// @ts-expect-error
game.project(Creature, (builder) => builder.fraction('health', 'label'));
// @ts-expect-error
game.project(Creature, (builder) => builder.motion('label'));
// @ts-expect-error
game.project(Creature, (builder) => builder.replicate('gold', { codec: codec.u16 }));

// A client with no shapes compiled in names everything by strings.
declare const tool: Client.ClientRoom;
for (const each of tool.world.query('Creature')) {
  typeOf(each.hp).is<unknown>();
  each.override('colour', 'red');
}
