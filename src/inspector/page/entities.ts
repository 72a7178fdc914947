import { archetypeTag, byId, el, emptyRow, playerButton, quoted, show } from './dom.ts';
import { whole } from './format.ts';
import type { EntityDetail, EntityPage, EntityRow, Overview } from './reports.ts';

const tagOf = (name: string, { archetypes }: Overview): HTMLElement =>
  archetypeTag(
    name,
    archetypes.findIndex((archetype) => archetype.name === name),
  );

const ownerOf = ({ owner }: Pick<EntityRow, 'owner'>): HTMLElement =>
  owner ? playerButton(owner) : el('span', { class: 'faint' }, 'server');

export function showEntities(page: EntityPage, overview: Overview, chosen: number | undefined): void {
  const rows = page.rows.map((row) => {
    const values = row.values.map(([name, value]) => el('span', {}, el('i', {}, `${name}=`), quoted(value)));
    return el(
      'tr',
      { class: row.netId === chosen ? 'chosen' : '', 'data-entity': row.netId },
      el('td', {}, el('button', { class: 'link id' }, `#${row.netId}`)),
      el('td', {}, tagOf(row.archetype, overview)),
      el('td', { class: 'text' }, ownerOf(row)),
      el('td', { class: 'text' }, quoted(row.scope)),
      el('td', { class: row.audience === 'everyone' ? 'faint' : '' }, row.audience),
      el('td', { class: 'values' }, ...values),
    );
  });
  show('entities', ...rows, rows.length === 0 && emptyRow(6, 'No entity matches.'));
}

/** `detail` is null for an entity that has been deleted. */
export function showDetail(netId: number | undefined, detail: EntityDetail | null, overview: Overview): void {
  byId('detail').hidden = netId === undefined;
  show('detail-title', detail && tagOf(detail.archetype, overview), ` #${netId}`);
  if (!detail) {
    show('detail-body', el('p', { class: 'empty' }, 'This entity has been deleted.'));
    return;
  }
  const { seenBy, seenByCount, parent, childCount } = detail;
  const fact = (name: string, ...values: (Node | string | false)[]): HTMLElement[] => [
    el('dt', {}, name),
    el('dd', {}, ...values),
  ];
  const others = seenByCount - seenBy.length;
  const fields = detail.fields.flatMap(({ name, value, sentAs }) =>
    fact(name, el('code', {}, quoted(value)), el('small', {}, sentAs.join('; ') || 'stays on the server')),
  );
  show(
    'detail-body',
    el(
      'dl',
      {},
      ...fact('Owner', ownerOf(detail)),
      ...fact('Scope', quoted(detail.scope)),
      ...(parent ? fact('Parent', tagOf(parent.archetype, overview), ` #${parent.netId}`) : []),
      ...(childCount > 0 ? fact('Children', whole(childCount)) : []),
      ...fact('Shown to', detail.audience),
      ...fact(
        'Seen by',
        ...seenBy.map(playerButton),
        others > 0 && `and ${whole(others)} more`,
        seenByCount === 0 && 'nobody',
      ),
    ),
    el('dl', {}, ...fields),
  );
}
