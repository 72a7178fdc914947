import { archetypeTag, byId, el, emptyRow, playerButton, quoted, show } from './dom.ts';
import { whole } from './format.ts';
import type { Overview, Sight } from './reports.ts';

/** A row for each player, with how many of each archetype they see. */
export function showPlayers({ players, firstPlayer, playerCount, chosen }: Sight, { archetypes }: Overview): void {
  const kinds = archetypes.map((archetype, index) => ({ ...archetype, index })).filter(({ count }) => count > 0);
  const heads = kinds.map(({ name, index, count }) =>
    el('th', { class: 'number' }, archetypeTag(name, index), el('small', {}, `of ${whole(count)}`)),
  );
  show('players-head', el('th', {}, 'Player'), ...heads);
  const rows = players.map((player) => {
    const about = quoted([...player.roles, player.area, player.link].join(' · '));
    const counts = kinds.map(({ index }) => player.sees[index]);
    return el(
      'tr',
      { class: player.netId === chosen?.netId ? 'chosen' : '', 'data-player': player.netId },
      el('td', { class: 'text' }, playerButton(player), el('small', {}, about)),
      ...counts.map((count) => el('td', { class: count > 0 ? 'number' : 'number faint' }, whole(count))),
    );
  });
  show('players', ...rows, rows.length === 0 && emptyRow(kinds.length + 1, 'Nobody is here.'));
  const last = firstPlayer + players.length;
  show('players-range', players.length < playerCount && `${firstPlayer + 1} to ${last} of ${whole(playerCount)}`);
  byId<HTMLButtonElement>('players-back').disabled = firstPlayer === 0;
  byId<HTMLButtonElement>('players-on').disabled = last >= playerCount;
}
