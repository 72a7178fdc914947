import { Player } from 'shapewire';
import { Buy, EMOTES, Emote, Emoted, PRICES } from '../shapes/index.ts';
import { placeOf } from '../shapes/places.ts';
import { byId, create, onPress, show } from './dom.ts';
import { explain } from './notices.ts';
import type { Room } from './types.ts';

const LEADERS = 6;

/** `room.player` and `room.character` are other entities after a gate or a restart, so they are read each time. */
export function startHud(room: Room): void {
  const { world } = room;

  for (const item of ['potion', 'sword'] as const) {
    onPress(`buy-${item}`, () => room.call(Buy, { item }).catch(explain));
    show(`${item}-price`, PRICES[item]);
  }
  for (const [i, word] of EMOTES.entries()) {
    onPress(`emote-${i}`, () => room.send(Emote, { word }, ({ emit }) => emit(Emoted, { by: room.character, word })));
    show(`emote-${i}-word`, word);
  }

  const showVitals = (): void => {
    byId('health', HTMLProgressElement).value = room.character.hp;
    show('health-points', room.character.health);
    show('area', placeOf(room.area));
  };
  showVitals();
  room.onTick(showVitals);

  const showPlayers = (): void => {
    const { balance, potions, swords, unlocked } = room.player;
    show('gold', balance);
    show('potions', potions);
    show('swords', swords);
    byId('achievements', HTMLElement).replaceChildren(...[...unlocked].map((title) => create('li', title)));
    const leaders = [...world.query(Player)].sort((a, b) => b.balance - a.balance).slice(0, LEADERS);
    const rows = leaders.map(({ isMine, connected, name, balance: gold }) => {
      const row = create('li', '', isMine ? 'me' : connected ? '' : 'away');
      row.append(create('span', name), create('b', connected ? gold : 'away'));
      return row;
    });
    byId('players', HTMLElement).replaceChildren(...rows);
  };
  // Deferred, since a player who leaves is still there while the listeners run.
  const refresh = (): void => queueMicrotask(showPlayers);
  world.onEnter(Player, refresh);
  world.onChange(Player, refresh);
  world.onLeave(Player, refresh);
}
