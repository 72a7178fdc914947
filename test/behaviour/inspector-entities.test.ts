import { archetype, catalog, codec, dictionaryOf, field, listOf, local, MainCharacter, mixin, Player } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { describe, expect, it, onTestFinished } from 'vitest';
import { byName, inspectedServer } from '../support/inspecting.ts';
import { eventually } from '../support/live.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const Named = mixin('Named', { ...server, extends: [Player], fields: { nickname: codec.str(64) } });
const Place = mixin('Place', { ...server, extends: [MainCharacter], fields: { at: field(codec.pos2).position() } });
const Rock = archetype('Rock', { ...server, includes: [Place], fields: { weight: codec.varUInt } });
const Chest = archetype('Chest', {
  ...server,
  fields: {
    code: field(codec.u16).notSent(),
    gold: field(codec.u16).owner(),
    guard: codec.entityRef,
    loot: listOf(codec.u8, 100_000),
    prices: dictionaryOf(codec.str(8), codec.u8),
  },
});
const Note = archetype('Note', { fields: { held: local<unknown>() } });
const Beast = archetype('Beast', {
  ...server,
  fields: {
    health: codec.f64,
    maxHealth: codec.u16,
    story: codec.str(2000),
    mood: codec.enum(['calm', 'calmer']),
    tame: codec.bool,
    gear: codec.struct({ kind: codec.str(16), wear: codec.f64 }),
  },
});
const Spy = archetype('Spy', {
  ...server,
  fields: {
    code: field(codec.u16).notSent(),
    gold: field(codec.u16).owner(),
    plan: field(codec.str(16)).team(),
    at: field(codec.pos2).motion(),
    nerve: codec.unorm(8),
    facing: field(codec.angle(16)).motion(),
    beat: codec.u32,
    drift: field(codec.f64).threshold(0.5),
    mood: codec.enum(['calm', 'cross']),
    turn: codec.quat3,
    tumble: field(codec.quat3).motion(),
    dial: field(codec.quantizeAngle(16)).motion(),
    gear: codec.struct({ wear: codec.unorm(8), tag: codec.interned(8) }),
    marks: listOf(codec.unorm(8)),
    contact: codec.entityRef,
  },
});
const Sail = archetype('Sail', { ...server, propagates: 'ownershipBased', fields: { trim: codec.unorm(8) } });
const Scar = archetype('Scar', { ...server, fields: { age: field(codec.u8).onEnter() } });
const game = catalog({ Named, Place, Rock, Chest, Note, Beast, Spy, Sail, Scar });
const Quarry = replicatedRoom(game, { grid: { min: 0, max: 1000 }, viewRadius: 50 });

const host = inspectedServer();
const inspected = (Room = Quarry, of = game) => host.inspected(Room, of);

describe("the inspector's entities", () => {
  it('shows an entity with its owner, scope, hidden values and who sees it', async () => {
    const { room, world, join, read } = await inspected();
    const [ann, bob] = [room.playerOf(await join()), room.playerOf(await join())];
    ann.nickname = '<b>Ann</b>';
    const cellar = world.createCell(world.createArea('inn'), 'cellar');
    const guard = world.create(Rock, { at: { x: 1.23456, y: 7 } });
    const values = { code: 1234, gold: 9, guard, loot: [1, 2], prices: [['ale', 3]] };
    const chest = world.create(Chest, values, { owner: ann, scope: cellar });
    const owner = { netId: ann.netId, name: '<b>Ann</b>' };
    await eventually(async () => expect((await read(`/entities/${chest.netId}`)).entity.seenBy.first).toEqual([owner]));
    const { entity: detail } = await read(`/entities/${chest.netId}`);
    expect(detail).toMatchObject({
      archetype: 'Chest',
      owner,
      placing: { scope: 'inn / cellar', audience: 'everyone' },
    });
    expect(Object.fromEntries(detail.fields.map(({ name, value, sentAs }) => [name, [value, ...sentAs]]))).toEqual({
      code: ['1234'],
      gold: ['9', 'u16, to its owner'],
      guard: [`Rock #${guard.netId}`, 'entityRef'],
      loot: ['[1, 2]', 'u8'],
      prices: ['{ale: 3}', 'u8'],
    });
    expect((await read(`/entities/${bob.netId}`)).entity.owner.name).toBe(bob.sessionId);
    world.delete(chest);
    expect((await read(`/entities/${chest.netId}`)).entity).toBe('deleted');
  });

  it('shortens long and circular values, and runs none of their code', async () => {
    const { world, read, find } = await inspected();
    const circle = {
      get fault() {
        throw new Error('read');
      },
    };
    const revoked = Proxy.revocable({}, {});
    circle.next = [circle, new Map([[circle, circle]])];
    world.create(Chest, { loot: new Array(100_000).fill(7) });
    for (const held of [
      circle,
      'x'.repeat(1e6),
      new Float32Array(1e6),
      10n,
      Symbol('s'),
      new Date(Number.NaN),
      revoked.proxy,
    ])
      world.create(Note, { held });
    revoked.revoke();
    const { rows } = await read('/entities');
    expect([rows.length, await find('absent')]).toEqual([8, []]);
    for (const { netId, values } of rows) {
      for (const { value } of values) expect(value.length).toBeLessThan(160);
      for (const { value } of (await read(`/entities/${netId}`)).entity.fields) expect(value.length).toBeLessThan(8000);
    }
    expect(rows[1].placing.audience).toBe('nobody');
  });

  it('filters by archetype, scope, owner and text', async () => {
    const { room, world, join, read, ids } = await inspected();
    const player = room.playerOf(await join());
    const inn = world.createArea('inn');
    const places = [{}, { scope: inn }, { scope: world.createCell(inn, 'cellar') }, { scope: player, owner: player }];
    const [loose, inside, below, held] = places.map((place, i) => world.create(Rock, { weight: 70 + i }, place).netId);
    const { scopes } = await read();
    expect(scopes.map(({ name }) => name)).toEqual(['world', 'inn', 'inn / cellar']);
    expect(await ids(`archetype=Rock&scope=${scopes[0].id}`)).toEqual([loose]);
    expect(await ids(`scope=${scopes[1].id}`)).toEqual([inside, below]);
    expect(await ids('scope=player')).toEqual([held]);
    expect(await ids('only=serverOwned')).toEqual([loose, inside, below]);
    expect(await ids(`archetype=Rock&only=owned&player=${player.netId}`)).toEqual([held]);
    expect(await ids(`only=owned&player=${loose}`)).toEqual([]);
    expect(await ids('text=+WEIGHT%3D72+')).toEqual([below]);
    expect(await ids(`text=%23${inside}`)).toEqual([inside]);
  });

  it("says who sees what, as the clients' own replicas have it", async () => {
    const { room, world, join, read, ids } = await inspected();
    const clients = [await join(), await join()];
    for (let i = 0; i < 40; i++) world.create(Rock, { at: { x: i * 15, y: 100 } });
    world.create(Rock, { at: { x: 100, y: 100 } }, { visibleTo: 'owner' });
    const centres = [100, 570];
    for (const [i, client] of clients.entries()) room.playerOf(client).character.at = { x: centres[i], y: 100 };
    await eventually(() => expect(clients.map(({ character }) => Math.round(character.at.x))).toEqual(centres));
    const rocks = (await read()).archetypes.findIndex(({ name }) => name === 'Rock');
    for (const [i, client] of clients.entries()) {
      const held = [...client.world.query(Rock)].map(({ netId }) => netId).sort((a, b) => a - b);
      const query = `archetype=Rock&player=${client.player.netId}`;
      const { players, map } = await read(`/sight?${query}`);
      expect(held.length).toBeGreaterThan(4);
      expect(players[i].sees[rocks]).toBe(held.length);
      expect(map.views).toMatchObject([{ x: centres[i], y: 100, radius: 50 }]);
      expect(map.dots.filter((dot) => dot[4]).map(([netId]) => netId)).toEqual(held);
      expect(await ids(`${query}&only=seen`)).toEqual(held);
      expect(await ids(`${query}&only=unseen&limit=100`)).toHaveLength(41 - held.length);
    }
  });

  it('has counts and no map for a game without positions', async () => {
    const cards = catalog({ Chest });
    const { room, world, join, read } = await inspected(replicatedRoom(cards), cards);
    const [first] = [await join(), await join()];
    world.create(Chest, {}, { owner: room.playerOf(first), visibleTo: 'owner' });
    await eventually(() => expect(first.world.query(Chest).count).toBe(1));
    const { map, players } = await read('/sight');
    expect([map, players.map(({ sees }) => sees[0])]).toEqual([null, [1, 0]]);
  });

  it('have their true values, in the table and in detail', async () => {
    const { world, read } = await inspected();
    const gear = { kind: ' 60', wear: 1e-7 };
    const made = [
      [world.create(Beast, { health: 0.9996, gear }), { health: '0.9996', gear: '{kind: " 60", wear: 1e-7}' }],
      [world.create(Beast, { health: 0.1 + 0.2 }), { health: '0.30000000000000004' }],
      [world.create(Beast, { health: -0, story: '60' }), { health: '-0', story: '"60"' }],
      [world.create(Rock, { at: { x: 1.23456789, y: 999.9996 } }), { at: '(1.23456789, 999.9996)' }],
    ];
    const { rows } = await read('/entities');
    for (const [i, [{ netId }, values]] of made.entries()) {
      expect(byName(rows[i].values)).toMatchObject(values);
      expect(byName((await read(`/entities/${netId}`)).entity.fields)).toMatchObject(values);
    }
  });

  it('say what they are inside and what they contain, and a client is shown only its part of that', async () => {
    const { world, join, read, ids, find } = await inspected();
    const client = await join();
    const cart = world.create(Chest);
    const bag = world.create(Chest, {}, { parent: cart });
    const [pet, secret] = ['everyone', 'owner'].map((visibleTo) => world.create(Beast, {}, { parent: bag, visibleTo }));
    await eventually(() => expect(client.world.get(pet.netId)).toBeTruthy());
    const named = (...all) => all.map(({ netId, archetype }) => ({ netId, archetype: archetype.name }));
    expect((await read()).contained).toBe(3);
    expect(await ids('only=contained')).toEqual([bag.netId, pet.netId, secret.netId]);
    expect(await find(`parent=#${bag.netId}`)).toEqual([pet.netId, secret.netId]);
    expect((await read(`/entities/${pet.netId}`)).entity.ancestors).toEqual(named(cart, bag));
    const [parent] = named(cart);
    const path = `/entities/${bag.netId}`;
    expect((await read(path)).entity).toMatchObject({ parent, childCount: 2, children: named(pet, secret) });
    const { entity } = await read(`${path}?viewer=${client.player.netId}`);
    expect(entity).toMatchObject({ parent, childCount: 1, children: named(pet) });
  });
});

describe("the inspector's search", () => {
  it('takes field=value exactly, however it is spaced', async () => {
    const { world, find } = await inspected();
    const [sixty, , , , other] = [
      { health: 60, story: 'Old Tom', gear: { kind: 'axe', wear: 0.5 } },
      { maxHealth: 60, story: 'Old Tomas', gear: { kind: 'axes', wear: 0.55 } },
      { health: 600 },
      { health: 60.0001 },
      { health: -60, mood: 'calmer', tame: true, story: 'a=b (c)' },
    ].map((values) => world.create(Beast, { story: 'x', ...values }).netId);
    const typed = ['health=60', 'health = 60', ' HEALTH =60.0 ', 'health == 6e1', 'story=old tom', 'story = "Old Tom"'];
    for (const text of [...typed, 'gear.kind=axe', 'gear.wear=.5', 'gear={kind:"axe", wear: 0.5}'])
      expect(await find(text), text).toEqual([sixty]);
    for (const text of ['health=-60', 'mood=calmer', 'tame=true', 'story=a=b (c)', '"a=b"', '(c'])
      expect(await find(text), text).toEqual([other]);
    for (const text of ['health=6', 'health=', 'ealth=60', 'story=Old', 'gear=axe', 'health.x=60', 'health=0x3c', '.*'])
      expect(await find(text), text).toEqual([]);
    expect(await find('mood=calm')).toHaveLength(4);
  });

  it('reads each value to its end, and says in which field it found the text', async () => {
    const { world, read, find } = await inspected();
    const guard = world.create(Rock, { at: { x: 3, y: 4.5 } });
    const loot = [...new Array(99_999).fill(7), 213];
    const prices = Array.from({ length: 60 }, (_, i) => [`ware${i}`, 100 + i]);
    const chest = world.create(Chest, { loot, prices, guard }).netId;
    const beast = world.create(Beast, { story: `${'la '.repeat(600)}Needle` }).netId;
    const note = world.create(Note, { held: new Map([['deep', [{ down: 'pin' }]]]) }).netId;
    for (const text of ['213', 'loot=213', 'loot.99999=213', 'ware59', 'prices.ware59=159', `guard=#${guard.netId}`])
      expect(await find(text), text).toEqual([chest]);
    for (const text of ['loot=21', 'loot.0=213', 'prices.ware58=159']) expect(await find(text), text).toEqual([]);
    for (const text of ['at=(3,4.5)', 'at.y=4.5']) expect(await find(text), text).toEqual([guard.netId]);
    for (const text of ['pin', 'held.deep.down=pin']) expect(await find(text), text).toEqual([note]);
    expect((await read('/entities?text=needle')).rows).toMatchObject([{ netId: beast, foundIn: 'story' }]);
  });

  it('finds archetypes, owners and a bare id, which comes first and once', async () => {
    const { room, world, join, read, find } = await inspected();
    const [ann, anna] = [room.playerOf(await join()), room.playerOf(await join())];
    [ann.nickname, anna.nickname] = ['Ann Lee', 'Ann Leeds'];
    const [hers, other, wild] = [ann, anna, null].map((owner) => world.create(Beast, {}, { owner }).netId);
    const beasts = (text) => find(text, { archetype: 'Beast' });
    for (const text of ['beas', 'archetype=beast']) expect(await find(text), text).toEqual([hers, other, wild]);
    expect(await find('archetype=beas')).toEqual([]);
    expect(await beasts('ann lee')).toEqual([hers, other]);
    for (const text of ['owner=Ann Lee', `owner=#${ann.netId}`, `owner=${ann.sessionId}`])
      expect(await beasts(text), text).toEqual([hers]);
    expect(await find('owner=server')).toEqual([wild]);

    const rocks = Array.from({ length: 20 }, () => world.create(Rock));
    const { netId } = rocks[18];
    for (const i of [0, 1, 18]) rocks[i].weight = netId;
    rocks[2].weight = netId * 10;
    for (const text of [`#${netId}`, `id=${netId}`]) expect(await find(text), text).toEqual([netId]);
    expect(await find(`${netId}`, { archetype: 'Rock' })).toEqual([netId, rocks[0].netId, rocks[1].netId]);
    const { next } = await read(`/entities?archetype=Rock&text=${netId}&limit=2`);
    expect(await find(`${netId}`, { archetype: 'Rock', from: next })).toEqual([rocks[1].netId]);
    expect(await beasts(`${netId}`)).toEqual([]);
  });

  it('lets the room run inside one long value, and outlasts its deletion', async () => {
    const { world, find } = await inspected();
    let read = 0;
    const slowly = (target, key) => {
      for (const until = performance.now() + 0.05; performance.now() < until; );
      if (read++ === 0) setImmediate(() => world.delete(note));
      return Reflect.getOwnPropertyDescriptor(target, key);
    };
    const part = () => new Proxy({ word: 'hay' }, { getOwnPropertyDescriptor: slowly });
    const note = world.create(Note, { held: [...Array.from({ length: 2000 }, part), 'needle'] });
    const beast = world.create(Beast, { story: 'needle' });
    expect(await find('needle')).toEqual([beast.netId]);
    expect(read).toBeLessThan(1000);
  });

  it('pages through 100,000 entities, thins their map, and lets the room run during a search', async () => {
    const { world, read } = await inspected();
    let visited = 0;
    const ownKeys = () => {
      visited++;
      return [];
    };
    const held = new Proxy({}, { ownKeys });
    const rocks = [];
    for (let i = 0; i < 50_000; i++) {
      rocks.push(world.create(Rock, { weight: i, at: { x: i % 1000, y: i / 50 } }).netId);
      world.create(Note, { held });
    }
    const first = await read('/entities?archetype=Rock&limit=100');
    const second = await read(`/entities?archetype=Rock&limit=100&from=${first.next}`);
    expect([...first.rows, ...second.rows].map(({ netId }) => netId)).toEqual(rocks.slice(0, 200));
    const { map } = await read('/sight');
    expect(map.dots.length).toBeLessThanOrEqual(3000);
    expect((map.dots.length * map.oneIn) / 50_000).toBeCloseTo(1, 1);

    const betweenTurns = [];
    let turn = setImmediate(function note() {
      betweenTurns.push(visited);
      visited = 0;
      turn = setImmediate(note);
    });
    onTestFinished(() => clearImmediate(turn));
    const found = await read('/entities?text=49999');
    expect(found).toMatchObject({ rows: [{ netId: 49_999 }, { netId: rocks.at(-1) }], next: null });
    expect(betweenTurns.reduce((sum, count) => sum + count, visited)).toBe(50_000);
    expect(betweenTurns.filter((count) => count > 10_000)).toEqual([]);
  });
});

describe('what a player is shown to have seen', () => {
  /** A client's own value, as the inspector would write it. */
  function written(value) {
    if (value === null || typeof value !== 'object') return JSON.stringify(value);
    if (value.archetype) return `${value.archetype.name} #${value.netId}`;
    if (Symbol.iterator in value) return `[${[...value].map(written).join(', ')}]`;
    if ('x' in value)
      return `(${[value.x, value.y, value.z, value.w].filter((axis) => axis !== undefined).join(', ')})`;
    return `{${Object.entries(value)
      .map(([key, item]) => `${key}: ${written(item)}`)
      .join(', ')}}`;
  }

  const heldBy = (client, { netId }, Shape) =>
    Object.fromEntries(
      Object.keys(Shape.field)
        .map((name) => [name, client.world.get(netId)[name]])
        .flatMap(([name, value]) => (value === undefined ? [] : [[name, written(value)]])),
    );

  const Wide = replicatedRoom(game, { grid: { min: 0, max: 1000 } });

  it("is what that client has: no field that it is not sent, and the wire's values", async () => {
    const { room, world, join, read, find } = await inspected(Wide);
    const clients = [await join(), await join(), await join()];
    const [owner, mate] = clients.map((client) => room.playerOf(client));
    for (const player of [owner, mate]) world.setTeam(player, 'red');
    const contact = world.create(Rock, {}, { owner, visibleTo: 'owner' });
    const values = { code: 4321, gold: 777, plan: 'flank', at: { x: 10.123, y: 20.456 }, nerve: 0.3333, mood: 'cross' };
    const more = { turn: { x: 0, y: 0.6, z: 0, w: 0.8 }, gear: { wear: 0.77, tag: 'hat' }, marks: [0.41], contact };
    const spy = world.create(Spy, { ...values, ...more }, { owner });
    const fields = 'at beat contact dial drift facing gear marks mood nerve tumble turn'.split(' ');
    const sent = [[...fields, 'gold', 'plan'], [...fields, 'plan'], fields];
    const seen = (client) => ({ only: 'seen', player: client.player.netId, archetype: 'Spy' });
    for (const [i, client] of clients.entries()) {
      await eventually(() => expect(Object.keys(heldBy(client, spy, Spy)).sort()).toEqual(sent[i].sort()));
      const { viewer, entity } = await read(`/entities/${spy.netId}?viewer=${client.player.netId}`);
      expect(byName(entity.fields)).toEqual(heldBy(client, spy, Spy));
      expect([viewer.netId, entity.placing, entity.seenBy]).toEqual([client.player.netId, null, null]);
      const { rows } = await read(`/entities?${new URLSearchParams(seen(client))}`);
      expect(byName(rows[0].values)).toEqual(heldBy(client, spy, Spy));
    }
    expect(heldBy(clients[2], spy, Spy)).toMatchObject({ contact: 'null', nerve: `${85 / 255}` });
    const finders = (text) => Promise.all(clients.map(async (client) => (await find(text, seen(client))).length));
    expect(await Promise.all(['4321', 'gold=777', 'flank', 'nerve=0.3333'].map(finders))).toEqual([
      [0, 0, 0],
      [1, 0, 0],
      [1, 1, 0],
      [0, 0, 0],
    ]);
    expect((await read(`/entities/${contact.netId}?viewer=${mate.netId}`)).entity).toBe('unseen');

    world.setTeam(mate, 'blue');
    await eventually(() => expect(clients[1].world.get(spy.netId).plan).toBeUndefined());
    expect(await finders('flank')).toEqual([1, 0, 0]);
    await clients[1].leave();
    await eventually(async () => expect(await find('', { only: 'seen', player: mate.netId })).toEqual([]));
  });

  it('follows what curves and spins, and not a write that has yet to be sent', async () => {
    const { room, world, join, read } = await inspected(Wide);
    const client = await join({ datagrams: false });
    const spy = world.create(Spy, { at: { x: 100, y: 100 } });
    const frames = new Map();
    const stop = room.onTicked(() => {
      spy.at.x += 0.37;
      spy.at.y += 0.02 * (spy.at.x - 100);
      spy.facing += 0.1;
      spy.dial -= 31;
      const half = Math.sin(spy.facing / 2);
      spy.tumble = { x: 0.6 * half, y: 0, z: 0.8 * half, w: Math.cos(spy.facing / 2) };
      spy.beat = world.tick;
    });
    onTestFinished(stop);
    client.world.onChange(Spy, () => {
      const held = heldBy(client, spy, Spy);
      frames.set(held.beat, held);
    });
    await eventually(() => expect(frames.size).toBeGreaterThan(8));
    for (let look = 0; look < 5; look++) {
      const shown = byName((await read(`/entities/${spy.netId}?viewer=${client.player.netId}`)).entity.fields);
      await eventually(() => expect(frames.has(shown.beat)).toBe(true));
      expect(shown).toEqual(frames.get(shown.beat));
      const { size } = frames;
      await eventually(() => expect(frames.size).toBeGreaterThan(size));
    }
  });

  it('has what an owner wrote, and says so where the server has kept no copy', async () => {
    const { room, world, join, read } = await inspected(Wide);
    const client = await join();
    const player = room.playerOf(client);
    const [sail, scar] = [world.create(Sail, {}, { owner: player }), world.create(Scar, { age: 1 })];
    const tales = Array.from({ length: 10 }, () => world.create(Beast));
    const fieldsOf = async ({ netId }) => (await read(`/entities/${netId}?viewer=${player.netId}`)).entity.fields;
    await eventually(() => expect(client.world.get(tales.at(-1).netId)).toBeTruthy());
    client.world.get(sail.netId).override(Sail.field.trim, 0.2);
    scar.age = 2;
    await eventually(() => expect(sail.trim).toBe(0.2));
    expect(await fieldsOf(sail)).toMatchObject([{ value: '0.2' }]);
    expect(await fieldsOf(scar)).toMatchObject([{ value: 'as it entered view', isUnknown: true }]);

    world.setView(player, { bytesPerSecond: 200 });
    onTestFinished(
      room.onTicked(() => {
        for (const tale of tales) tale.story = `${world.tick}`.padEnd(2000, '.');
      }),
    );
    const outdated = { name: 'story', value: expect.stringMatching(/^as of tick \d+$/), isUnknown: true };
    await eventually(async () =>
      expect(await fieldsOf(tales.at(-1))).toContainEqual(expect.objectContaining(outdated)),
    );
  });
});
