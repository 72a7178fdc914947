import type { ClientRoom, Refusal } from 'shapewire/client';
import { fits } from './cards.ts';
import { Draw, type game, Play, Table, TURN_SECONDS } from './shapes.ts';

/**
 * Plays this client's turns, keeping its eights for last. It moves as the countdown changes, which paces it at a move a
 * second and makes it try again after a call that a drop cut off.
 */
export function autoplay(room: ClientRoom<typeof game>, onRefusal: (refusal: Refusal) => void): void {
  let moving = false;
  room.world.onChange(Table, (table) => {
    if (moving || table.turn !== room.player || table.secondsLeft === TURN_SECONDS) return;
    const hand = [...room.player.hand];
    const plain = hand.filter((card) => card.rank !== '8');
    const card = [...plain, ...hand].find((each) => fits(each, table));
    const suit = card?.rank === '8' ? plain.at(0)?.suit : undefined;
    moving = true;
    (card ? room.call(Play, { card, suit }) : room.call(Draw)).catch(onRefusal).finally(() => (moving = false));
  });
}
