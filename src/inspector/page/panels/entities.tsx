/** @jsxImportSource preact */
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { EntityPage, EntityRow } from '../../reports.ts';
import { addressOf } from '../api.ts';
import { useChoices } from '../choices.ts';
import { whole } from '../format.ts';
import { Archetype, Empty, EntityLink, Lag, Link, Pager, Panel, PlayerLink, Value } from '../pieces.tsx';
import { type Pace, usePoll } from '../polling.ts';
import { Filters } from './filters.tsx';

const FIRST_PAGE = [0];

function Row({ netId, archetype, owner, parent, childCount, placing, values, foundIn }: EntityRow): VNode {
  const { entity, chooseEntity, narrow } = useChoices();
  return (
    <tr class={netId === entity ? 'chosen' : undefined} onClick={() => chooseEntity(netId)}>
      <td class="id">
        <Link onClick={() => chooseEntity(netId)}>#{netId}</Link>
      </td>
      <td>
        <Archetype name={archetype} />
        {parent && (
          <small>
            in <EntityLink {...parent} />
          </small>
        )}
        {childCount > 0 && (
          <small>
            <Link onClick={() => narrow({ archetype: '', text: `parent=#${netId}` })}>
              contains {whole(childCount)}
            </Link>
          </small>
        )}
      </td>
      <td class="text" data-label="owner">
        <PlayerLink player={owner} />
      </td>
      {placing && (
        <>
          <td class="text" data-label="scope">
            <bdi>{placing.scope}</bdi>
          </td>
          <td class={placing.audience === 'everyone' ? 'text faint' : 'text'} data-label="shown to">
            <bdi>{placing.audience}</bdi>
          </td>
        </>
      )}
      <td class="values">
        {values.map((field) => (
          <span key={field.name} class={field.name === foundIn ? 'found' : undefined}>
            <i>{field.name}=</i>
            <Value {...field} />
          </span>
        ))}
      </td>
    </tr>
  );
}

export function Entities({ path, pace, playerName }: { path: string; pace: Pace; playerName: string }): VNode {
  const { filter, player } = useChoices();
  const query = { ...filter, player: filter.only ? player : undefined };
  // Where each page started, up to the one on show. They hold for one filter alone.
  const key = JSON.stringify(query);
  const [paging, setPaging] = useState({ key, starts: FIRST_PAGE });
  const starts = paging.key === key ? paging.starts : FIRST_PAGE;
  const polled = usePoll<EntityPage>(addressOf(`${path}/entities`, { ...query, from: starts.at(-1) }), pace);
  const { rows = [], next = null, viewer } = polled.report ?? {};

  const hasEmptied = polled.isOfAddress && rows.length === 0 && starts.length > 1;
  useEffect(() => setPaging({ key, starts: hasEmptied ? starts.slice(0, -1) : starts }), [key, starts, hasEmptied]);

  const aside = (
    <>
      <Filters playerName={playerName} />
      <Lag polled={polled} pace={pace} />
      <Pager
        of="entities"
        label={`Page ${starts.length}`}
        onBack={starts.length > 1 ? () => setPaging({ key, starts: starts.slice(0, -1) }) : undefined}
        onNext={next === null ? undefined : () => polled.isOfAddress && setPaging({ key, starts: [...starts, next] })}
      />
    </>
  );
  return (
    <Panel id="entities" title="Entities" aside={aside}>
      {viewer && (
        <p class="lens">
          As <bdi>{viewer.name}</bdi>'s client has them: only the fields that it is sent, with their values as last
          sent.
        </p>
      )}
      <div class="scrolls" aria-busy={!polled.isOfAddress}>
        <table>
          <thead>
            <tr>
              <th>Id</th>
              <th>Archetype</th>
              <th>Owner</th>
              {!viewer && <th>Scope</th>}
              {!viewer && <th>Shown to</th>}
              <th class="wide">{viewer ? 'Values as sent' : "The server's values"}</th>
            </tr>
          </thead>
          <tbody class="choosable">
            {rows.map((row) => (
              <Row key={row.netId} {...row} />
            ))}
          </tbody>
        </table>
      </div>
      {rows.length === 0 && <Empty>{polled.isOfAddress && !hasEmptied ? 'No entity matches.' : 'Searching…'}</Empty>}
    </Panel>
  );
}
