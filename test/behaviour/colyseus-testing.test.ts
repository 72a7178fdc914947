import type { AddressInfo } from 'node:net';
import { defineRoom, defineServer, matchMaker, Room } from '@colyseus/core';
import { schema, t } from '@colyseus/schema';
import { ColyseusTestServer } from '@colyseus/testing';
import { WebSocketTransport } from '@colyseus/ws-transport';
import { Player } from 'shapewire';
import { join } from 'shapewire/client';
import { replicatedRoom } from 'shapewire/server';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { eventually } from '../support/live.ts';
import { Crate, Earn, yard } from '../support/yard.ts';

const Score = schema({ points: t.number() });

class Classic extends Room {
  state = new Score({ points: 0 });
  messages = { score: (_, points) => (this.state.points += points) };
}

class Yard extends replicatedRoom(yard) {
  crate = this.world.create(Crate, { weight: 1 });
  messages = { load: (_, weight) => (this.crate.weight += weight) };

  onCreate() {
    this.handle(Earn, ({ player }, { coins }) => ({ total: (player.coins += coins) }));
  }
}

let colyseus: ColyseusTestServer;

beforeAll(async () => {
  const transport = new WebSocketTransport();
  const rooms = { classic: defineRoom(Classic), yard: defineRoom(Yard) };
  const server = defineServer({ rooms, transport, greet: false, gracefullyShutdown: false });
  // `boot` would listen on a fixed port.
  await server.listen(0, '127.0.0.1');
  colyseus = new ColyseusTestServer(Object.assign(server, { port: (transport.server.address() as AddressInfo).port }));
});
afterAll(() => colyseus.shutdown());

it('runs under @colyseus/testing, beside a Schema room on the same server and SDK client', async () => {
  const room = await colyseus.createRoom<Yard>('yard');
  const client = await join(yard, colyseus.sdk, room.roomId, { method: 'joinById' });
  const classic = await colyseus.connectTo(await colyseus.createRoom('classic'));

  classic.send('score', 3);
  client.sendMessage('load', 4);
  await room.waitForMessage('load');
  expect(room.crate.weight).toBe(5);
  await room.waitForNextPatch();

  expect(await client.call(Earn, { coins: 7 })).toEqual({ total: 7 });
  expect([client.player.coins, client.world.get(room.crate.netId).weight]).toEqual([7, 5]);
  await eventually(() => expect(classic.state.points).toBe(3));
  await Promise.all([client.leave(), classic.leave()]);
});

it('resolves waitForNextMessage once the message has been handled, and waitForNextTimestep after a tick', async () => {
  const room = await colyseus.createRoom<Yard>('yard');
  const client = await join(yard, colyseus.sdk, room.roomId, { method: 'joinById', datagrams: false });
  const heard = room.waitForNextMessage();
  const called = client.call(Earn, { coins: 7 });
  await heard;
  expect(room.playerOf(client).coins).toBe(7);
  await called;

  const { tick } = room.world;
  await room.waitForNextTimestep();
  await room.waitForNextTimestep();
  expect(room.world.tick).toBe(tick + 2);
  await client.leave();
});

it('tells the bare SDK what to use, and frees its seat, whether it came by matchmaking or with a reservation', async () => {
  const room = await colyseus.createRoom<Yard>('yard');
  const client = await join(null, colyseus.sdk, room.roomId, { method: 'joinById' });
  const advice = /join\(\) from "shapewire\/client"/;
  await expect(colyseus.sdk.joinById(room.roomId)).rejects.toThrow(advice);
  await expect(colyseus.sdk.consumeSeatReservation(await matchMaker.joinById(room.roomId))).rejects.toThrow(advice);
  expect([room.world.query(Player).count, (await matchMaker.getRoomById(room.roomId)).clients]).toEqual([1, 1]);
  await client.leave();
});

it('says so when the room is not a replicated one', async () => {
  await expect(join(yard, colyseus.sdk, 'classic')).rejects.toMatchObject({ code: 'notReplicated' });
});
