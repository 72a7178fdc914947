// Helpers that know one package's shapes, and games that have those among their own.
import {
  archetype,
  catalog,
  codec,
  command,
  event,
  field,
  type Game,
  type GameWith,
  listOf,
  local,
  mixin,
  Player,
  rpc,
} from 'shapewire';
import type * as Client from 'shapewire/client';
import type { AnyEntity, Entity, PlayerOf, ReplicatedRoom, World } from 'shapewire/server';
import { typeOf } from './exact.ts';

const server = { replicated: true, propagates: 'serverAuthoritative' } as const;
export const Item = archetype('Item', { ...server, fields: { weight: field(codec.u8).indexed() } });
export const Bag = mixin('Bag', {
  ...server,
  extends: [Player],
  fields: { items: listOf(codec.ref(Item)), gold: field(codec.u8).owner(), near: codec.entityRef },
});
export const Buy = rpc('Buy', { fields: { weight: codec.u8 }, reply: { item: codec.ref(Item) } });
export const Drop = command('Drop', { fields: { item: codec.ref(Item) } });
export const Dropped = event('Dropped', { fields: { item: codec.ref(Item) } });
const bags = { Item, Bag, Buy, Drop, Dropped };
export type WithBags = GameWith<typeof bags>;

export function give<G extends WithBags>(world: World<G>, holder: Entity<G, typeof Bag>, weight: number) {
  const item = world.create(Item, { weight }, { parent: holder });
  holder.items.add(item);
  holder.near = item;
  holder.gold--;
  for (const each of holder.items) if (each && each.weight > 9) world.delete(each);
  for (const each of world.query(Bag)) each.gold++;
  for (const each of holder.children) if (each.is(Item)) each.weight++;
  world.lookup(Item.field.weight, 1)?.weight.toFixed();
  world.onDelete(Item, (each) => each.weight.toFixed());
  // @ts-expect-error
  holder.silver;
  // @ts-expect-error
  holder.gold = '1';
  // @ts-expect-error
  holder.items.add(holder);
  // @ts-expect-error
  world.create(Item, { wieght: 1 });
  return item;
}

export function serveBags<G extends WithBags>(room: ReplicatedRoom<G>): void {
  room.handle(Buy, ({ player }, { weight }) => ({ item: give(room.world, player, weight) }));
  room.handle(Drop, ({ player }, { item }) => {
    if (item && player.items.remove(item)) room.emit(Dropped, { item }, 'everyone');
  });
  // @ts-expect-error: not every game's characters have bags
  room.handle(Drop, ({ character }) => give(room.world, character, 1));
}

/** One that takes only entities needs no type parameter. */
export const weightOf = (holder: Entity<WithBags, typeof Bag>): number =>
  [...holder.items].reduce((sum, item) => sum + (item?.weight ?? 0), 0);
export const holders = <G extends WithBags>(world: World<G>) => world.query(Bag, Player);
export const firstItem = <G extends WithBags>(holder: Entity<G, typeof Bag>) => holder.items.get(0);
export const isRich = <G extends WithBags>(holder: Entity<G, typeof Bag>): boolean => holder.gold > 9;

export async function dropAll<G extends WithBags>(room: Client.ClientRoom<G>) {
  room.player.gold.toFixed();
  for (const item of room.player.items) room.send(Drop, { item });
  room.world.onEnter(Bag, (holder) => holder.items.count + (holder.gold ?? 0));
  room.drawn.onEnter(Item, (item) => room.smooth(item).weight);
  room.on(Dropped, ({ item }) => item?.weight.toFixed());
  // @ts-expect-error: it may be another player's
  room.world.onEnter(Bag, (holder) => holder.gold.toFixed());
  return (await room.call(Buy, { weight: 1 })).item;
}
export const shownWeight = (item: Client.Entity<WithBags, typeof Item>): number => item.weight;

// A game that includes the mixin, and adds to the package's archetype.
const Chest = archetype('Chest', { ...server, includes: [Bag], fields: { locked: codec.bool } });
const Rock = archetype('Rock', { replicated: true });
const Look = mixin('Look', { extends: [Item], fields: { icon: local<string>() } });
const game = catalog({ ...bags, Chest, Rock, Look });
declare const room: ReplicatedRoom<typeof game>;
declare const player: PlayerOf<typeof game>;
declare const client: Client.ClientRoom<typeof game>;
const chest = room.world.create(Chest);

serveBags(room);
typeOf(give(room.world, chest, 1).icon).is<string | null>();
give(room.world, player, weightOf(chest));
isRich(chest);
typeOf((await dropAll(client))?.icon).is<string | null | undefined>();
client.world.onEnter(Item, shownWeight);
// @ts-expect-error
give(room.world, room.world.create(Rock), 1);
// @ts-expect-error
weightOf(room.world.create(Rock));

// Under a prefix its fields have other names, which the package's code would not find.
const Cart = archetype('Cart', { replicated: true, includes: [[Bag, 'back']] });
const prefixed = catalog({ ...bags, Cart });
const without = catalog({ Rock });
declare const prefixedRoom: ReplicatedRoom<typeof prefixed>;
declare const roomWithout: ReplicatedRoom<typeof without>;
// @ts-expect-error
serveBags(prefixedRoom);
// @ts-expect-error
serveBags(roomWithout);

// Code for any game at all, and for any archetype of one game.
export function remove<G extends Game>(world: World<G>, entity: AnyEntity<G>): void {
  if (entity.is(Item)) entity.weight = 0;
  world.delete(entity);
  world.create(Item, { weight: 1 }).weight++;
}
remove(room.world, chest);
export function spawn<Of extends typeof Chest | typeof Rock>(archetype: Of): number {
  client.world.onEnter(archetype, (entity) => entity.netId);
  return room.world.create(archetype).netId;
}

// The server's handles are the same whatever a catalog sends, and whichever messages it has.
const narrowed = game.project(Chest, (builder) => builder.replicate('locked'));
const talkative = catalog({ ...bags, Chest, Rock, Look, Wave: command('Wave') });
declare const narrowedChest: Entity<typeof narrowed, typeof Chest>;
declare const talkativeChest: Entity<typeof talkative, typeof Chest>;
[narrowedChest, talkativeChest] satisfies (typeof chest)[];
chest satisfies typeof narrowedChest & typeof talkativeChest;
