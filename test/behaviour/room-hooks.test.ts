import { setTimeout as sleep } from 'node:timers/promises';
import { definePlugins, matchMaker, RoomPlugin, ServerError } from '@colyseus/core';
import { schema, t } from '@colyseus/schema';
import { archetype, catalog, codec, Player } from 'shapewire';
import { JoinError, join } from 'shapewire/client';
import { replicatedRoom } from 'shapewire/server';
import { describe, expect, it } from 'vitest';
import { joinBare } from '../support/bare-sdk.ts';
import { eventually, liveServer } from '../support/live.ts';
import { simulated } from '../support/simulation.ts';
import { Crate, yard } from '../support/yard.ts';

const live = liveServer();
const Yard = replicatedRoom(yard, { tickRate: 50, datagrams: false });
const closureOf = (client) => new Promise((resolve) => client.onClose(resolve));

describe('hooks, over real sockets', () => {
  class Methods extends Yard {
    calls = [];
    onCreate(options) {
      this.calls.push(['create', options]);
    }
    onAuth(_client, options, context) {
      this.calls.push(['auth', options, context.token]);
      return { name: 'ada' };
    }
    onJoin(client, options, auth) {
      this.calls.push(['join', options, auth, this.playerOf(client).connected]);
    }
    onDrop(client) {
      this.calls.push(['drop', this.playerOf(client).connected]);
    }
    onReconnect(client) {
      this.calls.push(['reconnect', client.auth, this.playerOf(client).connected]);
    }
    onLeave(client, code) {
      this.calls.push(['leave', code, this.playerOf(client).exists]);
    }
    onDispose() {
      this.calls.push(['dispose', this.world.query(Player).count]);
    }
  }
  class Fields extends Yard {
    calls = [];
    onCreate = Methods.prototype.onCreate.bind(this);
    onAuth = Methods.prototype.onAuth.bind(this);
    onJoin = Methods.prototype.onJoin.bind(this);
    onDrop = Methods.prototype.onDrop.bind(this);
    onReconnect = Methods.prototype.onReconnect.bind(this);
    onLeave = Methods.prototype.onLeave.bind(this);
    onDispose = Methods.prototype.onDispose.bind(this);
  }

  it.each([Methods, Fields])('run in order with no call to super, as $name', async (Room) => {
    const client = await live.join(yard, live.define(Room), { options: { colour: 'red' }, token: 'secret' });
    const room = matchMaker.getLocalRoomById(client.roomId);
    client.drop();
    await eventually(() => expect(client.status).toBe('connected'));
    await client.leave();
    await eventually(() =>
      expect(room.calls).toEqual([
        ['create', { colour: 'red' }],
        ['auth', { colour: 'red' }, 'secret'],
        ['join', { colour: 'red' }, { name: 'ada' }, true],
        ['drop', false],
        ['reconnect', { name: 'ada' }, true],
        ['leave', 4000, true],
        ['dispose', 0],
      ]),
    );
  });

  it('takes roles from a static onAuth, and passes its refusals on', async () => {
    class Guarded extends Yard {
      static async onAuth(token) {
        if (token === 'banned') throw new ServerError(403, 'go away');
        return token === 'good' && { role: 'admin' };
      }
      rolesOf(client) {
        return [client.auth.role];
      }
    }
    const { join } = await live.open(Guarded, yard);
    expect((await join({ token: 'good' })).roles).toEqual(['admin']);
    await expect(join({ token: 'bad' })).rejects.toMatchObject({ name: 'JoinError', code: 525 });
    await expect(join({ token: 'banned' })).rejects.toMatchObject({ name: 'JoinError', code: 403, message: 'go away' });
  });

  it.each(['onAuth', 'rolesOf', 'onJoin'])('leaves no player behind when %s throws', async (hook) => {
    class Picky extends Yard {
      [hook]() {
        throw new Error('not you');
      }
    }
    const { room, join } = await live.open(Picky, yard);
    await expect(join()).rejects.toThrow(new JoinError(526, 'not you'));
    await eventually(() => expect([room.world.query(Player).count, room.clients.length]).toEqual([0, 0]));
  });

  it('runs the clock, onBeforePatch, plugins and plain messages in both directions', async () => {
    class Greeter extends RoomPlugin {
      onJoin(client) {
        client.send('greeting', { to: client.sessionId });
      }
    }
    class Busy extends Yard {
      plugins = definePlugins({ greeter: new Greeter() });
      crate = this.world.create(Crate);
      async onCreate() {
        await new Promise((resolve) => this.clock.setTimeout(resolve, 30));
        this.clock.setInterval((text) => this.broadcast('chime', text, { afterNextPatch: true }), 30, 'dong');
        this.onMessage('echo', (client, payload) => client.send('echo', payload));
      }
      onBeforePatch() {
        this.crate.weight = this.world.tick;
      }
    }
    const { room, join } = await live.open(Busy, yard);
    const client = await join();
    const heard = {};
    for (const type of ['greeting', 'chime', 'echo']) client.onMessage(type, (payload) => (heard[type] = payload));
    client.sendMessage('echo', [1, { two: 2 }]);
    await eventually(() =>
      expect(heard).toEqual({ greeting: { to: client.sessionId }, chime: 'dong', echo: [1, { two: 2 }] }),
    );
    expect(client.world.get(room.crate.netId).weight).toBe(client.tick);
  });

  it.each(['setSimulationInterval', 'setFixedTimestep'])("keeps ticking beside a game's own %s", async (method) => {
    class Own extends Yard {
      crate = this.world.create(Crate);
      chimes = 0;
      onCreate() {
        this[method](() => this.crate.weight++, 30);
        this.clock.setInterval(() => this.chimes++, 10);
      }
    }
    const { room, join } = await live.open(Own, yard);
    const client = await join();
    await eventually(() => expect(client.world.get(room.crate.netId).weight).toBeGreaterThan(3));
    room.setTimestep();
    const { chimes } = room;
    await eventually(() => expect(room.chimes).toBeGreaterThan(chimes + 2));
  });

  it('takes an address as people type it, or says what is wrong', async () => {
    const { name, room } = await live.open(Yard, yard);
    for (const url of [` ${live.url}/\n`, `HTTP://127.0.0.1:${live.port}`])
      expect((await live.join(yard, name, { url })).roomId).toBe(room.roomId);
    await expect(join(yard, `localhost:${live.port}`, name)).rejects.toThrow('must start with ws://');
  });

  it('joins with a seat that the server reserved', async () => {
    const { name, room } = await live.open(Yard, yard);
    const client = await live.join(yard, await matchMaker.join(name, {}));
    expect(client.roomId).toBe(room.roomId);
  });
});

describe("one room's faults", () => {
  const fail = (what) => () => {
    throw new Error(what);
  };
  const reject = (what) => () => Promise.reject(new Error(what));
  class Faulty extends Yard {
    crate = this.world.create(Crate);
    onTick = reject('tick');
    onBeforePatch = reject('patch');
    onDrop = fail('drop');
    onLeave = reject('leave');
    onDispose = reject('dispose');
    onCreate() {
      this.onMessage('sync', fail('sync'));
      this.onMessage('async', reject('async'));
      this.onMessage('*', reject('any'));
      this.clock.setTimeout(fail('timeout'), 1);
      this.clock.setInterval(reject('interval'), 20);
      this.setSimulationInterval(fail('step'), 20);
    }
  }

  async function provoke(Room) {
    const { room, join } = await live.open(Room, yard);
    const logged = new Set();
    room.log.error = ({ err }) => logged.add(err.message);
    const client = await join();
    for (const type of ['sync', 'async', 'other']) client.sendMessage(type);
    client.drop();
    await eventually(() => expect(client.status).toBe('connected'));
    room.crate.weight = 9;
    await eventually(() => expect(client.world.get(room.crate.netId).weight).toBe(9));
    await client.leave();
    await eventually(() => expect(room.world.query(Player).count).toBe(0));
    return { room, logged };
  }

  // The test runner fails on any uncaught exception or unhandled rejection.
  it('are logged, and the room plays on', async () => {
    const { logged } = await provoke(Faulty);
    const all = ['tick', 'patch', 'sync', 'async', 'any', 'interval', 'step', 'leave'];
    expect([...logged]).toEqual(expect.arrayContaining(all));
  });

  it('reach onUncaughtException, which may throw too', async () => {
    const caught = new Set();
    class Watched extends Faulty {
      onUncaughtException(error, method) {
        caught.add(`${method} ${error.cause.message}`);
        throw new Error('watcher');
      }
    }
    await provoke(Watched);
    const messages = ['onMessage sync', 'onMessage async', 'onMessage any'];
    const timed = ['setTimeout timeout', 'setInterval interval', 'setTimestep step', 'setTimestep tick'];
    expect([...caught].sort()).toEqual([...messages, ...timed].sort());
  });

  it('refuses the join, and stops the room, when world.create throws in onCreate', async () => {
    let ticks = 0;
    class Broken extends Yard {
      onCreate() {
        this.clock.setInterval(() => ticks++, 1);
        this.world.create(Crate, { weight: 'heavy' });
      }
    }
    const name = live.define(Broken);
    await expect(live.join(yard, name)).rejects.toMatchObject({ code: 523, message: expect.stringMatching(/weight/) });
    await sleep(100);
    expect([ticks, await matchMaker.query({ name })]).toEqual([0, []]);
  });

  it('refuses a room that also has a Schema', async () => {
    class Both extends Yard {
      state = new (schema({ points: t.number() }))();
    }
    await expect(live.join(yard, live.define(Both))).rejects.toThrow(/cannot have a Schema/);
  });
});

describe('a kicked player', () => {
  it.each([
    ['kickClient', (room, id) => room.kickClient(id), { code: 4000, reason: 'kicked' }],
    ['kickClient with a reason', (room, id) => room.kickClient(id, 4100, 'rude'), { code: 4100, reason: 'rude' }],
    ['a code that no socket can carry', (room, id) => room.kickClient(id, 7), { code: 4002, reason: 'kicked' }],
    ['client.leave', (room, id) => room.clients.get(id).leave(), { code: 4000, reason: 'kicked' }],
    ['a long reason', (room, id) => room.clients.get(id).leave(4100, 'x'.repeat(200)), { reason: 'x'.repeat(123) }],
  ])('cannot come back after %s', async (_, kick, closure) => {
    const { room, join } = await live.open(Yard, yard);
    const client = await join();
    const closed = closureOf(client);
    kick(room, client.sessionId);
    expect(await closed).toMatchObject(closure);
    await expect(join({ reconnectionToken: client.reconnectionToken })).rejects.toMatchObject({ code: 524 });
    await eventually(() => expect(room.world.query(Player).count).toBe(0));
  });

  it('is not heard while it ignores the close frame', async () => {
    const { name, room } = await live.open(Yard, yard);
    const heard = [];
    room.onMessage('say', (_, text) => heard.push(text));
    const sdk = await joinBare(live.url, name);
    const socket = sdk.connection.transport.ws;
    await eventually(() => expect(room.clients[0].state).toBe(1));
    room.clients[0].leave(4100);
    // Both are on their way before the close frame can be read.
    sdk.send('say', 'more');
    socket.close(4010);
    await eventually(() => expect(room.world.query(Player).count).toBe(0));
    expect(heard).toEqual([]);
  });
});

it('refuses a client on a conflicting catalog by name, and the game never hears of it', async () => {
  const joined = [];
  class Counting extends Yard {
    onJoin = () => joined.push('join');
    onLeave = () => joined.push('leave');
  }
  const { name, room } = await live.open(Counting, yard);
  const fields = { weight: codec.bool };
  const other = catalog({
    Crate: archetype('Crate', { replicated: 'reliable', propagates: 'serverAuthoritative', fields }),
  });
  await expect(join(other, live.url, name)).rejects.toMatchObject({
    code: 'catalogMismatch',
    message: expect.stringMatching(/Crate.*weight/),
  });
  await eventually(() => expect(room.clients.length).toBe(0));
  expect(joined).toEqual([]);
});

it('waits for a hello only from the end of a slow onJoin', async () => {
  class Slow extends Yard {
    onJoin = () => new Promise((resolve) => this.clock.setTimeout(resolve, 12_000));
  }
  const sim = await simulated(Slow);
  const joining = sim.join();
  await sim.advance(13_000);
  expect((await joining).status).toBe('connected');
});

it('lengthens the tick of an overloaded room, tells its clients, and shortens it again', async () => {
  class Heavy extends replicatedRoom(yard, { tickRate: 100, maxTickDilation: 2, datagrams: false }) {
    workMs = 12;
    seconds = 0;
    onTick(seconds) {
      this.seconds = seconds;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, this.workMs);
    }
  }
  const { room, join } = await live.open(Heavy, yard);
  const lengths = [];
  room.onTicked((milliseconds) => lengths.push(milliseconds));
  const client = await join();
  await eventually(() => expect([room.seconds, client.clock.tickMs]).toEqual([0.02, 20]));
  expect(Math.min(...lengths)).toBeGreaterThan(11);
  room.workMs = 0;
  await eventually(() => expect([room.seconds, client.clock.tickMs]).toEqual([0.01, 10]));
});
