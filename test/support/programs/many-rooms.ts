import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { defineRoom, defineServer, matchMaker } from '@colyseus/core';
import { WebSocketTransport } from '@colyseus/ws-transport';
import { join } from 'shapewire/client';
import { replicatedRoom } from 'shapewire/server';
import { Ball, Crate, yard } from '../yard.ts';

// Creates, fills and disposes of 1,000 rooms over real sockets, and prints what the process holds before and after.

const made: WeakRef<object>[] = [];

class Yard extends replicatedRoom(yard, { tickRate: 100 }) {
  onCreate() {
    made.push(new WeakRef(this));
    for (let weight = 0; weight < 100; weight++) this.world.create(Crate, { weight });
    const ball = this.world.create(Ball);
    this.clock.setInterval(() => ball.step++, 10);
  }
}

const transport = new WebSocketTransport();
const server = defineServer({ rooms: { yard: defineRoom(Yard) }, transport, greet: false, gracefullyShutdown: false });
await server.listen(0, '127.0.0.1');
const url = `ws://127.0.0.1:${(transport.server.address() as AddressInfo).port}`;

/** One in ten opens a datagram channel, one in ten drops and resumes, and one in ten is closed during its grace. */
async function playOne(number: number) {
  const client = await join(yard, url, 'yard', { method: 'create', datagrams: number % 10 === 0 });
  const room = matchMaker.getLocalRoomById(client.roomId);
  if (number % 10 === 0) while (client.channel !== 'datagram') await sleep(5);
  if (number % 10 === 1 || number % 10 === 2) client.drop();
  if (number % 10 === 1) while (client.status !== 'connected') await sleep(5);
  await client.leave();
  await room.disconnect();
}

async function play(rooms: number) {
  let started = 0;
  const lanes = Array.from({ length: 20 }, async () => {
    while (started < rooms) await playOne(started++);
  });
  await Promise.all(lanes);
  // Colyseus's timer for its statistics runs for a second, and for another if it fires a millisecond too soon.
  for (let waits = 0; waits < 3; waits++) await sleep(1000);
  transport.server.closeIdleConnections();
  for (let rounds = 0; rounds < 3; rounds++) {
    await sleep(100);
    globalThis.gc();
  }
  const alive = made.splice(0).filter((room) => room.deref()).length;
  return {
    alive,
    heap: process.memoryUsage().heapUsed,
    timers: process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout').length,
    listeners: [process, transport.server]
      .flatMap((emitter) => emitter.eventNames().map((name) => emitter.listenerCount(name)))
      .reduce((sum, count) => sum + count),
  };
}

const before = await play(200);
const after = await play(1000);
await server.gracefullyShutdown(false);
console.log(JSON.stringify({ before, after }));
