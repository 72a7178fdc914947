import { serve } from 'shapewire/server';
import { Eights } from './eights.ts';

const { url } = await serve({ rooms: { eights: Eights } });
console.log(`Dealing at ${url}`);
