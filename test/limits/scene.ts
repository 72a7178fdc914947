import assert from 'node:assert/strict';
import { archetype, catalog, codec, command, event, field, input, listOf, MainCharacter, mixin, rpc } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { simulate } from 'shapewire/testing';
import { z } from 'zod';
import { indexIn } from '../support/packets.ts';

const byServer = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const digits = field(codec.list(codec.u8, 0, 255)).check(z.array(z.number().max(9)));

export const Mote = archetype('Mote');
export const Rock = archetype('Rock', { ...byServer, fields: { x: codec.f32, ore: codec.blob(1000) } });
export const Book = archetype('Book', { ...byServer, fields: { words: listOf(codec.interned(16), 70_000) } });
export const Crate = archetype('Crate', {
  replicated: 'reliable',
  propagates: 'ownershipBased',
  clientCreates: 3,
  fields: { code: digits, items: field(listOf(codec.u8, 1_000_000)).check(z.number().max(9)) },
});
export const Kite = archetype('Kite', { replicated: 'unreliable', propagates: 'ownershipBased', fields: { digits } });
const Legs = mixin('Legs', { ...byServer, extends: [MainCharacter], fields: { steps: codec.varUInt } });

export const Upload = command('Upload', { fields: { data: codec.blob(100_000) } });
export const Dial = command('Dial', { fields: { digits } });
export const Ask = rpc('Ask', { fields: { digits } });
export const Grid = command('Grid', { fields: { rows: z.array(z.array(z.int().min(0).max(9))) } });
export const Wait = rpc('Wait');
export const Shoot = command('Shoot', { rewinds: [Rock.field.x] });
export const Walk = input('Walk', {
  fields: { digits },
  predicts: [Legs.field.steps],
  step: (state, { digits }) => void (state.steps += Math.min(1, digits.length)),
});
export const Blast = event('Blast', { fields: { data: codec.blob(100_000) } });

const game = catalog({ Mote, Rock, Book, Crate, Kite, Legs, Upload, Dial, Ask, Grid, Wait, Shoot, Walk, Blast });
export const Room = replicatedRoom(game);

export const numberOf = ({ name, kind }) =>
  indexIn(kind === 'archetype' ? game.description.archetypes : game.description.messages, name);

/** A room with the default limits, a client to test them, and another that must notice nothing. */
export async function inScene(run) {
  const sim = await simulate(Room, { quiet: true });
  const { room } = sim;
  const ran = [];
  for (const message of [Upload, Dial, Ask, Grid, Walk]) room.handle(message, () => void ran.push(message.name));
  const bystander = await sim.join();
  const client = await sim.join({ recording: true });
  const told = [];
  client.onRefusal(({ code, message }) => told.push(`${code}: ${message}`));
  await sim.until(() => client.channel === 'datagram');
  await sim.advance(1010);
  const link = sim.link(client);
  /** Sends these packets at one instant. Returns how many handlers ran, and the refusals, by code. */
  const outcomeOf = async (packets, channel = 'websocket') => {
    const [ranBefore, before] = [ran.length, { ...room.stats.refusals }];
    for (const packet of packets) link.inject(packet, channel);
    await sim.tick(2);
    const added = Object.entries(room.stats.refusals).map(([code, count]) => [code, count - (before[code] ?? 0)]);
    return { ran: ran.length - ranBefore, ...Object.fromEntries(added.filter(([, count]) => count > 0)) };
  };
  await run({ sim, room, world: room.world, client, bystander, link, told, outcomeOf });
  await bystander.call(Ask, { digits: [1] });
  assert.deepEqual([bystander.status, room.stats.errors], ['connected', 0]);
  await sim.close();
}
