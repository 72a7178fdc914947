import { definePlugins, matchMaker, Room, RoomPlugin, ServerError } from '@colyseus/core';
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
