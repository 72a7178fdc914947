import {
  archetype,
  catalog,
  codec,
  command,
  dictionaryOf,
  field,
  input,
  listOf,
  MainCharacter,
  mixin,
} from 'shapewire';
import { describe, expect, it } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';

const byOwner = { replicated: 'reliable', propagates: 'ownershipBased' } as const;
const Marks = mixin('Marks', {
  fields: {
    marked: field(codec.entityRef).indexed(),
    note: field(codec.nullable(codec.u8)).default(3),
    pair: codec.struct({ first: codec.entityRef, weight: codec.u8 }),
  },
});
const Drone = archetype('Drone', {
  ...byOwner,
  includes: [Marks],
  clientCreates: 8,
  fields: {
    target: field(codec.entityRef).indexed(),
    parent: field(codec.entityRef).onEnter().indexed(),
    escorts: listOf(codec.entityRef),
    posts: dictionaryOf(codec.u8, codec.struct({ guard: codec.entityRef })),
    charge: field(codec.nullable(codec.u8)).default(5),
    route: field(listOf(codec.u8)).default([1, 2]),
    score: field(codec.u32.saturate()).bigint().default(7n),
    code: field(codec.u8).owner().indexed(),
  },
});
const Lock = mixin('Lock', {
  ...byOwner,
  propagates: 'serverAuthoritative',
  extends: [MainCharacter],
  fields: { locks: codec.u16 },
});
const Aim = input('Aim', {
  fields: { at: codec.entityRef },
  predicts: [Lock.field.locks],
  step: (state, { at }) => void (state.locks += at ? 1 : 0),
});
const Order = command('Order', { fields: { drone: codec.entityRef } });
const game = catalog({ Drone, Lock, Aim, Order });
const { target, parent, escorts, posts, code } = Drone.field;
const { marked } = Marks.field;

async function scene() {
  const { sim, room, world } = await simulatedGame(game);
  const client = await sim.join({ latency: 200 });
  await sim.tick(10);
  client.onRefusal(() => {});
  const changes = [];
  client.world.onChange(Drone, (_, fields) => changes.push(...fields));
  const confirmed = async (values?) => {
    const drone = client.world.create(Drone, values);
    await client.world.confirmed(drone);
    return drone;
  };
  /** Edits a collection once, as a game does in a mapping. */
  const edit = (drone, token, change) => {
    const stop = client.map(token, { pull: (each, collection) => void (each === drone && change(collection)) });
    client.update();
    client.update();
    stop();
  };
  const holding = (token, value) => client.world.lookupAll(token, value).map(({ netId }) => netId);
  return { sim, room, world, client, changes, confirmed, edit, holding };
}

describe('the first values of an entity that a client creates', () => {
  it('are the defaults that the server gives it', async () => {
    const { world, client, changes } = await scene();
    const drone = client.world.create(Drone);
    const { netId: _, ...first } = drone.toJSON();
    expect(first).toMatchObject({ charge: 5, route: [1, 2], score: 7, target: 0 });
    await client.world.confirmed(drone);
    expect(drone.toJSON()).toMatchObject(first);
    expect([world.get(drone.netId).score, drone.note, changes.includes('route')]).toEqual([7n, 3, false]);
  });

  it('keep a null that was given in place of a default', async () => {
    const { world, client } = await scene();
    const drone = client.world.create(Drone, { charge: null, note: null });
    expect([drone.charge, drone.note]).toEqual([null, null]);
    await client.world.confirmed(drone);
    expect([drone.charge, drone.note, world.get(drone.netId).charge]).toEqual([null, null, null]);
  });

  it.each(['score', 'route'])('take no null for %s, which cannot hold one', async (name) => {
    const { client } = await scene();
    expect(() => client.world.create(Drone, { [name]: null })).toThrow(`Drone.${name} takes`);
    expect(client.world.query(Drone).count).toBe(0);
  });
});

describe('a reference to an entity that is not yet confirmed', () => {
  it('holds in overrides, collections, local fields and indexes, on every tick', async () => {
    const { sim, room, world, client, confirmed, edit } = await scene();
    const holder = await confirmed();
    const drone = client.world.create(Drone);
    // Half a round trip later, so that the confirmation comes before anything that the server says of these.
    await sim.advance(100);
    holder.override(target, drone);
    Object.assign(holder, { marked: drone, pair: { first: drone, weight: 2 } });
    edit(holder, escorts, (list) => list.count === 0 && list.add(drone));
    edit(holder, posts, (dictionary) => dictionary.set(4, { guard: drone }));
    for (let tick = 0; tick < 12; tick++) {
      const read = [holder.target, holder.marked, holder.pair.first, holder.escorts.get(0), holder.posts.get(4).guard];
      expect(read.map((each) => each === drone)).toEqual(Array(5).fill(true));
      const found = [target, marked].map((token) => client.world.lookup(token, drone) === holder);
      expect([...found, holder.escorts.contains(drone)]).toEqual([true, true, true]);
      await sim.tick();
    }
    expect(holder.toJSON()).toMatchObject({ target: drone.netId, marked: drone.netId, escorts: [drone.netId] });
    const onServer = world.get(holder.netId);
    const held = [onServer.target, onServer.escorts.get(0), onServer.posts.get(4).guard];
    expect([held.map(({ netId }) => netId), room.stats.refusals]).toEqual([Array(3).fill(drone.netId), {}]);
    await sim.settle();
  });

  it('gives way to what its creator writes next', async () => {
    const { sim, world, client } = await scene();
    const lead = client.world.create(Drone);
    const wing = client.world.create(Drone, { target: lead });
    await sim.advance(120);
    wing.override(target, null);
    for (let tick = 0; tick < 12; tick++, await sim.tick()) expect(wing.target).toBeNull();
    expect(world.get(wing.netId).target).toBeNull();
    await sim.settle();
  });

  it('costs the edits that follow it nothing', async () => {
    const { sim, world, client, confirmed, edit } = await scene();
    const holder = await confirmed();
    const drone = client.world.create(Drone);
    for (const each of [drone, holder, drone]) {
      const { count } = holder.escorts;
      edit(holder, escorts, (list) => list.count === count && list.add(each));
      await sim.advance(60);
    }
    await sim.tick(10);
    expect([...world.get(holder.netId).escorts].map(({ netId }) => netId)).toEqual(
      [drone, holder, drone].map(({ netId }) => netId),
    );
    await sim.settle();
  });

  it('holds when the room takes the entity before its creator has heard of it', async () => {
    const { sim, world, client, confirmed } = await scene();
    const holder = await confirmed();
    world.onChange(Drone, ({ target }) => target && world.transfer(target, null));
    holder.override(target, client.world.create(Drone));
    client.update();
    await sim.tick(10);
    expect(holder.target.netId).toBe(world.get(holder.netId).target.netId);
    await sim.settle();
  });

  it('reaches the server in commands and inputs that are still on their way', async () => {
    const { sim, room, client } = await scene();
    const ordered = [];
    room.handle(Order, (_, { drone }) => void ordered.push(drone.netId));
    const drone = client.world.create(Drone);
    for (let tick = 0; tick < 10; tick++, await sim.tick()) {
      client.send(Order, { drone });
      client.predict(Aim).update({ at: drone });
    }
    await sim.tick(20);
    expect([ordered, room.stats.refusals]).toEqual([Array(10).fill(drone.netId), {}]);
    expect(client.character.locks).toBe(client.predict(Aim).state.locks);
  });

  it('changes to null when the room refuses it', async () => {
    const { room, client, changes, confirmed, holding } = await scene();
    const holder = await confirmed();
    room.onCreateRequest = () => false;
    const drone = client.world.create(Drone);
    holder.marked = drone;
    expect(holding(marked, null)).toEqual([drone.netId]);
    changes.length = 0;
    await expect(client.world.confirmed(drone)).rejects.toMatchObject({ code: 'denied' });
    expect([holder.marked, changes, holding(marked, null), holding(marked, drone)]).toEqual([
      null,
      ['marked'],
      [holder.netId],
      [],
    ]);
  });
});

describe('a reference on a client', () => {
  it('changes to null in local and onEnter fields when its entity is deleted, after the leave', async () => {
    const { sim, world, client, holding } = await scene();
    const mother = world.create(Drone);
    const child = world.create(Drone, { parent: mother });
    await sim.tick(5);
    const [seenMother, seenChild] = [mother, child].map(({ netId }) => client.world.get(netId));
    seenChild.marked = seenMother;
    const heard = [];
    const state = () => [
      seenChild.parent === null,
      holding(parent, null).includes(child.netId),
      holding(marked, seenMother),
    ];
    client.world.onLeave(Drone, () => heard.push(['leave', ...state()]));
    client.world.onChange(Drone, (_, fields) => heard.push([fields.toSorted(), ...state()]));
    world.delete(mother);
    await sim.tick(5);
    expect(heard).toEqual([
      ['leave', false, false, [child.netId]],
      [['marked', 'parent'], true, true, []],
    ]);
  });

  it('changes as its entity goes out of view and comes back', async () => {
    const { sim, world, client, changes, holding } = await scene();
    const prey = world.create(Drone);
    const hunter = world.create(Drone, { target: prey, escorts: [prey] });
    const den = world.createArea('den');
    await sim.tick(5);
    const seen = client.world.get(hunter.netId);
    const edits = [];
    seen.escorts.onChange(({ op, key, value }) => edits.push([op, key, value?.netId ?? null]));
    expect(holding(target, null)).toEqual([prey.netId]);

    world.move(prey, den);
    await sim.tick(5);
    expect([seen.target, changes.splice(0).sort(), holding(target, null)]).toEqual([
      null,
      ['escorts', 'target'],
      [hunter.netId],
    ]);

    world.move(prey, null);
    await sim.tick(5);
    expect([seen.target.netId, changes.sort()]).toEqual([prey.netId, ['escorts', 'target']]);
    expect([holding(target, null), holding(target, seen.target)]).toEqual([[prey.netId], [hunter.netId]]);
    expect(edits).toEqual([
      ['set', 0, null],
      ['set', 0, prey.netId],
    ]);
  });

  it('is told once when it is written on the tick that its entity enters', async () => {
    const { sim, world, client, changes } = await scene();
    const hunter = world.create(Drone);
    await sim.tick(5);
    const edits = [];
    client.world.get(hunter.netId).escorts.onChange(({ op }) => edits.push(op));
    hunter.target = world.create(Drone);
    hunter.escorts.add(hunter.target);
    await sim.tick(5);
    expect([changes.sort(), edits]).toEqual([['escorts', 'target'], ['insert']]);
  });

  it('is pushed to a mapping when its entity comes into view, and is not cleared by the next pull', async () => {
    const { sim, world, client } = await scene();
    const prey = world.create(Drone, {}, { scope: world.createArea('den') });
    const hunter = world.create(Drone, { target: prey }, { owner: sim.playerOf(client) });
    const targets = new Map();
    client.map(target, { pull: (drone) => targets.get(drone), push: (drone, value) => targets.set(drone, value) });
    await sim.tick(5);
    world.move(prey, null);
    await sim.tick(10);
    expect([targets.get(client.world.get(hunter.netId))?.netId, hunter.target === prey]).toEqual([prey.netId, true]);
  });
});

it('finds no entity by an owner-only field that the client has lost', async () => {
  const { sim, world, client, holding } = await scene();
  const drone = world.create(Drone, { code: 9 }, { owner: sim.playerOf(client) });
  await sim.tick(5);
  expect(holding(code, 9)).toEqual([drone.netId]);
  world.transfer(drone, null);
  await sim.tick(5);
  expect([holding(code, 9), holding(code, undefined)]).toEqual([[], []]);
});
