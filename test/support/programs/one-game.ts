import childProcess from 'node:child_process';
import Module from 'node:module';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { defineRoom, defineServer } from '@colyseus/core';
import { WebSocketTransport } from '@colyseus/ws-transport';
import { join } from 'shapewire/client';
import { replicatedRoom } from 'shapewire/server';
import { Ball, yard } from '../yard.ts';

// Plays a short game, prints where it was played, and ends with no call to `process.exit`.

const [native] = process.argv.slice(2);
// As on a platform for which node-datachannel has no binary.
if (native === 'missing') {
  Module._extensions['.node'] = () => {
    throw new Error('there is no such binary');
  };
  const { spawn } = childProcess;
  childProcess.spawn = (file, args, options) =>
    spawn(file, file === process.execPath ? ['--no-addons', ...args] : args, options);
  Module.syncBuiltinESMExports();
}

const serverWarnings: string[] = [];

class Yard extends replicatedRoom(yard) {
  ball = this.world.create(Ball);
  onCreate() {
    this.log.warn = (_, message) => serverWarnings.push(message);
  }
  onTick() {
    this.ball.step++;
  }
}

const transport = new WebSocketTransport();
const server = defineServer({ rooms: { yard: defineRoom(Yard) }, transport, greet: false, gracefullyShutdown: false });
await server.listen(0, '127.0.0.1');
const url = `ws://127.0.0.1:${(transport.server.address() as AddressInfo).port}`;

const warnings: string[] = [];
const quiet = { warn() {}, error: console.error };
const leaver = await join(yard, url, 'yard', { log: quiet });
const stayer = await join(yard, url, 'yard', { log: { ...quiet, warn: (line) => warnings.push(line) } });
// This one goes while its channel is still opening.
await (await join(yard, url, 'yard', { log: quiet })).leave();
if (native !== 'missing') while (leaver.channel !== 'datagram' || stayer.channel !== 'datagram') await sleep(10);
// A client with no native module makes no offer, so two are made for it, as browsers would.
const sdp = `a=mid:0\na=ice-ufrag:user\na=ice-pwd:${'p'.repeat(22)}\na=fingerprint:sha-256 00${':00'.repeat(31)}`;
if (native === 'missing') for (const { session } of [leaver, stayer]) session.sendPacket({ kind: 'offer', sdp }, false);
while (native === 'missing' && serverWarnings.length === 0) await sleep(10);
const { step } = stayer.world.query(Ball).first();
while (stayer.world.query(Ball).first().step < step + 5) await sleep(10);
console.log(JSON.stringify({ channel: stayer.channel, warnings, serverWarnings }));

await leaver.leave();
await server.gracefullyShutdown(false);
