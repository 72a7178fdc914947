// What the room says to one player.
import { Refusal } from 'shapewire/server';
import type { REFUSALS } from '../shapes/index.ts';
import type { ArenaPlayer } from './types.ts';

type Achievement = Parameters<ArenaPlayer['unlocked']['add']>[0];

export function unlock(player: ArenaPlayer, achievement: Achievement): void {
  if (!player.unlocked.contains(achievement)) player.unlocked.add(achievement);
}

export function tell(player: ArenaPlayer, news: ArenaPlayer['news']): void {
  player.news = news;
  player.newsCount++;
}

/** Ends a handler. The page shows the message. */
export function refuse(code: (typeof REFUSALS)[number], message: string): never {
  throw new Refusal(code, message);
}
