/** The shapes that the editor's tests are written against. */
export const SHAPES = `
import { archetype, catalog, codec, command, computed, event, field, input, listOf, local, MainCharacter, mixin, Player, predicted, rpc } from 'shapewire';
import { z } from 'zod';
export const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
export const Health = mixin('Health', {
  ...server,
  extends: [MainCharacter],
  fields: { health: codec.u8, armour: field(codec.u8).notSent(), stamina: field(codec.u8).owner() },
});
export const Wallet = mixin('Wallet', { ...server, extends: [Player], fields: { gold: field(codec.varUInt).team() } });
export const Item = archetype('Item', { ...server, fields: { weight: field(codec.u8).indexed() } });
export const Creature = archetype('Creature', {
  ...server,
  includes: [Health],
  fields: {
    position: field(codec.pos2).motion(),
    loot: listOf(codec.ref(Item)),
    target: codec.entityRef,
    hurt: computed(codec.bool, ['health'], (left: number) => left < 9),
  },
});
export const Boss = archetype('Boss', { base: Creature });
export const Flag = archetype('Flag', { replicated: true, propagates: 'ownershipBased', clientCreates: 1, fields: { colour: codec.enum(['red', 'blue']) } });
export const Look = mixin('Look', { extends: [Creature], fields: { sprite: local<{ frame: number }>() } });
export const Dig = rpc('Dig', { fields: { depth: codec.u8, note: z.string().optional() }, reply: { found: codec.u16 } });
export const Wave = command('Wave', { fields: { hand: codec.enum(['left', 'right']) } });
export const Boom = event('Boom', { fields: { radius: codec.f32 } });
export const Run = input('Run', {
  fields: { pace: codec.snorm(8) },
  predicts: [Health.field.stamina],
  reads: [Item.field.weight],
  makes: [predicted(Item, (item) => item.weight++)],
  step(state, given, _, context) {
    state.stamina -= given.pace;
    for (const other of context.query(Item)) context.spawn(Item, { weight: other.weight });
  },
});
export const game = catalog({ Health, Wallet, Item, Boss, Flag, Look, Dig, Wave, Boom, Run });
`;

/** What a file of the tests starts with. */
export const PRELUDE = `
import { archetype, catalog, codec, field, input, listOf, local, mixin, Player, predicted } from 'shapewire';
import { join } from 'shapewire/client';
import { useEntity, useEvent, useQuery } from 'shapewire/react';
import { replicatedRoom } from 'shapewire/server';
import { Boom, Boss, Creature, Dig, Flag, game, Health, Item, Run, server, Wave } from './shapes.ts';
const room = new (class extends replicatedRoom(game) {})();
const { world } = room;
const client = await join(game, 'ws://localhost', 'room');
const creature = world.create(Creature);
const seen = client.world.query(Creature).first()!;
`;
