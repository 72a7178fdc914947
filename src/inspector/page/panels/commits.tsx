/** @jsxImportSource preact */
import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Saving } from '../../reports.ts';
import { useChoices } from '../choices.ts';
import { bytes, perSecond, whole } from '../format.ts';
import { Panel } from '../pieces.tsx';
import { Plot, Spread } from './plot.tsx';

/** Commits come twice a second. */
export const OVERDUE_COMMIT_MS = 2000;
/** One that takes longer holds up the next. */
const COMMIT_BUDGET_MS = 500;

export function Commits({ saving }: { saving: Saving }): VNode {
  const { rates } = useChoices().overview;
  const { recent, count, failures, accounts } = saving;
  const times = useMemo(() => recent.map(({ ms }) => ms), [recent]);
  const largest = recent.length > 0 ? bytes(Math.max(...recent.map((commit) => commit.bytes))) : '…';
  const figures = [
    ['Landed', whole(count)],
    ['Failed tries', whole(failures)],
    ['Accounts', whole(accounts)],
    ['Writing', perSecond(rates?.committed)],
    ['Largest', largest],
    ['In all', bytes(saving.bytes)],
  ];
  return (
    <Panel id="commits" title="Commits" aside={<Spread times={times} />}>
      <Plot label="The length of each recent commit" times={times} budgetMs={COMMIT_BUDGET_MS} />
      <dl class="figures">
        {figures.map(([name, value]) => (
          <div key={name} class={name === 'Failed tries' && failures > 0 ? 'bad' : undefined}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
    </Panel>
  );
}
