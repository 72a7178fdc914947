import { Buy, PRICES } from '../shapes/index.ts';
import { refuse, unlock } from './players.ts';
import type { Room } from './types.ts';

export function openShop(room: Room): void {
  room.handle(Buy, ({ player }, { item }) => {
    if (player.balance < PRICES[item]) refuse('tooPoor', `A ${item} costs ${PRICES[item]} gold`);
    player.balance -= PRICES[item];
    if (item === 'potion') player.potions++;
    else player.swords++;
    if (player.swords > 0) unlock(player, 'Armed');
    return { balance: player.balance };
  });
}
