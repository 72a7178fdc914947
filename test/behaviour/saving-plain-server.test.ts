import { setTimeout as sleep } from 'node:timers/promises';
import { matchMaker } from '@colyseus/core';
import { closeDatabase } from 'shapewire/server';
import { expect, it, onTestFinished, vi } from 'vitest';
import { eventually, liveServer } from '../support/live.ts';
import { scratchDatabase } from '../support/stored.ts';
import { as, Chest, Deposit, game, Town } from '../support/town.ts';

const live = liveServer();

it("Colyseus's own server gives each world one room, also while that is locked, and keeps what it saved", async () => {
  vi.stubEnv('DATABASE_URL', scratchDatabase().url);
  onTestFinished(() => void vi.unstubAllEnvs());
  let wait = 1000;
  // Colyseus waits less than this for a room that is being made, and then makes another.
  class Slow extends Town {
    async onCreate() {
      super.onCreate();
      await sleep(wait);
    }
  }
  const name = live.define(Slow);
  const enter = (account: string, world: string) =>
    live.join(game, name, { ...as(account, { world }), datagrams: false });
  const closeAll = async () => {
    await Promise.all(matchMaker.disconnectAll());
    await closeDatabase();
  };

  const [ann, bob, cy, di] = await Promise.all(['ann', 'bob', 'cy', 'di'].map((each, i) => enter(each, `w${i % 2}`)));
  expect([cy.roomId, di.roomId]).toEqual([ann.roomId, bob.roomId]);
  expect(ann.roomId).not.toBe(bob.roomId);
  await ann.call(Deposit, { gold: 3 });
  await matchMaker.getLocalRoomById(ann.roomId).lock();
  await expect(enter('ed', 'w0')).rejects.toMatchObject({ code: 503, message: expect.stringMatching(/full.*\[held]/) });
  await closeAll();

  wait = 0;
  const back = [await enter('ann', 'w1'), await enter('bob', 'w0')];
  const goldOf = ({ player, world }) => [player.gold, world.query(Chest).first()?.gold];
  await eventually(() =>
    expect(back.map(goldOf)).toEqual([
      [7, 100],
      [10, 103],
    ]),
  );
  await closeAll();
});
