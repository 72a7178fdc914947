import { archetype, catalog, codec, event, field, MainCharacter, mixin, rpc } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { simulatedGame } from '../support/simulation.ts';

const Placed = mixin('Placed', {
  extends: [MainCharacter],
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: { position: field(codec.pos2).position() },
});
const Bell = archetype('Bell', { replicated: 'reliable', includes: [Placed] });
const fields = { bell: codec.entityRef, n: codec.u16 };
const Rang = event('Rang', { fields });
const Hummed = event('Hummed', { fields, delivery: 'unreliable' });
const Said = event('Said', { fields: { words: z.string().max(2000).trim() }, delivery: 'unreliable' });
const Ring = rpc('Ring');
const game = catalog({ Bell, Rang, Hummed, Said, Ring });
const options = { grid: { min: -1024, max: 1024 }, viewRadius: 100 };

describe.each([Rang, Hummed])('the routes of $name', (Event) => {
  /** a and b stand in the town 50 apart, c far off in it, and d in the cave where a is in the town. */
  async function scene() {
    const { sim, room, world } = await simulatedGame(game, options);
    const [town, cave] = [world.createArea('town'), world.createArea('cave')];
    const cell = world.createCell(town, 'tower');
    const heard = [];
    const players = {};
    for (const [name, x] of Object.entries({ a: 0, b: 50, c: 800, d: 0 })) {
      const client = await sim.join();
      client.on(Event, () => heard.push(name));
      players[name] = sim.playerOf(client);
      players[name].character.position = { x, y: 0 };
      world.move(players[name], name === 'd' ? cave : town);
    }
    world.activate(players.b, cell);
    const bell = world.create(Bell, {}, { scope: town });
    const lent = world.create(Bell, {}, { scope: town, owner: players.c });
    await sim.tick(10);
    const emit = (route) => room.emit(Event, { bell: null, n: 1 }, route);
    const hearers = async () => {
      await sim.tick(2);
      return heard.sort().join('');
    };
    return { world, town, cell, bell, lent, ...players, emit, hearers };
  }

  const origin = { x: 0, y: 0 };
  it.each([
    ['everyone', () => 'everyone', 'abcd'],
    ['one player', ({ b }) => ({ player: b }), 'b'],
    ['an entity’s owner', ({ lent }) => ({ ownerOf: lent }), 'c'],
    ['nobody, for an entity of the server’s', ({ bell }) => ({ ownerOf: bell }), ''],
    ['those who see an entity', ({ bell }) => ({ seeing: bell }), 'ab'],
    ['those who see it and its distant owner, but one', ({ lent, a }) => ({ seeing: lent, except: a }), 'bc'],
    ['those who have a point in view', ({ town }) => ({ near: origin, scope: town }), 'ab'],
    ['those within a small radius', ({ town }) => ({ near: origin, radius: 49, scope: town }), 'a'],
    ['those within a large one', ({ town, b }) => ({ near: origin, radius: 900, scope: town, except: b }), 'ac'],
    ['those near a point in any area', () => ({ near: origin, radius: 10 }), 'ad'],
    ['an area', ({ town }) => ({ scope: town }), 'abc'],
    ['a cell', ({ cell }) => ({ scope: cell }), 'b'],
    ['the room, but one', ({ a }) => ({ scope: null, except: a }), 'bcd'],
  ])('reach %s', async (_, route, expected) => {
    const parts = await scene();
    parts.emit(route(parts));
    expect(await parts.hearers()).toBe(expected);
  });

  it('reach those who saw an entity that is deleted in the same tick', async () => {
    const { world, bell, emit, hearers } = await scene();
    emit({ seeing: bell });
    world.delete(bell);
    expect(await hearers()).toBe('ab');
  });

  it('reach those who were in an area that is deleted in the same tick', async () => {
    const { world, town, emit, hearers } = await scene();
    emit({ scope: town });
    world.deleteScope(town);
    expect(await hearers()).toBe('abc');
  });

  it('never fall back to everyone', async () => {
    const { world, emit, hearers } = await scene();
    for (const route of [undefined, {}, 'all', { scope: world.area('tonw') }, { player: undefined }])
      expect(() => emit(route)).toThrow(TypeError);
    expect(() => emit({ near: origin, radius: -5 })).toThrow(RangeError);
    expect(await hearers()).toBe('');
  });
});

describe('events', () => {
  async function scene(conditions, roomOptions) {
    const { sim, room, world } = await simulatedGame(game, { ...options, ...roomOptions });
    const client = await sim.join();
    await sim.until(() => client.channel === 'datagram');
    await sim.tick(2);
    sim.link(client).set(conditions);
    return { sim, room, world, client };
  }

  it.each([Rang, Hummed])('come once, after the entity that they are about: $name', async (Event) => {
    const { sim, room, world, client } = await scene({ latency: 80, jitter: 60, duplication: 0.3, reordering: 0.3 });
    const order = [];
    client.world.onEnter(Bell, (bell) => order.push(`enter ${bell.netId}`));
    client.on(Event, ({ bell }) => order.push(`event ${bell.netId}`));
    const bells = [];
    for (let n = 0; n < 30; n++) {
      bells.push(world.create(Bell));
      room.emit(Event, { bell: bells[n], n }, n % 2 ? 'everyone' : { seeing: bells[n] });
      await sim.tick();
    }
    await sim.tick(20);
    for (const { netId } of bells)
      expect(order.filter((line) => line.endsWith(` ${netId}`))).toEqual([`enter ${netId}`, `event ${netId}`]);
  });

  it('come after their entity and before the reply, also for a client that is behind', async () => {
    const { room, world, client } = await scene({ latency: 60 }, { bytesPerSecond: 2000 });
    const order = [];
    room.handle(Ring, () => {
      const bells = Array.from({ length: 200 }, () => world.create(Bell));
      room.emit(Rang, { bell: bells.at(-1), n: 1 }, 'everyone');
    });
    client.on(Rang, ({ bell }) => order.push(bell.exists));
    await client.call(Ring);
    expect([order, client.world.query(Bell).count]).toEqual([[true], 200]);
  });

  it('can name an entity that is deleted in their tick, and read one that is hidden as null', async () => {
    const { sim, room, world, client } = await scene({});
    const [doomed, hidden] = [world.create(Bell), world.create(Bell, {}, { visibleTo: 'owner' })];
    await sim.tick();
    const heard = [];
    client.on(Rang, ({ bell }) => heard.push(bell?.netId ?? null));
    for (const bell of [doomed, hidden]) room.emit(Rang, { bell, n: 1 }, 'everyone');
    world.delete(doomed);
    await sim.tick(2);
    expect(heard).toEqual([doomed.netId, null]);
  });

  it('all arrive in order when reliable, and may be lost when not', async () => {
    const { sim, room, client } = await scene({ latency: 60, jitter: 30, loss: 0.2 });
    const [reliable, unreliable] = [[], []];
    client.on(Rang, ({ n }) => reliable.push(n));
    client.on(Hummed, ({ n }) => unreliable.push(n));
    for (let n = 0; n < 60; n++) {
      for (const Event of [Rang, Hummed]) room.emit(Event, { bell: null, n }, 'everyone');
      await sim.tick();
    }
    await sim.advance(3000);
    expect(reliable).toEqual(Array.from({ length: 60 }, (_, n) => n));
    expect(unreliable.length).toBeGreaterThan(30);
    expect(unreliable.length).toBeLessThan(60);
  });

  it('are checked as they are emitted, arrive as their schema’s output, and go reliably when too large', async () => {
    const { sim, room, client } = await scene({});
    const heard = [];
    client.on(Said, ({ words }) => heard.push(words.length));
    expect(() => room.emit(Said, { words: 'x'.repeat(2001) }, 'everyone')).toThrow(/Said\.words/);
    room.emit(Said, { words: ` ${'x'.repeat(1500)} ` }, 'everyone');
    await sim.tick(2);
    expect(heard).toEqual([1500]);
  });

  it('wait for the listeners of a client that is just joining', async () => {
    const { sim, room, world } = await scene({});
    world.onCreate(MainCharacter, ({ owner }) =>
      queueMicrotask(() => room.emit(Rang, { bell: null, n: 7 }, { player: owner })),
    );
    const heard = [];
    (await sim.join({ latency: 100 })).on(Rang, ({ n }) => heard.push(n));
    await sim.tick(2);
    expect(heard).toEqual([7]);
  });
});
