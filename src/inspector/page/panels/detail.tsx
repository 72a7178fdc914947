/** @jsxImportSource preact */
import type { ComponentChildren, VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { EntityAnswer, EntityDetail } from '../../reports.ts';
import { addressOf } from '../api.ts';
import { useChoices } from '../choices.ts';
import { whole } from '../format.ts';
import { Archetype, Empty, EntityLink, Lag, Link, Panel, PlayerLink, Value } from '../pieces.tsx';
import { type Pace, usePoll } from '../polling.ts';

const ABSENT = { deleted: 'This entity has been deleted.', unseen: 'That client does not have this entity.' };

function Fact({ name, children }: { name: string; children: ComponentChildren }): VNode {
  return (
    <>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </>
  );
}

function Facts({ entity }: { entity: EntityDetail }): VNode {
  const { narrow } = useChoices();
  const { netId, owner, placing, ancestors, children, childCount, seenBy } = entity;
  return (
    <dl class="facts">
      <Fact name="Owner">
        <PlayerLink player={owner} />
      </Fact>
      {placing && (
        <>
          <Fact name="Scope">
            <bdi>{placing.scope}</bdi>
          </Fact>
          <Fact name="Shown to">
            <bdi>{placing.audience}</bdi>
          </Fact>
        </>
      )}
      {ancestors.length > 0 && (
        <Fact name="Inside">
          <span class="path">
            {ancestors.map((each) => (
              <EntityLink key={each.netId} {...each} />
            ))}
          </span>
        </Fact>
      )}
      {childCount > 0 && (
        <Fact name="Contains">
          {children.map((each) => (
            <EntityLink key={each.netId} {...each} />
          ))}
          {childCount > children.length && (
            <Link onClick={() => narrow({ archetype: '', text: `parent=#${netId}` })}>
              and {whole(childCount - children.length)} more
            </Link>
          )}
        </Fact>
      )}
      {seenBy && (
        <Fact name="Seen by">
          {seenBy.first.map((player) => (
            <PlayerLink key={player.netId} player={player} />
          ))}
          {seenBy.count > seenBy.first.length && `and ${whole(seenBy.count - seenBy.first.length)} more`}
          {seenBy.count === 0 && <span class="faint">nobody</span>}
        </Fact>
      )}
    </dl>
  );
}

/** One entity, through the same lens as the table. */
export function Detail({ path, pace, netId }: { path: string; pace: Pace; netId: number }): VNode {
  const { filter, player, chooseEntity } = useChoices();
  const address = addressOf(`${path}/entities/${netId}`, { viewer: filter.only === 'seen' ? player : undefined });
  const polled = usePoll<EntityAnswer>(address, pace);
  const { entity, viewer } = polled.report ?? {};
  const isLoaded = entity !== undefined;
  useEffect(
    () => void (isLoaded && document.getElementById('detail')?.scrollIntoView({ block: 'nearest' })),
    [isLoaded],
  );
  const title = (
    <>
      {typeof entity === 'object' && <Archetype name={entity.archetype} />} #{netId}
    </>
  );
  const aside = (
    <>
      <Lag polled={polled} pace={pace} />
      <button type="button" aria-label="Close" onClick={() => chooseEntity(undefined)}>
        ×
      </button>
    </>
  );
  return (
    <Panel id="detail" title={title} aside={aside}>
      {viewer && (
        <p class="lens">
          As <bdi>{viewer.name}</bdi>'s client has it.
        </p>
      )}
      {typeof entity === 'string' && <Empty>{ABSENT[entity]}</Empty>}
      {typeof entity === 'object' && (
        <div class="scrolls" aria-busy={!polled.isOfAddress}>
          <Facts entity={entity} />
          <dl class="facts fields">
            {entity.fields.map((field) => (
              <Fact key={field.name} name={field.name}>
                <Value {...field} />
                <small>{field.sentAs.join('; ') || 'stays on the server'}</small>
              </Fact>
            ))}
          </dl>
        </div>
      )}
    </Panel>
  );
}
