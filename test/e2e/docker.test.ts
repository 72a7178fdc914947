// No Docker engine is used: the Dockerfile's steps are followed in a folder, and Compose only reads its file.
import { existsSync, rmSync } from 'node:fs';
import { join as joinPath } from 'node:path';
import { join } from 'shapewire/client';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { Buy, game } from '../../shapes/index.ts';
import { launchBrowser, openPage } from '../support/browser.ts';
import { followDockerfile, type Stage } from '../support/dockerfile.ts';
import { PASSWORD, Postgres, sql } from '../support/postgres.ts';
import { freePort, run, startRedis, startServer } from '../support/processes.ts';
import { copyProject, outsideFolder } from '../support/project.ts';

const work = outsideFolder();
const context = joinPath(work, 'context');
let image: Stage;

beforeAll(async () => {
  await copyProject(context);
  image = await followDockerfile(context, work);
});

afterAll(() => rmSync(work, { recursive: true, force: true }));

const compose = async (env, ...flags) =>
  parse(await run(context, ['docker-compose', ...flags, 'config'], env)).services;
const published = ({ ports }) =>
  ports.map((port) => (typeof port === 'string' ? port : `${port.published}:${port.target}/${port.protocol}`));
const startService = ({ environment }, overrides = {}) =>
  startServer(image.cwd, image.command, { ...image.env, ...environment, ...overrides });

const OPEN = "await (await import('./dist/src/storage/drivers/open.js')).openDatabase(process.env.DATABASE_URL)";
const openDatabaseAs = (env) => run(image.cwd, [process.execPath, '--input-type=module', '-e', OPEN], env);

async function play({ url }) {
  const room = await join(game, url, 'arena');
  onTestFinished(() => room.leave());
  const before = room.player.balance;
  const { balance } = await room.call(Buy, { item: 'potion' });
  expect(balance).toBeLessThan(before);
  return room;
}

describe('the compose file', () => {
  it('runs one game by default, with its TCP and UDP ports and no Redis', async () => {
    const services = Object.entries(await compose({})).filter(([, { profiles }]) => !profiles);
    expect(services.map(([name]) => name)).toEqual(['game']);
    const [[, service]] = services;
    expect(published(service)).toEqual(['2567:2567/tcp', '2567:2567/udp']);
    expect(service.environment.REDIS_URL).toBeUndefined();
  });

  it('has a profile of two games, each with its own address, and publishes neither Redis nor PostgreSQL', async () => {
    const services = await compose({ PUBLIC_HOST: 'play.example.com' }, '--profile', 'cluster');
    expect([services.redis.ports, services.postgres.ports]).toEqual([undefined, undefined]);
    expect(services.postgres.volumes).toHaveLength(1);
    for (const [name, port] of Object.entries({ 'game-1': 2568, 'game-2': 2569 })) {
      expect(published(services[name])).toEqual([`${port}:${port}/tcp`, `${port}:${port}/udp`]);
      expect(services[name].environment.PUBLIC_ADDRESS).toBe(`play.example.com:${port}`);
    }
  });
});

describe("what the Dockerfile's steps make", () => {
  it('is for Node 24, not as root, with production dependencies only', () => {
    expect(image).toMatchObject({ image: 'node:24-slim', user: 'node', exposed: ['2567/tcp', '2567/udp'] });
    const has = (name) => existsSync(joinPath(image.cwd, 'node_modules', name, 'package.json'));
    expect(['@colyseus/core', 'vitest', 'tsx', 'esbuild', 'colyseus', '@biomejs/biome'].filter(has)).toEqual([
      '@colyseus/core',
    ]);
  });

  it("saves by default in the compose file's volume, which its user owns", async () => {
    const { game: service } = await compose({});
    expect(service.volumes.map((volume) => volume.target ?? volume.split(':')[1])).toEqual([image.volume]);
    const folder = joinPath(image.root, image.volume);
    expect(image.owners).toEqual({ [folder]: 'node:node' });
    await openDatabaseAs(service.environment);
    expect(existsSync(joinPath(folder, 'shapewire.db'))).toBe(true);
  });

  it("plays with the compose file's environment, over UDP too, passes its health check, and stops", async () => {
    const { game: service } = await compose({ PORT: await freePort(), METRICS_PORT: 0 });
    const check = () => run(image.cwd, image.healthcheck, service.environment);
    await expect(check()).rejects.toThrow();
    const server = await startService(service);
    await check();

    const room = await play(server);
    await expect.poll(() => room.channel, { timeout: 20_000 }).toBe('datagram');
    expect((await fetch(`${server.url}/inspector/`)).status).toBe(404);
    expect(await (await fetch(server.metricsUrl)).text()).toContain('shapewire_clients{room="arena"} 1');

    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const { page, errors } = await openPage(browser, `${server.url}/?name=Visitor`);
    await expect.poll(() => page.evaluate(() => window.room?.roomId), { timeout: 20_000 }).toBe(room.roomId);
    expect(errors).toEqual([]);
    await page.close();

    expect(await server.stop('SIGTERM')).toBe(0);
    expect(server.logs().at(-1).msg).toBe('stopped');
    await expect.poll(() => room.reconnectReason, { timeout: 20_000 }).toBe('shutdown');
  });

  it('serves a working inspector once it has a token, with no bundler and no Preact installed', async () => {
    const { game: service } = await compose({ PORT: await freePort(), METRICS_PORT: 0 });
    const server = await startService(service, { INSPECTOR_TOKEN: '0123456789abcdef' });
    await play(server);
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const { page, errors } = await openPage(browser, `${server.url}/inspector/#token=0123456789abcdef`);
    await page.locator('#players td button').waitFor();
    expect([errors, existsSync(joinPath(image.cwd, 'node_modules/preact'))]).toEqual([[], false]);
    expect(await server.stop('SIGTERM')).toBe(0);
  });

  it("brings players together with the cluster profile's environment", async () => {
    const ports = { PORT_1: await freePort(), PORT_2: await freePort(), METRICS_PORT: 0 };
    const services = await compose({ ...ports, POSTGRES_PASSWORD: PASSWORD }, '--profile', 'cluster');
    expect(services.postgres.environment).toEqual({ POSTGRES_USER: 'game', POSTGRES_PASSWORD: PASSWORD });
    const postgres = await Postgres.start();
    onTestFinished(() => postgres.remove());
    await sql(postgres.urlOf('postgres'), 'CREATE DATABASE game');
    const redisPort = await freePort();
    await startRedis(redisPort, ...services.redis.command.slice(1));
    const rooms = [];
    for (const service of [services['game-1'], services['game-2']]) {
      // Compose's network would resolve these names.
      const REDIS_URL = service.environment.REDIS_URL.replace('//redis:6379', `//127.0.0.1:${redisPort}`);
      const DATABASE_URL = service.environment.DATABASE_URL.replace('@postgres:5432', `@127.0.0.1:${postgres.port}`);
      await openDatabaseAs({ ...service.environment, DATABASE_URL });
      rooms.push(await play(await startService(service, { REDIS_URL, DATABASE_URL })));
    }
    expect(rooms[1].roomId).toBe(rooms[0].roomId);
  });
});
