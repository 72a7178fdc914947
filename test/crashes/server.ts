import { serve } from 'shapewire/server';
import { plant } from '../support/planting.ts';
import { PLANTS } from './plants.ts';
import { Town } from './town.ts';

plant(PLANTS, process.env.PLANT);
await serve({ rooms: { town: Town } });
