import { once } from 'node:events';
import type { Server } from 'node:http';
import express from 'express';
import {
  archetype,
  catalog,
  codec,
  dictionaryOf,
  field,
  listOf,
  local,
  MainCharacter,
  mixin,
  Player,
  rpc,
} from 'shapewire';
import { inspector, Refusal, replicatedRoom } from 'shapewire/server';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { eventually, liveServer } from '../support/live.ts';

const TOKEN = 'k3+Jq9/xT7w-Lm2vB8zR';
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
const Open = rpc('Open');
const game = catalog({ Named, Place, Rock, Chest, Note, Open });
const Quarry = replicatedRoom(game, { grid: { min: 0, max: 1000 }, viewRadius: 50 });

const live = liveServer();
const http = express().use('/tools/look', inspector({ token: ` ${TOKEN}\r\n` }));
let listener: Server;
let base = '';
beforeAll(async () => {
  await once((listener = http.listen(0, '127.0.0.1')), 'listening');
  base = `http://127.0.0.1:${listener.address().port}/tools/look`;
});
afterAll(() => void listener.close());

const ask = (path, authorization = `Bearer ${TOKEN}`) => fetch(`${base}/api/${path}`, { headers: { authorization } });

async function inspected(Room = Quarry, of = game) {
  const { room, name, join } = await live.open(Room, of);
  const read = async (path = '') => (await ask(`rooms/${room.roomId}${path}`)).json();
  const ids = async (query) => (await read(`/entities?${query}`)).rows.map(({ netId }) => netId);
  return { room, name, world: room.world, join, read, ids };
}

describe("the inspector's token", () => {
  it.each([undefined, '', ' '.repeat(20), 'short', 'a'.repeat(40), 'passwordpassword', 'a long phrase with spaces'])(
    'cannot be %j',
    (token) => {
      expect(() => inspector({ token })).toThrow(/The inspector's token: expected/);
      if (token?.trim()) expect(() => inspector({ token })).not.toThrow(token);
    },
  );

  it('is needed for all data, and only counts in the Authorization header', async () => {
    const { room } = await inspected();
    const paths = ['', '/entities', '/entities/1', '/sight'].map((path) => `rooms/${room.roomId}${path}`);
    for (const path of ['rooms', ...paths]) {
      expect((await ask(path)).status).toBe(200);
      for (const wrong of ['', 'Bearer', TOKEN, `Bearer ${TOKEN.slice(0, -1)}`, `Bearer ${TOKEN}x`]) {
        const response = await ask(`${path}?token=${encodeURIComponent(TOKEN)}`, wrong);
        expect([response.status, await response.json()]).toEqual([401, { error: 'The inspector needs its token' }]);
      }
    }
    expect((await ask('rooms/none', '')).status).toBe(401);
  });
});

describe("the inspector's page", () => {
  it('is served under any path, with a strict policy and no data', async () => {
    const { room } = await inspected();
    const response = await fetch(base);
    expect(response.url).toBe(`${base}/`);
    expect(response.headers.get('content-security-policy')).toMatch(/^default-src 'none'; script-src 'self';/);
    expect(response.headers.get('content-security-policy')).not.toContain('unsafe');
    expect(response.headers.get('referrer-policy')).toBe('no-referrer');
    const markup = await response.text();
    expect(markup).not.toContain(room.roomId);
    const links = [...new Set(markup.match(/page\/[\w.]+/g))];
    const types = await Promise.all(
      links.map(async (link) => (await fetch(`${base}/${link}`)).headers.get('content-type')),
    );
    expect(types.join()).toMatch(/^image\/svg.*,text\/css.*,text\/javascript/);
    expect((await fetch(`${base}/page/..%2Ftoken.js`)).status).toBe(404);
  });
});

describe("the inspector's data", () => {
  it('lists rooms, and explains a request that it cannot answer', async () => {
    const { room, name, world, join } = await inspected();
    world.create(Rock);
    await join();
    expect(await (await ask('rooms')).json()).toEqual([{ roomId: room.roomId, name, clients: 1, entities: 3 }]);
    for (const id of ['none', 'constructor', '__proto__']) expect((await ask(`rooms/${id}`)).status).toBe(404);
    for (const query of ['?limit=101', '?from=-1', '?only=mine', '?scope=north', '?text=a&text=b', '/x']) {
      const response = await ask(`rooms/${room.roomId}/entities${query}`);
      expect(response.status, query).toBe(400);
      expect((await response.json()).error).toMatch(/limit|from|only|scope|text|netId/);
    }
  });

  it('shows an entity with its owner, scope, hidden values and who sees it', async () => {
    const { room, world, join, read } = await inspected();
    const [ann, bob] = [room.playerOf(await join()), room.playerOf(await join())];
    ann.nickname = '<b>Ann</b>';
    const cellar = world.createCell(world.createArea('inn'), 'cellar');
    const guard = world.create(Rock, { at: { x: 1.23456, y: 7 } });
    const values = { code: 1234, gold: 9, guard, loot: [1, 2], prices: [['ale', 3]] };
    const chest = world.create(Chest, values, { owner: ann, scope: cellar });
    const owner = { netId: ann.netId, name: '<b>Ann</b>' };
    await eventually(async () => expect((await read(`/entities/${chest.netId}`)).seenBy).toEqual([owner]));
    const detail = await read(`/entities/${chest.netId}`);
    expect(detail).toMatchObject({ archetype: 'Chest', owner, scope: 'inn / cellar', audience: 'everyone' });
    expect(Object.fromEntries(detail.fields.map(({ name, value, sentAs }) => [name, [value, ...sentAs]]))).toEqual({
      code: ['1234'],
      gold: ['9', 'u16, to its owner'],
      guard: [`Rock #${guard.netId}`, 'entityRef'],
      loot: ['[1, 2]', 'u8'],
      prices: ['{ale: 3}', 'u8'],
    });
    expect((await read('/entities?archetype=Rock')).rows[0].values).toContainEqual(['at', '(1.235, 7)']);
    expect((await read(`/entities/${bob.netId}`)).owner.name).toBe(bob.sessionId);
    world.delete(chest);
    expect(await read(`/entities/${chest.netId}`)).toBeNull();
  });

  it('shortens long and circular values, and runs none of their code', async () => {
    const { world, read } = await inspected();
    const circle = {
      get fault() {
        throw new Error('read');
      },
    };
    circle.next = [circle, new Map([[circle, circle]])];
    world.create(Chest, { loot: new Array(100_000).fill(7) });
    for (const held of [circle, 'x'.repeat(1e6), new Float32Array(1e6), 10n, Symbol('s'), new Date(Number.NaN)])
      world.create(Note, { held });
    const { rows } = await read('/entities');
    expect(rows).toHaveLength(7);
    for (const { netId, values } of rows) {
      for (const [, value] of values) expect(value.length).toBeLessThan(160);
      for (const { value } of (await read(`/entities/${netId}`)).fields) expect(value.length).toBeLessThan(8000);
    }
    expect(rows[1].audience).toBe('nobody');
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

  it('counts bytes by field and keeps tick times only while it is read, and has the refusals', async () => {
    const { room, world, join, read } = await inspected();
    room.handle(Open, () => {
      throw new Refusal('locked');
    });
    const rock = world.create(Rock);
    const client = await join();
    room.playerOf(client).nickname = 'Ann';
    await expect(client.call(Open)).rejects.toMatchObject({ code: 'locked' });
    const rocksIn = ({ archetypes }) => archetypes.find(({ name }) => name === 'Rock');
    const first = await read();
    expect(first.tickTimes).toEqual([]);
    expect(Object.fromEntries(rocksIn(first).bytesByField)).toEqual({ at: 0, weight: 0 });
    expect(first.refusals).toMatchObject([{ player: 'Ann', code: 'locked', subject: 'Open' }]);
    expect(first.refusalsByCode).toEqual([['locked', 1]]);
    rock.weight = 300;
    await eventually(() => expect(client.world.get(rock.netId).weight).toBe(300));
    const second = await read();
    expect(Object.fromEntries(rocksIn(second).bytesByField)).toEqual({ at: 0, weight: 2 });
    expect(second.tickTimes).toHaveLength(second.tick - first.tick);

    await client.leave();
    const now = performance.now.bind(performance);
    const later = vi.spyOn(performance, 'now').mockImplementation(() => now() + 31_000);
    const nextTick = () => new Promise((resolve) => room.onTicked(resolve));
    await nextTick();
    rock.weight = 400;
    await nextTick();
    const third = await read();
    later.mockRestore();
    expect([third.tickTimes, rocksIn(third).bytesByField]).toEqual([[], rocksIn(second).bytesByField]);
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
    const found = await read('/entities?text=weight%3D49999');
    expect(found).toMatchObject({ rows: [{ netId: rocks.at(-1) }], next: null });
    expect(betweenTurns.reduce((sum, count) => sum + count, visited)).toBe(50_000);
    expect(betweenTurns.filter((count) => count > 10_000)).toEqual([]);
  });
});
