// A server whose game uses datagrams. It logs the id of each WebRTC process that it starts.
import { subscribe } from 'node:diagnostics_channel';
import { logger, replicatedRoom, serve } from 'shapewire/server';
import { bankRoom } from '../served.ts';
import { Ball, yard } from '../yard.ts';

subscribe('child_process', ({ process: child }) =>
  child.once('spawn', () => /webrtc-main/.test(child.spawnargs.at(-1)) && logger.info({ child: child.pid }, 'spawned')),
);

// As after an uncaught error, it ends with no shutdown.
process.on('SIGALRM', () => process.exit(1));

class Yard extends replicatedRoom(yard) {
  ball = this.world.create(Ball);
  onTick() {
    this.ball.step++;
  }
}

await serve({ rooms: { yard: Yard, bank: bankRoom() } });
