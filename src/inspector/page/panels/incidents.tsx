/** @jsxImportSource preact */
import type { VNode } from 'preact';
import type { MismatchReport } from '../../reports.ts';
import { useChoices } from '../choices.ts';
import { counted, whole } from '../format.ts';
import { Empty, Panel } from '../pieces.tsx';

/** Who did what, and when. */
function Circumstances({ player, subject, tick }: { player: string | null; subject: string; tick: number }): VNode {
  return (
    <small>
      {player !== null && <bdi class="who">{player}</bdi>}
      {subject !== '' && <bdi class="subject">{subject}</bdi>}
      <span>tick {whole(tick)}</span>
    </small>
  );
}

export function Errors(): VNode {
  const { errors, clamps, outOfBounds } = useChoices().overview;
  const lesser = `${counted(clamps, 'clamp')} · ${counted(outOfBounds, 'position')} out of bounds`;
  return (
    <Panel id="errors" title="Errors" aside={<span class="faint">{lesser}</span>}>
      {errors.length === 0 && <Empty>The game's code has thrown nothing.</Empty>}
      <ul class="log">
        {errors.map((error) => (
          <li key={error.id}>
            <details>
              <summary>
                <span class="count">{whole(error.count)}×</span>
                <bdi class="bad what">{error.summary}</bdi>
                <Circumstances {...error} />
              </summary>
              <pre>{error.stack}</pre>
            </details>
          </li>
        ))}
      </ul>
    </Panel>
  );
}

export function Refusals(): VNode {
  const { refusals, refusalsByCode } = useChoices().overview;
  const codes = refusalsByCode
    .toSorted((a, b) => b[1] - a[1])
    .map(([code, count]) => (
      <span key={code} class="chip">
        <bdi>{code}</bdi>
        <b>{whole(count)}</b>
      </span>
    ));
  return (
    <Panel id="refusals" title="Recent refusals" aside={<div class="chips">{codes}</div>}>
      {refusals.length === 0 && <Empty>Nothing has been refused.</Empty>}
      <ul class="log">
        {refusals.map((refusal, i) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: two refusals may be alike in everything, and a row has no state
          <li key={i}>
            <bdi class="warning code">{refusal.code}</bdi>
            {refusal.message !== refusal.code && <bdi class="what">{refusal.message}</bdi>}
            <Circumstances {...refusal} />
          </li>
        ))}
      </ul>
    </Panel>
  );
}

export function Mismatches({ mismatches }: { mismatches: readonly MismatchReport[] }): VNode {
  return (
    <Panel id="mismatches" title="Prediction mismatches" aside={<span class="faint">as clients report them</span>}>
      {mismatches.length === 0 && <Empty>No client has reported one.</Empty>}
      <ul class="log">
        {mismatches.map(({ count, field, predicted, actual, input, ...rest }, i) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: two players may have one name, and a row has no state
          <li key={i}>
            <span class="count">{whole(count)}×</span>
            <span class="warning code">{field}</span>
            <span class="what">
              <span class="faint">predicted</span> <bdi class="value">{predicted}</bdi>{' '}
              <span class="faint">and was</span> <bdi class="value">{actual}</bdi>
            </span>
            <Circumstances {...rest} subject={input} />
          </li>
        ))}
      </ul>
    </Panel>
  );
}
