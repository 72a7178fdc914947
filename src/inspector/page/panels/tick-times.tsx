/** @jsxImportSource preact */
import type { VNode } from 'preact';
import { useChoices } from '../choices.ts';
import { Panel } from '../pieces.tsx';
import { Plot, Spread } from './plot.tsx';

export function TickTimes(): VNode {
  const { tickTimes, tickBudgetMs } = useChoices().overview;
  return (
    <Panel id="ticks" title="Tick time" aside={<Spread times={tickTimes} />}>
      <Plot label="The length of each recent tick" times={tickTimes} budgetMs={tickBudgetMs} />
    </Panel>
  );
}
