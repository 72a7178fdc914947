import { rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { CHEST, enter, expectGold, PATIENT, trade, tradeDurably, useTradingGame } from '../crashes/fixtures.ts';

const { cluster, newStore, postgres, serve } = useTradingGame();

const timesOpened = (server, town: string): number => server.output().split(`"town":"${town}"`).length - 1;

/** The process that opened a town, and then the other. Its log may come after its answers. */
async function hostFirst(servers, town: string) {
  await expect.poll(() => servers.some((server) => timesOpened(server, town))).toBe(true);
  return servers.toSorted((a, b) => timesOpened(b, town) - timesOpened(a, town));
}

describe('two processes on Redis and PostgreSQL', () => {
  it('bring all who come for a world through either into one room', async () => {
    const servers = await cluster(await newStore('PostgreSQL'));
    const towns = ['east', 'west', 'north'];
    const through = [...servers, ...servers, ...servers];
    const rooms = await Promise.all(
      towns.map((town) => Promise.all(through.map((server, at) => enter(server, town, `${town} ${at}`)))),
    );
    expect(rooms.map((inTown) => new Set(inTown.map(({ roomId }) => roomId)).size)).toEqual([1, 1, 1]);
    expect(new Set(rooms.map(([{ roomId }]) => roomId)).size).toBe(3);
    const opened = (town) => timesOpened(servers[0], town) + timesOpened(servers[1], town);
    await expect.poll(() => towns.map(opened)).toEqual([1, 1, 1]);
  });

  it('end a sign-in in one for a second in the other, which gets all that the first had', async () => {
    const servers = await cluster(await newStore('PostgreSQL'));
    const [east, west] = [await enter(servers[0], 'east'), await enter(servers[0], 'west')];
    await expect
      .poll(() => servers.map((each) => timesOpened(each, 'east') + timesOpened(each, 'west')))
      .toEqual([1, 1]);
    const first = await enter(servers[0], 'east', 'ann');
    await trade(first, CHEST, 'ann', 101);
    const second = await enter(servers[1], 'west', 'ann');
    expect(await first.closed).toBe('signedInElsewhere');
    expect(second.roomId).toBe(west.roomId);
    await expectGold({ ann: 101 }, east, second);
  });

  it('have a world playable in one after the death of the other', async () => {
    const servers = await cluster(await newStore('PostgreSQL'));
    await tradeDurably(await enter(servers[0], 'east', 'ann'), CHEST, 'ann', 101);
    const [host, survivor] = await hostFirst(servers, 'east');
    await host.kill();
    const rooms = await Promise.all(['ann', 'bob'].map((account) => enter(survivor, 'east', account)));
    await expectGold({ ann: 101, bob: 0 }, ...rooms);
  });
});

describe('a process on Redis and PostgreSQL that is paused', () => {
  it('loses its world to the other, and sends players there once it wakes', async () => {
    const servers = await cluster(await newStore('PostgreSQL'));
    await tradeDurably(await enter(servers[0], 'east', 'ann'), CHEST, 'ann', 101);
    const [paused, other] = await hostFirst(servers, 'east');
    paused.signal('SIGSTOP');
    const ann = await enter(other, 'east', 'ann');
    await tradeDurably(ann, CHEST, 'ann', 5);
    paused.signal('SIGCONT');
    await expect.poll(paused.output, PATIENT).toContain('the room can save no more');
    const bob = await enter(paused, 'east', 'bob');
    expect(bob.roomId).toBe(ann.roomId);
    await expectGold({ ann: 106, bob: 0 }, bob);
    await expect.poll(() => timesOpened(paused, 'east') + timesOpened(other, 'east')).toBe(2);
  });
});

describe('while PostgreSQL is down', () => {
  it('play goes on past the end of every lease, and commits catch up', async () => {
    const store = await newStore('PostgreSQL');
    const [server, rival] = await Promise.all([serve(store), serve(store)]);
    const ann = await enter(server, 'east', 'ann');
    await postgres().down();
    for (let second = 0; second < 5; second++) await Promise.all([trade(ann, CHEST, 'ann', 1), sleep(1000)]);
    // Made last, so that nearly all of its timeout is left for PostgreSQL to start in.
    const durable = tradeDurably(ann, CHEST, 'ann', 101);
    const usurping = enter(rival, 'east').catch((error) => error);
    expect(await Promise.race([durable, sleep(500, 'unanswered')])).toBe('unanswered');
    await postgres().up();
    await durable;
    expect((await usurping).message).toContain('[held]');
    await expect.poll(server.output).toMatch(/a commit failed.*commits have caught up/s);
    await tradeDurably(ann, CHEST, 'ann', 1);
    await ann.leave();
    await expectGold({ ann: 107 }, await enter(rival, 'east', 'ann'));
  });

  it('for too long, the room closes with the cause in the log, and opens later as it was stored', async () => {
    const store = await newStore('PostgreSQL');
    const server = await serve(store, { OUTAGE_SECONDS: '2' });
    const ann = await enter(server, 'east', 'ann');
    await tradeDurably(ann, CHEST, 'ann', 101);
    await postgres().down();
    try {
      await expect(tradeDurably(ann, CHEST, 'ann', 5)).rejects.toThrow();
      expect(await ann.closed).toBe('storageFailed');
      await expect.poll(server.output).toMatch(/no commit for 2 s.*ECONNREFUSED.*the room can save no more/);
      expect(server.output()).not.toContain(new URL(store.url).password);
    } finally {
      await postgres().up();
    }
    await expectGold({ ann: 101 }, await enter(server, 'east', 'ann'));
  });
});

describe("while SQLite's disk is full", () => {
  /** The server has a small disk of its own, which ends with it. */
  async function scene(settings = {}) {
    const store = await newStore('SQLite');
    const folder = dirname(store.url);
    const mounted = ['unshare', '-Urm', 'sh', '-c', 'mount -t tmpfs -o size=2m disk "$0" && exec "$@"', folder];
    const server = await serve(store, settings, mounted);
    const ann = await enter(server, 'east', 'ann');
    await tradeDurably(ann, CHEST, 'ann', 101);
    const ballast = `/proc/${server.pid}/root${folder}/ballast`;
    expect(() => writeFileSync(ballast, new Uint8Array(2 ** 21))).toThrow(/ENOSPC/);
    return { server, ann, makeRoom: () => rmSync(ballast) };
  }

  it('play goes on, and commits catch up', async () => {
    const { server, ann, makeRoom } = await scene();
    const durable = tradeDurably(ann, CHEST, 'ann', 5);
    await expect.poll(server.output, PATIENT).toMatch(/disk is full.*a commit failed/);
    await trade(ann, CHEST, 'ann', 1);
    expect(await Promise.race([durable, sleep(300, 'unanswered')])).toBe('unanswered');
    makeRoom();
    await durable;
    await ann.leave();
    await expectGold({ ann: 107 }, await enter(server, 'east', 'ann'));
  });

  it('for too long, the room closes, and opens later as it was stored', async () => {
    const { server, ann, makeRoom } = await scene({ OUTAGE_SECONDS: '1' });
    await trade(ann, CHEST, 'ann', 5);
    expect(await ann.closed).toBe('storageFailed');
    await expect.poll(server.output).toMatch(/disk is full.*the room can save no more/);
    makeRoom();
    await expectGold({ ann: 101 }, await enter(server, 'east', 'ann'));
  });
});
