/** @jsxImportSource preact */
import type { ComponentChildren, VNode } from 'preact';
import { kindOf } from '../canvas.ts';
import { useChoices } from '../choices.ts';
import { bytes, duration, perSecond } from '../format.ts';
import { Archetype, Empty, Panel } from '../pieces.tsx';

/** The busiest archetype first, each with the fields that it has sent. */
export function Traffic(): VNode {
  const { archetypes, rates } = useChoices().overview;
  const kinds = archetypes
    .map((archetype, index) => ({ ...archetype, index, rate: rates?.archetypes[index] }))
    .filter((archetype) => archetype.bytes > 0)
    .sort((a, b) => b.bytes - a.bytes);
  const max = Math.max(1, ...kinds.map(({ rate }) => rate?.all ?? 0));
  const cells = (label: ComponentChildren, rate: number | undefined, total: number): VNode => (
    <>
      <td>{label}</td>
      <td class="wide">
        <progress max={max} value={rate ?? 0} />
      </td>
      <td class="number">{perSecond(rate)}</td>
      <td class="number faint">{bytes(total)}</td>
    </>
  );
  const aside = <span class="faint">encoded once, whoever is sent them</span>;
  return (
    <Panel id="traffic" title="Bytes by archetype and field" aside={aside}>
      <div class="scrolls tall">
        <table>
          <thead>
            <tr>
              <th colSpan={2}>Name</th>
              <th class="number">
                {rates ? `Last ${duration(Math.max(1, Math.round(rates.seconds)) * 1000)}` : 'Now'}
              </th>
              <th class="number">In all</th>
            </tr>
          </thead>
          {kinds.map(({ name, index, rate, bytes: total, bytesByField }) => (
            <tbody key={name} class={kindOf(index)}>
              <tr>{cells(<Archetype name={name} />, rate?.all, total)}</tr>
              {bytesByField.map(
                ([field, counted], place) =>
                  counted > 0 && (
                    <tr key={field} class="part">
                      {cells(field, rate?.fields[place], counted)}
                    </tr>
                  ),
              )}
            </tbody>
          ))}
        </table>
      </div>
      {kinds.length === 0 && <Empty>Nothing has been encoded yet.</Empty>}
    </Panel>
  );
}
