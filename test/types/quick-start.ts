// The whole API in one small game, with no casts.
import { archetype, catalog, codec, command, event, field, listOf, MainCharacter, mixin, Player, rpc } from 'shapewire';
import { join } from 'shapewire/client';
import { Refusal, replicatedRoom } from 'shapewire/server';
import { simulate } from 'shapewire/testing';
import { z } from 'zod';
import { typeOf } from './exact.ts';

declare const PRICES: Record<'potion' | 'sword', number>;
declare function draw(position: { x: number; y: number; z: number }, hp: number): void;

export const Wallet = mixin('Wallet', {
  extends: [Player],
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: { balance: codec.varUInt, unlocked: listOf(codec.varUInt, 256), debt: field(codec.varUInt).owner() },
});

export const Emote = mixin('Emote', {
  extends: [[MainCharacter, 'emote']],
  replicated: 'reliable',
  propagates: 'ownershipBased',
  fields: { id: codec.u8 },
});

export const Creature = archetype('Creature', {
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: {
    position: field(codec.pos3).motion({ tolerance: 0.05, teleport: 12 }),
    health: field(codec.i32).fraction('maxHealth', { name: 'hp', group: 'vitals' }).owner(codec.varUInt),
    maxHealth: field(codec.i32).notSent(),
  },
});

const axis = codec.quant(-8192, 8192, 24);
export const MoveTo = command('MoveTo', { fields: { x: axis, z: axis }, rate: 10, burst: 20, coalesce: 'latest' });
export const Buy = rpc('Buy', { fields: { item: z.enum(['potion', 'sword']) }, reply: { balance: codec.varUInt } });
export const Slain = event('Slain', { fields: { creature: codec.entityRef } });

export const game = catalog({ Wallet, Emote, Creature, MoveTo, Buy, Slain });

export class Arena extends replicatedRoom(game, { tickRate: 20, grid: { min: -8192, max: 8192 }, viewRadius: 128 }) {
  onCreate() {
    this.world.create(Creature, { position: { x: 4, y: 0, z: 9 }, health: 80, maxHealth: 100 });
    this.handle(Buy, ({ player }, { item }) => {
      if (player.balance < PRICES[item]) throw new Refusal('tooPoor');
      player.balance -= PRICES[item];
      return { balance: player.balance };
    });
  }

  onTick(seconds: number) {
    for (const creature of this.world.query(Creature)) creature.position.x += seconds;
  }
}

export const room = await join(game, 'ws://localhost:2567', 'arena');
room.character.override(Emote.field.id, 1);
room.send(MoveTo, { x: 10, z: -3 });
const { balance } = await room.call(Buy, { item: 'potion' });
room.world.onEnter(Creature, (creature) => draw(creature.position, creature.hp));
await room.leave();

export const sim = await simulate(Arena, { seed: 7 });
export const client = await sim.join({ latency: 80, jitter: 20, loss: 0.2 });
await sim.tick(100);
export const creatures = sim.room.world.query(Creature);
export const player = sim.playerOf(client);
sim.assertConverged();
await sim.close();

// Only the server can assign a balance.
typeOf(balance).is<number>();
typeOf(player.balance).is<number>();
typeOf(room.player.balance).is<number>();
typeOf(client).is<typeof room>();
player.balance = 5;
// @ts-expect-error
player.balance = '5';
// @ts-expect-error
room.player.balance = 5;
// @ts-expect-error
client.player.balance++;

// A wrong argument or reply does not compile.
// @ts-expect-error
room.call(Buy, { item: 'shield' });
// @ts-expect-error
room.call(Buy);
// @ts-expect-error
room.call(Buy, { item: 'potion', count: 2 });
// @ts-expect-error
room.send(MoveTo, { x: 1 });
// @ts-expect-error
room.send(Buy, { item: 'potion' });
// @ts-expect-error
room.call(MoveTo, { x: 1, z: 2 });
// @ts-expect-error
sim.room.handle(Buy, () => ({ balance: 'plenty' }));
// @ts-expect-error
sim.room.handle(Buy, async () => ({}));
// @ts-expect-error
sim.room.handle(Buy, () => {});
// @ts-expect-error
sim.room.handle(Slain, () => {});

// The check itself can fail.
// @ts-expect-error
typeOf(balance).is<1>();
// @ts-expect-error
typeOf(JSON.parse('1')).is<number>();
