import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join as joinPath } from 'node:path';
import { CloseCode, Deferred, matchMaker } from '@colyseus/core';
import { Client } from '@colyseus/sdk';
import { join } from 'shapewire/client';
import { serve } from 'shapewire/server';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { processDatabase } from '../../src/colyseus/process-database.ts';
import { freePort } from '../support/ports.ts';
import { matchmake, serveBank } from '../support/serving.ts';
import { as, Chest, Deposit, game, Town } from '../support/town.ts';

class SignedIn extends Town {
  static async onAuth(token) {
    return { name: token };
  }
  accountOf(client) {
    return client.auth.name;
  }
}

it('brings back, each as themselves, clients that came by name, by id and by a seat through one SDK client', async () => {
  const folder = mkdtempSync(joinPath(tmpdir(), 'shapewire-restart-'));
  const env = {
    ...{ PORT: `${await freePort()}`, HOST: '127.0.0.1', LOG_LEVEL: 'silent', DRAIN_SECONDS: '600' },
    ...{ DATABASE_URL: `sqlite:${joinPath(folder, 'town.db')}`, MATCHMAKING_PER_MINUTE: '4' },
  };
  const start = () => serve({ rooms: { town: SignedIn }, env, signals: false });
  let server = await start();
  const sdk = new Client(server.url);
  const ann = await join(game, sdk, 'town', { token: 'ann', options: { world: 'keep' } });
  const bob = await join(game, sdk, ann.roomId, { token: 'bob', method: 'joinById' });
  const seat = await matchMaker.reserveSeatFor(await matchMaker.getRoomById(ann.roomId), {}, { name: 'cat' });
  const rooms = [ann, bob, await join(game, sdk, seat, { token: 'cat' })];
  onTestFinished(async () => {
    await Promise.all(rooms.map((room) => room.leave()));
    await server.close();
    rmSync(folder, { recursive: true });
  });
  await Promise.all(rooms.map((room, index) => room.call(Deposit, { gold: index + 1 })));

  const back = rooms.map((room) => new Promise<void>((resolve) => room.onReenter(resolve)));
  await server.drain();
  server = await start();
  await Promise.all(back);
  expect(rooms.map(({ player, world }) => [player.gold, world.query(Chest).first().gold])).toEqual([
    [9, 106],
    [8, 106],
    [7, 106],
  ]);
});

describe('a first join', () => {
  async function start(klass) {
    const folder = mkdtempSync(joinPath(tmpdir(), 'shapewire-moving-'));
    const env = { PORT: '0', HOST: '127.0.0.1', LOG_LEVEL: 'silent', DATABASE_URL: `sqlite:${joinPath(folder, 'db')}` };
    const server = await serve({ rooms: { town: klass }, env, signals: false });
    onTestFinished(async () => {
      await server.close();
      rmSync(folder, { recursive: true });
    });
    return server;
  }

  it.for(['its socket', 'onAuth', 'onJoin'])('follows a world that moves at %s', async (step) => {
    const moved = [];
    const moveAt = (now, room) =>
      now === step && moved.push(room.roomId) === 1 && room.disconnect(CloseCode.SERVER_SHUTDOWN);
    class Moving extends Town {
      onAuth() {
        void moveAt('onAuth', this);
        return true;
      }
      onJoin() {
        void moveAt('onJoin', this);
      }
    }
    const fetchFn = async (url, request) => {
      const response = await fetch(url, request);
      await moveAt('its socket', matchMaker.getLocalRoomById((await response.clone().json()).roomId));
      return response;
    };
    const sdk = new Client((await start(Moving)).url, { fetchFn });
    const room = await join(game, sdk, 'town', { ...as('ann'), datagrams: false });
    expect(moved).toEqual([expect.not.stringMatching(room.roomId), room.roomId]);
    await room.leave();
  });

  it('leaves no world held if the server stops while its room is being made', async () => {
    const [begun, finished] = [new Deferred<void>(), new Deferred<void>()];
    class Slow extends Town {
      async onCreate() {
        begun.resolve();
        await finished;
      }
    }
    const server = await start(Slow);
    const refused = expect(join(game, server.url, 'town')).rejects.toThrow();
    await begun;
    const retire = vi.spyOn(await processDatabase(), 'retire');
    await server.close();
    expect(retire).toHaveResolvedTimes(1);
    finished.resolve();
    await refused;
  });

  it('is not repeated if the game refuses it', async () => {
    let asked = 0;
    class Shut extends Town {
      onAuth() {
        return ++asked < 0;
      }
    }
    await expect(join(game, (await start(Shut)).url, 'town')).rejects.toThrow('onAuth failed');
    expect(asked).toBe(1);
  });
});

it('gives re-entries a rate of their own, and counts a body that cannot be read', async () => {
  const server = await serveBank({ MATCHMAKING_PER_MINUTE: '2' });
  const statuses = async (count, body) => {
    const found = [];
    for (let i = 0; i < count; i++) found.push((await matchmake(server, 'joinOrCreate/bank', { body })).status);
    return found;
  };
  expect(await statuses(3, '{')).toEqual([400, 400, 429]);
  expect(await statuses(7, '{"shapewire:ticket":"1.0.0"}')).toEqual([200, 200, 200, 200, 200, 200, 429]);
});
