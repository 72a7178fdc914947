/** @jsxImportSource preact */
import type { ComponentChildren, VNode } from 'preact';
import type { Rates } from '../../reports.ts';
import { useChoices } from '../choices.ts';
import { counted, milliseconds, perSecond, whole } from '../format.ts';
import { OVERDUE_COMMIT_MS } from './commits.tsx';

interface TileProps {
  label: string;
  value: string;
  isAlarming?: boolean;
  /** The panel that has more. */
  href?: string;
  children: ComponentChildren;
}

function Tile({ label, value, isAlarming, href, children }: TileProps): VNode {
  return (
    <a class={isAlarming ? 'tile alarm' : 'tile'} href={href}>
      <span>{label}</span>
      <b>{value}</b>
      <small>{children}</small>
    </a>
  );
}

function TrafficTile({ label, rate }: { label: string; rate: Rates['sent'] | undefined }): VNode {
  return (
    <Tile label={label} value={perSecond(rate && rate.websocket + rate.datagram)} href="#traffic">
      {rate ? `${perSecond(rate.datagram)} by datagram` : 'measuring'}
    </Tile>
  );
}

export function Tiles(): VNode {
  const { overview } = useChoices();
  const { dilation, slowClients, archetypes, contained, rates, errorCount, errors, saving, builds } = overview;
  const onOthers = builds.slice(1).reduce((sum, { players }) => sum + players, 0);
  return (
    <div id="tiles">
      <Tile label="Tick" value={whole(overview.tick)} isAlarming={dilation > 1} href="#ticks">
        every {milliseconds(overview.tickBudgetMs)}
        {dilation > 1 && `, slowed ${dilation}×`}
      </Tile>
      <Tile label="Players" value={whole(overview.players)} isAlarming={slowClients > 0} href="#players">
        {whole(slowClients)} backed up{onOthers > 0 && `, ${whole(onOthers)} on other versions`}
      </Tile>
      <Tile label="Entities" value={whole(archetypes.reduce((sum, { count }) => sum + count, 0))} href="#entities">
        {contained > 0 ? `${whole(contained)} inside others` : `of ${counted(archetypes.length, 'archetype')}`}
      </Tile>
      <TrafficTile label="Sent" rate={rates?.sent} />
      <TrafficTile label="Received" rate={rates?.received} />
      <Tile label="Errors" value={whole(errorCount)} isAlarming={errorCount > 0} href="#errors">
        <bdi>{errors[0]?.summary ?? "thrown by the game's code"}</bdi>
      </Tile>
      {saving && (
        <Tile
          label="Saved"
          value={`${(saving.ageMs / 1000).toFixed(1)} s ago`}
          isAlarming={saving.ageMs > OVERDUE_COMMIT_MS}
          href="#commits"
        >
          <bdi>{saving.world ?? 'accounts only'}</bdi>
        </Tile>
      )}
    </div>
  );
}
