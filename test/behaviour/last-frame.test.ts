import { archetype, catalog, codec, command, event, mixin, Player, rpc } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { describe, expect, it } from 'vitest';
import { eventually, liveServer } from '../support/live.ts';
import { simulated, simulatedGame } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const Score = mixin('Score', { ...server, extends: [Player], fields: { points: codec.u8, seconds: codec.f64 } });
const Ball = archetype('Ball', { ...server, replicated: 'unreliable', fields: { bounces: codec.u8 } });
const Brick = archetype('Brick', { ...server, fields: { hits: codec.u32 } });
const Over = event('Over');
const Cheer = event('Cheer', { delivery: 'unreliable' });
const Finish = rpc('Finish', { reply: { rank: codec.u8 } });
const Aim = command('Aim', { fields: { at: codec.u8 }, coalesce: 'latest' });
const game = catalog({ Score, Ball, Brick, Over, Cheer, Finish, Aim });

const ENDS = {
  disconnect: (room) => void room.disconnect(),
  'a shutdown': (room) => void room.disconnect(4001),
  kickClient: (room, { sessionId }) => room.kickClient(sessionId),
  'kickClient with a code': (room, { sessionId }) => room.kickClient(sessionId, 4100, 'out'),
  'client.leave': (room, { sessionId }) => room.clients.get(sessionId).leave(),
};

describe.each(Object.keys(ENDS))('before %s closes a client', (name) => {
  const end = ENDS[name];

  it('it gets the state, events and reply of the handler that ended it, and sees nobody go', async () => {
    const { sim, room } = await simulatedGame(game);
    const [client, other] = [await sim.join({ latency: 80 }), await sim.join()];
    const heard = [];
    for (const each of [Over, Cheer]) client.on(each, () => heard.push(each.name));
    client.onClose(() => heard.push('closed'));
    room.onLeave = () => {};
    room.handle(Finish, ({ player }) => {
      player.points = 9;
      room.emit(Over, {}, 'everyone');
      end(room, client);
      sim.playerOf(other).points = 4;
      room.emit(Cheer, {}, 'everyone');
      return { rank: 1 };
    });
    expect(await client.call(Finish)).toEqual({ rank: 1 });
    await sim.advance(1000);
    expect([...client.world.query(Player)].map(({ points }) => points)).toEqual([9, 4]);
    expect(heard).toEqual(['Cheer', 'Over', 'closed']);
  });

  it('it gets exactly what a threshold held back, and what a datagram lost', async () => {
    const { sim, room, world } = await simulatedGame(game);
    const ball = world.create(Ball);
    const client = await sim.join();
    await sim.until(() => client.channel === 'datagram');
    await sim.tick(10);
    sim.link(client).udpBlocked = true;
    ball.bounces = 3;
    await sim.tick();
    sim.playerOf(client).seconds = 0.01;
    end(room, client);
    await sim.until(() => client.status === 'closed');
    expect([client.player.seconds, client.world.query(Ball).first().bounces]).toEqual([0.01, 3]);
  });

  it('it gets all that its budget held back', async () => {
    const { sim, room, world } = await simulatedGame(game, { bytesPerSecond: 200 });
    const client = await sim.join();
    for (let i = 0; i < 500; i++) world.create(Brick, { hits: i });
    await sim.tick(3);
    expect(client.world.query(Brick).count).toBeLessThan(100);
    end(room, client);
    await sim.until(() => client.status === 'closed');
    expect(client.world.query(Brick).count).toBe(500);
  });

  it('nothing more of it runs, and it is told of a command that was waiting', async () => {
    const { sim, room } = await simulatedGame(game);
    const client = await sim.join();
    const [ran, refused] = [[], []];
    room.handle(Aim, (_, { at }) => ran.push(at));
    client.onRefusal(({ code }, subject) => refused.push(`${subject} ${code}`));
    client.send(Aim, { at: 1 });
    await sim.advance(1);
    end(room, client);
    await sim.until(() => client.status === 'closed');
    expect([ran, refused]).toEqual([[], ['Aim offline']]);
  });
});

it('a room that ends its game in onTick sends that tick, and steps no further', async () => {
  const { sim, room } = await simulatedGame(game);
  const client = await sim.join();
  room.onTick = () => {
    if (++sim.playerOf(client).points === 3) void room.disconnect();
  };
  await sim.advance(2000);
  expect([client.player.points, client.status]).toEqual([3, 'closed']);
});

it('a client that leaves gets its last answer, and its last command runs', async () => {
  const { sim, room } = await simulatedGame(game);
  const client = await sim.join({ latency: 40 });
  const ran = [];
  room.handle(Aim, (_, { at }) => ran.push(at));
  room.handle(Finish, () => ({ rank: 2 }));
  const answer = client.call(Finish);
  client.send(Aim, { at: 5 });
  await client.leave();
  expect([await answer, ran]).toEqual([{ rank: 2 }, [5]]);
});

describe('over a real socket', () => {
  const live = liveServer();

  it.each(Object.keys(ENDS))('the last frame comes before %s', async (name) => {
    const { room, join } = await live.open(replicatedRoom(game, { datagrams: false }), game);
    const client = await join();
    let heard = 0;
    client.on(Over, () => heard++);
    room.playerOf(client).points = 9;
    room.emit(Over, {}, 'everyone');
    ENDS[name](room, client);
    await eventually(() => expect([client.status, client.player.points, heard]).toEqual(['closed', 9, 1]));
  });

  it('a kick closes a joining client at once', async () => {
    const { room, join } = await live.open(
      class extends replicatedRoom(game) {
        finish;
        onJoin(client) {
          this.kickClient(client.sessionId, 4100, 'out');
          return new Promise((resolve) => (this.finish = resolve));
        }
      },
      game,
    );
    await expect(join()).rejects.toThrow();
    room.finish();
    await eventually(() => expect(room.world.query(Player).count).toBe(0));
  });
});

it('a simulation closes in the instant of a drop', async () => {
  const hooks = [];
  class Brief extends replicatedRoom(game) {
    onLeave = () => hooks.push('leave');
    onDispose = () => hooks.push('dispose');
  }
  const sim = await simulated(Brief, { patience: 0 });
  const [dropped] = [await sim.join(), await sim.join()];
  sim.link(dropped).drop(5000);
  await sim.close();
  expect(hooks).toEqual(['leave', 'leave', 'dispose']);
});
