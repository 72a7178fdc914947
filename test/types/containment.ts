import { archetype, catalog, codec, listOf } from 'shapewire';
import type { AnyEntity as AnyOnClient, Entity as OnClient } from 'shapewire/client';
import type { AnyEntity, Entity, World } from 'shapewire/server';
import { typeOf } from './exact.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const Item = archetype('Item', { ...server, fields: { kind: codec.u8 } });
const Folder = archetype('Folder', { ...server, fields: { parent: codec.u8, children: listOf(codec.u8) } });
const plain = catalog({ Item });
const shadowing = catalog({ Item, Folder });
type Plain = typeof plain;
type Shadowing = typeof shadowing;

export function onTheServer(world: World<Plain>): void {
  const coin = world.create(Item, {}, { parent: world.create(Item) });
  typeOf(coin.parent?.parent?.netId).is<number | undefined>();
  for (const child of coin.children) if (child.is(Item)) child.kind++;
  world.attach(coin, coin.parent?.parent ?? null);
  // @ts-expect-error: only attach() changes it
  coin.parent = null;
  // @ts-expect-error: a parent or null
  world.attach(coin);
}

export function withFieldsOfThoseNames(world: World<Shadowing>, item: Entity<Shadowing, typeof Item>): void {
  const folder = world.create(Folder, { parent: 1 }, { parent: item });
  typeOf(folder.parent).is<number>();
  folder.parent = 2;
  folder.children.add(3);
  world.attach(item, folder);
  typeOf(item.parent).is<AnyEntity<Shadowing> | null>();
  // Until it is narrowed, it may be a Folder.
  typeOf(item.children[0].parent).is<unknown>();
}

export function onAClient(
  coin: OnClient<Plain, typeof Item>,
  item: OnClient<Shadowing, typeof Item>,
  folder: OnClient<Shadowing, typeof Folder>,
): void {
  typeOf(coin.children[0].parent).is<AnyOnClient<Plain> | null>();
  typeOf(item.parent).is<AnyOnClient<Shadowing> | null>();
  typeOf(folder.parent).is<number>();
  typeOf(folder.children.count).is<number>();
}
