import { type ClientRoom, join } from 'shapewire/client';
import { Count, game, type Stock } from './game.ts';

export type Visit = ClientRoom<typeof game>;

const QUIET = { warn() {}, error: console.error };

/** With no account, as a guest. */
export const visit = (url: string, town: string, account?: string): Promise<Visit> =>
  join(game, url, 'town', { options: { town, account }, datagrams: false, log: QUIET });

export const stockOf = async (room: Visit): Promise<Stock> => JSON.parse((await room.call(Count)).json);
