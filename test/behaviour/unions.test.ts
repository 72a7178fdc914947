import { archetype, catalog, codec, command, event, field, listOf, ValueError } from 'shapewire';
import { decode, encode } from 'shapewire/testing';
import { describe, expect, it } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';

const { u8, u16, union } = codec;
const variants = { empty: {}, sword: { damage: u8 }, 'magic-wand': { target: codec.entityRef, lit: codec.bool } };
const item = union('kind', variants);

function shapesWith(of) {
  const Chest = archetype('Chest', {
    replicated: 'reliable',
    propagates: 'ownershipBased',
    fields: { held: of, items: listOf(of) },
  });
  const Give = command('Give', { fields: { item: of } });
  const Found = event('Found', { fields: { item: of } });
  return { Chest, Give, Found, game: catalog({ Chest, Give, Found }) };
}

describe('codec.union', () => {
  it('is an index and then a struct', () => {
    expect([...encode(item, { kind: 'empty' })]).toEqual([0]);
    expect([...encode(item, { kind: 'sword', damage: 7 })]).toEqual([1, 7]);
    expect(() => decode(item, Uint8Array.of(3))).toThrow(/index 3/);
    expect(String(union('is', { a: {}, b: { n: u8 } }))).toBe('union(is,{"a":{},"b":{n:u8}})');
  });

  it.each([
    ['no variant', () => union('kind', {})],
    ['a member named like the tag', () => union('kind', { a: { kind: u8 } })],
    ['a tag that is no name', () => union('__proto__', { a: {} })],
  ])('refuses %s', (_, declare) => {
    expect(declare).toThrow(/badCodecArgument/);
  });

  it('says how a variant is written', () => {
    for (const variants of [{ a: u8 }, { a: codec.struct({ n: u8 }) }, { a: null }, [{ n: u8 }]])
      expect(() => union('kind', variants)).toThrow(/codec.union: write the variant "[a0]" as/);
  });

  it('starts as its first variant, keeps only a variant’s own members, and names what does not fit', async () => {
    const { Chest, game } = shapesWith(item);
    const chest = (await simulatedGame(game)).world.create(Chest);
    expect(chest.held).toEqual({ kind: 'empty' });
    chest.held = { kind: 'sword', damage: 3, lit: true };
    expect(() => (chest.held = { kind: 'toString' })).toThrow(/Chest.held.kind takes one of empty, sword, magic-wand/);
    expect(() => (chest.held = { kind: 'sword', damage: 300 })).toThrow(/Chest.held.damage/);
    expect(() => (chest.held = null)).toThrow(ValueError);
    expect(chest.held).toEqual({ kind: 'sword', damage: 3 });
    expect(Object.isFrozen(chest.held)).toBe(true);
  });

  it('travels in fields, collections, owners’ writes and images, with its references', async () => {
    const { Chest, game } = shapesWith(item);
    const { sim, world } = await simulatedGame(game);
    const [owner, other] = [await sim.join(), await sim.join()];
    const target = world.create(Chest);
    const wand = { kind: 'magic-wand', target, lit: true };
    const chest = world.create(Chest, { items: [wand, { kind: 'empty' }] }, { owner: sim.playerOf(owner) });
    await sim.settle();
    owner.world.get(chest.netId).override(Chest.field.held, { kind: 'sword', damage: 9 });
    await sim.settle();
    const seen = other.world.get(chest.netId);
    expect(seen.held).toEqual({ kind: 'sword', damage: 9 });
    expect(seen.items.get(0).target).toBe(other.world.get(target.netId));

    const [targetCopy, copy] = world.restore(JSON.parse(JSON.stringify(world.capture([target, chest]))));
    expect(copy.items.get(0).target).toBe(targetCopy);
    expect(copy.held).toEqual(chest.held);
    world.delete(target);
    await sim.settle();
    for (const { items } of [chest, seen]) expect(items.get(0)).toEqual({ ...wand, target: null });
  });

  it('can be sent in a narrower union of the same variants, and in no other', () => {
    const sentAs = (as) => () =>
      catalog({
        A: archetype('A', {
          replicated: true,
          propagates: 'both',
          fields: { a: field(union('is', { x: { n: u16 }, y: {} })).replicate(as) },
        }),
      });
    expect(sentAs(union('is', { y: {}, x: { n: u8.saturate() } }))).not.toThrow();
    expect(sentAs(union('is', { y: { n: u8 }, x: {} }))).toThrow(/codecMismatch/);
  });

  it('does not restore a variant or a member that is gone', async () => {
    const old = shapesWith(item);
    const { world } = await simulatedGame(old.game);
    const image = world.capture([world.create(old.Chest, { held: { kind: 'sword', damage: 1 } })]);
    const restoreIn = async (now) => (await simulatedGame(shapesWith(union('kind', now)).game)).world.restore(image);
    await expect(restoreIn({ empty: {} })).rejects.toThrow(/Chest.held.*needs migrate/);
    await expect(restoreIn({ sword: {} })).rejects.toThrow(/no member "damage"/);
    expect((await restoreIn({ axe: {}, sword: { damage: u16 } }))[0].held).toEqual({ kind: 'sword', damage: 1 });
  });
});

describe('a client whose union differs', () => {
  async function between(ours, theirs) {
    const [old, now] = [shapesWith(ours), shapesWith(theirs)];
    const { sim, room, world } = await simulatedGame(now.game, {}, { quiet: true });
    return { sim, room, world, old, now, client: await sim.join({ catalog: old.game }) };
  }

  it('reads a variant that it lacks, may write it back, and cannot send one that the server lacks', async () => {
    const theirs = union('kind', { bow: { range: u16 }, sword: { damage: u16 } });
    const { sim, room, world, old, now, client } = await between(item, theirs);
    const [given, refusals] = [[], []];
    room.handle(now.Give, (_, payload) => void given.push(payload.item));
    client.onRefusal(({ code }) => refusals.push(code));
    const chest = world.create(now.Chest, { held: { kind: 'bow', range: 300 } });
    await sim.settle();
    const { held } = client.world.get(chest.netId);
    for (const each of [held, { kind: 'empty' }, { kind: 'sword', damage: 2 }]) client.send(old.Give, { item: each });
    await sim.settle();
    expect(given).toEqual([
      { kind: 'bow', range: 300 },
      { kind: 'sword', damage: 2 },
    ]);
    expect(refusals).toEqual(['unhandled']);
  });

  it.each([
    ['another tag', union('type', variants), /Chest.held is union\(kind/],
    ['another kind of member', union('kind', { sword: { damage: codec.str(4) } }), /Chest.held.sword.damage is u8/],
    ['a member that it would erase', union('kind', { empty: { since: u8 } }), /Chest.held.empty.since is only on/],
  ])('is refused for %s', async (_, theirs, message) => {
    await expect(between(item, theirs)).rejects.toThrow(message);
  });
});
