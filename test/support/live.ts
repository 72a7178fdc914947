import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { defineServer, matchMaker } from '@colyseus/core';
import { type TransportOptions, WebSocketTransport } from '@colyseus/ws-transport';
import type { Game } from 'shapewire';
import { type JoinOptions, join } from 'shapewire/client';
import { closeDatagrams, logger } from 'shapewire/server';
import { afterAll, beforeAll, onTestFinished, vi } from 'vitest';

const quiet = { debug() {}, error() {}, info() {}, trace() {}, warn() {} };

/** Waits for a condition, for long enough that a busy machine does not matter. */
export const eventually = <Value>(check: () => Value, timeout = 20_000) => vi.waitFor(check, { timeout, interval: 10 });

/** A server as a user sets one up with Colyseus alone, on loopback, for all the tests of a file. */
export function liveServer(options?: TransportOptions) {
  const transport = new WebSocketTransport(options);
  const server = defineServer({ rooms: {}, transport, greet: false, gracefullyShutdown: false, logger: quiet });
  let rooms = 0;
  const live = {
    port: 0,
    url: '',
    server,
    http: transport.server,

    /** Gives a room class a name of its own. */
    define(Room) {
      const name = `room${++rooms}`;
      server.define(name, Room);
      return name;
    },

    /** Creates a room that lasts until the test ends. */
    async open<R>(Room: new () => R, game: Game) {
      const name = live.define(Room);
      const { roomId } = await matchMaker.createRoom(name, {});
      const room = matchMaker.getLocalRoomById(roomId);
      onTestFinished(() => room.disconnect().then(() => {}));
      room.autoDispose = false;
      return { name, room: room as R, join: (settings?: LiveJoin) => live.join(game, name, settings) };
    },

    /** Joins until the test ends. What the client would print is in its `logged`. */
    async join<G extends Game>(game: G, name: string, { url = live.url, ...settings }: LiveJoin = {}) {
      const logged: unknown[] = [];
      const log = { warn: (line) => logged.push(line), error: (error) => logged.push(error) };
      const client = await join(game, url, name, { log, ...settings });
      onTestFinished(() => client.leave());
      return Object.assign(client, { logged });
    },
  };
  beforeAll(async () => {
    logger.level = 'silent';
    await server.listen(0, '127.0.0.1');
    live.port = (transport.server.address() as AddressInfo).port;
    live.url = `ws://127.0.0.1:${live.port}`;
  });
  afterAll(async () => {
    await server.gracefullyShutdown(false);
    await closeDatagrams();
  });
  return live;
}

type LiveJoin = JoinOptions & { url?: string };

/** A TCP relay to a local port, which a test can spoil. */
export async function relayTo(port: number) {
  const pairs = new Set<[client: Socket, server: Socket]>();
  const listener = createServer((client) => {
    const server = connect(port, '127.0.0.1');
    const pair: [Socket, Socket] = [client, server];
    pairs.add(pair);
    for (const socket of pair) socket.on('error', () => {}).setNoDelay();
    if (relay.mode === 'refuse') client.destroy();
    if (relay.mode === 'pass') client.pipe(server).pipe(client);
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  const relay = {
    url: `ws://127.0.0.1:${(listener.address() as AddressInfo).port}`,
    /** What happens to new connections. */
    mode: 'pass' as 'pass' | 'refuse' | 'hang',
    /** Closes the client's side, the server's, or both. A side that stays open hears nothing more. */
    cut(sides: 'both' | 'client' | 'server' | 'neither' = 'both') {
      for (const [client, server] of pairs) {
        client.unpipe();
        server.unpipe();
        if (sides === 'both' || sides === 'client') client.destroy();
        if (sides === 'both' || sides === 'server') server.destroy();
      }
    },
    stopReading() {
      for (const [, server] of pairs) server.unpipe().pause();
    },
    resumeReading() {
      for (const [client, server] of pairs) server.pipe(client);
    },
  };
  onTestFinished(() => {
    relay.cut();
    listener.close();
  });
  return relay;
}
