import { setTimeout as sleep } from 'node:timers/promises';
import { Player } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { describe, expect, it } from 'vitest';
import { eventually, liveServer, relayTo } from '../support/live.ts';
import { Earn, yard } from '../support/yard.ts';

const live = liveServer();
const Yard = replicatedRoom(yard, { tickRate: 50 });

async function start(Room = Yard) {
  const { room, join } = await live.open(Room, yard);
  const relay = await relayTo(live.port);
  const client = await join({ url: relay.url });
  const statuses = [];
  client.onStatus((status) => statuses.push(status));
  return { room, join, relay, client, statuses, player: room.playerOf(client) };
}

describe('reconnection over real sockets', () => {
  it.each([
    ['both ends see', 'both'],
    ['only the client sees', 'client'],
  ])('keeps the player through three cuts that %s', async (_, sides) => {
    const { room, relay, client, statuses, player } = await start();
    for (const item of [4, 7]) player.items.add(item);
    const { character } = client;
    for (let cuts = 1; cuts <= 3; cuts++) {
      relay.cut(sides);
      player.coins = cuts;
      await eventually(() => expect([statuses.length, client.player.coins]).toEqual([2 * cuts, cuts]));
      await eventually(() => expect(client.channel).toBe('datagram'));
    }
    expect([[...client.player.items], client.character === character, character.exists]).toEqual([[4, 7], true, true]);
    expect([room.world.query(Player).count, room.clients.length, player.connected]).toEqual([1, 1, true]);
    expect(client.logged).toEqual([]);
  });

  it('tries again after attempts that are refused, and one that hangs', async () => {
    const { relay, client, statuses } = await start();
    relay.mode = 'refuse';
    relay.cut();
    await sleep(200);
    relay.mode = 'hang';
    await sleep(1500);
    relay.mode = 'pass';
    await eventually(
      () => expect([statuses, client.status]).toEqual([['reconnecting', 'connected'], 'connected']),
      30_000,
    );
  });

  it('settles a call in flight, runs it once, and gives its reply to no later call', async () => {
    const { room, relay, client } = await start();
    const finishes = [];
    room.handle(Earn, (_, { coins }) => new Promise((resolve) => finishes.push(() => resolve({ total: coins }))));
    const first = client.call(Earn, { coins: 1 });
    await eventually(() => expect(finishes).toHaveLength(1));
    relay.cut();
    await expect(first).rejects.toMatchObject({ code: 'outcomeUnknown' });
    const second = client.call(Earn, { coins: 2 });
    await eventually(() => expect(finishes).toHaveLength(2));
    for (const finish of finishes) finish();
    expect([await second, finishes.length]).toEqual([{ total: 2 }, 2]);
  });

  it('ends when the grace does', async () => {
    const { room, relay, client, player } = await start(replicatedRoom(yard, { limits: { reconnectionGrace: 0.3 } }));
    const closed = new Promise((resolve) => client.onClose(resolve));
    relay.mode = 'refuse';
    relay.cut();
    expect(await closed).toEqual({ code: 1006, reason: 'connectionLost' });
    await eventually(() => expect([player.exists, room.clients.length]).toEqual([false, 0]));
  });

  it('moves a session to whoever has its token, which then stops working', async () => {
    const { join, client, player } = await start();
    const { reconnectionToken } = client;
    const next = await join({ reconnectionToken });
    expect([next.sessionId, next.player.netId]).toEqual([client.sessionId, player.netId]);
    await eventually(() => expect(client.status).toBe('closed'));
    await expect(join({ reconnectionToken })).rejects.toMatchObject({ code: 524 });
    expect(next.status).toBe('connected');
  });

  it("works with a game that awaits allowReconnection in onDrop, as Colyseus's own rooms do", async () => {
    const outcomes = [];
    class Own extends Yard {
      async onDrop(client) {
        outcomes.push((await this.allowReconnection(client, 20)).sessionId);
      }
    }
    const { relay, client, statuses } = await start(Own);
    relay.cut('client');
    await eventually(() => expect(statuses).toEqual(['reconnecting', 'connected']));
    expect(outcomes).toEqual([client.sessionId]);
  });

  it('ends when onReconnect throws', async () => {
    class Unforgiving extends Yard {
      onReconnect() {
        throw new Error('no');
      }
    }
    const { relay, client, player } = await start(Unforgiving);
    relay.cut();
    await eventually(() => expect([client.status, player.exists]).toEqual(['closed', false]));
  });
});
