import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { fileURLToPath } from 'node:url';
import type { Browser } from 'playwright-core';
import { Player } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { build, createLogger } from 'vite';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { launchBrowser, openPage } from '../support/browser.ts';
import { eventually, liveServer } from '../support/live.ts';
import { Ball, Crate, Earn, Pose, yard } from '../support/yard.ts';

const live = liveServer();
const path = (file) => fileURLToPath(new URL(file, import.meta.url));
const bundle = { code: '', modules: [], warnings: [] };
const site = createServer((request, response) => {
  const isScript = request.url === '/page.js';
  response.setHeader('Content-Type', isScript ? 'text/javascript' : 'text/html');
  response.end(
    isScript ? bundle.code : '<link rel="icon" href="data:,"><script type="module" src="/page.js"></script>',
  );
});
let browser: Browser;

beforeAll(async () => {
  const { output } = await build({
    configFile: false,
    logLevel: 'warn',
    customLogger: { ...createLogger('silent'), warn: (line) => bundle.warnings.push(line) },
    resolve: {
      alias: { 'shapewire/client': path('../../client-sdk/index.ts'), shapewire: path('../../src/index.ts') },
    },
    build: { write: false, rollupOptions: { input: path('../support/programs/page.ts') } },
  });
  bundle.code = output.find(({ isEntry }) => isEntry).code;
  bundle.modules = output.flatMap(({ moduleIds = [] }) => moduleIds);
  await once(site.listen(0, '127.0.0.1'), 'listening');
  // So that Chromium announces no names on the local network.
  browser = await launchBrowser(['--disable-features=WebRtcHideLocalIpsWithMdns']);
});
afterAll(async () => {
  await browser?.close();
  site.close();
});

class Yard extends replicatedRoom(yard) {
  ball = this.world.create(Ball);
  onCreate() {
    this.handle(Earn, ({ player }, { coins }) => ({ total: (player.coins += coins) }));
  }
  onTick() {
    this.ball.step++;
  }
}

async function start() {
  const { name, room, join } = await live.open(Yard, yard);
  const context = await browser.newContext();
  onTestFinished(() => context.close());
  const url = `http://127.0.0.1:${(site.address() as AddressInfo).port}/?server=${live.url}&room=${name}`;
  return { room, join, ...(await openPage(context, url)) };
}

const onDatagrams = (page) => page.waitForFunction('globalThis.room?.channel === "datagram"');

it('is bundled by Vite with no native module, and no warning of one', () => {
  expect(bundle.modules.some((id) => id.endsWith('webrtc.ts'))).toBe(true);
  expect(
    [...bundle.modules, ...bundle.warnings].filter((line) => /datachannel|webrtc\.ts.*import/s.test(line)),
  ).toEqual([]);
});

it("shows an entity's fields in Chromium's console, drawn or not", async () => {
  const { room, page } = await start();
  const { netId } = room.world.create(Crate, { weight: 42 });
  await page.waitForFunction(`globalThis.room?.drawn.get(${netId})`);
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('Runtime.enable');
  for (const entity of [`room.world.get(${netId})`, `room.smooth(room.world.get(${netId}))`]) {
    const logged = once(devtools, 'Runtime.consoleAPICalled');
    await page.evaluate(`console.log(${entity})`);
    const [{ args }] = await logged;
    expect(args[0].preview.properties[0].value).toBe(`Crate #${netId} {"weight":42}`);
  }
});

it('exchanges unreliable state between Chromium and a Node client, over the data channel', async () => {
  const { room, join, page, errors } = await start();
  const node = await join();
  await onDatagrams(page);
  await eventually(() => expect(node.channel).toBe('datagram'));
  const [sessionId, netId] = await page.evaluate('[room.sessionId, room.character.netId]');
  const sockets = [sessionId, node.sessionId].map((id) => room.clients.get(id).ref);
  expect(room.channelOf(room.playerOf({ sessionId }))).toBe('datagram');

  // With neither WebSocket read nor written, only datagrams can carry what follows.
  for (const socket of sockets) socket.pause();
  for (const socket of sockets) socket._socket.cork();
  await page.evaluate('{ let x = 0; setInterval(() => room.character.override(Pose.field.x, ++x), 30) }');
  let x = 0;
  const walking = setInterval(() => node.character.override(Pose.field.x, --x), 30);
  onTestFinished(() => clearInterval(walking));
  const { step } = room.ball;
  await eventually(() => expect(node.world.get(netId).x).toBeGreaterThan(5));
  await page.waitForFunction(`room.world.get(${node.character.netId}).x < -5`);
  await page.waitForFunction(`room.world.query(Ball).first().step > ${step + 3}`);
  expect(sockets.map((socket) => socket.isPaused && socket.readyState)).toEqual([1, 1]);
  for (const socket of sockets) socket.resume();
  for (const socket of sockets) socket._socket.uncork();
  expect([errors, await page.evaluate('warnings'), node.logged]).toEqual([[], [], []]);
});

it('keeps the player and its entities across reloads, but not after a leave', async () => {
  const { room, page, errors } = await start();
  await onDatagrams(page);
  const sessionId = await page.evaluate('room.sessionId');
  const player = room.playerOf({ sessionId });
  for (const item of [4, 7]) player.items.add(item);
  room.world.create(Crate, { weight: 3 }, { owner: player });

  for (let reloads = 1; reloads <= 3; reloads++) {
    await page.evaluate('room.call(Earn, { coins: 1 })');
    await page.reload();
    await onDatagrams(page);
    const held = await page.evaluate(`[room.sessionId, room.player.coins, [...room.player.items],
      [...room.world.query(Crate)].map((crate) => crate.owner === room.player)]`);
    expect(held).toEqual([sessionId, reloads, [4, 7], [true]]);
    expect([room.world.query(Player).count, player.connected]).toEqual([1, true]);
  }

  await page.evaluate('room.leave()');
  await page.reload();
  await onDatagrams(page);
  expect(await page.evaluate('room.sessionId')).not.toBe(sessionId);
  expect([player.exists, errors]).toEqual([false, []]);
});

it('gives a copy of the tab a player of its own', async () => {
  const { room, page } = await start();
  await onDatagrams(page);
  await page.reload();
  await onDatagrams(page);
  // A window that a page opens gets a copy of its sessionStorage, as a duplicated tab does.
  const [copy] = await Promise.all([page.waitForEvent('popup'), page.evaluate('void open(location.href)')]);
  await onDatagrams(copy);
  expect([room.world.query(Player).count, await page.evaluate('room.status')]).toEqual([2, 'connected']);
});

it('opens a new channel when its own has closed', async () => {
  const { room, page } = await start();
  await onDatagrams(page);
  await page.evaluate('globalThis.channels = []; void room.onChannel((channel) => channels.push(channel))');
  await page.evaluate('lastChannel.close()');
  await page.waitForFunction('channels.length === 2');
  expect(await page.evaluate('[channels, room.status]')).toEqual([['websocket', 'datagram'], 'connected']);
  await eventually(() => expect(room.channelOf(room.playerOf(room.clients[0]))).toBe('datagram'));
});

it('resumes in place after its socket is cut', async () => {
  const { room, page } = await start();
  await onDatagrams(page);
  await page.evaluate('globalThis.ball = room.world.query(Ball).first(); globalThis.statuses = []');
  await page.evaluate('void room.onStatus((status) => statuses.push(status))');
  room.clients[0].ref.terminate();
  await page.waitForFunction('statuses.length === 2');
  await onDatagrams(page);
  await page.waitForFunction(`ball.step > ${room.ball.step}`);
  expect(await page.evaluate('[statuses, warnings]')).toEqual([['reconnecting', 'connected'], []]);
});
