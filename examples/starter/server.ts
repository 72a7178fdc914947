import { serve } from 'shapewire/server';
import { Meadow } from './meadow.ts';

const { url } = await serve({
  rooms: { meadow: Meadow },
  publicDir: new URL('dist', import.meta.url),
  dev: process.argv.includes('--dev'),
});
console.log(`Play at ${url}`);
