import type { ArenaPlayer } from './types.ts';

type Achievement = Parameters<ArenaPlayer['unlocked']['add']>[0];

export function unlock(player: ArenaPlayer, achievement: Achievement): void {
  if (!player.unlocked.contains(achievement)) player.unlocked.add(achievement);
}
