import { writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { Session } from 'node:inspector/promises';
import type { AddressInfo, Socket } from 'node:net';
import { getHeapCodeStatistics } from 'node:v8';
import { type Delayed, defineRoom, defineServer, matchMaker } from '@colyseus/core';
import { WebSocketTransport } from '@colyseus/ws-transport';
import type { Truth } from './check.ts';
import { answerParent, cpuMs } from './child.ts';
import { offspringUsage, type Usage } from './offspring.ts';
import type { LoadRoom } from './peer.ts';
import { ROOM_NAME, type Setup } from './rules.ts';
import { TickMeter } from './tick-meter.ts';

const PEERS = { shapewire: () => import('./shapewire/room.ts'), schema: () => import('./schema/room.ts') };
const HOST = '127.0.0.1';

const sockets = new Set<Socket>();
const closed = { bytesWritten: 0, bytesRead: 0 };
const profiler = new Session();
const truths: Truth[] = [];
let recording: Delayed;
let room: LoadRoom;
let meter: TickMeter;
/** Only a server with datagrams has a child, and looking for one takes time. */
let childrenUsage = (): Usage => ({ cpuMs: 0, rss: 0 });

const http = createServer().on('connection', (socket) => {
  sockets.add(socket);
  socket.once('close', () => {
    sockets.delete(socket);
    closed.bytesWritten += socket.bytesWritten;
    closed.bytesRead += socket.bytesRead;
  });
});

const total = (counter: keyof typeof closed): number =>
  [...sockets].reduce((sum, socket) => sum + socket[counter], closed[counter]);

const api = {
  async start(setup: Setup) {
    if (setup.poses === 'datagram') childrenUsage = offspringUsage;
    const { makeRoom } = await PEERS[setup.peer]();
    await defineServer({
      transport: new WebSocketTransport({ server: http }),
      rooms: { [ROOM_NAME]: defineRoom(makeRoom(setup)) },
      greet: false,
      gracefullyShutdown: false,
    }).listen(0, HOST);
    const { roomId } = await matchMaker.createRoom(ROOM_NAME, {});
    room = matchMaker.getLocalRoomById(roomId) as LoadRoom;
    room.autoDispose = false;
    meter = new TickMeter(room);
    return { address: `ws://${HOST}:${(http.address() as AddressInfo).port}`, roomId };
  },

  resetTicks: () => meter.reset(),

  counters: () => ({
    ...meter.read(),
    atMs: performance.now(),
    cpuMs: cpuMs() + childrenUsage().cpuMs,
    clients: room.clients.length,
    commands: room.scenario.commands,
    bytesOut: total('bytesWritten') + room.datagramBytes,
    bytesIn: total('bytesRead'),
  }),

  memory() {
    // The second collection frees the buffers that the first found dead.
    for (let i = 0; i < 2; i++) (gc as () => void)();
    const { heapUsed, arrayBuffers, rss } = process.memoryUsage();
    const { code_and_metadata_size, bytecode_and_metadata_size } = getHeapCodeStatistics();
    const code = code_and_metadata_size + bytecode_and_metadata_size;
    return { heap: heapUsed + arrayBuffers, code, rss: rss + childrenUsage().rss };
  },

  /** Marks the next tick, and keeps the state that is sent with it and with each later one. */
  mark: () =>
    new Promise<void>((resolve) => {
      recording = room.clock.setInterval(() => {
        if (truths.length === 0) room.mark();
        queueMicrotask(() => {
          const characters = [...room.scenario.characters].map(([sessionId, { id }]) => [sessionId, id]);
          truths.push({ units: room.truth(), characters: Object.fromEntries(characters) });
          resolve();
        });
      }, 0);
    }),

  /** The states of the given ticks, which count from the marked one. */
  truthsAfterMark(ticks: number[]): Record<number, Truth> {
    recording.clear();
    return Object.fromEntries(ticks.map((tick) => [tick, truths[tick]]));
  },

  async startProfile() {
    profiler.connect();
    await profiler.post('Profiler.enable');
    await profiler.post('Profiler.start');
  },

  async saveProfile(path: string) {
    await writeFile(path, JSON.stringify((await profiler.post('Profiler.stop')).profile));
  },
};

export type ServerApi = typeof api;

answerParent(api);
