import { archetype, catalog, codec, command, computed, field, listOf, Player } from 'shapewire';
import type { ClientRoom } from 'shapewire/client';
import type { ReplicatedRoom } from 'shapewire/server';
import { z } from 'zod';
import { typeOf } from './exact.ts';

const item = codec.union('kind', {
  empty: {},
  sword: { damage: codec.u8, rune: codec.optional(codec.str(8).saturate()) },
  gift: { from: codec.ref(Player) },
});
const Hero = archetype('Hero', {
  replicated: 'reliable',
  propagates: 'ownershipBased',
  fields: {
    held: field(item).default({ kind: 'sword', damage: 1 }),
    bag: listOf(item),
    health: field(codec.u16).team(),
    low: computed(codec.bool, ['health'], (health: number) => health < 9, { team: true }),
  },
});
const order = z.discriminatedUnion('do', [
  z.object({ do: z.literal('wait') }),
  z.object({ do: z.literal('go'), x: z.number() }),
]);
const Order = command('Order', { fields: { order, item } });
const game = catalog({ Hero, Order });

export function onServer(room: ReplicatedRoom<typeof game>): void {
  const hero = room.world.create(Hero, { held: { kind: 'empty' } });
  typeOf(hero.health).is<number>();
  typeOf(hero.held.kind).is<'empty' | 'sword' | 'gift'>();
  if (hero.held.kind === 'gift') typeOf(hero.held.from?.sessionId).is<string | undefined>();
  // @ts-expect-error: only a sword has it
  hero.held.damage;
  // @ts-expect-error: a sword needs its damage
  hero.bag.add({ kind: 'sword' });
  // @ts-expect-error: there is no such variant
  hero.held = { kind: 'axe' };
  room.checkWrite(Hero.field.bag, ({ value, removing, replaced }) => {
    typeOf(removing).is<boolean>();
    typeOf(replaced).is<typeof value | undefined>();
  });
  room.handle(Order, ({ player }, payload) => {
    if (payload.order.do === 'go') typeOf(payload.order.x).is<number>();
    if (payload.item.kind === 'sword') typeOf(payload.item.rune).is<string | undefined>();
    typeOf(room.world.teamOf(player)).is<string | number | null>();
  });
}

export function onClient(room: ClientRoom<typeof game>): void {
  for (const hero of room.world.query(Hero)) {
    typeOf(hero.health).is<number | undefined>();
    typeOf(hero.low).is<boolean | undefined>();
    if (hero.held.kind === 'sword') typeOf(hero.held.damage).is<number>();
    hero.override(Hero.field.held, { kind: 'gift', from: room.player });
  }
  room.world.onChange(
    Hero,
    (_hero, _fields, previous) => {
      typeOf(previous.health).is<number | undefined>();
      typeOf(previous.bag[0].kind).is<'empty' | 'sword' | 'gift'>();
      // @ts-expect-error: it was not asked for
      previous.low;
    },
    { previous: ['health', 'bag'] },
  );
  room.drawn.onChange(Hero, (_hero, _fields, { low }) => typeOf(low).is<boolean | undefined>(), { previous: ['low'] });
  // @ts-expect-error: there is no such field
  room.world.onChange(Hero, () => {}, { previous: ['helth'] });
  room.send(Order, { order: { do: 'wait' }, item: { kind: 'empty' } });
  // @ts-expect-error: it goes nowhere
  room.send(Order, { order: { do: 'go' }, item: { kind: 'empty' } });
}
