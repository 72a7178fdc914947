// Payloads on both ends: codecs, zod, zod/mini, entities and inputs.
import {
  archetype,
  catalog,
  codec,
  command,
  event,
  field,
  input,
  MainCharacter,
  mixin,
  rpc,
  type Vector2,
} from 'shapewire';
import type { AnyEntity as ClientEntity, ClientRoom } from 'shapewire/client';
import type { AnyEntity, ReplicatedRoom } from 'shapewire/server';
import { z } from 'zod';
import * as mini from 'zod/mini';
import { typeOf } from './exact.ts';

export const Body = mixin('Body', {
  extends: [MainCharacter],
  replicated: true,
  propagates: 'serverAuthoritative',
  fields: { position: field(codec.pos2).position(), stamina: codec.u8 },
});
export const Door = archetype('Door', { replicated: true, propagates: 'both', fields: { open: codec.bool } });

export const Order = rpc('Order', {
  fields: {
    count: z.int().min(1).default(1),
    note: mini.optional(mini.string()),
    size: mini.enum(['small', 'large']),
    when: z.number().transform((ms) => new Date(ms)),
    tags: z.array(z.object({ name: z.string() })),
    name: field(codec.str(16)).check(z.string().trim()),
    at: codec.vec2(1, 8),
    door: codec.entityRef,
  },
  reply: { doors: codec.list(codec.entityRef, 0, 4), receipt: z.string() },
  owns: 'door',
});
export const Ping = rpc('Ping');
export const Shoot = command('Shoot', { fields: { at: codec.entityRef }, rewinds: [Body.field.position] });
export const Opened = event('Opened', { fields: { door: codec.entityRef, loud: z.boolean().optional() } });
export const Steer = input('Steer', {
  fields: { direction: codec.snorm(8), sprint: codec.bool },
  predicts: [Body.field.position, Body.field.stamina],
  step(state, given, seconds) {
    typeOf(state.position).is<Vector2>();
    typeOf(given).is<{ direction: number; sprint: boolean }>();
    state.position.x += given.direction * seconds;
    state.stamina--;
  },
});

export const game = catalog({ Body, Door, Order, Ping, Shoot, Opened, Steer });
type Game = typeof game;
declare const room: ReplicatedRoom<Game>;
declare const client: ClientRoom<Game>;

room.handle(Order, async ({ character }, order) => {
  typeOf(character.stamina).is<number>();
  typeOf(order.count).is<number>();
  typeOf(order.note).is<string | undefined>();
  typeOf(order.size).is<'small' | 'large'>();
  typeOf(order.when).is<Date>();
  typeOf(order.tags).is<{ name: string }[]>();
  typeOf(order.name).is<string>();
  typeOf(order.door).is<AnyEntity<Game> | null>();
  if (order.door?.is(Door)) order.door.open = true;
  // @ts-expect-error
  order.at.x = 0;
  return { doors: [order.door, character], receipt: '' };
});
room.handle(Ping, () => {});
room.handle(Shoot, ({ asSeen, seen }, { at }) => {
  for (const body of seen(Body)) typeOf(asSeen(body, Body.field.position)?.x).is<number | undefined>();
  // @ts-expect-error: it may not have been seen
  if (at?.is(Body)) asSeen(at, Body.field.position).x;
  // @ts-expect-error
  if (at?.is(Door)) asSeen(at, Body.field.position);
});
room.handle(Steer, (_, given) => typeOf(given.sprint).is<boolean>());
room.checkWrite(Door.field.open, ({ entity, value }) => {
  typeOf(value).is<boolean>();
  return entity.open;
});
room.emit(Opened, { door: room.world.create(Door) }, 'everyone');
// @ts-expect-error
room.emit(Opened, { door: 7 }, 'everyone');

const order = { size: 'small', when: 0, tags: [], name: '', at: { x: 0, y: 0 }, door: client.character } as const;
const reply = await client.call(Order, { ...order, tags: [] });
typeOf(reply.doors).is<readonly (ClientEntity<Game> | null)[]>();
await client.call(Ping);
// @ts-expect-error
client.call(Order, { ...order, tags: [], size: 'medium' });
// @ts-expect-error
client.call(Order, { ...order, tags: [], when: new Date() });
client.on(Opened, ({ door, loud }) => {
  typeOf(loud).is<boolean | undefined>();
  if (door?.is(Door)) typeOf(door.open).is<boolean>();
});

game.recode(Order, { count: codec.u8 }, { receipt: codec.str(8) });
// @ts-expect-error
game.recode(Order, { amount: codec.u8 });

const Note = command('Note', { fields: { text: z.string().exactOptional(), id: z.int32() } });
client.send(Note, { id: 1 });
// @ts-expect-error
client.send(Note, { text: 'a' });
room.handle(Note, (_, { text }) => typeOf(text).is<string | undefined>());
