// The client speaks Colyseus's protocol by itself, so here it is held against Colyseus's own SDK.

import { Room } from '@colyseus/core';
import { Client } from '@colyseus/sdk';
import { catalog } from 'shapewire';
import { join } from 'shapewire/client';
import { replicatedRoom, serve } from 'shapewire/server';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { eventually } from '../support/live.ts';

const game = catalog({});

class Point {
  x = 1;
}
const SIZES = [0, 1, 15, 16, 31, 32, 255, 256];
const counted = (length: number) => Array.from({ length }, (_, i) => i);
const VALUES = [
  ...[undefined, null, true, false, NaN, Infinity, 0.1, -1.5, 2 ** 53, 1n, -(2n ** 63n), 2n ** 64n - 1n],
  ...[0, 5, 7, 8, 15, 16, 31, 32].flatMap((bits) => [2 ** bits, 2 ** bits - 1, -(2 ** bits), -(2 ** bits) - 1]),
  ...SIZES.flatMap((size) => [
    'x'.repeat(size),
    counted(size),
    Uint8Array.from(counted(size)),
    Object.fromEntries(counted(size).map((i) => [`k${i}`, [i]])),
  ]),
  ...[0, 1, 1e12, 1e12 + 999, 5e12 + 1, -1, -1e12, 8e15, NaN].map((ms) => new Date(ms)),
  ...['\ufeffé世😀', { a: undefined, b: { c: [null, undefined] } }, new Point(), new URL('https://example.com')],
  ...[new Map([['a', [1]]]), new Set([1, 2]), new RangeError('no'), /a/g, Uint8Array.of(1, 2).buffer],
];
const LARGE = ['x'.repeat(70_000), counted(70_000), new Uint8Array(70_000)];
const TYPES = ['a', 'é'.repeat(20), 'x'.repeat(200), 0, 126, 200, 300, 70_000, -1, -200, -70_000];

let heard: unknown[];
let contexts: { token?: string; headers: Headers }[];

function talk(room: Room) {
  room.onMessage('*', (_client, type, payload) => heard.push([type, payload]));
  room.onMessage('tell', (client) => {
    for (const value of [...VALUES, ...LARGE]) client.send('value', value);
    for (const type of TYPES) client.send(type, 1);
    client.sendBytes('bytes', Uint8Array.of(1, 2, 3));
  });
}
class Ours extends replicatedRoom(game) {
  onCreate() {
    talk(this);
  }
  onAuth(_client, _options, context) {
    contexts.push(context);
    return true;
  }
}
class Theirs extends Room {
  onCreate() {
    talk(this);
  }
}

let server: Awaited<ReturnType<typeof serve>>;
beforeAll(async () => {
  const env = { PORT: '0', HOST: '127.0.0.1', LOG_LEVEL: 'silent' };
  server = await serve({ rooms: { ours: Ours, theirs: Theirs }, env, signals: false });
});
afterAll(() => server.close());

async function enter(at: string | Client = server.url, settings = {}) {
  contexts = [];
  const room = await join(game, at, 'ours', { datagrams: false, ...settings });
  onTestFinished(() => room.leave());
  return room;
}

async function both() {
  const theirs = await new Client(server.url).joinOrCreate('theirs');
  onTestFinished(async () => void (await theirs.leave()));
  return { ours: await enter(), theirs };
}

it("a room hears from sendMessage what it would hear from the SDK's send", async () => {
  const { ours, theirs } = await both();
  const messages = [...VALUES.map((value) => ['value', value]), ...TYPES.map((type) => [type, 1])];
  const through = async (send) => {
    heard = [];
    for (const [type, value] of messages) send(type, value);
    await eventually(() => expect(heard).toHaveLength(messages.length));
    return heard;
  };
  expect(await through((type, value) => ours.sendMessage(type, value))).toEqual(
    await through((type, value) => theirs.send(type, value)),
  );
  expect(() => ours.sendMessage('value', 2n ** 64n)).toThrow(/wider than 64 bits/);
});

it("onMessage hears what the SDK's would", async () => {
  const { ours, theirs } = await both();
  const through = async (room, ask) => {
    const got = [];
    for (const type of ['value', 'bytes', ...TYPES]) room.onMessage(type, (value) => got.push([type, value]));
    ask();
    await eventually(() => expect(got).toHaveLength(VALUES.length + LARGE.length + TYPES.length + 1));
    return got;
  };
  expect(await through(ours, () => ours.sendMessage('tell'))).toEqual(await through(theirs, () => theirs.send('tell')));
});

it('a token reaches onAuth whatever its characters', async () => {
  await enter(server.url, { token: 'a+b/c=&d#%20' });
  expect(contexts.map(({ token }) => token)).toEqual(['a+b/c=&d#%20']);
});

it('a token reaches onAuth without its line end', async () => {
  await enter(server.url, { token: 'secret\r\n' });
  expect(contexts.map(({ token }) => token)).toEqual(['secret']);
});

it.each([
  [200, '<!doctype html>', { name: 'Error' }],
  [200, '{}', { name: 'Error' }],
  [502, '<h1>Bad Gateway</h1>', { name: 'JoinError', code: 502 }],
])('says who answered %i with %s in place of the matchmaker', async (status, body, error) => {
  const sdk = new Client(server.url, { fetchFn: async () => new Response(body, { status }) });
  const message = `127.0.0.1:${server.port} answered ${status}, and not with a seat`;
  await expect(enter(sdk, { method: 'create' })).rejects.toMatchObject({ ...error, message });
});

it("an SDK client's headers, sign-in, query, fetch and URL builder are all used", async () => {
  const urls = [];
  const sdk = new Client('ws://127.0.0.1:1/behind/?region=eu', {
    headers: { 'x-build': '7' },
    fetchFn: (url, request) => urls.push('fetched') && fetch(url, request),
    urlBuilder(url) {
      urls.push(`${url.protocol}${url.host}${url.pathname.slice(0, 8)} ${url.searchParams.get('region')}`);
      return url.href.replace(':1/behind', `:${server.port}`);
    },
  });
  sdk.auth.token = 'secret';
  await enter(sdk);
  expect(urls).toEqual(['http:127.0.0.1:1/behind/ eu', 'fetched', 'ws:127.0.0.1:1/behind/ eu']);
  expect([contexts[0].token, contexts[0].headers.get('x-build')]).toEqual(['secret', '7']);
});
