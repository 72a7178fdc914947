import { matchMaker } from '@colyseus/core';
import { archetype, catalog, codec, field, input, MainCharacter, mixin, Player, rpc } from 'shapewire';
import { inspector, Refusal, replicatedRoom } from 'shapewire/server';
import { describe, expect, it, vi } from 'vitest';
import { inspectedServer, TOKEN } from '../support/inspecting.ts';
import { eventually } from '../support/live.ts';
import { indexIn, onSocket, varUInt } from '../support/packets.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const Named = mixin('Named', { ...server, extends: [Player], fields: { nickname: codec.str(64) } });
const Legs = mixin('Legs', { ...server, extends: [MainCharacter], fields: { steps: codec.u16 } });
const Rock = archetype('Rock', { ...server, fields: { at: field(codec.pos2).position(), weight: codec.varUInt } });
const Open = rpc('Open', { fields: { how: codec.u8 } });
const walking = (stride: number) =>
  input('Walk', {
    fields: { pace: codec.u8 },
    predicts: [Legs.field.steps],
    step: (state) => void (state.steps += stride),
  });
const shapes = { Named, Legs, Rock, Open };
const Walk = walking(1);
const game = catalog({ ...shapes, Walk }, { version: 7 });
const Quarry = replicatedRoom(game, { grid: { min: 0, max: 1000 } });

const host = inspectedServer();
const { ask } = host;
const inspected = () => host.inspected(Quarry, game);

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
    const response = await fetch(host.base);
    expect(response.url).toBe(`${host.base}/`);
    expect(response.headers.get('content-security-policy')).toMatch(/^default-src 'none'; script-src 'self';/);
    expect(response.headers.get('content-security-policy')).not.toContain('unsafe');
    expect(response.headers.get('referrer-policy')).toBe('no-referrer');
    const markup = await response.text();
    expect(markup).not.toContain(room.roomId);
    const links = [...new Set(markup.match(/page\/[\w.]+/g))];
    const types = await Promise.all(
      links.map(async (link) => (await fetch(`${host.base}/${link}`)).headers.get('content-type')),
    );
    expect(types.join()).toMatch(/^image\/svg.*,text\/css.*,text\/javascript/);
    expect((await fetch(`${host.base}/page/..%2Ftoken.js`)).status).toBe(404);
  });
});

describe("the inspector's overview", () => {
  it('lists rooms, and explains a request that it cannot answer', async () => {
    const { room, name, join } = await inspected();
    await join();
    expect(await (await ask('rooms')).json()).toEqual({
      rooms: [{ roomId: room.roomId, name, clients: 1, process: matchMaker.processId }],
      isWhole: true,
    });
    for (const id of ['none', 'constructor', '__proto__']) expect((await ask(`rooms/${id}`)).status).toBe(404);
    for (const query of ['?limit=101', '?from=-1', '?only=mine', '?scope=north', '?text=a&text=b', '/x']) {
      const response = await ask(`rooms/${room.roomId}/entities${query}`);
      expect(response.status, query).toBe(400);
      expect((await response.json()).error).toMatch(/limit|from|only|scope|text|netId/);
    }
  });

  it('counts bytes by field and keeps tick times only while it is read', async () => {
    const { room, world, join, read } = await inspected();
    const rock = world.create(Rock);
    const client = await join();
    const rocksIn = ({ archetypes }) => archetypes.find(({ name }) => name === 'Rock');
    const first = await read();
    expect([first.tickTimes, first.rates]).toEqual([[], null]);
    expect(Object.fromEntries(rocksIn(first).bytesByField)).toEqual({ at: 0, weight: 0 });
    rock.weight = 300;
    await eventually(() => expect(client.world.get(rock.netId).weight).toBe(300));
    const second = await read();
    expect(Object.fromEntries(rocksIn(second).bytesByField)).toEqual({ at: 0, weight: 2 });
    expect(second.tickTimes).toHaveLength(second.tick - first.tick);
    const { rates, archetypes } = await eventually(async () => {
      const overview = await read();
      expect(overview.rates).not.toBeNull();
      return overview;
    });
    const { fields } = rates.archetypes[archetypes.findIndex(({ name }) => name === 'Rock')];
    expect(fields.map((rate) => Math.round(rate * rates.seconds))).toEqual([0, 2]);
    expect(rates.sent.websocket).toBeGreaterThan(0);

    await client.leave();
    const now = performance.now.bind(performance);
    const later = vi.spyOn(performance, 'now').mockImplementation(() => now() + 31_000);
    const nextTick = () => new Promise((resolve) => room.onTicked(resolve));
    await nextTick();
    rock.weight = 400;
    await nextTick();
    const third = await read();
    later.mockRestore();
    expect([third.tickTimes, third.rates, rocksIn(third).bytesByField]).toEqual([
      [],
      null,
      rocksIn(second).bytesByField,
    ]);
  });

  it('has each refusal with its subject, its message and the name of a player who has left', async () => {
    const { room, world, join, read } = await inspected();
    room.handle(Open, () => {
      throw new Refusal('locked', 'It needs a key');
    });
    const client = await join();
    room.playerOf(client).nickname = 'Ann';
    const rock = world.create(Rock);
    await expect(client.call(Open, { how: 1 })).rejects.toMatchObject({ code: 'locked' });
    await eventually(() => expect(client.world.get(rock.netId)).toBeTruthy());
    const { code, message } = await client.requestOwnership(client.world.get(rock.netId)).catch((refusal) => refusal);
    await client.leave();
    await eventually(() => expect(world.query(Player).count).toBe(0));
    const { refusals, refusalsByCode } = await read();
    expect(refusals).toMatchObject([
      { player: 'Ann', code, subject: `own #${rock.netId}`, message },
      { player: 'Ann', code: 'locked', subject: 'Open', message: 'It needs a key' },
    ]);
    expect(Object.fromEntries(refusalsByCode)).toEqual({ locked: 1, denied: 1 });
  });

  it('has the errors from before the first look, each kind once, whatever was thrown', async () => {
    const { room, join, read } = await inspected();
    const unreadable = Object.defineProperty(new Error(), 'message', { get: () => JSON.parse('') });
    room.handle(Open, function pickLock(_, { how }) {
      throw [null, unreadable][how] === undefined ? new RangeError(`No pin ${how}`) : [null, unreadable][how];
    });
    const client = await join();
    room.playerOf(client).nickname = 'Ann';
    for (const how of [2, 0, 1, 3]) await expect(client.call(Open, { how })).rejects.toMatchObject({ code: 'failed' });
    await client.leave();
    const { errors, errorCount } = await read();
    expect(errorCount).toBe(4);
    expect(errors).toMatchObject([
      { count: 2, player: 'Ann', subject: 'Open', summary: 'RangeError: No pin 3' },
      { count: 1, summary: 'something that cannot be read' },
      { count: 1, summary: 'null' },
    ]);
    expect(errors[0].stack).toMatch(/at .*pickLock.*inspector\.test\.ts/);
  });

  it('counts the clients on each version, and says whose they are', async () => {
    const { name, join, read } = await inspected();
    const older = catalog({ Named, Legs, Open, Walk }, { version: 6 });
    await join();
    for (const built of [older, older, null]) await host.live.join(built, name);
    const [old, bare] = [
      { hash: older.hash, version: 6 },
      { hash: '', version: null },
    ];
    expect((await read()).builds).toEqual([
      { hash: game.hash, version: 7, players: 1 },
      { ...old, players: 2 },
      { ...bare, players: 1 },
    ]);
    expect((await read('/sight')).players.map(({ build }) => build)).toEqual([null, old, old, bare]);
  });

  it('has what clients predicted wrongly, and nothing of one that predicts well', async () => {
    const { room, name, join, read } = await inspected();
    const Stride = walking(100);
    const [good, bad] = [await join(), await host.live.join(catalog({ ...shapes, Stride }, { version: 7 }), name)];
    room.playerOf(bad).nickname = 'Bob';
    const predictions = [good.predict(Walk), bad.predict(Stride)];
    const heard = [];
    predictions[1].onMismatch(({ predicted, actual }) =>
      heard.push({ predicted: `${predicted}`, actual: `${actual}` }),
    );
    const { mismatches, refusals } = await eventually(async () => {
      for (const prediction of predictions) prediction.update({ pace: 1 });
      const overview = await read();
      expect(overview.mismatches[0]?.count).toBeGreaterThan(3);
      return overview;
    });
    const [{ count }] = mismatches;
    expect(mismatches).toMatchObject([{ player: 'Bob', input: 'Walk', field: 'steps', ...heard[count - 1] }]);
    expect(refusals).toEqual([]);
  });

  it('takes reports of mismatches only about predicted fields, and holds them to a size and a rate', async () => {
    const { room, join, read } = await inspected();
    const client = await join();
    const text = (value: string) => [...varUInt(value.length), ...Buffer.from(value)];
    const report = (message: string, name: string, predicted = '1') => {
      const number = indexIn(game.description.messages, message);
      const packet = onSocket(11, number, 2, ...text(name), ...text(predicted), ...text('<b>'));
      room.clients[0].ref.emit('message', Buffer.from(packet), true);
    };
    report('Walk', 'steps');
    report('Walk', 'invented');
    report('Open', 'steps');
    report('Walk', 'steps', '1'.repeat(241));
    const { mismatches, refusalsByCode } = await read();
    expect(mismatches).toMatchObject([{ count: 2, input: 'Walk', field: 'steps', predicted: '1', actual: '<b>' }]);
    expect([refusalsByCode, client.status]).toEqual([[['malformed', 2]], 'connected']);
    for (let i = 0; i < 200; i++) report('Walk', 'steps');
    expect(room.stats.refusals.messageRate).toBeGreaterThan(0);
  });
});
