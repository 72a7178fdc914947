import { Deferred, definePlugins, matchMaker, Room, RoomPlugin, ServerError } from '@colyseus/core';
import { Client } from '@colyseus/sdk';
import { IdleKickPlugin } from 'colyseus/plugins/idle-kick';
import { UniqueSessionPlugin } from 'colyseus/plugins/unique-session';
import { Player } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { describe, expect, it } from 'vitest';
import { eventually, relayTo } from '../support/live.ts';
import { bankRoom, Earn as EarnAtBank } from '../support/served.ts';
import { joinBank, serveBank } from '../support/serving.ts';
import { simulated } from '../support/simulation.ts';
import { Earn, Pose, yard } from '../support/yard.ts';

class Ban extends RoomPlugin {
  pluginName = 'ban';
  onAuth() {
    throw new ServerError(403, 'banned');
  }
}

describe("a plugin's onAuth holds for a class's first room", () => {
  const guarded = (Base) =>
    class extends Base {
      plugins = definePlugins([new Ban()]);
      onAuth() {
        return true;
      }
    };

  const catching = (Base) =>
    class extends guarded(Base) {
      onUncaughtException() {}
    };

  it('in a room with onUncaughtException, without serve', async () => {
    await expect((await simulated(catching(bankRoom()))).join()).rejects.toThrow('banned');
  });

  it.each([
    ['a replicated room', bankRoom(), guarded],
    ['a plain room', Room, guarded],
    ['a replicated room with onUncaughtException', bankRoom(), catching],
    ['a plain room with onUncaughtException', Room, catching],
  ])('under serve, in %s', async (_, Base, extend) => {
    const server = await serveBank({}, { rooms: { bank: extend(Base) } });
    const enter = () =>
      Base === Room ? new Client(server.url).create('bank') : joinBank(server, { method: 'create' });
    for (let room = 0; room < 2; room++) await expect(enter()).rejects.toThrow('banned');
  });
});

const kinds = [
  ['a replicated room', bankRoom(), (server, settings) => joinBank(server, settings)],
  [
    'a plain room',
    Room,
    ({ url }, { token, options, method = 'joinOrCreate' }) => {
      const client = new Client(url);
      client.auth.token = token;
      return client[method]('bank', options);
    },
  ],
];

describe.each(kinds)('in %s whose static onAuth returns an account', (_, Base, enter) => {
  it("a plugin's onAuth and the room's own still run, and the account stays", async () => {
    const accounts = [];
    class BanMallory extends RoomPlugin {
      pluginName = 'ban';
      onAuth(client) {
        if (client.auth.id === 'mallory') throw new ServerError(403, 'banned');
      }
    }
    class Club extends Base {
      plugins = definePlugins([new BanMallory()]);
      static async onAuth(id) {
        return { id };
      }
      onAuth(_client, { password }) {
        return password === 'open' && { id: 'another' };
      }
      onJoin(client, _options, auth) {
        accounts.push(client.auth, auth);
      }
    }
    const server = await serveBank({}, { rooms: { bank: Club } });
    const options = { password: 'open' };
    await expect(enter(server, { token: 'mallory', options })).rejects.toThrow('banned');
    await expect(enter(server, { token: 'ada', options: { password: 'shut' } })).rejects.toThrow('onAuth failed');
    await enter(server, { token: 'ada', options });
    expect(accounts).toEqual([{ id: 'ada' }, { id: 'ada' }]);
  });

  async function serveLoading(options?) {
    const [loaded, loading, rooms] = [new Deferred(), [], []];
    class Unique extends Base {
      plugins = definePlugins([new UniqueSessionPlugin(options)]);
      static async onAuth(id) {
        return { id };
      }
      onCreate() {
        rooms.push(this);
      }
      async onJoin(client, { waits }) {
        loading.push(client);
        if (waits) await loaded;
      }
    }
    const server = await serveBank({}, { rooms: { bank: Unique } });
    const clients = () => rooms.flatMap((room) => [...room.clients]);
    return { server, loaded, loading, clients };
  }

  const slowly = { token: 'ada', options: { waits: true } };

  it.each(['joinOrCreate', 'create'])('UniqueSessionPlugin lets in one of three that %s at once', async (method) => {
    const { server, loaded, clients } = await serveLoading();
    const joins = Promise.allSettled([1, 2, 3].map(() => enter(server, { ...slowly, method })));
    await eventually(() => expect(clients()).toHaveLength(3));
    await enter(server, { token: 'grace', options: {} });
    loaded.resolve();
    expect((await joins).flatMap(({ reason }) => reason?.message ?? [])).toEqual([
      'already_in_room',
      'already_in_room',
    ]);
  });

  it('UniqueSessionPlugin replaces all but one of three that join at once', async () => {
    const { server, loaded, clients } = await serveLoading({ onDuplicate: 'replace' });
    const joins = Promise.allSettled([1, 2, 3].map(() => enter(server, slowly)));
    await eventually(() => expect(clients()).toHaveLength(3));
    loaded.resolve();
    await joins;
    await eventually(() => expect(clients()).toHaveLength(1));
  });

  it('an onJoin that hangs keeps its account out only while its socket is open', async () => {
    const { server, loaded, loading } = await serveLoading();
    const hanging = enter(server, slowly).catch(() => {});
    await eventually(() => expect(loading).toHaveLength(1));
    loading[0].ref.terminate();
    const { sessionId } = await enter(server, { token: 'ada', options: {} });
    expect(loading[1].sessionId).toBe(sessionId);
    loaded.resolve();
    await hanging;
  });
});

it("runs a plugin's onAuth after a static one without serve too", async () => {
  class Club extends bankRoom() {
    plugins = definePlugins([new Ban()]);
    static async onAuth() {
      return { id: 'mallory' };
    }
  }
  await expect((await simulated(Club)).join()).rejects.toThrow('banned');
});

describe('UniqueSessionPlugin counts a session that is in its grace', () => {
  async function dropped(options) {
    class Unique extends bankRoom() {
      plugins = definePlugins([new UniqueSessionPlugin(options)]);
      static async onAuth(id) {
        return { id };
      }
    }
    const server = await serveBank({}, { rooms: { bank: Unique } });
    const relay = await relayTo(server.port);
    const first = await joinBank(relay, { token: 'ada' });
    const room = matchMaker.getLocalRoomById(first.roomId);
    relay.mode = 'refuse';
    relay.cut();
    await eventually(() => expect(room.clients).toHaveLength(0));
    return { server, relay, first, room };
  }

  it('and refuses a second, so that the first can come back', async () => {
    const conflictsWith = (_, room) => room.roomName === 'bank' && !room.hasReachedMaxClients();
    const { server, relay, first } = await dropped({ conflictsWith });
    await expect(joinBank(server, { token: 'ada' })).rejects.toThrow('already_in_room');
    await joinBank(server, { token: 'grace' });
    relay.mode = 'pass';
    await eventually(() => expect(first.status).toBe('connected'));
    await first.call(EarnAtBank, { coins: 1 });
    await expect(joinBank(server, { token: 'ada' })).rejects.toThrow('already_in_room');
    await first.leave();
    await joinBank(server, { token: 'ada' });
  });

  it('and ends it, if it is to replace it', async () => {
    const { server, relay, first, room } = await dropped({ onDuplicate: 'replace' });
    const second = await joinBank(server, { token: 'ada' });
    relay.mode = 'pass';
    await eventually(() => expect(first.status).toBe('closed'));
    expect([...room.world.query(Player)].map(({ sessionId }) => sessionId)).toEqual([second.sessionId]);
  });
});

class Yard extends replicatedRoom(yard) {
  messages = { wave() {} };
  onCreate() {
    this.handle(Earn, () => ({ total: 0 }));
  }
}

const ways = {
  calls: (client) => void client.call(Earn, { coins: 1 }).catch(() => {}),
  'writes by datagram': (client, step) => client.character.override(Pose.field.x, step + 1),
  'plain messages': (client) => client.sendMessage('wave'),
};

describe.each(Object.entries(ways))('%s', (_, act) => {
  async function play(sim, client, everyMs, forMs) {
    for (let step = 0; step * everyMs < forMs && client.status === 'connected'; step++) {
      act(client, step);
      await sim.advance(everyMs);
    }
  }

  it('keep IdleKickPlugin away, and pings do not', async () => {
    const sim = await simulated(
      class extends Yard {
        plugins = definePlugins([new IdleKickPlugin({ timeoutMs: 3000 })]);
      },
    );
    const [active, idle] = [await sim.join(), await sim.join()];
    await play(sim, active, 100, 10_000);
    expect([active.status, idle.status]).toEqual(['connected', 'closed']);
  });

  it('count towards maxMessagesPerSecond, past which the client is out for good', async () => {
    const sim = await simulated(
      class extends Yard {
        maxMessagesPerSecond = 5;
      },
    );
    const client = await sim.join();
    await play(sim, client, 500, 5000);
    expect(client.status).toBe('connected');
    await play(sim, client, 60, 3000);
    await sim.advance(200);
    expect([client.status, sim.room.world.query(Player).count]).toEqual(['closed', 0]);
  });
});
