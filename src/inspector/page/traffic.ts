import { archetypeTag, el, emptyRow, kindOf, show } from './dom.ts';
import { bytes } from './format.ts';
import type { Overview } from './reports.ts';

/** A counter's rise for each second between two overviews. */
export const rateOf = (now: Overview, earlier: Overview, read: (overview: Overview) => number): number =>
  now.atMs > earlier.atMs ? ((read(now) - read(earlier)) * 1000) / (now.atMs - earlier.atMs) : 0;

/** The busiest archetype first, each with the fields that it has sent. */
export function showTraffic(now: Overview, earlier: Overview): void {
  const kinds = now.archetypes
    .map((archetype, index) => ({
      ...archetype,
      index,
      rate: rateOf(now, earlier, ({ archetypes }) => archetypes[index].bytes),
    }))
    .filter((archetype) => archetype.bytes > 0)
    .sort((a, b) => b.bytes - a.bytes);
  const max = Math.max(1, ...kinds.map(({ rate }) => rate));
  const row = (style: string, label: HTMLElement | string, index: number, rate: number, total: number): HTMLElement =>
    el(
      'tr',
      { class: style },
      el('td', {}, label),
      el('td', { class: 'wide' }, el('progress', { class: kindOf(index), max, value: rate })),
      el('td', { class: 'number' }, `${bytes(rate)}/s`),
      el('td', { class: 'number faint' }, bytes(total)),
    );
  const rows = kinds.flatMap(({ name, index, rate, bytes: total, bytesByField }) => [
    row('group', archetypeTag(name, index), index, rate, total),
    ...bytesByField.flatMap(([field, counted], place) => {
      const fieldRate = rateOf(now, earlier, ({ archetypes }) => archetypes[index].bytesByField[place][1]);
      return counted > 0 ? row('part', field, index, fieldRate, counted) : [];
    }),
  ]);
  show('traffic', ...rows, rows.length === 0 && emptyRow(4, 'Nothing has been encoded yet.'));
}
