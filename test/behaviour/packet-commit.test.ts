import { archetype, catalog, codec, event, field, listOf } from 'shapewire';
import { listener } from 'shapewire/testing';
import { describe, expect, it } from 'vitest';
import { indexIn, statePackets } from '../support/packets.ts';
import { simulatedGame } from '../support/simulation.ts';

const byOwner = { replicated: 'reliable', propagates: 'ownershipBased' } as const;
const Crate = archetype('Crate', {
  ...byOwner,
  clientCreates: 4,
  fields: { weight: codec.u8, items: listOf(codec.u8), secret: field(codec.u8).owner() },
});
const Kite = archetype('Kite', {
  ...byOwner,
  replicated: 'unreliable',
  fields: { flying: codec.bool, tail: codec.struct({ long: codec.bool }), wind: codec.u8 },
});
const Crash = event('Crash', { fields: { crate: codec.entityRef } });
const game = catalog({ Crate, Kite, Crash });

async function scene(join = {}) {
  const { sim, room, world } = await simulatedGame(game);
  const [kept, doomed] = [1, 2].map((weight) => world.create(Crate, { weight, items: [weight] }));
  const client = await sim.join({ recording: true, ...join });
  await sim.tick(2);
  /** One tick in which something enters, changes and leaves, with an event. */
  const busyTick = async () => {
    world.create(Crate, { weight: 3, items: [3] });
    kept.weight = 10;
    kept.items.add(11);
    room.emit(Crash, { crate: doomed }, 'everyone');
    world.delete(doomed);
    await sim.tick(2);
  };
  return { sim, room, world, client, kept, busyTick };
}

const weights = (client) => [...client.world.query(Crate)].map(({ weight }) => weight);

/** Subscribes to everything, and notes it. */
function watch(client, told) {
  client.world.onEnter(Crate, (crate) => {
    told.push(`enter ${crate.weight} [${[...crate.items]}]`);
    crate.items.onChange(({ op }) => told.push(`${op} ${crate.weight}`));
  });
  client.world.onChange(Crate, (crate, fields) => told.push(`change ${crate.weight} ${fields}`));
  client.world.onLeave(Crate, (crate, reason) => told.push(`${reason} ${crate.weight}`));
}

describe("a frame's listeners", () => {
  it('find all of its state in place, and run in order: enters, edits, changes, events, leaves', async () => {
    const { client, busyTick } = await scene();
    const told = [];
    watch(client, told);
    client.on(Crash, ({ crate }) => told.push(`crash ${crate.weight}`));
    client.world.onEnter(Crate, ({ weight }) => weight === 3 && told.push(`sees ${weights(client)}`));
    told.length = 0;
    await busyTick();
    expect(told).toEqual(['enter 3 [3]', 'sees 10,3', 'insert 10', 'change 10 items,weight', 'crash 2', 'deleted 2']);
  });

  it('may add others, which are told what exists and nothing twice', async () => {
    const { client, busyTick } = await scene();
    const told = [];
    client.world.onEnter(Crate, ({ weight }) => weight === 3 && watch(client, told));
    await busyTick();
    expect(told).toEqual(['enter 10 [1,11]', 'enter 3 [3]']);
  });

  it('may remove others, which are then told no more', async () => {
    const { client, busyTick } = await scene();
    const told = [];
    const stop = client.world.onLeave(Crate, () => told.push('leave'));
    client.on(Crash, () => told.push('crash') && stop());
    await busyTick();
    expect(told).toEqual(['crash']);
  });

  it('may create and override, and can still read what is leaving', async () => {
    const { sim, world, client, kept, busyTick } = await scene();
    world.transfer(kept, sim.playerOf(client));
    await sim.tick(2);
    const left = [];
    client.on(Crash, () => {
      client.world.create(Crate, { weight: 4 });
      client.world.get(kept.netId).override(Crate.field.weight, 12);
    });
    client.world.onLeave(Crate, (crate) => left.push(crate.weight));
    await busyTick();
    await sim.settle();
    expect([left, kept.weight, weights(client)]).toEqual([[2], 12, [12, 3, 4]]);
  });

  it.each(['leave', 'drop'])('may %s, or throw, and the others still run', async (action) => {
    const errors = [];
    const { client, busyTick } = await scene({ log: { warn() {}, error: ({ message }) => errors.push(message) } });
    const left = [];
    client.world.onChange(Crate, () => {
      client[action]();
      throw new Error('oops');
    });
    client.world.onLeave(Crate, (crate) => left.push(crate));
    await busyTick();
    expect([errors, left.map(({ exists }) => exists), weights(client)]).toEqual([['oops'], [false], [10, 3]]);
  });

  it('hear of the owner-only fields of an entity that they gain, whatever the values are', async () => {
    const { sim, world, client, kept } = await scene();
    const told = [];
    client.world.onChange(Crate, (crate, fields) => told.push([fields, crate.secret]));
    world.transfer(kept, sim.playerOf(client));
    await sim.tick(2);
    expect(told).toEqual([[['secret'], 0]]);
  });
});

describe('a frame that does not decode', () => {
  it('changes nothing and tells nobody, and the client resumes on a new connection', async () => {
    const errors = [];
    const { sim, client, busyTick } = await scene();
    const victim = await sim.join({ log: { warn() {}, error: ({ name }) => errors.push(name) } });
    await sim.tick(2);
    const told = [];
    watch(victim, told);
    told.length = 0;
    sim.link(victim).reading = false;
    await busyTick();
    sim.link(victim).forge(Uint8Array.of(...statePackets(sim.link(client)).at(-1).bytes, 0xff));
    expect([errors, told, weights(victim), victim.status]).toEqual([['WireError'], [], [1, 2], 'reconnecting']);
    sim.link(victim).reading = true;
    await sim.settle();
    expect(weights(victim)).toEqual([10, 3]);
  });

  it('leaves an entity that the client created unconfirmed, and its slot free', async () => {
    const seen = [];
    const error = ({ message }) => seen.push(message, created.netId, client.world.get(netId), client.world.get(20));
    const { sim, client } = await scene({ log: { warn() {}, error } });
    const created = client.world.create(Crate, { weight: 5 });
    const { netId } = created;
    const enter = (holder) => (5 + 3 * indexIn(game.description.archetypes, 'Crate') + holder) * 2 + 1;
    const [confirmation, successor] = [
      [40, 0, enter(2), 0, 1, 1, 1, 5, 0],
      [40, 0, enter(0), 1, 1, 5],
    ];
    const frame = Uint8Array.of(15, client.tick, ...confirmation, ...successor, 0xff);
    sim.link(client).forge(frame);
    expect(seen).toEqual(['truncated', netId, created, undefined]);
    await sim.settle();
  });
});

it('reads past a late record whose bits are in two packs', async () => {
  const { sim, world, client } = await scene();
  const kites = [world.create(Kite), world.create(Kite)];
  await sim.until(() => client.channel === 'datagram');
  await sim.tick(2);
  const record = (slot, generation) => [2, slot, generation, 1, 1, 9];
  const entries = [...record(kites[0].netId, 7), ...record(kites[1].netId, 0)];
  sim.link(client).forge(Uint8Array.of(0, 200, 0, 0, 0, 0, 0, ...entries), 'datagram');
  expect(kites.map(({ netId }) => client.world.get(netId).wind)).toEqual([0, 9]);
});

it('takes no enum name for a position', async () => {
  const Vote = archetype('Vote', { ...byOwner, fields: { sign: codec.enum(['positive', 'negative']) } });
  const { world } = await simulatedGame(catalog({ Vote }));
  expect(world.create(Vote).sign).toBe('positive');
});

it('refuses a catalog of another protocol version', async () => {
  const { sim, client } = await scene({ catalog: null });
  const { bytes } = sim.link(client).received.find((packet) => packet.bytes[0] === 14 && packet.bytes.length > 1);
  const newer = Buffer.from(Buffer.from(bytes).toString().replace('"protocol":2', '"protocol":3'));
  expect(() => listener(null).receive(newer)).toThrow('the server speaks protocol 3, and this client 2');
});
