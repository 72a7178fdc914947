import type { ClientRoom } from 'shapewire/client';
import type { ArenaGame } from '../shapes/index.ts';

export type Room = ClientRoom<ArenaGame>;
