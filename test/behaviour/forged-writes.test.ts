import { archetype, catalog, codec, field, listOf, mixin, Player } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { indexIn, netId, onSocket, statePackets, varUInt, writesBody } from '../support/packets.ts';
import { simulatedGame } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const Wallet = mixin('Wallet', { ...server, extends: [Player], fields: { gold: codec.u8 } });
const Worth = mixin('Worth', { ...server, fields: { price: codec.u8 } });
const Crate = archetype('Crate', {
  replicated: 'unreliable',
  propagates: 'both',
  includes: [Worth],
  clientCreates: 1,
  fields: { lid: codec.u8, brand: field(codec.u8).onEnter(), log: listOf(codec.u8, 100_000), next: codec.entityRef },
});
const game = catalog({ Wallet, Crate });
const { archetypes } = game.description;

function values(kind, given) {
  const { fields } = archetypes[indexIn(archetypes, kind)];
  const each = Object.entries(given).map(([name, bytes]) => [indexIn(fields, name), bytes].flat());
  return [each.length, ...each.sort(([a], [b]) => a - b).flat()];
}

const record = (id, kind, epoch, given) => [...netId(id), indexIn(archetypes, kind), epoch, ...values(kind, given)];

async function scene() {
  const { sim, room, world } = await simulatedGame(game);
  const [cheat, honest] = [await sim.join(), await sim.join()];
  const [me, them] = [sim.playerOf(cheat), sim.playerOf(honest)];
  cheat.onRefusal(() => {});
  const own = world.create(Crate, {}, { owner: me });
  const theirs = world.create(Crate, {}, { owner: them });
  const hidden = world.create(Crate, {}, { scope: world.createArea('vault') });
  await sim.tick(10);
  let sequence = 0;
  const link = sim.link(cheat);
  const body = (...records) => writesBody(cheat.tick, ++sequence, ...records);
  const state = () => JSON.stringify([...world.query(Crate), ...world.query(Player)]);
  return { sim, room, world, cheat, honest, me, them, own, theirs, hidden, link, body, state };
}

const crate = (entity, epoch, given) => record(entity.netId, 'Crate', epoch, given);
const ATTEMPTS = [
  ['its own gold', 'notWritable', ({ me }) => record(me.netId, 'Player', 1, { gold: 99 })],
  ['a server’s field beside its own', 'notWritable', ({ own }) => crate(own, 1, { lid: 9, price: 9 })],
  ['a field that is sent on enter', 'notWritable', ({ own }) => crate(own, 1, { brand: 9 })],
  ['another player’s entity', 'notOwner', ({ theirs }) => crate(theirs, 1, { lid: 9 })],
  ['an entity that it was never shown', 'unknownEntity', ({ hidden }) => crate(hidden, 0, { lid: 9 })],
  ['an entity that does not exist', 'unknownEntity', () => record(4000, 'Crate', 1, { lid: 9 })],
  [
    'a reference to what it was never shown',
    'unknownEntity',
    (at) => crate(at.own, 1, { next: netId(at.hidden.netId) }),
  ],
  ['its player as if it were a crate', 'malformed', ({ me }) => crate(me, 1, { lid: 9 })],
  [
    'its own former entity after A, B and A again',
    'staleEpoch',
    async ({ sim, world, own, me, them }) => {
      for (const player of [them, me]) {
        world.transfer(own, player);
        await sim.tick(2);
      }
      return crate(own, 1, { lid: 9 });
    },
  ],
];

describe.each(['websocket', 'datagram'])('a client that writes frames by hand, on the %s', (channel) => {
  const inject = (link, body) =>
    link.inject(channel === 'datagram' ? Uint8Array.from(body) : onSocket(...body), channel);

  it('can write what is its own', async () => {
    const { sim, room, own, link, body } = await scene();
    inject(link, body(crate(own, 1, { lid: 9 })));
    await sim.tick();
    expect([own.lid, room.stats.refusals]).toEqual([9, {}]);
  });

  it.each(ATTEMPTS)('cannot write %s', async (_, code, attempt) => {
    const parts = await scene();
    const { sim, room, honest, theirs, link, body, state } = parts;
    const forged = await attempt(parts);
    const before = state();
    inject(link, body(forged));
    await sim.tick(2);
    expect([state(), room.stats.refusals]).toEqual([before, { [code]: 1 }]);
    honest.world.get(theirs.netId).override(Crate.field.lid, 3);
    await sim.settle();
    expect([theirs.lid, honest.status, room.stats.errors]).toEqual([3, 'connected', 0]);
  });

  it('has each refusal in a batch counted', async () => {
    const parts = await scene();
    const { sim, room, link, body, state } = parts;
    const before = state();
    inject(link, body(...ATTEMPTS.slice(0, 5).map(([, , attempt]) => attempt(parts))));
    await sim.tick(2);
    expect([state(), room.stats.refusals]).toEqual([before, { notWritable: 3, notOwner: 1, unknownEntity: 1 }]);
  });

  it('cannot undo a server’s write by claiming to have seen the future', async () => {
    const { sim, own, link } = await scene();
    own.lid = 5;
    inject(link, writesBody(1_000_000, 1, crate(own, 1, { lid: 9 })));
    await sim.tick();
    expect(own.lid).toBe(5);
  });
});

describe('a client that writes requests by hand', () => {
  const create = (call, kind, given) => onSocket(3, call, 6, indexIn(archetypes, kind), 0, ...values(kind, given));

  it('creates only what the declarations allow', async () => {
    const { sim, room, world, link } = await scene();
    link.inject(create(1, 'Crate', { lid: 1, price: 99 }));
    link.inject(create(2, 'Player', {}));
    link.inject(create(3, 'Crate', { lid: 3 }));
    link.inject(create(4, 'Crate', { lid: 4 }));
    await sim.tick(2);
    expect([...world.query(Crate)].map(({ lid }) => lid)).toEqual([0, 0, 0, 3]);
    expect(room.stats.refusals).toEqual({ notWritable: 1, denied: 1, createLimit: 1 });
  });

  it('cannot take, release or delete what is not its own', async () => {
    const { sim, room, theirs, hidden, them, link } = await scene();
    room.onOwnershipRequest = (_, entity) => entity === hidden;
    link.inject(onSocket(3, 1, 0, ...netId(hidden.netId)));
    for (const type of [1, 2]) link.inject(onSocket(3, 1, type, ...netId(theirs.netId), 1));
    await sim.tick(2);
    expect([hidden.owner, theirs.owner, room.stats.refusals]).toEqual([null, them, { unknownEntity: 1, notOwner: 2 }]);
  });
});

describe('a client that sends bad edits to a large list', () => {
  it('is not sent the whole list for each, and is exact in the end', async () => {
    const { sim, room, cheat, own, link, body } = await scene();
    for (let i = 0; i < 100_000; i++) own.log.add(i % 256);
    await sim.tick(3);
    link.recording = true;
    const removalPastTheEnd = [2, ...varUInt(200_000 * 4 + 2)];
    for (let tick = 0; tick < 60; tick++) {
      // A packet that does not decode has everything corrected, so it is tried as well.
      link.inject(tick % 2 ? onSocket(...body(crate(own, 1, { log: removalPastTheEnd }))) : onSocket(4, 0));
      await sim.tick();
    }
    const wholeLists = statePackets(link).filter(({ bytes }) => bytes.length > 100_000).length;
    expect(wholeLists).toBeGreaterThan(1);
    expect(wholeLists).toBeLessThanOrEqual(6);
    expect(room.stats.refusals.invalid).toBeGreaterThan(0);

    // Its edits count again once the correction that was held back has gone out.
    await sim.advance(2000);
    cheat.map(Crate.field.log, { pull: (_, log) => log.set(0, 7) });
    await sim.tick(3);
    expect(own.log.get(0)).toBe(7);
  });
});
