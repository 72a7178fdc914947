// Plays a game that saves nothing, and prints which database drivers it has loaded, before and after it imports them.
import { createRequire } from 'node:module';
import { join } from 'shapewire/client';
import { serve } from 'shapewire/server';
import { bankRoom, Earn, game } from '../served.ts';

const { cache } = createRequire(import.meta.url);
const drivers = () =>
  ['libsql', 'pg'].filter((name) => Object.keys(cache).some((path) => path.includes(`/node_modules/${name}/`)));

const server = await serve({ rooms: { bank: bankRoom() } });
const room = await join(game, server.url, 'bank', { datagrams: false });
await room.call(Earn, { coins: 1 });
await server.close();
const before = drivers();
await Promise.all([import('libsql'), import('pg')]);
console.log(JSON.stringify([before, drivers()]));
