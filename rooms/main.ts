import { serve } from 'shapewire/server';
import { rooms } from './arena.ts';

// `npm run build:game` puts the page beside this entry.
await serve({ rooms, publicDir: new URL('public', import.meta.url) });
