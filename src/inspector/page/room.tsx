/** @jsxImportSource preact */
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Overview, Sight } from '../reports.ts';
import { addressOf } from './api.ts';
import { ABOUT_A_PLAYER, type Choices, ChoicesContext, NO_FILTER } from './choices.ts';
import { Builds } from './panels/builds.tsx';
import { Commits } from './panels/commits.tsx';
import { Detail } from './panels/detail.tsx';
import { Entities } from './panels/entities.tsx';
import { Errors, Mismatches, Refusals } from './panels/incidents.tsx';
import { WorldMapPanel } from './panels/map.tsx';
import { Players } from './panels/players.tsx';
import { TickTimes } from './panels/tick-times.tsx';
import { Tiles } from './panels/tiles.tsx';
import { Traffic } from './panels/traffic.tsx';
import { type Pace, usePoll } from './polling.ts';

interface Props {
  path: string;
  overview: Overview;
  pace: Pace;
  isStale: boolean;
}

export function Room({ path, overview, pace, isStale }: Props): VNode {
  const [wanted, setFilter] = useState(NO_FILTER);
  const [player, choosePlayer] = useState<number>();
  const [entity, chooseEntity] = useState<number>();
  const [firstPlayer, setFirstPlayer] = useState(0);
  const filter = player === undefined && wanted.only in ABOUT_A_PLAYER ? { ...wanted, only: NO_FILTER.only } : wanted;
  const { archetype, scope } = filter;
  const sight = usePoll<Sight>(addressOf(`${path}/sight`, { archetype, scope, player, firstPlayer }), pace);
  const hasLeft = player !== undefined && sight.isOfAddress && sight.report?.chosen === null;
  const [playerName, setPlayerName] = useState('');
  const currentName = sight.isOfAddress ? sight.report?.chosen?.name : undefined;
  useEffect(() => setPlayerName((name) => currentName ?? name), [currentName]);

  const choices: Choices = {
    overview,
    filter,
    player,
    entity,
    narrow: (change) => setFilter({ ...filter, ...change }),
    togglePlayer(netId) {
      setFilter(filter);
      choosePlayer(netId === player ? undefined : netId);
    },
    chooseEntity,
  };
  const chosenName = hasLeft ? `${playerName}, who has left` : playerName;
  return (
    <ChoicesContext.Provider value={choices}>
      <main class={isStale ? 'outdated' : undefined}>
        <Tiles />
        <div class="row">
          {sight.report?.map && <WorldMapPanel sight={sight} map={sight.report.map} pace={pace} />}
          <div class="column">
            <TickTimes />
            <Players sight={sight} pace={pace} onPage={setFirstPlayer} />
          </div>
        </div>
        <div class="row whole">
          <Entities path={path} pace={pace} playerName={chosenName} />
          {entity !== undefined && <Detail key={entity} path={path} pace={pace} netId={entity} />}
        </div>
        <div class="row">
          <Errors />
          <Refusals />
        </div>
        <div class="row">
          <Traffic />
          <div class="column">
            {overview.saving && <Commits saving={overview.saving} />}
            <Builds />
            {overview.mismatches && <Mismatches mismatches={overview.mismatches} />}
          </div>
        </div>
      </main>
    </ChoicesContext.Provider>
  );
}
