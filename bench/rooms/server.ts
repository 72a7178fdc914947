import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { defineRoom, defineServer, matchMaker } from '@colyseus/core';
import { WebSocketTransport } from '@colyseus/ws-transport';
import { answerParent, cpuMs } from '../load/child.ts';
import { type MatchRoom, type Progress, ROOM_NAME } from './match.ts';
import { type Peer, sideOf } from './sides.ts';

const HOST = '127.0.0.1';

const progressOf = (roomId: string): Progress => (matchMaker.getLocalRoomById(roomId) as MatchRoom).progress;

const api = {
  async start(peer: Peer) {
    const server = createServer();
    await defineServer({
      transport: new WebSocketTransport({ server }),
      rooms: { [ROOM_NAME]: defineRoom((await sideOf(peer)).Match) },
      greet: false,
      gracefullyShutdown: false,
    }).listen(0, HOST);
    return `ws://${HOST}:${(server.address() as AddressInfo).port}`;
  },

  counters(roomIds: string[]) {
    const total = (of: 'ticks' | 'commands'): number => roomIds.reduce((sum, id) => sum + progressOf(id)[of], 0);
    return { atMs: performance.now(), cpuMs: cpuMs(), ticks: total('ticks'), commands: total('commands') };
  },

  /** Returns each room's time. */
  freeze: (roomIds: string[]) => roomIds.map((id) => Object.assign(progressOf(id), { isFrozen: true }).seconds),
};

export type ServerApi = typeof api;

answerParent(api);
