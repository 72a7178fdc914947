import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { defineRoom, matchMaker, Room } from '@colyseus/core';
import { Client } from '@colyseus/sdk';
import { describe, expect, it, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { eventually } from '../support/live.ts';
import { Ban, bankRoom, Earn, Upload } from '../support/served.ts';
import { joinBank, matchmake, serveBank, statusOf } from '../support/serving.ts';

const statuses = async (requests) => (await Promise.all(requests)).map(({ status }) => status).sort();
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

describe('the public port', () => {
  it('has probes, and no debug page or metrics', async () => {
    const server = await serveBank({ METRICS_PORT: '0' });
    for (const path of ['/healthz', '/readyz']) expect(await statusOf(server, path)).toBe(200);
    for (const path of ['/', '/metrics', '/inspector/', '/monitor', '/playground', '/api/reference', '/matchmake/bank'])
      expect(await statusOf(server, path), path).toBe(404);
  });

  it('has the inspector once it has a token', async () => {
    const server = await serveBank({}, { inspector: { token: 'abcdefgh+12345678' } });
    expect(server.inspectorUrl).toBe(`${server.url}/inspector/#token=abcdefgh%2B12345678`);
    expect(await statusOf(server, '/inspector/')).toBe(200);
  });

  it("serves a folder under a strict policy, and the game's routes with their errors kept private", async () => {
    const folder = mkdtempSync(join(tmpdir(), 'shapewire-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const publicDir = join(folder, 'public');
    mkdirSync(publicDir);
    for (const file of ['public/index.html', 'public/.env', 'private.txt']) writeFileSync(join(folder, file), file);
    const express = (app) => app.get('/broken', () => Promise.reject(new Error('internal detail')));
    const server = await serveBank({}, { publicDir, express });

    const page = await fetch(server.url);
    expect(await page.text()).toBe('public/index.html');
    const policy = page.headers.get('content-security-policy');
    expect(policy).toMatch(/^default-src 'self'; script-src 'self' 'wasm-unsafe-eval';(?!.*unsafe)/);
    for (const path of ['/.env', '/..%2fprivate.txt']) expect(await statusOf(server, path)).toBe(404);
    expect(await (await fetch(`${server.url}/broken`)).json()).toEqual({ code: 500, error: 'Internal Server Error' });
  });

  it("takes plain Colyseus rooms, and defineRoom's options and filters", async () => {
    const created = [];
    class Chat extends Room {
      onCreate(options) {
        created.push(options);
      }
    }
    const server = await serveBank({}, { rooms: { chat: defineRoom(Chat, { motd: 'hi' }).filterBy(['topic']) } });
    const client = new Client(server.url);
    for (const topic of ['a', 'b', 'a']) await client.joinOrCreate('chat', { topic, motd: 'mine' });
    expect(created).toEqual(['a', 'b'].map((topic) => ({ topic, motd: 'hi' })));
  });

  it('gives no role and changes no limit for join options', async () => {
    const server = await serveBank();
    const claims = { roles: ['admin'], role: 'admin', auth: { roles: ['admin'] }, maxClients: 1, tickRate: 1 };
    const room = await joinBank(server, { options: { ...claims, limits: { messageBytes: 1e6 } } });
    expect(room.roles).toEqual(['player']);
    await expect(room.call(Ban)).rejects.toMatchObject({ name: 'Refusal' });
    expect(() => room.send(Upload, { bytes: new Uint8Array(20_000) })).toThrow();
    expect((await joinBank(server)).roomId).toBe(room.roomId);
  });

  it("lets a message through that is as large as its room's limit allows", async () => {
    const limits = { messageBytes: 150_000, bytesPerSecond: 1e6 };
    const room = await joinBank(await serveBank({}, { rooms: { bank: bankRoom({ limits }) } }));
    room.send(Upload, { bytes: new Uint8Array(149_000) });
    await room.call(Earn, { coins: 1 });
    expect(matchMaker.getLocalRoomById(room.roomId).uploaded).toBe(149_000);
  });

  it('caps the rooms of a process, in a burst too, and frees the place of one that closes or fails', async () => {
    class Slow extends bankRoom() {
      async onCreate(options) {
        await sleep(50);
        if (options.fail) throw new Error('no map');
      }
    }
    const server = await serveBank({ MAX_ROOMS: '2' }, { rooms: { bank: Slow } });
    for (let i = 0; i < 3; i++)
      await expect(joinBank(server, { method: 'create', options: { fail: true } })).rejects.toThrow('no map');
    const joins = await Promise.allSettled(times(5, () => joinBank(server, { method: 'create' })));
    expect(joins.flatMap(({ reason }) => reason?.message ?? [])).toEqual(
      times(3, () => 'the server is full (MAX_ROOMS)'),
    );

    await joins.find(({ value }) => value).value.leave();
    await expect.poll(() => matchMaker.stats.local.roomCount, { timeout: 5000 }).toBe(1);
    await joinBank(server, { method: 'create' });
  });

  it('limits the rate of matchmaking for an address, whatever it claims to be', async () => {
    const server = await serveBank({ MATCHMAKING_PER_MINUTE: '3' });
    const claiming = (i) => ({ headers: { 'x-forwarded-for': `192.0.2.${i}`, 'x-real-ip': `192.0.2.${i}` } });
    expect(await statuses(times(5, (i) => matchmake(server, 'joinOrCreate/bank', claiming(i))))).toEqual([
      200, 200, 200, 429, 429,
    ]);
    await expect(joinBank(server)).rejects.toThrow(/MATCHMAKING_PER_MINUTE/);
    expect(await statusOf(server, '/healthz')).toBe(200);
  });

  it('never refuses a reconnection for that rate, and limits guesses by one of their own', async () => {
    const server = await serveBank({ MATCHMAKING_PER_MINUTE: '3' });
    const rooms = [await joinBank(server), await joinBank(server)];
    const guess = async (roomId) =>
      (await matchmake(server, `reconnect/${roomId}`, { body: '{"reconnectionToken":"guess"}' })).status;
    const answers = [];
    for (const roomId of [rooms[0].roomId, 'nowhere', rooms[0].roomId, 'nowhere', rooms[0].roomId])
      answers.push(await guess(roomId));
    expect(answers).toEqual([524, 522, 524, 429, 429]);
    rooms.push(await joinBank(server));
    await expect(joinBank(server)).rejects.toMatchObject({ code: 429 });

    for (let blink = 0; blink < 2; blink++) {
      for (const room of rooms) room.drop();
      await eventually(() => expect(rooms.map(({ status }) => status)).toEqual(times(3, () => 'connected')));
    }
  });

  it('counts guesses on the socket among them, and still opens one that has a seat', async () => {
    const server = await serveBank({ MATCHMAKING_PER_MINUTE: '2' });
    const room = await joinBank(server);
    const guess = (roomId) =>
      new Promise((resolve) => {
        new WebSocket(`${server.url}/a/${roomId}?sessionId=${room.sessionId}&reconnectionToken=guess`)
          .on('close', resolve)
          .on('error', ({ message }) => resolve(Number(message.slice(-3))));
      });
    const answers = [];
    for (const roomId of [room.roomId, 'nowhere', room.roomId, 'nowhere']) answers.push(await guess(roomId));
    expect(answers).toEqual([4003, 4003, 429, 429]);

    room.drop();
    await eventually(() => expect(room.status).toBe('connected'));
    expect((await joinBank(server)).roomId).toBe(room.roomId);
  });

  it('gives a tenth of that rate to creating rooms', async () => {
    const server = await serveBank({ MATCHMAKING_PER_MINUTE: '20' });
    expect(await statuses(times(3, () => matchmake(server, 'create/bank')))).toEqual([200, 200, 429]);
    expect((await matchmake(server, 'join/bank')).status).toBe(200);
  });

  it('believes as many proxies as it is told of', async () => {
    const server = await serveBank({ MATCHMAKING_PER_MINUTE: '1', TRUST_PROXY: '1' });
    const via = async (chain) =>
      (await matchmake(server, 'joinOrCreate/bank', { headers: { 'x-forwarded-for': chain } })).status;
    expect([await via('192.0.2.1'), await via('192.0.2.2')]).toEqual([200, 200]);
    expect([await via('192.0.2.9, 192.0.2.1'), await via('192.0.2.2:4000')]).toEqual([429, 429]);
  });

  it('shows onAuth the true address, and cookies only from pages that it trusts', async () => {
    const heard = [];
    const hear = ({ ip, headers }) => heard.push([ip, headers.get('cookie')]) > 0;
    class Early extends bankRoom() {
      static async onAuth(_token, _options, context) {
        return hear(context);
      }
    }
    class Late extends bankRoom() {
      onAuth(_client, _options, context) {
        return hear(context);
      }
    }
    const server = await serveBank({}, { rooms: { early: Early, late: Late } });
    for (const origin of [server.url, 'https://elsewhere.example']) {
      const client = new Client(server.url, { headers: { origin, cookie: 'id=1', 'x-real-ip': '192.0.2.1' } });
      for (const name of ['early', 'late']) await joinBank({ url: client }, {}, name);
    }
    expect(heard).toEqual(['id=1', 'id=1', null, null].map((cookie) => ['127.0.0.1', cookie]));
  });

  it('lets in only the pages that ALLOWED_ORIGINS lists', async () => {
    const server = await serveBank({ ALLOWED_ORIGINS: 'HTTPS://Game.Example/ , http://localhost:5173,' });
    const from = (origin) => matchmake(server, 'joinOrCreate/bank', { headers: { origin } });
    const allowed = await from('https://game.example');
    expect([allowed.status, allowed.headers.get('access-control-allow-origin')]).toEqual([200, 'https://game.example']);
    expect((await from('https://game.example.org')).status).toBe(403);
    const [refused] = await once(new WebSocket(server.url, { origin: 'https://game.example.org' }), 'error');
    expect(refused.message).toContain('403');
  });

  it("lets listed sites read the game's routes, or with no list a developer's pages, without their credentials", async () => {
    const express = (app) =>
      app.post('/sign-in', ({ headers }, response) => response.json([headers.cookie, headers.authorization]));
    const origin = 'http://localhost:5173';
    // Unlike `fetch`, this lets a test say that a request is a form's.
    async function ask({ url }, method, headers) {
      const [response] = await once(request(`${url}/sign-in`, { method, headers }).end(), 'response');
      const { 'access-control-allow-origin': reader, 'access-control-allow-headers': allowed } = response.headers;
      return { reader, allowed, heard: await text(response) };
    }
    const signedIn = { origin, cookie: 'id=1', authorization: 'Basic YTpi' };
    const kept = '["id=1","Basic YTpi"]';

    const open = await serveBank({}, { express });
    const preflight = { origin, 'access-control-request-headers': 'content-type,x-game' };
    expect(await ask(open, 'OPTIONS', preflight)).toMatchObject({ reader: origin, allowed: 'content-type,x-game' });
    expect(await ask(open, 'POST', signedIn)).toMatchObject({ reader: origin, heard: '[null,null]' });
    expect((await ask(open, 'POST', { origin, authorization: 'Bearer a' })).heard).toBe('[null,"Bearer a"]');
    for (const near of ['http://127.0.0.1:4173', 'http://[::1]:5173', 'http://192.0.2.7:5173'])
      expect((await ask(open, 'POST', { origin: near, host: '192.0.2.7:2567' })).reader).toBe(near);
    for (const far of ['https://elsewhere.example', 'http://localhost.example', 'http://127.0.0.1.example', 'null'])
      expect(await ask(open, 'POST', { ...signedIn, origin: far })).toMatchObject({
        reader: undefined,
        heard: '[null,null]',
      });
    const form = { ...signedIn, 'sec-fetch-mode': 'navigate' };
    expect(await ask(open, 'POST', form)).toMatchObject({ reader: undefined, heard: kept });
    await open.close();

    const strict = await serveBank({ ALLOWED_ORIGINS: origin }, { express });
    expect(await ask(strict, 'POST', signedIn)).toMatchObject({ reader: origin, heard: kept });
    expect((await ask(strict, 'POST', { origin: 'https://elsewhere.example' })).reader).toBeUndefined();
  });

  it('bounds a request, and answers a bad one with its cause', async () => {
    const server = await serveBank();
    const sized = (bytes) => ({ body: JSON.stringify({ a: 'x'.repeat(bytes - 8) }) });
    const answer = async (path, init) => (await matchmake(server, path, init)).json();
    expect((await matchmake(server, 'joinOrCreate/bank', sized(16_384))).status).toBe(200);
    expect(await answer('joinOrCreate/bank', sized(16_385))).toEqual({
      code: 413,
      error: 'the body is over 16384 bytes',
    });
    const nested = (depth) => `${'{"a":'.repeat(depth)}1${'}'.repeat(depth)}`;
    expect((await matchmake(server, 'joinOrCreate/bank', { body: nested(32) })).status).toBe(200);
    for (const body of ['{"a":', 'null', '[]', '7', nested(33), '{"hasOwnProperty":1}', '{"__proto__":{}}'])
      expect((await answer('join/bank', { body })).code, body).toBe(400);
    expect((await answer('join/bank', { headers: { 'content-encoding': 'gzip' } })).code).toBe(415);
    expect((await answer('join/%E0')).code).toBe(400);
    for (const path of ['join/nothing', 'join/__proto__', 'query/bank']) expect((await answer(path)).code).toBe(520);
    for (const path of ['joinById/constructor', 'reconnect/__proto__']) expect((await answer(path)).code).toBe(522);
  });

  it('plays on after malformed requests', async () => {
    const server = await serveBank();
    const room = await joinBank(server);
    const upgrade = 'Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n';
    const key = 'Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n';
    for (const head of [
      'POST /matchmake/join/bank HTTP/1.1\r\nHost: [\r\nX-Forwarded-Proto: ?\r\n',
      `GET http://[ HTTP/1.1\r\nHost: a\r\n${upgrade}${key}`,
      `GET *%/ HTTP/1.1\r\nHost: a\r\n${upgrade}${key}`,
      `GET /a/constructor?sessionId=b HTTP/1.1\r\nHost: a\r\nOrigin: null\r\n${upgrade}${key}`,
    ]) {
      const socket = connect(server.port, '127.0.0.1');
      socket.write(`${head}\r\n`);
      await Promise.race([once(socket, 'data'), once(socket, 'close')]);
      socket.destroy();
    }
    expect(await room.call(Earn, { coins: 2 })).toEqual({ total: 2 });
  });
});
