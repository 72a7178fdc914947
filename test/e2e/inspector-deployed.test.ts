import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { launchBrowser, openPage } from '../support/browser.ts';
import { freePort, startRedis } from '../support/processes.ts';
import { Buy } from './inspector/game.ts';
import { startProxy } from './inspector/proxy.ts';
import { expectLive, joinMoor, linkTo, PATIENT, startMoor, TOKEN, TOKEN_PART, textsOf } from './inspector/scene.ts';

async function browserFor({ flag }) {
  const browser = await launchBrowser([flag]);
  onTestFinished(() => browser.close());
  return browser;
}

/** A player in a room of each process, in the order of `servers`. */
async function spread(servers, names: readonly string[]) {
  const players = [];
  for (const [i, server] of servers.entries()) {
    // A room goes to the process with the fewest, by counts that may be a second old.
    while (!players[i]) {
      const player = await joinMoor(server, names[i], { method: 'create' });
      const hosts = (each) => each.output().includes(`"roomId":"${player.roomId}"`);
      await expect.poll(() => servers.some(hosts), PATIENT).toBe(true);
      if (hosts(server)) players[i] = player;
      else await sleep(250);
    }
  }
  return players;
}

async function startCluster(...envs: object[]) {
  const redisPort = await freePort();
  const redis = await startRedis(redisPort);
  const servers = [];
  for (const env of envs) {
    const PORT = await freePort();
    const REDIS_URL = `redis://127.0.0.1:${redisPort}`;
    servers.push(await startMoor({ PORT, PUBLIC_ADDRESS: `127.0.0.1:${PORT}`, REDIS_URL, ...env }));
  }
  return { redis, servers, players: await spread(servers, ['Ada', 'Bob', 'Cy']) };
}

describe('the inspector', () => {
  it('works behind an HTTPS proxy, at the root and under a prefix, and tells its answers from the proxy itself', async () => {
    const server = await startMoor();
    await joinMoor(server, 'Ada');
    const proxy = await startProxy(server);
    const browser = await browserFor(proxy);
    const pages = [];
    for (const base of [`${proxy.url}/games/moor`, proxy.url]) {
      const { page, errors } = await openPage(browser, linkTo(base).replace('/#', '#'));
      await textsOf(page, '#players td button').toEqual(['Ada']);
      await expectLive(page);
      expect([page.url(), errors]).toEqual([`${base}/inspector/`, []]);
      if (pages.push(page) === 1) expect(proxy.accessLog()).not.toMatch(/GET \/(?!games\/moor\/inspector)/);
    }
    expect(proxy.accessLog()).not.toContain(TOKEN_PART);
    await server.stop('SIGKILL');
    for (const page of pages)
      await textsOf(page, '#standing, #problem b').toEqual(['Stale', 'The server answers 502.']);
  });

  it('shows the rooms of two processes through a balancer that takes turns, and says when one is lost', async () => {
    const { redis, servers, players } = await startCluster({}, {});
    const proxy = await startProxy(...servers);
    const browser = await browserFor(proxy);
    const { page, errors } = await openPage(browser, linkTo(proxy.url));
    await players[1].call(Buy, { item: 'a hat' }).catch(() => {});
    for (const [i, name] of ['Ada', 'Bob'].entries()) {
      const { roomId } = players[i];
      await textsOf(page, `optgroup[label="${new URL(servers[i].url).host}"] option`).toContain(
        `moor ${roomId} · 1 connected`,
      );
      await page.getByLabel('Room').selectOption(roomId);
      await textsOf(page, '#players td button').toEqual([name]);
      await page.getByLabel('Search').fill(`owner=${name}`);
      await textsOf(page, '#entities .archetype').toEqual(['Player', 'MainCharacter']);
      await expectLive(page);
    }
    await textsOf(page, '#refusals .who').toEqual(['Bob']);
    // On a busy machine a process may take too long over one answer, and the page then asks again.
    expect(errors.filter((error) => !/status of 50[34]/.test(error))).toEqual([]);

    await page.goto(linkTo(servers[0].url));
    await page.getByLabel('Room').selectOption(players[1].roomId);
    await textsOf(page, '#players td button').toEqual(['Bob']);
    servers[1].signal('SIGSTOP');
    await textsOf(page, '#standing, #problem b').toEqual(['Stale', 'The process that has this room does not answer.']);
    await page.getByLabel('Room').selectOption(players[0].roomId);
    redis.signal('SIGSTOP');
    await textsOf(page, '#problem').toEqual([expect.stringContaining("only this process's rooms are listed")]);
    await textsOf(page, '#players td button').toEqual(['Ada']);
    await expectLive(page);
  });

  it('reads no room of a process that has another token, or none', async () => {
    const { servers, players } = await startCluster(
      {},
      { INSPECTOR_TOKEN: 'another-token-0123' },
      { INSPECTOR_TOKEN: '' },
    );
    const headers = { authorization: `Bearer ${TOKEN}` };
    const answerFor = async ({ roomId }) => {
      const response = await fetch(`${servers[0].url}/inspector/api/rooms/${roomId}/entities`, { headers });
      return [response.status, (await response.json()).error];
    };
    await expect
      .poll(() => Promise.all(players.map(answerFor)), PATIENT)
      .toEqual([
        [200, undefined],
        [403, 'The process that has this room has another token'],
        [403, expect.stringContaining('has no inspector')],
      ]);
    expect(servers[2].logs().filter(({ level }) => level === 'error' || level >= 50)).toEqual([]);
  });
});
