/** @jsxImportSource preact */
import type { VNode } from 'preact';
import { useCallback, useRef } from 'preact/hooks';
import type { Sight, WorldMap } from '../../reports.ts';
import { useCanvas } from '../canvas.ts';
import { useChoices } from '../choices.ts';
import { drawMap, type Spot } from '../draw-map.ts';
import { Archetype, Lag, Panel } from '../pieces.tsx';
import type { Pace, Polled } from '../polling.ts';

/** How far from a dot a click or a finger still takes it, in pixels. */
const REACH = 18;

export function WorldMapPanel({ sight, map, pace }: { sight: Polled<Sight>; map: WorldMap; pace: Pace }): VNode {
  const { overview, entity, chooseEntity } = useChoices();
  const spots = useRef<Spot[]>([]);
  const canvas = useCanvas(useCallback((sheet) => void (spots.current = drawMap(sheet, map, entity)), [map, entity]));
  const chooseNearest = ({ offsetX, offsetY }: MouseEvent): void => {
    const distance = ({ x, y }: Spot): number => Math.hypot(x - offsetX, y - offsetY);
    const [nearest] = spots.current.filter((spot) => distance(spot) <= REACH).sort((a, b) => distance(a) - distance(b));
    if (nearest) chooseEntity(nearest.netId);
  };
  const kinds = new Set(map.dots.map(([, kind]) => kind));
  const chosen = sight.report?.chosen;
  const aside = (
    <>
      <Lag polled={sight} pace={pace} />
      <span class="faint">
        {map.oneIn > 1 && `one entity in ${map.oneIn} · `}
        {map.axes[0]} across, {map.axes[1]} down
      </span>
    </>
  );
  return (
    <Panel id="map" title="Map" aside={aside}>
      <div class="sheet">
        <canvas ref={canvas} role="img" aria-label="Entities and the views of players" onClick={chooseNearest} />
      </div>
      <footer>
        {overview.archetypes.map(({ name }, kind) => kinds.has(kind) && <Archetype key={name} name={name} />)}
        <span class="faint">
          {chosen ? 'Dim: not seen by ' : 'Choose a player to see their view.'}
          <bdi>{chosen?.name}</bdi>
        </span>
      </footer>
    </Panel>
  );
}
