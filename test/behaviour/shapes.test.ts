import { archetype, catalog, codec, dictionaryOf, field, listOf, local, MainCharacter, mixin, Player } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const Health = mixin('Health', { ...server, fields: { health: field(codec.u8).default(100) } });
const Label = mixin('Label', { ...server, fields: { label: field(codec.str(16)).indexed() } });
const Creature = archetype('Creature', {
  ...server,
  includes: [Health, Label],
  fields: {
    at: codec.vec2(1, 16),
    mood: field(codec.enum(['calm', 'wild'])).indexed(),
    target: field(codec.entityRef).indexed(),
  },
});
const Boss = archetype('Boss', { base: Creature, includes: [Health], propagates: 'both', fields: { phase: codec.u8 } });
const Door = archetype('Door', { replicated: true, includes: [[Health, 'lock'], Label] });
const Marker = archetype('Marker', { replicated: true });
const Curse = mixin('Curse', { ...server, extends: [[Creature, 'curse'], Player], fields: { turns: codec.u8 } });
const Notes = mixin('Notes', {
  extends: [Creature, MainCharacter],
  fields: {
    seen: local(() => []),
    sprite: local(),
    frame: field(codec.u8).default(3).indexed(),
    drift: codec.vector2(codec.f64),
  },
});
const Spark = archetype('Spark', { includes: [Health], fields: { colour: local(() => 'red') } });
const game = catalog({ Boss, Door, Marker, Curse, Notes, Spark });

async function start(of = game, options = {}) {
  const made = await simulatedGame(of, options, { quiet: true });
  const client = await made.sim.join({ recording: true });
  return { ...made, client, seen: (entity) => client.world.get(entity.netId) };
}
const bytesOf = (sim, client) => sim.link(client).received.reduce((sum, { bytes }) => sum + bytes.length, 0);
const kinds = (query) => [...query].map((entity) => entity.archetype.name).sort();

describe('an archetype', () => {
  it('has the fields of its base, its mixins and those that extend it, under their prefixes', async () => {
    const { sim, world, seen, client } = await start();
    const boss = world.create(Boss, { phase: 2, curseTurns: 3, label: 'b' });
    const door = world.create(Door, { lockHealth: 7 });
    sim.playerOf(client).turns = 9;
    await sim.tick();
    expect(seen(boss).toJSON()).toEqual({
      ...{ netId: boss.netId, at: { x: 0, y: 0 }, mood: 'calm', target: 0 },
      ...{ health: 100, label: 'b', curseTurns: 3, phase: 2 },
    });
    expect(seen(door).toJSON()).toEqual({ netId: door.netId, lockHealth: 7, label: '' });
    expect(client.player.turns).toBe(9);
    for (const handle of [boss, seen(boss)]) {
      expect([Boss, Creature, Health, Curse, Notes, Door].map((shape) => handle.is(shape))).toEqual([
        true,
        true,
        true,
        true,
        true,
        false,
      ]);
      expect(handle.archetype).toBe(Boss);
    }
  });

  it('is not changed by a mixin that extends it in another catalog', async () => {
    const { world } = await start(catalog({ Creature }));
    expect(() => world.create(Creature, { curseTurns: 1 })).toThrow('Creature has no field "curseTurns"');
  });

  it('may have no fields, and still sends the entity and its owner', async () => {
    const { sim, world, seen, client } = await start();
    const marker = world.create(Marker, {}, { owner: sim.playerOf(client) });
    await sim.tick();
    expect(seen(marker).owner).toBe(client.player);
    world.delete(marker);
    await sim.tick();
    expect(client.world.query(Marker).count).toBe(0);
  });

  it.for(['reliable', 'unreliable'])('may have 150 %s fields, each tracked by itself', async (replicated) => {
    const choices = [
      [codec.u16, (n) => n],
      [codec.bool, (n) => n % 2 === 1],
      [codec.vec3(1, 16), (n) => ({ x: n, y: 0, z: -n })],
      [codec.str(4), String],
      [field(codec.u16).owner(), (n) => n],
    ];
    const names = Array.from({ length: 150 }, (_, i) => `f${i}`);
    const Wide = archetype('Wide', {
      ...server,
      replicated,
      fields: Object.fromEntries(names.map((name, i) => [name, choices[i % 5][0]])),
    });
    const { sim, world, seen, client } = await start(catalog({ Wide }));
    const wide = world.create(Wide, {}, { owner: sim.playerOf(client) });
    await sim.tick();
    const heard = [];
    client.world.onChange(Wide, (_, fields) => heard.push(...fields));
    for (const [i, name] of names.entries()) {
      wide[name] = choices[i % 5][1](2 * i + 1);
      await sim.tick();
      expect(seen(wide)[name]).toEqual(choices[i % 5][1](2 * i + 1));
    }
    expect(heard).toEqual(names);
    await sim.join();
    await sim.settle();
  });

  it('gives each entity its own copy of each default', async () => {
    const Kit = archetype('Kit', {
      ...server,
      fields: {
        at: field(codec.vec2(1, 8)).default({ x: 1, y: 2 }),
        items: listOf(codec.u8).default([1]),
        prices: dictionaryOf(codec.str(4), codec.u8).default([['axe', 4]]),
        turn: codec.quat3,
        pair: codec.list(codec.struct({ a: codec.enum(['x', 'y']), b: codec.entityRef }), 1, 2),
        maybe: field(codec.nullable(codec.u8)).default(4),
      },
    });
    const { sim, world, seen } = await start(catalog({ Kit }));
    const first = world.create(Kit, { maybe: null });
    first.at.x = 9;
    first.items.add(2);
    first.prices.clear();
    const second = world.create(Kit);
    await sim.tick();
    for (const kit of [second, seen(second)]) {
      expect([{ ...kit.at }, [...kit.items], [...kit.prices], kit.maybe]).toEqual([
        { x: 1, y: 2 },
        [1],
        [['axe', 4]],
        4,
      ]);
      expect([{ ...kit.turn }, kit.pair]).toEqual([{ x: 0, y: 0, z: 0, w: 1 }, [{ a: 'x', b: null }]]);
    }
    expect(seen(first).maybe).toBe(null);
  });
});

describe('a static archetype', () => {
  const Wall = archetype('Wall', {
    ...server,
    static: true,
    fields: { at: field(codec.pos2).motion(), size: codec.f32, marks: listOf(codec.u8), code: field(codec.u8).owner() },
  });
  const Tower = archetype('Tower', { base: Wall });
  const Moss = mixin('Moss', { extends: [Wall], fields: { moss: codec.u8 } });
  const walls = catalog({ Tower, Moss });

  it('is sent as it comes into view, and refuses every later write but a local one', async () => {
    const { sim, world, seen } = await start(walls, { grid: { min: -128, max: 128 } });
    const tower = world.create(Tower, { at: { x: 1, y: 2 }, size: 3, marks: [4], code: 5 });
    await sim.tick();
    for (const write of [() => (tower.size = 1), () => tower.at.x++, () => tower.marks.add(1)]) {
      expect(write).toThrow(/^Wall\.\w+ cannot change: Tower is static/);
    }
    tower.moss = 1;
    await sim.tick(10);
    expect(seen(tower).toJSON()).toMatchObject({ at: { x: 1, y: 2 }, size: 3, marks: [4], code: undefined });
  });
});

describe('a local shape', () => {
  it('is kept by each end for itself, and costs no bytes', async () => {
    const { sim, world, seen, client } = await start();
    const [creature, other] = [world.create(Creature, { frame: 8 }), world.create(Creature)];
    await sim.tick(2);
    const idle = bytesOf(sim, client);
    const sprite = new Map();
    Object.assign(creature, { sprite, frame: 9 });
    creature.seen.push('server');
    world.create(Spark, { health: 1 });
    const copy = seen(creature);
    expect([copy.sprite, copy.frame, copy.seen]).toEqual([null, 3, []]);
    copy.seen.push('client');
    copy.drift.x = 0.001;
    await sim.tick();
    expect(bytesOf(sim, client)).toBe(idle);
    expect(creature.sprite).toBe(sprite);
    expect([creature.seen, copy.seen, other.seen, seen(other).seen]).toEqual([['server'], ['client'], [], []]);
    expect([creature.drift.x, copy.drift.x]).toEqual([0, 0.001]);
    expect(() => (copy.frame = 256)).toThrow('Notes.frame');
    expect(client.world.query(Spark).count).toBe(0);
  });

  it('makes entities on a client, with even a replicated mixin writable', async () => {
    const { sim, world, client } = await start();
    const spark = client.world.create(Spark, { colour: 'blue' });
    spark.health--;
    await sim.tick(2);
    expect([spark.colour, spark.health, world.query(Spark).count]).toEqual(['blue', 99, 0]);
    expect(kinds(client.world.query(Health))).toEqual(['Spark']);
    await client.world.delete(spark);
    expect(spark.exists).toBe(false);
  });

  it('does not hand its values on to the next entity in the same slot', async () => {
    const { sim, world, seen } = await start();
    const first = world.create(Creature, { sprite: 'first' });
    await sim.tick();
    seen(first).sprite = 'drawn';
    world.delete(first);
    await sim.tick(2);
    const second = world.create(Creature);
    await sim.tick();
    expect([second.sprite, seen(second).sprite]).toEqual([null, null]);
  });
});

describe('a query', () => {
  it('finds what has all of its shapes, on both ends, and stays live', async () => {
    const { sim, world, client } = await start();
    const queries = [world, client.world].map((each) => [
      each.query(Health),
      each.query(Creature),
      each.query(Label, Curse),
      each.query(Boss, Door),
    ]);
    for (const each of [Creature, Boss, Door, Marker]) world.create(each);
    await sim.tick();
    for (const each of queries) {
      expect(each.map(kinds)).toEqual([['Boss', 'Creature', 'Door'], ['Boss', 'Creature'], ['Boss', 'Creature'], []]);
      expect([each[0].count, each[3].first()]).toEqual([3, undefined]);
    }
  });

  it('skips what its loop deletes and does not visit what its loop creates', async () => {
    const { sim, world } = await start();
    const made = Array.from({ length: 100 }, (_, health) => world.create(Creature, { health }));
    const visited = [];
    for (const creature of world.query(Health)) {
      visited.push(creature.health);
      world.delete(made[creature.health + 1]);
      world.delete(creature);
      for (const each of [Creature, Boss, Door]) world.create(each);
      if (visited.length % 10 === 0) await sim.tick();
    }
    expect(visited).toEqual(Array.from({ length: 50 }, (_, i) => i * 2));
    expect(world.query(Health).count).toBe(150);
    await sim.settle();
  });
});

describe('lookup', () => {
  it('follows writes, creations and deletions across archetypes, on both ends', async () => {
    const { sim, world, seen, client } = await start();
    const [door, boss] = [world.create(Door, { label: 'a' }), world.create(Boss, { label: 'b' })];
    const holders = async (token, value, onClient = value) => {
      await sim.tick();
      const ids = world.lookupAll(token, value).map(({ netId }) => netId);
      expect(
        client.world
          .lookupAll(token, onClient)
          .map(({ netId }) => netId)
          .sort(),
      ).toEqual([...ids].sort());
      return ids;
    };
    expect(await holders(Label.field.label, 'a')).toEqual([door.netId]);
    Object.assign(boss, { label: 'a', mood: 'wild', target: door });
    expect(await holders(Label.field.label, 'a')).toEqual([door.netId, boss.netId]);
    expect(await holders(Label.field.label, 'b')).toEqual([]);
    expect(await holders(Creature.field.mood, 'wild')).toEqual([boss.netId]);
    expect(await holders(Creature.field.target, door, seen(door))).toEqual([boss.netId]);
    expect(await holders(Notes.field.frame, 3)).toHaveLength(2);
    world.delete(door);
    expect(world.lookup(Label.field.label, 'a')).toBe(boss);
    expect(await holders(Label.field.label, 'a')).toEqual([boss.netId]);
    expect(world.lookup(Player.field.sessionId, client.sessionId)).toBe(sim.playerOf(client));
    seen(boss).frame = 4;
    expect(client.world.lookup(Notes.field.frame, 4)).toBe(seen(boss));
  });
});

describe('events', () => {
  it('tell both ends of each creation, change and deletion, once', async () => {
    const { sim, world, client } = await start();
    const [here, there] = [[], []];
    world.onCreate(Label, ({ label }) => here.push(`+${label}`));
    world.onChange(Label, (_, fields) => here.push([...fields].sort()));
    world.onDelete(Label, ({ label, health }) => here.push(`-${label}${health}`));
    client.world.onEnter(Label, ({ label }) => there.push(`+${label}`));
    client.world.onChange(Label, (_, fields) => there.push([...fields].sort()));
    client.world.onLeave(Label, ({ label, health }) => there.push(`-${label}${health}`));
    const boss = world.create(Boss, { label: 'b' });
    await sim.tick();
    boss.health = 1;
    boss.health = 2;
    boss.at.y = 3;
    boss.label = 'b';
    await sim.tick(2);
    world.delete(boss);
    await sim.tick();
    expect(here).toEqual(['+b', ['at', 'health'], '-b2']);
    expect(there).toEqual(here);
  });

  it('stop when unsubscribed, and one listener that throws stops no other', async () => {
    const { sim, room, world } = await start();
    let heard = 0;
    world.onCreate(Marker, () => expect.fail('broken'));
    const stop = world.onCreate(Marker, () => heard++);
    world.create(Marker);
    stop();
    world.create(Marker);
    await sim.tick();
    expect([heard, room.stats.errors]).toEqual([1, 2]);
  });

  it('may create and delete from inside a listener', async () => {
    const { sim, world, client } = await start();
    world.onDelete(Creature, (creature) => {
      if (creature.target) world.delete(creature.target);
      world.create(Door, { label: creature.label });
    });
    world.onCreate(Marker, (marker) => world.delete(marker));
    const [a, b] = ['a', 'b'].map((label) => world.create(Creature, { label }));
    [a.target, b.target] = [b, a];
    await sim.tick();
    world.delete(a);
    expect(world.create(Marker).exists).toBe(false);
    await sim.tick();
    expect([...client.world.query(Label)].map(({ label }) => label).sort()).toEqual(['a', 'b']);
    expect(kinds(client.world.query(Label))).toEqual(['Door', 'Door']);
    sim.assertConverged();
  });
});

describe('a handle', () => {
  it('to a deleted entity says so, throws on use, and never reads the one that took its slot', async () => {
    const { sim, world, seen } = await start();
    const dead = world.create(Creature, { at: { x: 1, y: 1 } });
    const watcher = world.create(Creature, { target: dead });
    await sim.tick();
    const [copy, { at }] = [seen(dead), dead];
    world.delete(dead);
    await sim.tick(2);
    const heir = world.create(Creature, { at: { x: 2, y: 2 } });
    await sim.tick();
    expect(heir.netId).not.toBe(dead.netId);
    expect([dead.exists, copy.exists, world.get(dead.netId), seen(dead)]).toEqual([false, false, undefined, undefined]);
    expect([watcher.target, seen(watcher).target]).toEqual([null, null]);
    const uses = [
      () => dead.health,
      () => (dead.health = 1),
      () => at.x,
      () => (at.x = 5),
      () => dead.owner,
      () => world.delete(dead),
      () => copy.health,
      () => copy.sprite,
    ];
    for (const use of uses) expect(use).toThrow(/This Creature was deleted/);
    expect({ ...heir.at }).toEqual({ x: 2, y: 2 });
  });

  it('gives a live view of a vector, which tracks each axis and is copied when assigned', async () => {
    const { sim, world, seen } = await start();
    const [a, b] = [world.create(Creature), world.create(Creature)];
    const { at } = a;
    for (let i = 0; i < 1000; i++) world.create(Creature);
    await sim.tick();
    const drawn = seen(a).at;
    at.x = 5;
    b.at = a.at;
    a.at = { x: a.at.x + 1, y: 7 };
    await sim.tick();
    expect([{ ...at }, seen(a).at, seen(b).at]).toEqual([
      { x: 6, y: 7 },
      { x: 6, y: 7 },
      { x: 5, y: 0 },
    ]);
    expect([JSON.stringify(at), structuredClone({ ...drawn })]).toEqual(['{"x":6,"y":7}', { x: 0, y: 0 }]);
  });

  it('of one room is refused by another', async () => {
    const [one, other] = [await start(), await start()];
    const stranger = other.world.create(Creature);
    expect(() => one.world.create(Creature, { target: stranger })).toThrow('an entity of this room');
    expect(() => one.world.delete(stranger)).toThrow('an entity of this room');
  });
});
