/** @jsxImportSource preact */
import type { VNode } from 'preact';
import { useChoices } from '../choices.ts';
import { buildName, counted } from '../format.ts';
import { Panel } from '../pieces.tsx';

export function Builds(): VNode {
  const { builds } = useChoices().overview;
  return (
    <Panel
      id="builds"
      title="Clients' versions"
      aside={<span class="faint">by the catalog that each was built with</span>}
    >
      <div class="scrolls short">
        <table>
          <tbody>
            {builds.map((build, i) => (
              <tr key={build.hash}>
                <td class={i === 0 ? undefined : 'warning'}>
                  {buildName(build)}
                  {i === 0 && <span class="faint">, the room's</span>}
                </td>
                <td class="wide text faint">
                  <bdi class="value">{build.hash}</bdi>
                </td>
                <td class="number">{counted(build.players, 'player')}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Panel>
  );
}
