// All that a player is told of what the room did. The engine's own messages are for developers, and go to the console.
import { Player } from 'shapewire';
import type { Refusal } from 'shapewire/client';
import { REFUSALS } from '../shapes/index.ts';
import { toast } from './dom.ts';
import type { Room } from './types.ts';

const OF_THE_ENGINE: Record<string, string> = {
  offline: 'That must wait until you are connected',
  outcomeUnknown: 'The connection broke, so that may not have worked',
  messageRate: 'Not so fast',
  unknownEntity: 'Too late, it is gone',
};

const isTheGames = ({ code }: Refusal): boolean => REFUSALS.some((each) => each === code);

/** For a call that the player made. */
export function explain(refusal: Refusal): void {
  if (!isTheGames(refusal)) console.warn(refusal);
  toast(isTheGames(refusal) ? refusal.message : (OF_THE_ENGINE[refusal.code] ?? 'That did not work'));
}

function wordsFor(news: Room['player']['news']): string | undefined {
  switch (news.kind) {
    case 'fell':
      return `${news.by} knocked you out. You lost ${news.goldLost} gold, and woke in the camp`;
    case 'drank':
      return `A potion saved you. You have ${news.potionsLeft} left`;
    case 'gift':
      return `${news.from} handed you a crate`;
    case 'gateShut':
      return 'The gate will not open. Try again in a moment';
    default:
      return undefined;
  }
}

export function startNotices(room: Room): void {
  // A shot or a change of aim that was lost is not worth a word.
  room.onRefusal((refusal) => (isTheGames(refusal) ? explain(refusal) : console.warn(refusal)));

  let { newsCount } = room.player;
  const known = new Set(room.player.unlocked);
  // After a gate or a restart the player is a new entity, which enters with whatever has happened meanwhile.
  const announce = ({ isMine }: { isMine: boolean }): void => {
    if (!isMine) return;
    const { player } = room;
    const words = player.newsCount !== newsCount && wordsFor(player.news);
    if (words) toast(words);
    newsCount = player.newsCount;
    for (const title of player.unlocked) {
      if (!known.has(title)) toast(`Achievement: ${title}`);
      known.add(title);
    }
  };
  room.world.onEnter(Player, announce);
  room.world.onChange(Player, announce);
}
