import {
  archetype,
  catalog,
  codec,
  command,
  dictionaryOf,
  event,
  field,
  input,
  listOf,
  local,
  MainCharacter,
  mixin,
  Player,
  Refusal,
  rpc,
} from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { simulated, simulatedGame } from '../support/simulation.ts';

const { u8, u16, f32, str, struct, ref, optional } = codec;
const server = { replicated: 'reliable', propagates: 'serverAuthoritative' };
const owned = { replicated: 'reliable', propagates: 'ownershipBased' };
const thing = (fields, options = {}) => archetype('Thing', { ...server, fields, ...options });

/** A room on one catalog, and a client on another. */
async function meet(onServer, onClient, options = {}) {
  const { sim, room, world } = await simulatedGame(catalog(onServer), options);
  const client = await sim.join({ catalog: catalog(onClient) });
  const refusals = [];
  client.onRefusal(({ code }, subject) => refusals.push(`${subject} ${code}`));
  return { sim, room, world, client, refusals, player: sim.playerOf(client) };
}

describe('a client on another catalog', () => {
  it('skips the fields that it lacks, hears of no change to them, and keeps its own local ones', async () => {
    const New = thing({ hp: u8, note: str(9), tags: listOf(u8), mana: u8 });
    const Notes = mixin('Notes', { fields: { note: local(() => 'mine') } });
    const Old = thing({ hp: u8 }, { includes: [Notes] });
    const { sim, world, client } = await meet({ New }, { Old });
    const changes = [];
    client.world.onChange(Old, (_, fields) => changes.push(fields));
    const entity = world.create(New, { hp: 1, note: 'theirs', tags: [1], mana: 2 });
    await sim.tick(2);
    Object.assign(entity, { note: 'again', mana: 3 }).tags.add(2);
    await sim.tick(2);
    Object.assign(entity, { hp: 4, mana: 5 });
    await sim.settle();
    const [seen] = client.world.query(Old);
    expect([seen.hp, seen.note, 'mana' in seen]).toEqual([4, 'mine', false]);
    expect(seen.toJSON()).toEqual({ netId: entity.netId, hp: 4, note: 'mine' });
    expect(changes).toEqual([['hp']]);
  });

  it('reads what the server lacks as its default, wherever it looks', async () => {
    const Old = thing({ hp: u8 });
    const Armour = mixin('Armour', { ...server, fields: { plates: field(u8).default(3).indexed() } });
    const added = { at: codec.pos2, tags: field(listOf(u8)).default([7]), secret: field(u8).default(9).owner() };
    const New = thing({ hp: u8, ...added }, { includes: [Armour] });
    const { sim, world, client, player } = await meet({ Old }, { New });
    const [theirs, mine] = [world.create(Old), world.create(Old, {}, { owner: player })];
    await sim.settle();
    const seen = client.world.get(theirs.netId);
    expect(seen.toJSON()).toEqual({ netId: seen.netId, hp: 0, plates: 3, at: { x: 0, y: 0 }, tags: [7] });
    expect(client.world.get(mine.netId).secret).toBe(9);
    expect(client.smooth(seen).at).toEqual({ x: 0, y: 0 });
    expect([seen.is(Armour), client.world.lookupAll(Armour.field.plates, 3).length]).toEqual([true, 2]);
  });

  it('never meets an entity of an archetype that it lacks, even by reference or by a mixin', async () => {
    const Body = mixin('Body', { ...server, fields: { hp: u8 } });
    const Thing = thing({ target: codec.entityRef }, { includes: [Body] });
    const Dragon = archetype('Dragon', { ...server, includes: [Body], fields: { hoard: listOf(u8) } });
    const { sim, world, client } = await meet({ Thing, Dragon }, { Thing });
    const dragon = world.create(Dragon, { hoard: [1] });
    const { netId } = world.create(Thing, { target: dragon });
    await sim.tick(2);
    dragon.hoard.add(2);
    await sim.settle();
    expect([...client.world.query()].map((each) => each.archetype.name).sort()).toEqual([
      'MainCharacter',
      'Player',
      'Thing',
    ]);
    expect([client.world.query(Body).count, client.world.get(dragon.netId)]).toEqual([1, undefined]);
    expect(client.world.get(netId).target).toBe(null);
    world.delete(dragon);
    await sim.settle();
  });

  it('reads a typed reference as null where its own archetype lacks that shape', async () => {
    const Loot = mixin('Loot', { ...server, fields: { worth: u8 } });
    const Gem = archetype('Gem', { ...server, includes: [Loot], fields: { next: ref(Loot) } });
    const New = thing({ hp: u8 }, { includes: [Loot] });
    const { sim, world, client } = await meet({ Gem, New }, { Gem, Old: thing({ hp: u8 }) });
    const first = world.create(Gem, { next: world.create(New) });
    const second = world.create(Gem, { next: first });
    await sim.settle();
    expect(client.world.get(first.netId).next).toBe(null);
    expect(client.world.get(second.netId).next.netId).toBe(first.netId);
  });

  describe.for(['server', 'client'])('with renames on the %s', (renamer) => {
    const version = (isNew) => {
      const named = (now, before, of) => (isNew ? { [now]: field(of).renamedFrom(before) } : { [before]: of });
      const Purse = mixin('Purse', { ...owned, fields: named('gold', 'coins', u16) });
      const name = isNew ? 'Chest' : 'Box';
      const options = { ...server, includes: [[Purse, 'left']], fields: { next: ref(name) } };
      const Box = archetype(name, isNew ? { ...options, renamedFrom: 'Box' } : options);
      const [gold, chest, left] = isNew ? ['gold', 'chest', 'left'] : ['coins', 'box', 'rest'];
      const Open = rpc('Open', {
        fields: named('chest', 'box', ref(name)),
        owns: chest,
        reply: named('left', 'rest', u8),
      });
      return {
        entries: { Box, Open },
        Box,
        Open,
        token: Purse.field[gold],
        key: isNew ? 'leftGold' : 'leftCoins',
        chest,
        left,
      };
    };

    it('reads, writes and calls by its own names', async () => {
      const [theirs, ours] = [version(renamer === 'server'), version(renamer === 'client')];
      const { sim, room, world, client, player, refusals } = await meet(theirs.entries, ours.entries);
      room.handle(theirs.Open, (_, payload) => ({ [theirs.left]: payload[theirs.chest][theirs.key] }));
      const box = world.create(theirs.Box, { [theirs.key]: 5 }, { owner: player });
      box.next = box;
      await sim.settle();
      const [seen] = client.world.query(ours.Box);
      expect([seen[ours.key], seen.next, seen.archetype]).toEqual([5, seen, ours.Box]);
      seen.override(ours.token, 8);
      expect(await client.call(ours.Open, { [ours.chest]: seen })).toEqual({ [ours.left]: 8 });
      room.checkWrite(theirs.token, () => {
        throw new Refusal('denied');
      });
      seen.override(ours.token, 9);
      await sim.settle();
      expect([seen[ours.key], refusals]).toEqual([8, [`${ours.Box.name} denied`]]);
    });
  });

  it('reads an enum name that it lacks as that name, and may write it back', async () => {
    const kinds = (...names) => thing({ kind: codec.enum(names), stock: dictionaryOf(codec.enum(names), u8) }, owned);
    const [Old, New] = [kinds('sword', 'bow'), kinds('axe', 'bow', 'sword')];
    const { sim, world, client, player } = await meet({ New }, { Old });
    const axe = world.create(New, { kind: 'axe', stock: [['axe', 1]] });
    const other = world.create(New, { kind: 'sword' }, { owner: player });
    await sim.settle();
    const [seen, mine] = [axe, other].map(({ netId }) => client.world.get(netId));
    expect([seen.kind, [...seen.stock], mine.kind]).toEqual(['axe', [['axe', 1]], 'sword']);
    mine.override(Old.field.kind, seen.kind);
    await sim.settle();
    expect(other.kind).toBe('axe');
  });

  it('reads a struct with its own members', async () => {
    const Theirs = thing({ bag: listOf(struct({ count: u16, cursed: codec.bool })) });
    const Ours = thing({ bag: listOf(struct({ count: u8, label: str(4) })) });
    const { sim, world, client } = await meet({ Theirs }, { Ours });
    world.create(Theirs, { bag: [{ count: 300, cursed: true }] });
    await sim.settle();
    const [{ bag }] = client.world.query(Ours);
    expect([[...bag], bag.contains(bag.get(0))]).toEqual([[{ count: 300, label: '' }], true]);
  });

  it('has what the server has no place for refused as unhandled, and its own mistakes thrown', async () => {
    const [Theirs, Ours] = [u8, u16].map((hp) => thing({ hp }, { ...owned, clientCreates: 4 }));
    const [Narrow, Wide] = [u8, u16].map((by) => command('Heal', { fields: { by } }));
    const Tent = archetype('Tent', { ...owned, clientCreates: 1, fields: { size: u8 } });
    const [Wave, Ask, Told] = [command('Wave'), rpc('Ask'), event('Told')];
    const { sim, client, refusals, world } = await meet({ Theirs, Narrow }, { Ours, Wide, Tent, Wave, Ask, Told });
    const left = [];
    for (const shape of [Tent, Ours]) client.world.onLeave(shape, (_, reason) => left.push(reason));
    client.on(Told, () => {});
    client.send(Wave);
    client.send(Wide, { by: 300 });
    expect(() => client.send(Wide, { by: 70_000 })).toThrow(/Heal.by takes an integer from 0 to 65535/);
    await expect(client.call(Ask)).rejects.toMatchObject({ code: 'unhandled', message: 'this server has no Ask' });
    const tent = client.world.create(Tent, { size: 2 });
    expect(tent.size).toBe(2);
    client.world.create(Ours, { hp: 300 });
    await expect(client.world.confirmed(tent)).rejects.toMatchObject({ code: 'unhandled' });
    const kept = client.world.create(Ours, { hp: 3 });
    expect(kept.override(Ours.field.hp, 300)).toBe(false);
    await sim.settle();
    expect(refusals).toEqual(['Wave', 'Heal', 'Tent', 'Thing', 'Thing'].map((subject) => `${subject} unhandled`));
    expect(left).toEqual(['refused', 'refused']);
    expect([...world.query(Theirs)].map(({ hp }) => hp)).toEqual([3]);
  });

  it('finds in a collection nothing that only its own codec takes', async () => {
    const perks = (...names) => thing({ perks: listOf(codec.enum(names)), ranks: dictionaryOf(u8, codec.enum(names)) });
    const [Old, New] = [perks('fast', 'tough'), perks('fast', 'tough', 'lucky')];
    const { sim, world, client } = await meet({ Old }, { New });
    world.create(Old, { perks: ['tough'], ranks: [[1, 'tough']] });
    await sim.settle();
    const [seen] = client.world.query(New);
    const search = (name) => [seen.perks.contains(name), seen.perks.indexOf(name), seen.ranks.contains(name)];
    expect(search('tough')).toEqual([true, 0, true]);
    expect(search('lucky')).toEqual([false, -1, false]);
  });

  it('has more entries than the server takes refused as unhandled, and is not held to its own default', async () => {
    const options = { ...owned, clientCreates: 4 };
    const Short = thing({ path: listOf(u8, 2) }, options);
    const Long = thing({ path: field(listOf(u8, 4)).default([1, 2, 3]) }, options);
    const { sim, world, client, refusals } = await meet({ Short }, { Long });
    const create = (values) => client.world.confirmed(client.world.create(Long, values));
    await expect(create({ path: [1, 2, 3] })).rejects.toMatchObject({ code: 'unhandled' });
    await create();
    const thrown = new Set();
    client.map(Long.field.path, {
      pull(_, path) {
        try {
          path.add(9);
        } catch ({ code }) {
          thrown.add(code);
        }
      },
    });
    await sim.tick(6);
    expect([[...world.query(Short).first().path], [...thrown]]).toEqual([[9, 9], ['unhandled']]);
    expect(refusals).toEqual(['Thing unhandled']);
  });

  it('reads no parent, and no child, of an archetype that it lacks', async () => {
    const Thing = thing({ hp: u8 });
    const Sack = archetype('Sack', { ...server, fields: { size: u8 } });
    const { sim, world, client, player } = await meet({ Thing, Sack }, { Thing });
    const coin = world.create(Thing, {}, { parent: world.create(Sack, {}, { parent: player }) });
    await sim.settle();
    const seen = client.world.get(coin.netId);
    expect([seen.parent, seen.isMine, client.player.children]).toEqual([null, true, []]);
    world.attach(coin, player);
    await sim.settle();
    expect([seen.parent?.netId, client.player.children.length]).toEqual([player.netId, 1]);
  });

  it('creates and maps entities, and keeps to itself what it writes to a field that the server lacks', async () => {
    const options = { ...owned, clientCreates: 1 };
    const Theirs = thing(
      { aim: f32, hp: field(u8).default(7), name: str(4), path: listOf(u16), marks: listOf(u8) },
      options,
    );
    const Ours = thing({ hp: u8, path: listOf(u8), tint: u8, trail: field(listOf(u8)).default([9]) }, options);
    const { sim, world, client, refusals } = await meet({ Theirs }, { Ours });
    const made = client.world.create(Ours, { path: [1], tint: 2, trail: [3] });
    await client.world.confirmed(made);
    expect([made.hp, made.tint, [...made.trail]]).toEqual([7, 2, [3]]);
    client.map(Ours, {
      pull(_, { path, trail }) {
        if (path.count === 1) for (const each of [path, trail]) each.add(4);
        return { hp: 5, tint: 6 };
      },
    });
    await sim.tick(3);
    await sim.settle();
    const [kept] = world.query(Theirs);
    expect([kept.hp, [...kept.path], made.tint, [...made.trail], refusals]).toEqual([5, [1, 4], 6, [3, 4], []]);
  });

  it('gives a receiver the default of each field that its sender lacks', async () => {
    const seal = new Uint8Array([1, 2]);
    const more = { count: field(u8).default(1), seal: field(codec.blob(4)).default(seal), size: z.int().default(4) };
    const TheirBuy = rpc('Buy', {
      fields: { item: u8, ...more, note: optional(str(4)) },
      reply: { paid: u8, tax: u8 },
    });
    const OurBuy = rpc('Buy', {
      fields: { item: u8, gift: codec.bool },
      reply: { paid: u8, left: field(u8).default(2) },
    });
    const TheirHit = event('Hit', { fields: { by: u8, crit: codec.bool } });
    const OurHit = event('Hit', { fields: { by: u8, kind: field(str(4)).default('cut'), extra: u8 } });
    const Boom = event('Boom', { fields: { text: codec.interned(9) } });
    const { room, client, player } = await meet({ TheirBuy, TheirHit, Boom }, { OurBuy, OurHit });
    const heard = [];
    client.on(OurHit, (payload) => heard.push(payload));
    room.handle(TheirBuy, (_, payload) => {
      heard.push(payload);
      room.emit(Boom, { text: 'skipped' }, { player });
      room.emit(TheirHit, { by: 3, crit: true }, { player });
      return { paid: 5, tax: 1 };
    });
    expect(await client.call(OurBuy, { item: 9, gift: true })).toEqual({ paid: 5, left: 2 });
    expect(heard).toEqual([
      { item: 9, count: 1, seal, size: 4, note: undefined },
      { by: 3, kind: 'cut', extra: 0 },
    ]);
  });

  it('predicts a field that was renamed and widened, and smooths by the server’s codec', async () => {
    const version = (name, of, more) => {
      const Legs = mixin('Legs', { ...server, extends: [MainCharacter], fields: { [name]: of, ...more } });
      const step = (state, { pace }) => {
        state[name] += pace;
      };
      return { Legs, Walk: input('Walk', { fields: { pace: u8 }, predicts: [Legs.field[name]], step }) };
    };
    const theirs = { ...version('east', field(codec.f64).renamedFrom('x'), { agility: u8 }), Added: command('Added') };
    const ours = version('x', f32);
    const { sim, client, player } = await meet(theirs, ours);
    const prediction = client.predict(ours.Walk);
    const drawn = new Set();
    for (let frame = 0; frame < 90; frame++) {
      prediction.update({ pace: frame < 40 ? 2 : 0 });
      drawn.add(client.smooth(client.character).x % 2);
      await sim.advance(1000 / 60);
    }
    expect(player.character.east).toBeGreaterThan(70);
    expect([prediction.state, prediction.correction]).toEqual([{ x: player.character.east }, 0]);
    expect(drawn.size).toBeGreaterThan(5);
  });

  it('plays on through a deploy and a roll-back, on the same room object and by its own names', async () => {
    const saved = { saved: true };
    const [Old, New] = [
      thing({ coins: u8 }, saved),
      thing({ added: u8, gold: field(u16).renamedFrom('coins') }, saved),
    ];
    const town = (Thing) =>
      class extends replicatedRoom(catalog({ Thing })) {
        static worldOf = () => 'town';
      };
    const sim = await simulated(town(Old));
    sim.room.world.create(Old, { coins: 5 });
    const client = await sim.join();
    const things = client.world.query(Old);
    for (const [Thing, key, value] of [
      [New, 'gold', 6],
      [Old, 'coins', 7],
    ]) {
      await sim.deploy(town(Thing));
      sim.room.world.query(Thing).first()[key]++;
      await sim.until(() => things.first()?.coins === value, 10_000);
      expect(client.catalog).toEqual(sim.room.game.description);
    }
    await sim.deploy(town(thing({ coins: field(str(4)).migrate(String) }, saved)));
    await sim.until(() => client.status === 'closed', 10_000);
    expect(client.session.closure.reason).toBe('catalogMismatch');
  });

  it('predicts and maps on through deploys, and hears by its own name of a write that was lost', async () => {
    const version = (step, { x, aim, Kite }, former) => {
      const named = (name, before, of) => ({ [name]: former ? field(of).renamedFrom(before) : of });
      const Legs = mixin('Legs', { ...server, extends: [MainCharacter], fields: named(x, 'x', step) });
      const Aim = mixin('Aim', { ...owned, extends: [MainCharacter], fields: named(aim, 'aim', u8) });
      const Flown = archetype(Kite, { ...owned, fields: { height: u8 }, ...(former && { renamedFrom: 'Kite' }) });
      const stride = (state, { pace }) => {
        state[x] += pace;
      };
      const Walk = input('Walk', { fields: { pace: u8 }, predicts: [Legs.field[x]], step: stride });
      const shapes = { Legs, Aim, Flown, Walk, Thing: thing({ hp: u8 }, { saved: true }) };
      class Town extends replicatedRoom(catalog(shapes)) {
        static worldOf = () => 'town';
      }
      return { ...shapes, Town, x, aim };
    };
    const old = version(f32, { x: 'x', aim: 'aim', Kite: 'Kite' }, false);
    const next = version(codec.f64, { x: 'east', aim: 'sight', Kite: 'Glider' }, true);
    const sim = await simulated(old.Town);
    const client = await sim.join({ latency: 40 });
    const refusals = [];
    client.onRefusal(({ code }, subject) => refusals.push(`${subject} ${code}`));
    client.map(old.Aim.field.aim, { pull: () => 7 });
    const prediction = client.predict(old.Walk);
    for (const { Town, Flown, x, aim } of [next, old, next]) {
      const reentered = new Promise((resolve) => client.onReenter(resolve));
      await sim.deploy(Town);
      for (const kite of client.world.query(old.Flown)) kite.override(old.Flown.field.height, 1);
      await sim.until(reentered, 10_000);
      sim.room.world.create(Flown, {}, { owner: sim.playerOf(client) });
      for (let frame = 0; frame < 40; frame++) {
        prediction.update({ pace: frame < 10 ? 2 : 0 });
        await sim.advance(1000 / 60);
      }
      const { character } = sim.playerOf(client);
      expect(character[x]).toBeGreaterThan(10);
      expect([prediction.state, character[aim]]).toEqual([{ x: character[x] }, 7]);
    }
    expect(refusals.filter((line) => !line.startsWith('MainCharacter'))).toEqual(['Kite offline', 'Kite offline']);
  });

  it('resumes after a drop and after a reload', async () => {
    const [New, Old] = [thing({ a: u8, hp: u16 }), thing({ hp: u8 })];
    const { sim, world, client } = await meet({ New }, { Old });
    const entity = world.create(New);
    sim.link(client).drop(300);
    entity.hp = 400;
    await sim.settle();
    expect([...client.world.query(Old)][0].hp).toBe(400);
    expect([...(await sim.reload(client)).world.query(Old)][0].hp).toBe(400);
  });
});

describe('a client that cannot play', () => {
  const one = (of, options) => ({ Thing: thing({ a: of }, options) });
  const order = (fields) => ({ Order: command('Order', { fields }) });
  const Legs = mixin('Legs', { ...server, extends: [MainCharacter], fields: { x: f32, y: f32 } });
  const walk = (options) => ({
    Legs,
    Walk: input('Walk', { fields: { go: u8 }, predicts: [Legs.field.x], step() {}, ...options }),
  });
  const refersTo = (name) => ({ ...one(ref(name)) });

  it.for([
    ['Thing.a is u8 on the client and str(4) on the server', one(u8), one(str(4))],
    ['Thing.a is angle(8) on the client and quantizeAngle(8) on', one(codec.angle(8)), one(codec.quantizeAngle(8))],
    ['Thing.a is u8 on the client and optional(u8) on the server', one(u8), one(optional(u8))],
    ['Thing.a is a single value on the client and a list on the server', one(u8), one(listOf(u8))],
    ['A key of Thing.a is u8 on the client and str(4)', one(dictionaryOf(u8, u8)), one(dictionaryOf(str(4), u8))],
    ['Thing.a.b is u8 on the client and bool on the server', one(struct({ b: u8 })), one(struct({ b: codec.bool }))],
    ['Thing.a is entityRef(Thing) on the client and entityRef(Player)', refersTo('Thing'), refersTo(Player)],
    ['Thing.a is for everyone on the client and for owner on the server', one(u8), one(field(u8).owner())],
    ['Thing.a is ownershipBased on the client and serverAuthoritative on the server', one(u8, owned), one(u8)],
    ['and ownershipBased and sent once on the server', one(u8, owned), one(u8, { ...owned, static: true })],
    [
      'Thing.a.c is only on the server, and the client would erase it',
      one(struct({ b: u8 }), owned),
      one(struct({ b: u8, c: u8 }), owned),
    ],
    [
      'Order.a was renamed to b, and its name is in use again',
      order({ a: u8 }),
      order({ a: u8, b: field(u8).default(1).renamedFrom('a') }),
    ],
    [
      'Thing.a was renamed to b, a name that was in use before',
      { Thing: thing({ a: u8, b: u8 }) },
      { Thing: thing({ b: field(u8).renamedFrom('a') }) },
    ],
    [
      'Order.b was renamed to a, a name that was in use before',
      order({ a: field(u8).renamedFrom('b'), b: field(u8).renamedFrom('a') }),
      order({ a: u8, b: u8 }),
    ],
    ['Order.count is only on the server, and has no default', order({}), order({ count: u8 })],
    ['Order is of the kind command on the client and of the kind rpc', order({}), { Order: rpc('Order') }],
    ['The input Walk is only on the client', walk(), { Legs }],
    ['The input Walk is 60 steps a second on the client and 30', walk(), walk({ rate: 30 })],
    ['The input Walk is struct({go:u8}) on the client and struct({go:u16})', walk(), walk({ fields: { go: u16 } })],
    ['The input Walk is for x on the client and for x, y', walk(), walk({ predicts: [Legs.field.x, Legs.field.y] })],
  ])('is told: %s', async ([cause, ours, theirs]) => {
    await expect(meet(theirs, ours)).rejects.toMatchObject({
      code: 'catalogMismatch',
      message: expect.stringContaining(cause),
    });
  });

  it('reaches no hook of the room, and holds no seat', async () => {
    const ran = [];
    class Guarded extends replicatedRoom(catalog(one(u8), { version: 5 }), { lowestVersion: 3 }) {
      maxClients = 1;
      onAuth = () => ran.push('onAuth');
      onJoin = () => ran.push('onJoin');
      onLeave = () => ran.push('onLeave');
    }
    const sim = await simulated(Guarded);
    await expect(sim.join({ catalog: catalog(one(str(4)), { version: 4 }) })).rejects.toThrow(/Thing.a is str/);
    await expect(sim.join({ catalog: catalog(one(u8), { version: 2 }) })).rejects.toMatchObject({
      code: 'catalogMismatch',
      message: expect.stringContaining('is of version 2, and the room takes none below 3'),
    });
    expect([ran, sim.room.world.query(Player).count, sim.room.stats.refusals.catalogMismatch]).toEqual([[], 0, 2]);
    await sim.join({ catalog: catalog(one(u16), { version: 3 }) });
    expect(ran).toEqual(['onAuth', 'onJoin']);
  });
});

it.for([
  [/catalog: version is a whole number/, () => catalog({}, { version: '2' })],
  [/catalog: there is no option "release"/, () => catalog({}, { release: 2 })],
  [
    /lowestVersion: the catalog's own version is 1/,
    () => replicatedRoom(catalog({}, { version: 1 }), { lowestVersion: 2 }),
  ],
  [
    /Buy.n: its default does not fit/,
    () => catalog({ Buy: command('Buy', { fields: { n: field(u8).default(300) } }) }),
  ],
  [
    /Buy.n: its default does not fit/,
    () => catalog({ Buy: command('Buy', { fields: { n: field(f32).default(NaN) } }) }),
  ],
  [
    /Buy.n: its default does not fit/,
    () => catalog({ Buy: command('Buy', { fields: { n: field(u8).default(9).check(z.int().max(5)) } }) }),
  ],
])('refuses a declaration with %s', ([message, declare]) => expect(declare).toThrow(message));
