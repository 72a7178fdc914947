import { rmSync } from 'node:fs';
import { join } from 'shapewire/client';
import { describe, expect, it, onTestFinished } from 'vitest';
import { freePort, startRedis, startServer } from '../support/processes.ts';
import { outsideFolder } from '../support/project.ts';
import { releases, Where } from '../support/releases.ts';
import { ROOT } from '../support/typecheck.ts';

const SERVER = [process.execPath, '--import', 'tsx', 'test/support/programs/release-server.ts'];

async function startCluster(...members: object[]) {
  const redisPort = await freePort();
  const redis = await startRedis(redisPort);
  const folder = outsideFolder();
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const add = async (env) => {
    const PORT = await freePort();
    const shared = { REDIS_URL: `redis://127.0.0.1:${redisPort}`, DATABASE_URL: `sqlite:${folder}/game.db` };
    return startServer(ROOT, SERVER, {
      PORT,
      HOST: '127.0.0.1',
      PUBLIC_ADDRESS: `127.0.0.1:${PORT}`,
      ...shared,
      ...env,
    });
  };
  return { redis, redisPort, add, servers: await Promise.all(members.map(add)) };
}

/** A client of one release that asks this server, and the release that it then plays on. */
async function play(release: number, { url }, settings = {}, name = 'match') {
  const room = await join(releases[release], url, name, { datagrams: false, ...settings });
  onTestFinished(() => void room.leave());
  return { roomId: room.roomId, on: (await room.call(Where)).release };
}

const refused = (cause: string) => ({ code: 'catalogMismatch', message: expect.stringContaining(cause) });

describe('two releases on one Redis', () => {
  it('that conflict each get their own clients, whichever process is asked and however', async () => {
    const { servers, redis, redisPort } = await startCluster({ RELEASE: 1 }, { RELEASE: 3 });
    const [old, next] = servers;
    await expect(play(4, old, { token: 'never' })).rejects.toMatchObject(refused('Player.gold is bool on the client'));
    const first = await play(1, next, { token: 'once' });
    expect(first.on).toBe(1);
    await expect(play(3, next, { method: 'join' })).rejects.toMatchObject(
      refused('Player.gold is str(8) on the client'),
    );
    await expect(play(3, old, { method: 'joinById' }, first.roomId)).rejects.toMatchObject(refused('Player.gold'));

    const crowd = [1, 3, 2, 3, 1, 3].flatMap((release) => servers.map((server) => ({ release, server })));
    const placed = await Promise.all(crowd.map(({ release, server }) => play(release, server)));
    expect(placed.map(({ on }) => on)).toEqual(crowd.map(({ release }) => (release === 3 ? 3 : 1)));
    expect(new Set([first, ...placed].map(({ roomId }) => roomId)).size).toBe(2);
    for (const method of ['join', 'create', 'create'])
      for (const server of servers)
        for (const release of [1, 3]) expect((await play(release, server, { method })).on).toBe(release);

    await redis.stop('SIGKILL');
    await startRedis(redisPort);
    for (const server of servers) await server.printed(/Redis is back/);
    expect([(await play(1, next, { method: 'create' })).on, (await play(3, old)).on]).toEqual([1, 3]);
    await expect
      .poll(() => (old.output() + next.output()).match(/signing in (once|never)/g))
      .toEqual(['signing in once']);
  });

  it('that are compatible share their rooms, down to the lowest version that each takes', async () => {
    const { servers, add } = await startCluster({ RELEASE: 2, LOWEST_VERSION: 2 });
    const [next] = servers;
    const newRoom = await play(2, next);
    await expect(play(1, next)).rejects.toMatchObject(refused('takes none below 2'));
    const old = await add({ RELEASE: 1 });
    expect(await play(2, old)).toEqual(newRoom);
    const oldRoom = await play(1, next);
    expect([newRoom.on, oldRoom.on]).toEqual([2, 1]);
    expect(await play(2, next, { method: 'joinById' }, oldRoom.roomId)).toEqual(oldRoom);
  });

  it('keep a saved world in one room, which refuses by name until it is in a process where the client can play', async () => {
    const { servers } = await startCluster({ RELEASE: 1 }, { RELEASE: 3 });
    const [old, next] = servers;
    const town = await play(1, next, {}, 'town');
    expect([town.on, await play(2, next, {}, 'town')]).toEqual([1, town]);
    await expect(play(3, next, {}, 'town')).rejects.toMatchObject(refused('Player.gold is str(8) on the client'));
    expect(next.output()).not.toContain('a room opened');

    await old.stop('SIGKILL');
    expect((await play(3, next, {}, 'town')).on).toBe(3);
    await expect(play(1, next)).rejects.toMatchObject(refused('Player.coins is u8 on the client'));
  });
});
