import { el, emptyRow, quoted, show } from './dom.ts';
import { bytes, milliseconds, whole } from './format.ts';
import type { Overview } from './reports.ts';
import { rateOf } from './traffic.ts';

const tile = (label: string, value: string, note: string | HTMLElement, alarming = false): HTMLElement =>
  el(
    'div',
    { class: alarming ? 'tile alarm' : 'tile' },
    el('span', {}, label),
    el('b', {}, value),
    el('small', {}, note),
  );

/** Commits come twice a second. */
const OVERDUE_MS = 2000;

function savedTile({ world, ageMs }: NonNullable<Overview['saving']>): HTMLElement {
  const what = world === null ? 'accounts only' : quoted(world);
  return tile('Saved', `${(ageMs / 1000).toFixed(1)} s ago`, what, ageMs > OVERDUE_MS);
}

export function showTiles(now: Overview, earlier: Overview): void {
  const traffic = (label: string, way: 'bytesSent' | 'bytesReceived'): HTMLElement => {
    const datagrams = rateOf(now, earlier, (overview) => overview[way].datagram);
    const all = datagrams + rateOf(now, earlier, (overview) => overview[way].websocket);
    return tile(label, `${bytes(all)}/s`, `${bytes(datagrams)}/s by datagram`);
  };
  const entities = now.archetypes.reduce((sum, { count }) => sum + count, 0);
  const slowed = now.dilation > 1 ? `, slowed ${now.dilation}×` : '';
  show(
    'tiles',
    tile('Tick', whole(now.tick), `every ${milliseconds(now.tickBudgetMs)}${slowed}`, now.dilation > 1),
    tile('Players', whole(now.players), `${whole(now.slowClients)} backed up`, now.slowClients > 0),
    tile('Entities', whole(entities), `of ${now.archetypes.length} archetypes`),
    traffic('Sent', 'bytesSent'),
    traffic('Received', 'bytesReceived'),
    tile(
      'Errors',
      whole(now.errors),
      `${whole(now.clamps)} clamps, ${whole(now.outOfBounds)} out of bounds`,
      now.errors > 0,
    ),
    now.saving !== undefined && savedTile(now.saving),
  );
}

export function showRefusals({ refusals, refusalsByCode }: Overview): void {
  const commonest = refusalsByCode.toSorted((a, b) => b[1] - a[1]);
  show(
    'codes',
    ...commonest.map(([code, count]) => el('span', { class: 'chip' }, quoted(code), el('b', {}, whole(count)))),
  );
  const rows = refusals.map(({ tick, player, code, subject }) =>
    el(
      'tr',
      {},
      el('td', { class: 'number faint' }, whole(tick)),
      el('td', { class: 'text' }, quoted(player)),
      el('td', { class: 'text bad' }, quoted(code)),
      el('td', { class: 'text' }, quoted(subject)),
    ),
  );
  show('refusals', ...rows, rows.length === 0 && emptyRow(4, 'Nothing has been refused.'));
}
