import { setTimeout as sleep } from 'node:timers/promises';
import { join } from 'shapewire/client';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { Postgres } from '../support/postgres.ts';
import { freePort, startRedis, startServer } from '../support/processes.ts';
import { Bag, Go, game, ITEMS, Item, Sign, Stayed, TRAVEL_SERVER } from '../support/travel-game.ts';
import { ROOT } from '../support/typecheck.ts';

const PATIENT = { timeout: 30_000 };

let postgres: Postgres;
beforeAll(async () => {
  postgres = await Postgres.start();
});
afterAll(() => postgres.remove());

async function serve(settings) {
  const PORT = await freePort();
  return startServer(ROOT, TRAVEL_SERVER, {
    PORT,
    HOST: '127.0.0.1',
    PUBLIC_ADDRESS: `127.0.0.1:${PORT}`,
    ...settings,
  });
}

async function enter({ url }, token: string, options: object) {
  const room = await join(game, url, 'place', {
    token,
    options,
    datagrams: false,
    log: { warn() {}, error: console.error },
  });
  const stayed = [];
  room.on(Stayed, ({ code }) => stayed.push(code));
  onTestFinished(() => room.leave());
  return Object.assign(room, { stayed });
}

const signOf = (room) => room.world.query(Sign).first();
const mine = (room, shape) => [...room.world.query(shape)].filter(({ isMine }) => isMine).length;

async function expectIn(room, world: string, bags = 1) {
  const state = () => [room.status, signOf(room)?.world, room.player.gold, mine(room, Item), mine(room, Bag)];
  await expect.poll(state, PATIENT).toEqual(['connected', world, 10, ITEMS, bags]);
}

/** Three processes. East and west are each in their own, and the one that takes the requests has neither. */
async function cluster() {
  const redisPort = await freePort();
  await startRedis(redisPort);
  const settings = { REDIS_URL: `redis://127.0.0.1:${redisPort}`, DATABASE_URL: await postgres.database() };
  const servers = await Promise.all([serve(settings), serve(settings), serve(settings)]);
  const hosts = [];
  for (const world of ['east', 'west']) {
    const { roomId } = await enter(servers[0], `keeper of ${world}`, { world });
    const host = () => servers.find((each) => each.output().includes(`"roomId":"${roomId}"`));
    await expect.poll(host).toBeDefined();
    hosts.push(host());
  }
  expect(hosts[0]).not.toBe(hosts[1]);
  return { door: servers.find((each) => !hosts.includes(each)), east: hosts[0] };
}

describe('in one process with no Redis', () => {
  it('players travel, are turned back, and leave an empty room to close', async () => {
    const server = await serve({ DATABASE_URL: await postgres.database() });
    await enter(server, 'keeper', { world: 'booth', seats: 1 });
    for (const name of ['ann', 'guest']) {
      const room = await enter(server, name, { world: `${name}'s` });
      const { roomId } = room;
      room.send(Go, { world: 'booth', trouble: '' });
      await expect.poll(() => room.stayed, PATIENT).toEqual(['noSeat']);
      room.send(Go, { world: 'west', trouble: 'onJoin throws' });
      await expect.poll(() => room.stayed, PATIENT).toEqual(['noSeat', 'refused']);
      await expectIn(room, `${name}'s`);
      room.send(Go, { world: 'west', trouble: '' });
      await expectIn(room, 'west');
      await server.printed(new RegExp(`"roomId":"${roomId}".*a room closed`));
    }
  });
});

describe('between processes on Redis and PostgreSQL', () => {
  it('an account and a guest go back and forth, and stay if the destination dies', async () => {
    const { door } = await cluster();
    const rooms = [await enter(door, 'ann', { world: 'east' }), await enter(door, 'guest', { world: 'east' })];
    for (const world of ['west', 'east', 'west', 'east']) {
      for (const room of rooms) room.send(Go, { world, trouble: '' });
      for (const room of rooms) await expectIn(room, world);
    }
    for (const room of rooms) room.send(Go, { world: 'west', trouble: 'onJoin dies' });
    for (const room of rooms) {
      await expect.poll(() => room.stayed.length, PATIENT).toBe(1);
      await expectIn(room, 'east');
    }
  });

  it('a room that is being shut down can send its players on', async () => {
    const { door, east } = await cluster();
    const guest = await enter(door, 'guest', { world: 'east' });
    expect(await east.stop('SIGTERM')).toBe(0);
    await expectIn(guest, 'west');
  });

  it('an account whose source dies as it leaves plays on there, with all that was saved', async () => {
    const ann = await enter((await cluster()).door, 'ann', { world: 'east' });
    const { pid } = signOf(ann);
    // A crash may lose the last second.
    await sleep(1500);
    ann.send(Go, { world: 'west', trouble: 'source dies' });
    await expect.poll(() => signOf(ann).pid, PATIENT).not.toBe(pid);
    await expectIn(ann, 'east', 0);
  });
});
