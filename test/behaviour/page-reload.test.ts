// What `join` keeps in a tab's storage. test/e2e/browser-connection.test.ts reloads a real page.

import { catalog } from 'shapewire';
import { type JoinOptions, join } from 'shapewire/client';
import { replicatedRoom } from 'shapewire/server';
import { beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { liveServer } from '../support/live.ts';

const game = catalog({});
const live = liveServer();
let name: string;
let storage: Map<string, string>;
let page: EventTarget;

beforeEach(() => {
  name = live.define(class extends replicatedRoom(game) {});
  [storage, page] = [new Map(), new EventTarget()];
  // After the clients have left.
  onTestFinished(() => void vi.unstubAllGlobals());
  vi.stubGlobal('document', new EventTarget());
  vi.stubGlobal('addEventListener', (type, listener) => page.addEventListener(type, listener));
  vi.stubGlobal('removeEventListener', (type, listener) => page.removeEventListener(type, listener));
  vi.stubGlobal('sessionStorage', {
    getItem: (key) => storage.get(key),
    setItem: (key, value) => storage.set(key, value),
    removeItem: (key) => storage.delete(key),
  });
});

async function enter(room: string, settings: JoinOptions) {
  const joined = await join(game, live.url, room, { datagrams: false, ...settings });
  onTestFinished(() => joined.leave());
  return joined;
}
const byId = ({ roomId }, settings: JoinOptions = {}) => enter(roomId, { method: 'joinById', ...settings });

function reload() {
  page.dispatchEvent(new Event('pagehide'));
  page = new EventTarget();
}

describe('a reloaded page that asks for its room by its id', () => {
  const options = { name: 'ann', password: 'sesame' };

  it.each([
    ['create', { name: 'ann', team: undefined }],
    ['joinOrCreate', undefined],
  ] as const)('resumes the session that it got by %s, and again after the next reload', async (method, later) => {
    const first = await enter(name, { method, options });
    for (let reloads = 0; reloads < 2; reloads++) {
      reload();
      expect(JSON.stringify([...storage])).not.toContain('sesame');
      expect((await byId(first, { options: later })).sessionId).toBe(first.sessionId);
      expect(storage.size).toBe(0);
    }
  });

  it.each([{ options: { name: 'bob' } }, { options: { ...options, watch: true } }, { token: 'other' }])(
    'is another player with %j',
    async (settings) => {
      const first = await enter(name, { method: 'create', options });
      reload();
      expect((await byId(first, settings)).sessionId).not.toBe(first.sessionId);
    },
  );

  it('is another player with fewer options, if it had asked by the id before too', async () => {
    const host = await enter(name, { resumeAfterReload: false });
    const watcher = await byId(host, { options: { watch: true } });
    reload();
    expect((await byId(host)).sessionId).not.toBe(watcher.sessionId);
  });

  it('takes the session of the same request first, and none in another room', async () => {
    const host = await enter(name, { method: 'create' });
    const guest = await byId(host);
    const other = await enter(name, { method: 'create', resumeAfterReload: false });
    reload();
    expect((await byId(other)).roomId).toBe(other.roomId);
    const [second, first] = [await byId(host), await enter(name, { method: 'create' })];
    expect([first.sessionId, second.sessionId]).toEqual([host.sessionId, guest.sessionId]);
  });
});

it('a page that comes back from the cache takes its tokens out of the storage', async () => {
  await Promise.all([enter(name, {}), enter(name, {})]);
  page.dispatchEvent(new Event('pagehide'));
  expect(storage.size).toBe(1);
  page.dispatchEvent(Object.assign(new Event('pageshow'), { persisted: true }));
  expect(storage.size).toBe(0);
});
