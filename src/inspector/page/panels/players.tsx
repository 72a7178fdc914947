/** @jsxImportSource preact */
import type { VNode } from 'preact';
import type { PlayerSight, Sight } from '../../reports.ts';
import { useChoices } from '../choices.ts';
import { buildName, whole } from '../format.ts';
import { Archetype, Empty, Lag, Pager, Panel, PlayerLink } from '../pieces.tsx';
import type { Pace, Polled } from '../polling.ts';

function About({ roles, area, team, link, build }: PlayerSight): VNode {
  const [own] = useChoices().overview.builds;
  return (
    <small>
      <bdi>{[...roles, ...(team === null ? [] : [`team ${team}`]), area, link].join(' · ')}</bdi>
      {build && <span class="warning"> · {build.version === own.version ? 'another build' : buildName(build)}</span>}
    </small>
  );
}

/** A row for each player, with how many of each archetype they see. */
export function Players({
  sight,
  pace,
  onPage,
}: {
  sight: Polled<Sight>;
  pace: Pace;
  onPage(first: number): void;
}): VNode {
  const { overview, player: chosen, togglePlayer } = useChoices();
  const { players = [], firstPlayer = 0, playerCount = 0, playersOnAPage = 0 } = sight.report ?? {};
  const kinds = overview.archetypes
    .map((archetype, index) => ({ ...archetype, index }))
    .filter(({ count }) => count > 0);
  const end = firstPlayer + players.length;
  const aside = (
    <>
      <Lag polled={sight} pace={pace} />
      <Pager
        of="players"
        label={`${firstPlayer + 1} to ${end} of ${whole(playerCount)}`}
        onBack={firstPlayer > 0 ? () => onPage(Math.max(0, firstPlayer - playersOnAPage)) : undefined}
        onNext={end < playerCount ? () => onPage(end) : undefined}
      />
    </>
  );
  return (
    <Panel id="players" title="Who sees what" aside={aside}>
      <div class="scrolls">
        <table>
          <thead>
            <tr>
              <th>Player</th>
              {kinds.map(({ name, count }) => (
                <th key={name} class="number">
                  <Archetype name={name} />
                  <small>of {whole(count)}</small>
                </th>
              ))}
            </tr>
          </thead>
          <tbody class="choosable">
            {players.map((player) => (
              <tr
                key={player.netId}
                class={player.netId === chosen ? 'chosen' : undefined}
                onClick={() => togglePlayer(player.netId)}
              >
                <td class="text">
                  <PlayerLink player={player} />
                  <About {...player} />
                </td>
                {kinds.map(({ name, index }) => (
                  <td key={name} class={player.sees[index] > 0 ? 'number' : 'number faint'}>
                    {whole(player.sees[index])}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {sight.report && players.length === 0 && <Empty>Nobody is here.</Empty>}
    </Panel>
  );
}
