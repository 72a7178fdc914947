import { serve } from 'shapewire/server';
import { Arena } from './arena.ts';

// `npm run build:game` puts the page beside this entry.
await serve({ rooms: { arena: Arena }, publicDir: new URL('public', import.meta.url) });
