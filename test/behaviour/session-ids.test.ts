import { matchMaker, Room } from '@colyseus/core';
import { Player } from 'shapewire';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { liveServer } from '../support/live.ts';
import { bankRoom, Earn, game } from '../support/served.ts';
import { joinBank, serveBank } from '../support/serving.ts';

const account = { id: 'ada', sessionId: 'of-the-sign-in' };

class Signed extends bankRoom() {
  static async onAuth() {
    return account;
  }
}

async function expectTwoPlayers(first, second) {
  const room = matchMaker.getLocalRoomById(first.roomId);
  expect([...room.clients].map(({ auth }) => auth)).toEqual([account, account]);
  for (const client of [first, second]) expect(await client.call(Earn, { coins: 1 })).toEqual({ total: 1 });
  await second.leave();
  expect([...room.world.query(Player)].map(({ sessionId }) => sessionId)).toEqual([first.sessionId]);
}

describe('under serve, an account with a sessionId', () => {
  it.each(['joinOrCreate', 'join'])('gets a session of its own at each %s', async (method) => {
    const server = await serveBank({}, { rooms: { bank: Signed } });
    const clients = [await joinBank(server), await joinBank(server, { method })];
    expect(clients.map(({ sessionId }) => sessionId)).not.toContain(account.sessionId);
    await expectTwoPlayers(...clients);
  });

  it("does so too when it is from @colyseus/auth's default, and the room's own onAuth still runs", async () => {
    const decoding = vi.spyOn(Room, 'onAuth').mockResolvedValue(account);
    onTestFinished(() => decoding.mockRestore());
    let checks = 0;
    class Checked extends bankRoom() {
      onAuth() {
        return ++checks > 0;
      }
    }
    const server = await serveBank({}, { rooms: { bank: Checked } });
    await expectTwoPlayers(await joinBank(server), await joinBank(server));
    expect(checks).toBe(2);
  });
});

describe('under defineServer', () => {
  const live = liveServer();

  it('an account with a sessionId may join twice', async () => {
    const name = live.define(Signed);
    await expectTwoPlayers(await live.join(game, name), await live.join(game, name));
  });

  it('no seat is reserved under an id that is reserved or playing', async () => {
    const { room } = await live.open(Signed, game);
    const reserve = async () => matchMaker.reserveSeatFor(await matchMaker.getRoomById(room.roomId), {}, account);
    const seat = await reserve();
    await expect(reserve()).rejects.toThrow();
    const client = await live.join(game, seat);
    await expect(reserve()).rejects.toThrow();
    expect(await client.call(Earn, { coins: 1 })).toEqual({ total: 1 });
  });
});
