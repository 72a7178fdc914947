import { catalog, command } from 'shapewire';
import { join } from 'shapewire/client';
import { replicatedRoom } from 'shapewire/server';
import { describe, expect, it, onTestFinished } from 'vitest';
import { eventually, liveServer } from '../support/live.ts';
import { Earn as EarnAtBank } from '../support/served.ts';
import { joinBank, serveBank } from '../support/serving.ts';
import { Ball, Earn, Pose, yard } from '../support/yard.ts';

const ROUND_TRIP_MS = 120;
/** A timer may fire a millisecond early. */
const AT_LEAST_MS = ROUND_TRIP_MS - 5;

async function timed(run) {
  const start = performance.now();
  await run();
  return performance.now() - start;
}

it('COLYSEUS_LATENCY delays a round trip under serve', async () => {
  const client = await joinBank(await serveBank({ COLYSEUS_LATENCY: `${ROUND_TRIP_MS}` }));
  expect(await timed(() => client.call(EarnAtBank, { coins: 1 }))).toBeGreaterThan(AT_LEAST_MS);
  await eventually(() => expect(client.ping).toBeGreaterThan(AT_LEAST_MS));
});

describe('with simulateLatency', () => {
  const live = liveServer();

  class Yard extends replicatedRoom(yard, { tickRate: 200 }) {
    ball = this.world.create(Ball);
    heard = [];
    messages = { wave: () => this.heard.push('wave') };
    onCreate() {
      this.handle(Earn, ({ player }, { coins }) => ({ total: (player.coins += coins) }));
      this.checkWrite(Pose.field.x, ({ value }) => void (this.ball.step = value));
    }
    onLeave(client) {
      this.heard.push(this.playerOf(client).coins);
    }
  }

  function open() {
    live.server.simulateLatency(ROUND_TRIP_MS);
    onTestFinished(() => live.server.simulateLatency(0));
    return live.open(Yard, yard);
  }

  it('datagrams are delayed each way, and a client can reconnect', async () => {
    const client = await (await open()).join();
    await eventually(() => expect(client.channel).toBe('datagram'));
    const echoed = new Promise((resolve) => client.world.onChange(Ball, resolve));
    client.character.override(Pose.field.x, 5);
    expect(await timed(() => echoed)).toBeGreaterThan(AT_LEAST_MS);
    client.drop();
    await eventually(() => expect(client.status).toBe('connected'));
    expect(await client.call(Earn, { coins: 1 })).toEqual({ total: 1 });
  });

  it('neither a leave nor a close overtakes what was sent before it', async () => {
    const { room, name, join: joinYard } = await open();
    const [leaver, kicked] = await Promise.all([joinYard(), joinYard()]);
    leaver.sendMessage('wave');
    const called = leaver.call(Earn, { coins: 3 });
    await leaver.leave();
    expect([room.heard, await called]).toEqual([['wave', 3], { total: 3 }]);

    const { player } = kicked;
    const closed = new Promise((resolve) => kicked.onClose(() => resolve(player.coins)));
    room.playerOf(kicked).coins = 9;
    room.kickClient(kicked.sessionId);
    expect(await closed).toBe(9);
    const conflicting = catalog({ Earn: command('Earn') });
    await expect(join(conflicting, live.url, name)).rejects.toThrow(/Earn is of the kind command/);
  });
});
