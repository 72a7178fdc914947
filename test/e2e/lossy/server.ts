import { defineRoom, defineServer } from '@colyseus/core';
import { WebSocketTransport } from '@colyseus/ws-transport';
import { configureDatagrams, logger, replicatedRoom } from 'shapewire/server';
import { Crate, endWithParent, game, machineTime, PORT, Runner } from './game.ts';

const counts = { slowClients: 0, drops: 0 };

class Track extends replicatedRoom(game, { tickRate: 20 }) {
  runners = Array.from({ length: 20 }, () => this.world.create(Runner));
  crates = Array.from({ length: Number(process.env.CRATES ?? 0) }, () => this.world.create(Crate));

  onDrop() {
    counts.drops++;
  }

  onTick() {
    counts.slowClients = Math.max(counts.slowClients, this.stats.slowClients);
    for (const crate of this.crates) crate.noise = (Math.random() * 2 ** 32) >>> 0;
    this.runners.forEach((runner, lane) => {
      runner.x = (50 + lane) * Math.cos(this.world.tick / 20);
      runner.y = (50 + lane) * Math.sin(this.world.tick / 20);
      runner.writtenAt = machineTime();
    });
  }
}

endWithParent();
logger.level = 'warn';
configureDatagrams({ publicAddress: process.env.UDP_PUBLIC_ADDRESS });
const rooms = { track: defineRoom(Track) };
await defineServer({ rooms, transport: new WebSocketTransport(), greet: false, gracefullyShutdown: false }).listen(
  PORT,
);
process.on('message', () => process.send(counts));
process.send('ready');
