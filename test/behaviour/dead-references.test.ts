import { archetype, catalog, codec, computed, dictionaryOf, field, listOf } from 'shapewire';
import { seededRandom } from 'shapewire/testing';
import { describe, expect, it } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const Mob = archetype('Mob', {
  ...server,
  fields: {
    target: field(codec.entityRef).indexed(),
    busy: computed(codec.bool, ['target'], (target) => target !== null),
    order: codec.struct({ at: codec.entityRef, from: codec.entityRef }),
    pack: listOf(codec.entityRef, 4096),
    ranks: dictionaryOf(codec.u8, codec.ref('Mob'), 8),
  },
});
const Sign = archetype('Sign', { ...server, static: true, fields: { to: field(codec.entityRef).indexed() } });
const Leash = archetype('Leash', { ...server, propagates: 'ownershipBased', fields: { pet: codec.entityRef } });
const game = catalog({ Mob, Sign, Leash });

describe('a reference to an entity that is deleted', () => {
  it('changes to null for indexes, computed values and listeners, on both ends', async () => {
    const { sim, world } = await simulatedGame(game);
    const [prey, other] = [world.create(Mob), world.create(Mob)];
    const values = { target: prey, order: { at: prey, from: other }, pack: [other, prey], ranks: [[1, prey]] };
    const mob = world.create(Mob, values);
    const client = await sim.join();
    const seen = client.world.get(mob.netId);
    const [onServer, onClient] = [[], []];
    world.onChange(Mob, (_, fields) => onServer.push(...fields));
    client.world.onChange(Mob, (_, fields) => onClient.push(...fields));
    let hunters = [];
    world.onDelete(Mob, (dying) => (hunters = world.lookupAll(Mob.field.target, dying)));

    world.delete(prey);
    expect([hunters, world.lookupAll(Mob.field.target, null)]).toEqual([[mob], [other, mob]]);
    await sim.tick();
    expect(onServer.sort()).toEqual(['order', 'pack', 'ranks', 'target']);
    expect(onClient.sort()).toEqual(['busy', 'order', 'pack', 'ranks', 'target']);
    expect([seen.busy, client.world.lookupAll(Mob.field.target, null).length]).toEqual([false, 2]);
    const cleared = { target: 0, order: { at: 0, from: other.netId }, pack: [other.netId, 0], ranks: [[1, 0]] };
    expect(mob.toJSON()).toMatchObject(cleared);
    expect(seen.toJSON()).toMatchObject(cleared);
  });

  it('is null at once for a search of a list, so that it can be removed by either name', async () => {
    const { world } = await simulatedGame(game);
    const [a, b, c] = [world.create(Mob), world.create(Mob), world.create(Mob)];
    const { pack } = world.create(Mob, { pack: [a, b, c] });
    world.delete(a);
    world.delete(b);
    expect([pack.indexOf(null), pack.remove(a), pack.remove(null), [...pack]]).toEqual([0, true, true, [c]]);
  });

  it('is stored as null when it is written afterwards', async () => {
    const { world } = await simulatedGame(game);
    const prey = world.create(Mob);
    world.delete(prey);
    const mob = world.create(Mob, { target: prey });
    expect([world.lookup(Mob.field.target, null), world.lookup(Mob.field.target, prey)]).toEqual([mob, undefined]);
  });

  it('changes on a static archetype too, and for an owner who wrote it', async () => {
    const { sim, world } = await simulatedGame(game);
    const client = await sim.join();
    const prey = world.create(Mob);
    const sign = world.create(Sign, { to: prey });
    const leash = world.create(Leash, {}, { owner: sim.playerOf(client) });
    await sim.tick();
    client.world.get(leash.netId).override(Leash.field.pet, client.world.get(prey.netId));
    await sim.tick(2);
    world.delete(prey);
    await sim.settle();
    expect(world.lookup(Sign.field.to, null)).toBe(sign);
    expect(client.world.lookup(Sign.field.to, null)?.netId).toBe(sign.netId);
    expect([leash.toJSON().pet, client.world.get(leash.netId).toJSON().pet]).toEqual([0, 0]);
  });

  it.each([1, 2, 3])('is never left behind by random writes and deletions (seed %i)', async (seed) => {
    const { sim, world } = await simulatedGame(game);
    await sim.join();
    const random = seededRandom(seed);
    const pick = (items) => items[Math.floor(random() * items.length)];
    const mobs = Array.from({ length: 12 }, () => world.create(Mob));
    for (let step = 0; step < 600; step++) {
      const [mob, other] = [pick(mobs), pick(mobs)];
      pick([
        () => (mob.target = other),
        () => (mob.order = { at: other, from: pick(mobs) }),
        () => mob.pack.insert(0, other),
        () => mob.pack.count > 0 && mob.pack.set(0, other),
        () => mob.pack.count > 0 && mob.pack.removeAt(mob.pack.count - 1),
        () => mob.ranks.set(step % 4, other),
        () => (step % 3 ? mob.ranks.remove(step % 4) : mob.pack.clear()),
        () => {
          world.delete(mob);
          mobs[mobs.indexOf(mob)] = world.create(Mob, { target: other, pack: [other, mob] });
        },
      ])();
      if (step % 10 !== 0) continue;
      await sim.tick();
      for (const { target, order, pack, ranks } of mobs.map((each) => each.toJSON())) {
        const named = [target, order.at, order.from, ...pack, ...ranks.map(([, netId]) => netId)];
        expect(named.filter((netId) => netId !== 0 && !world.get(netId))).toEqual([]);
      }
    }
    await sim.settle();
  });
});
