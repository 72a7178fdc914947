import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@colyseus/sdk';
import { Player } from 'shapewire';
import { join } from 'shapewire/client';
import { describe, expect, it, onTestFinished } from 'vitest';
import { relayTo } from '../support/live.ts';
import { BANK_SERVER, freePort, run, start, startBank, startRedis } from '../support/processes.ts';
import { outsideFolder } from '../support/project.ts';
import { Earn, lobby, OpenBank } from '../support/served.ts';
import { joinBank, matchmake, statusOf } from '../support/serving.ts';
import { ROOT } from '../support/typecheck.ts';

async function startCluster(env = {}, ...redisFlags: string[]) {
  const redisPort = await freePort();
  const redis = await startRedis(redisPort, ...redisFlags);
  const member = async () => {
    const PORT = await freePort();
    return startBank({
      PORT,
      PUBLIC_ADDRESS: `127.0.0.1:${PORT}`,
      REDIS_URL: `redis://127.0.0.1:${redisPort}`,
      ...env,
    });
  };
  const servers = [await member(), await member()];
  const hosts = (server, { roomId }) => server.output().includes(`"roomId":"${roomId}"`);
  async function hostOf(room) {
    await expect.poll(() => servers.some((server) => hosts(server, room))).toBe(true);
    return servers.find((server) => hosts(server, room));
  }
  /** A player in a room of each process, in the order of `servers`. */
  async function spread() {
    const rooms = [];
    for (let tries = 0; tries < 10 && !(rooms[0] && rooms[1]); tries++) {
      const room = await joinBank(servers[0], { method: 'create' });
      rooms[servers.indexOf(await hostOf(room))] ??= room;
    }
    expect(rooms.filter(Boolean)).toHaveLength(2);
    return rooms;
  }
  return { redis, redisPort, servers, hostOf, spread };
}

async function expectPlaying(room) {
  const { coins } = room.player;
  expect(await room.call(Earn, { coins: 1 })).toEqual({ total: coins + 1 });
}

describe('two processes on Redis', () => {
  it('bring players who arrive through either into one room', async () => {
    const { servers } = await startCluster();
    const rooms = await Promise.all([...servers, ...servers].map((server) => joinBank(server)));
    expect(new Set(rooms.map(({ roomId }) => roomId)).size).toBe(1);
    await rooms[0].call(Earn, { coins: 7 });
    const coins = () => [...rooms[1].world.query(Player)].map((player) => player.coins).sort();
    await expect.poll(coins).toEqual([0, 0, 0, 7]);
  });

  it("list each other's rooms in a lobby, which outlasts a restart of Redis", async () => {
    const { servers, spread, redis, redisPort } = await startCluster();
    const [staying, leaving] = await spread();
    const hall = await join(lobby, servers[0].url, 'lobby', { datagrams: false });
    onTestFinished(() => hall.leave());
    const listed = ({ roomId }) => [...hall.world.query(OpenBank)].find((each) => each.roomId === roomId);
    for (const room of [staying, leaving])
      await expect
        .poll(() => ({ ...listed(room) }))
        .toMatchObject({ clients: 1, maxClients: undefined, locked: false });

    await redis.stop('SIGKILL');
    await sleep(1000);
    await startRedis(redisPort);
    await leaving.leave();
    await expect.poll(() => [listed(staying)?.clients, listed(leaving)]).toEqual([1, undefined]);
    expect(hall.status).toBe('connected');
  });

  it('play on in one when the other is killed, and place new players there', async () => {
    const { servers, hostOf, spread } = await startCluster();
    const [kept, lost] = await spread();
    await servers[1].stop('SIGKILL');

    await expectPlaying(kept);
    await expect(joinBank(servers[0], { method: 'joinById' }, lost.roomId)).rejects.toThrow();
    for (const method of ['joinOrCreate', 'create', 'create']) {
      const room = await joinBank(servers[0], { method });
      expect(await hostOf(room)).toBe(servers[0]);
      await expectPlaying(room);
    }
  });

  it('place a player anew whose only listed room was in the killed process', async () => {
    const { servers, hostOf } = await startCluster();
    const killed = await hostOf(await joinBank(servers[0]));
    const survivor = servers.find((server) => server !== killed);
    await killed.stop('SIGKILL');
    expect(await hostOf(await joinBank(survivor))).toBe(survivor);
  });

  it('keep their rooms running through a restart of Redis, and list them again', async () => {
    const { redis, redisPort, servers, spread } = await startCluster();
    const rooms = await spread();
    const leaver = await joinBank(servers[0], { method: 'joinById' }, rooms[1].roomId);
    await redis.stop('SIGKILL');

    for (const server of servers) await expect.poll(() => statusOf(server, '/readyz')).toBe(503);
    await expect(joinBank(servers[0])).rejects.toThrow('cannot reach Redis');
    await leaver.leave();
    rooms[0] = await joinBank(servers[0], { reconnectionToken: rooms[0].reconnectionToken });
    // Longer than ioredis takes, by default, to give up on a command.
    for (let second = 0; second < 12; second++) await Promise.all([...rooms.map(expectPlaying), sleep(1000)]);

    await startRedis(redisPort);
    for (const server of servers) await server.printed(/Redis is back/);
    for (const server of servers) await expect.poll(() => statusOf(server, '/readyz')).toBe(200);
    for (const [index, { roomId }] of rooms.entries())
      await expectPlaying(await joinBank(servers[1 - index], { method: 'joinById' }, roomId));
    await Promise.all(rooms.map(expectPlaying));
    await spread();
    for (const server of servers) expect(server.logs().filter(({ level }) => level > 40)).toEqual([]);
  });

  it('make one room for all who arrive through either while it loads, for longer than any timeout', async () => {
    const { servers, hostOf } = await startCluster();
    // The first to ask is in the process with more rooms, which has the other make this one.
    const busier = await hostOf(await joinBank(servers[0]));
    const join = (server) => joinBank(server, { options: { ms: 6000 } }, 'slow');
    const first = join(busier);
    await servers.find((server) => server !== busier).printed(/loading/);
    const rooms = await Promise.all([first, ...Array.from({ length: 39 }, (_, index) => join(servers[index % 2]))]);
    expect(new Set(rooms.map(({ roomId }) => roomId)).size).toBe(1);
    expect(servers.flatMap((server) => server.logs()).filter(({ msg }) => msg === 'loading')).toHaveLength(1);
  });

  it("make one room for a game's own calls of matchMaker.joinOrCreate", async () => {
    const { servers, hostOf } = await startCluster();
    const busier = await hostOf(await joinBank(servers[0]));
    const seat = async ({ url }) => (await fetch(`${url}/seat/3000`, { method: 'POST' })).json();
    const first = seat(busier);
    await servers.find((server) => server !== busier).printed(/loading/);
    const seats = await Promise.all([first, ...[...servers, ...servers].map(seat)]);
    expect(new Set(seats.map(({ roomId, processId }) => `${processId}/${roomId}`)).size).toBe(1);
    await expect
      .poll(() => servers.flatMap((server) => server.output().match(/"slow".*a room opened/g) ?? []))
      .toHaveLength(1);
  });

  it("pass on the error of a room that failed in the other's onCreate", async () => {
    const { servers, hostOf } = await startCluster();
    const busier = await hostOf(await joinBank(servers[0]));
    const failing = joinBank(busier, { options: { ms: 0, fail: true } }, 'slow');
    await expect(failing).rejects.toMatchObject({ code: 410, message: 'no such map' });
    await servers.find((server) => server !== busier).printed(/loading/);
  });

  it('make the room elsewhere when the one that was making it is killed', async () => {
    const { servers, hostOf } = await startCluster();
    const survivor = await hostOf(await joinBank(servers[0]));
    const maker = servers.find((server) => server !== survivor);
    void joinBank(maker, { options: { ms: 60_000 } }, 'slow').catch(() => {});
    await maker.printed(/loading/);
    const waiting = joinBank(survivor, { options: { ms: 0 } }, 'slow');
    await maker.stop('SIGKILL');
    expect(await hostOf(await waiting)).toBe(survivor);
  });

  it('make the room elsewhere when the one that was making it starts to drain', async () => {
    const { servers, hostOf, spread } = await startCluster({ DRAIN_SECONDS: '60' });
    await spread();
    const busier = await hostOf(await joinBank(servers[0], { method: 'create' }));
    const maker = servers.find((server) => server !== busier);
    const joining = joinBank(busier, { options: { ms: 3000 } }, 'slow');
    await maker.printed(/loading/);
    void maker.stop('SIGTERM');
    const { roomId } = await joining;
    await busier.printed(new RegExp(`"roomId":"${roomId}".*a client joined`));
  });

  it('share out rooms that are made side by side', async () => {
    const { servers, hostOf } = await startCluster({ MAX_ROOMS: '4' });
    const create = () => joinBank(servers[0], { method: 'create', options: { ms: 1000 } }, 'slow');
    const hosts = await Promise.all(Array.from({ length: 8 }, () => create().then(hostOf)));
    expect(hosts.filter((host) => host === servers[0])).toHaveLength(4);
  });

  it('let one account past UniqueSessionPlugin once, when it joins a room of each at the same time', async () => {
    const { servers, hostOf } = await startCluster();
    const open = (token) => joinBank(servers[0], { method: 'create', token }, 'unique');
    const rooms = [await open('red'), await open('blue')];
    expect(await hostOf(rooms[0])).not.toBe(await hostOf(rooms[1]));
    const joins = rooms.map(({ roomId }) => joinBank(servers[0], { method: 'joinById', token: 'ada' }, roomId));
    expect((await Promise.allSettled(joins)).flatMap(({ reason }) => reason?.message ?? [])).toEqual([
      'already_in_room',
    ]);
  });

  it.each(['the process that it first asked', 'Redis'])('take a client back when %s is down', async (down) => {
    const { redis, servers, spread } = await startCluster();
    const [, room] = await spread();
    await (down === 'Redis' ? redis : servers[0]).stop('SIGKILL');
    room.drop();
    await expect.poll(() => room.status).toBe('connected');
    await expectPlaying(room);
    // As after a reload.
    const resumed = await joinBank(servers[0], { reconnectionToken: room.reconnectionToken });
    expect(resumed.sessionId).toBe(room.sessionId);
    await expectPlaying(resumed);
  });

  it("take a client back through the one that it first asked, if only sockets reach the room's own", async () => {
    const { servers, hostOf } = await startCluster();
    const asked = await hostOf(await joinBank(servers[0]));
    const fetchFn = (url, init) => (url.startsWith(asked.url) ? fetch(url, init) : Promise.reject(new Error('closed')));
    const room = await joinBank({ url: new Client(asked.url, { fetchFn }) }, { method: 'create' });
    expect(await hostOf(room)).not.toBe(asked);
    room.drop();
    await expect.poll(() => room.status).toBe('connected');
  });

  it('turn joins away while Redis is silent, those under way too, and take them again after', async () => {
    const { redis, servers, spread } = await startCluster();
    const rooms = await spread();
    redis.signal('SIGSTOP');
    await expect(joinBank(servers[0])).rejects.toMatchObject({ code: 503, message: 'the server cannot reach Redis' });
    for (const server of servers) await expect.poll(() => statusOf(server, '/readyz')).toBe(503);
    rooms[1].drop();
    await expect.poll(() => rooms[1].status).toBe('connected');
    await Promise.all(rooms.map(expectPlaying));

    redis.signal('SIGCONT');
    for (const server of servers) await server.printed(/Redis is back/);
    for (const [index, { roomId }] of rooms.entries())
      await expectPlaying(await joinBank(servers[1 - index], { method: 'joinById' }, roomId));
  });

  it('dial Redis anew when their connections to it have died without a word', async () => {
    const redisPort = await freePort();
    await startRedis(redisPort);
    const [relay, PORT] = [await relayTo(redisPort), await freePort()];
    const REDIS_URL = relay.url.replace('ws:', 'redis:');
    const server = await startBank({ PORT, PUBLIC_ADDRESS: `127.0.0.1:${PORT}`, REDIS_URL });
    relay.cut('neither');
    await server.printed(/Redis is away.*Redis is back/s);
    await expectPlaying(await joinBank(server));
  });

  it('forget a closed room that Redis brings back from a snapshot', async () => {
    const dir = outsideFolder();
    onTestFinished(() => rmSync(dir, { recursive: true }));
    const { redis, redisPort, servers, hostOf } = await startCluster({}, '--dir', dir);
    const room = await joinBank(servers[0]);
    const host = await hostOf(room);
    await run(ROOT, ['redis-cli', '-p', `${redisPort}`, 'save']);
    await room.leave();
    await host.printed(/saved/);
    await redis.stop('SIGKILL');
    await startRedis(redisPort, '--dir', dir);
    await host.printed(/Redis is back/);
    await expect.poll(() => statusOf(host, '/readyz')).toBe(200);
    expect((await joinBank(host)).roomId).not.toBe(room.roomId);
  });

  it('send no new player to one that is draining', async () => {
    const { servers, hostOf, spread } = await startCluster({ DRAIN_SECONDS: '60' });
    const [, draining] = await spread();
    void servers[1].stop('SIGTERM');
    const byId = async () => (await matchmake(servers[0], `joinById/${draining.roomId}`)).status;
    await expect.poll(byId).toBe(522);
    for (const method of ['joinOrCreate', 'create', 'create'])
      expect(await hostOf(await joinBank(servers[0], { method }))).toBe(servers[0]);
    await expectPlaying(draining);
  });

  it('let rooms save, and exit 0, on a SIGTERM while Redis is away', async () => {
    const { redis, servers, hostOf } = await startCluster({ DRAIN_SECONDS: '1' });
    const host = await hostOf(await joinBank(servers[0]));
    await redis.stop('SIGKILL');
    expect(await host.stop('SIGTERM')).toBe(0);
    expect(host.output()).toContain('"saved"');
  });

  it('do not start with a wrong password, and do not print it', async () => {
    const port = await freePort();
    await startRedis(port, '--requirepass', 'right');
    const env = { PORT: '0', PUBLIC_ADDRESS: 'localhost', REDIS_URL: `redis://:hunter2@127.0.0.1:${port}` };
    const refused = start(ROOT, BANK_SERVER, env);
    expect(await refused.exited).toBe(1);
    expect(refused.output()).toMatch(/REDIS_URL must .*WRONGPASS/);
    expect(refused.output()).not.toContain('hunter2');
    await startBank({ ...env, REDIS_URL: ` REDIS://:right@127.0.0.1:${port}/2\r` });
  });
});
