import { Player } from 'shapewire';
import { Buy, PRICES, Rename } from '../shapes/index.ts';
import { byId, create, onKey, show, toast, toastError } from './dom.ts';
import type { Room } from './types.ts';

const LEADERS = 6;

export function startHud(room: Room): void {
  const { player, character, world } = room;

  for (const [i, item] of (['potion', 'sword'] as const).entries()) {
    const buy = (): unknown => room.call(Buy, { item }).catch(toastError);
    byId(`buy-${item}`, HTMLButtonElement).addEventListener('click', buy);
    onKey(`Digit${i + 1}`, buy);
    show(`${item}-price`, PRICES[item]);
  }

  const name = byId('name', HTMLInputElement);
  name.value = player.name;
  name.addEventListener('change', () => {
    if (name.reportValidity()) room.send(Rename, { name: name.value });
    name.blur();
  });

  const showVitals = (): void => {
    byId('health', HTMLProgressElement).value = character.hp;
    show('health-points', character.health);
    show('area', room.area?.name ?? '');
  };
  const showPlayers = (): void => {
    show('gold', player.balance);
    show('potions', player.potions);
    show('swords', player.swords);
    byId('achievements', HTMLElement).replaceChildren(...[...player.unlocked].map((title) => create('li', title)));
    const leaders = [...world.query(Player)].sort((a, b) => b.balance - a.balance).slice(0, LEADERS);
    const rows = leaders.map((leader) => {
      const row = create('li', '', leader.isMine ? 'me' : '');
      row.append(create('span', leader.name), create('b', leader.balance));
      return row;
    });
    byId('players', HTMLElement).replaceChildren(...rows);
  };
  room.onTick(showVitals);
  world.onEnter(Player, showPlayers);
  world.onChange(Player, showPlayers);
  // The player who leaves is still there while the listeners run.
  world.onLeave(Player, () => queueMicrotask(showPlayers));
  player.unlocked.onChange((edit) => edit.op === 'insert' && toast(`Achievement: ${edit.value}`));
  room.onRefusal(toastError);
  toast('Hunt creatures and bring crates to the camp for gold');
}
