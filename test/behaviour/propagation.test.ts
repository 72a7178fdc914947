import { archetype, catalog, codec, field, listOf, MainCharacter, mixin } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';

const EVERY = ['owner', 'other', 'serverOwned'];
/** `other` is a client when another owns the entity, and `serverOwned` is a client when the server does. */
const TABLE = {
  toEcsOnly: { pull: EVERY, push: [], override: [], accepted: ['owner'] },
  toGameOnly: { pull: [], push: EVERY, override: EVERY, accepted: ['owner'] },
  both: { pull: EVERY, push: EVERY, override: EVERY, accepted: ['owner'] },
  ownershipBased: { pull: ['owner'], push: ['other', 'serverOwned'], override: ['owner'], accepted: ['owner'] },
  serverAuthoritative: { pull: [], push: ['owner', 'serverOwned'], override: ['owner'], accepted: [] },
};

async function scene(propagates, role, replicated = 'reliable') {
  const Lamp = archetype('Lamp', { replicated, propagates, fields: { glow: codec.u8 } });
  const { sim, room, world } = await simulatedGame(catalog({ Lamp }));
  const [client, neighbour, witness] = [await sim.join({ latency: 40 }), await sim.join(), await sim.join()];
  const owner = { owner: sim.playerOf(client), other: sim.playerOf(neighbour), serverOwned: null }[role];
  const lamp = world.create(Lamp, { glow: 1 }, { owner });
  await sim.tick(3);
  const [seen, witnessed] = [client, witness].map((each) => each.world.get(lamp.netId));
  return { sim, room, client, Lamp, lamp, seen, witnessed };
}

const cells = Object.keys(TABLE).flatMap((propagates) =>
  EVERY.flatMap((role) => ['reliable', 'unreliable'].map((delivery) => [propagates, role, delivery])),
);

describe.each(cells)('%s, as %s, %s', (propagates, role, delivery) => {
  const may = (column) => TABLE[propagates][column].includes(role);

  it('pulls as the table says, and sends only what the server accepts', async () => {
    const { sim, room, client, Lamp, lamp, seen, witnessed } = await scene(propagates, role, delivery);
    let pulls = 0;
    client.map(Lamp.field.glow, { pull: () => ++pulls && 7 });
    await sim.tick(10);
    const shared = may('pull') && may('accepted') ? 7 : 1;
    expect([pulls > 0, seen.glow, lamp.glow, witnessed.glow]).toEqual([
      may('pull'),
      may('pull') ? 7 : 1,
      shared,
      shared,
    ]);
    expect(room.stats.refusals).toEqual({});
  });

  it('pushes as the table says, and the server may always write', async () => {
    const { sim, client, Lamp, lamp, seen, witnessed } = await scene(propagates, role, delivery);
    const pushed = [];
    client.map(Lamp.field.glow, { push: (_, glow) => pushed.push(glow) });
    await sim.tick(2);
    lamp.glow = 9;
    await sim.tick(10);
    expect([seen.glow, witnessed.glow]).toEqual([9, 9]);
    // An owner that is pulled is still told of what it did not write itself.
    const told = may('push') || (propagates === 'ownershipBased' && role === 'owner');
    expect([...new Set(pushed)]).toEqual(told ? [1, 9] : []);
    pushed.length = 0;
    await sim.tick(2);
    expect(pushed.length > 0).toBe(may('push') && !may('pull'));
  });

  it('overrides as the table says, until the next replicated value', async () => {
    const { sim, room, Lamp, lamp, seen, witnessed } = await scene(propagates, role, delivery);
    expect(seen.override(Lamp.field.glow, 5)).toBe(may('override'));
    expect(seen.glow).toBe(may('override') ? 5 : 1);
    await sim.tick(10);
    const shared = may('override') && may('accepted') ? 5 : 1;
    expect([seen.glow, lamp.glow, witnessed.glow]).toEqual([may('override') ? 5 : 1, shared, shared]);
    expect(sim.logs.filter(({ msg }) => msg.includes('override(Lamp.glow)'))).toHaveLength(may('override') ? 0 : 1);
    expect(room.stats.refusals).toEqual({});
    lamp.glow = 6;
    await sim.tick(3);
    expect([seen.glow, witnessed.glow]).toEqual([6, 6]);
  });
});

describe('override', () => {
  const Emote = mixin('Emote', {
    extends: [[MainCharacter, 'emote']],
    replicated: 'reliable',
    propagates: 'both',
    fields: { id: codec.u8, heat: codec.f16, secret: field(codec.u8).owner(), past: listOf(codec.u8, 4) },
  });
  const game = catalog({ Emote });

  it('reaches a field under its prefix, and tells listeners at once', async () => {
    const { sim } = await simulatedGame(game);
    const client = await sim.join();
    const changes = [];
    client.world.onChange(Emote, (_, fields) => changes.push(...fields));
    client.character.override(Emote.field.id, 3);
    expect([client.character.emoteId, changes]).toEqual([3, ['emoteId']]);
    await sim.tick(3);
    expect([sim.playerOf(client).character.emoteId, changes]).toEqual([3, ['emoteId']]);
  });

  it('is the only way: a client has no setter, and a collection no override', async () => {
    const { sim } = await simulatedGame(game);
    const { character } = await sim.join();
    expect(() => Object.assign(character, { emoteId: 1 })).toThrow(
      expect.objectContaining({ code: 'clientAssignment' }),
    );
    expect(() => character.emotePast.add(1)).toThrow(expect.objectContaining({ code: 'collectionOutsideMapping' }));
    expect(character.override(Emote.field.past, [1])).toBe(false);
    expect(character.emotePast.count).toBe(0);
  });

  it('throws for a value that the server would refuse, and sends nothing', async () => {
    const { sim, room } = await simulatedGame(game);
    const { character } = await sim.join();
    expect(() => character.override(Emote.field.id, 256)).toThrow(/emoteId takes an integer/);
    for (const heat of [NaN, Infinity])
      expect(() => character.override(Emote.field.heat, heat)).toThrow(/emoteHeat takes finite/);
    await sim.tick(3);
    expect([character.emoteId, character.emoteHeat, room.stats.refusals]).toEqual([0, 0, {}]);
  });

  it('does not reach an owner-only field of another player', async () => {
    const { sim } = await simulatedGame(game);
    const [a, b] = [await sim.join(), await sim.join()];
    const theirs = b.world.get(a.character.netId);
    expect([theirs.override(Emote.field.secret, 1), theirs.emoteSecret]).toEqual([false, undefined]);
  });
});
