import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { Deferred, matchMaker } from '@colyseus/core';
import { join } from 'shapewire/client';
import { closeDatabase } from 'shapewire/server';
import { describe, expect, it, vi } from 'vitest';
import { scrape, serveBank } from '../support/serving.ts';
import { commandLine, copyOfFixture, scratchDatabase } from '../support/stored.ts';
import { as, Deposit, game, Town } from '../support/town.ts';

const serveTown = (env: object) => serveBank(env, { rooms: { town: Town } });

describe('a server whose rooms save', () => {
  it('does not start with REDIS_URL and no shared database', async () => {
    const { url, folder } = scratchDatabase();
    const env = { DATABASE_URL: url, REDIS_URL: 'redis://127.0.0.1:1', PUBLIC_ADDRESS: 'localhost' };
    await expect(serveTown(env)).rejects.toThrow('DATABASE_URL must be a postgres:// URL with REDIS_URL');
    expect(readdirSync(folder)).toEqual([]);
  });

  it('does not start on a damaged file, names it, and leaves it as it is', async () => {
    const { url, path } = copyOfFixture();
    const bytes = readFileSync(path).fill(0xff, 4096 * 3, 4096 * 8);
    writeFileSync(path, bytes);
    await expect(serveTown({ DATABASE_URL: url })).rejects.toThrow(`The SQLite file ${path} is damaged`);
    expect(readFileSync(path).equals(bytes)).toBe(true);
  });

  it('does not start with its database among the files that it serves', async () => {
    const { url, folder } = scratchDatabase();
    const start = (publicDir: string) => serveBank({ DATABASE_URL: url }, { rooms: { town: Town }, publicDir });
    await expect(start(`${folder}/`)).rejects.toThrow('publicDir would let anyone download the SQLite file');
    mkdirSync(`${folder}/game`);
    await start(`${folder}/game`);
  });

  it('has metrics for its commits, through an outage, by the name of the room alone', async () => {
    const { url, path } = scratchDatabase();
    const server = await serveTown({ DATABASE_URL: url, METRICS_PORT: '0' });
    const metric = async (name: string) => (await scrape(server))[`shapewire_commit_${name}{room="town"}`];
    const eventually = (name: string) => expect.poll(() => metric(name), { timeout: 20_000 });
    const enter = (name: string, world: string) =>
      join(game, server.url, 'town', { ...as(name, { world }), datagrams: false });
    const clients = [await enter('ann', 'north'), await enter('bob', 'south')];
    const rooms = clients.map(({ roomId }) => matchMaker.getLocalRoomById(roomId));
    const total = (name: string) => rooms.reduce((sum, { stats }) => sum + stats.commits[name], 0);
    await clients[0].call(Deposit, { gold: 1 });
    expect(await metric('failures_total')).toBe(0);

    renameSync(path, `${path}.away`);
    await eventually('age_seconds').toBeGreaterThan(1);
    // That of the oldest, and no sum.
    const age = await metric('age_seconds');
    expect(age).toBeLessThanOrEqual(Math.max(...rooms.map(({ stats }) => stats.commits.ageMilliseconds)) / 1000);
    await eventually('failures_total').toBeGreaterThan(0);
    renameSync(`${path}.away`, path);
    await eventually('age_seconds').toBeLessThan(1);

    await Promise.all(rooms.map((room) => room.disconnect()));
    const closed = await scrape(server);
    expect(closed).toMatchObject({
      'shapewire_commit_seconds_count{room="town"}': total('count'),
      'shapewire_commit_bytes_total{room="town"}': total('bytes'),
      'shapewire_commit_failures_total{room="town"}': total('failures'),
      'shapewire_commit_age_seconds{room="town"}': 0,
    });
    expect(closed['shapewire_commit_seconds_sum{room="town"}']).toBeGreaterThan(0.25);
    expect(Object.keys(closed).join()).not.toMatch(/north|south/);
  });
});

describe('a database that closes before a room has', () => {
  async function closingTown(onDispose: (room: Town) => unknown) {
    const database = scratchDatabase();
    const disposing = new Deferred<Town>();
    class Closing extends Town {
      onDispose() {
        disposing.resolve(this);
        return onDispose(this);
      }
    }
    const server = await serveBank({ DATABASE_URL: database.url }, { rooms: { town: Closing } });
    await (await join(game, server.url, 'town', { datagrams: false })).leave();
    const room = await disposing.promise;
    return { ...database, room, errors: vi.spyOn(room.log, 'error') };
  }

  it('first takes the last commit, if a hook is late', async () => {
    const late = new Deferred<void>();
    const { room, folder, url } = await closingTown(() => late.promise);
    room.chest.gold = 7;
    await closeDatabase();
    late.resolve();
    expect((await commandLine(folder, url)('export', 'world', 'town')).output).toContain('"gold":7');
  });

  it('leaves in the log what is lost, and why, if it is down', async () => {
    const late = new Deferred<void>();
    const { path, errors } = await closingTown(() => late.promise);
    renameSync(path, `${path}.away`);
    late.resolve();
    await closeDatabase();
    const [{ err, unsavedSeconds }, message] = errors.mock.calls.at(-1);
    expect(message).toBe('the room can save no more, and is closing');
    expect(err.message).toMatch(/^The process is stopping.*has been moved or deleted/);
    expect(unsavedSeconds).toBeGreaterThan(1);
  });
});
