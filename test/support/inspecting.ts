import { once } from 'node:events';
import type { Server } from 'node:http';
import express from 'express';
import { inspector } from 'shapewire/server';
import { afterAll, beforeAll } from 'vitest';
import { liveServer } from '../support/live.ts';

export const TOKEN = 'k3+Jq9/xT7w-Lm2vB8zR';

/** A server and its inspector, under a path of their own, for all the tests of a file. */
export function inspectedServer() {
  const live = liveServer();
  let listener: Server;
  const server = {
    live,
    base: '',
    ask: (path, authorization = `Bearer ${TOKEN}`) =>
      fetch(`${server.base}/api/${path}`, { headers: { authorization } }),

    /** Opens a room that lasts until the test ends. */
    async inspected(Room, game) {
      const { room, name, join } = await live.open(Room, game);
      const read = async (path = '') => (await server.ask(`rooms/${room.roomId}${path}`)).json();
      const ids = async (query) => (await read(`/entities?${query}`)).rows.map(({ netId }) => netId);
      const find = (text, more = {}) => ids(new URLSearchParams({ text, ...more }));
      return { room, name, world: room.world, join, read, ids, find };
    },
  };
  beforeAll(async () => {
    const http = express().use('/tools/look', inspector({ token: ` ${TOKEN}\r\n` }));
    await once((listener = http.listen(0, '127.0.0.1')), 'listening');
    server.base = `http://127.0.0.1:${listener.address().port}/tools/look`;
  });
  afterAll(() => void listener.close());
  return server;
}

export const byName = (fields) => Object.fromEntries(fields.map(({ name, value }) => [name, value]));
