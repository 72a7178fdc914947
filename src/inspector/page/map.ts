import { archetypeTag, byId, colour, el, kindOf, prepareCanvas, quoted, show } from './dom.ts';
import { roundStep } from './format.ts';
import type { Bounds, Overview, Sight, WorldMap } from './reports.ts';

const MOST_LABELS = 12;
const GRID_LINES = 8;
/** How far from a dot a click still takes it, in pixels. */
const CLICK_REACH = 12;

let drawn: { netId: number; x: number; y: number }[] = [];

/** A square around everything, in round numbers so that it holds still while things move. */
function boundsAround({ dots, views }: WorldMap): Bounds {
  const points = [...dots.map(([, , x, y]) => ({ x, y })), ...views];
  if (points.length === 0) return { x: 0, y: 0, reach: 1 };
  const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
  const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
  const side = Math.max(right - left, bottom - top, 1);
  const step = roundStep(side / 40);
  const snap = (value: number): number => Math.round(value / step) * step;
  return { x: snap((left + right) / 2), y: snap((top + bottom) / 2), reach: snap(side / 2) + 2 * step };
}

function draw(map: WorldMap, chosenEntity: number | undefined): void {
  const { pen, width, height } = prepareCanvas('map');
  const bounds = map.bounds ?? boundsAround(map);
  const scale = Math.min(width, height) / 2 / bounds.reach;
  const xOf = (x: number): number => width / 2 + (x - bounds.x) * scale;
  const yOf = (y: number): number => height / 2 + (y - bounds.y) * scale;
  const circle = (x: number, y: number, radius: number): void => {
    pen.beginPath();
    pen.arc(xOf(x), yOf(y), radius, 0, 2 * Math.PI);
  };
  const [rule, faint, accent, ink] = ['rule', 'faint', 'accent', 'ink'].map(colour);

  const step = roundStep((2 * bounds.reach) / GRID_LINES);
  for (let line = -GRID_LINES; line <= GRID_LINES; line++) {
    const [x, y] = [bounds.x, bounds.y].map((centre) =>
      Number(((Math.round(centre / step) + line) * step).toPrecision(9)),
    );
    pen.fillStyle = rule;
    pen.fillRect(Math.round(xOf(x)), 0, 1, height);
    pen.fillRect(0, Math.round(yOf(y)), width, 1);
    pen.fillStyle = faint;
    if (xOf(x) > 40) pen.fillText(String(x), xOf(x) + 4, height - 5);
    if (yOf(y) < height - 16) pen.fillText(String(y), 4, yOf(y) - 4);
  }

  pen.strokeStyle = pen.fillStyle = accent;
  for (const { x, y, radius } of map.views) {
    circle(x, y, radius * scale);
    pen.globalAlpha = 0.08 / Math.sqrt(map.views.length);
    pen.fill();
    pen.globalAlpha = Math.min(0.7, 3 / Math.sqrt(map.views.length));
    pen.stroke();
  }

  const colours = new Map([...new Set(map.dots.map(([, kind]) => kind))].map((kind) => [kind, colour(kindOf(kind))]));
  const size = map.dots.length > 1000 ? 1.6 : 3;
  pen.strokeStyle = ink;
  for (const [netId, kind, x, y, lit] of map.dots) {
    pen.globalAlpha = lit ? 1 : 0.22;
    pen.fillStyle = colours.get(kind) as string;
    circle(x, y, size);
    pen.fill();
    if (netId !== chosenEntity) continue;
    pen.globalAlpha = 1;
    circle(x, y, size + 4);
    pen.stroke();
  }
  drawn = map.dots.map(([netId, , x, y]) => ({ netId, x: xOf(x), y: yOf(y) }));

  pen.globalAlpha = 1;
  pen.fillStyle = ink;
  pen.textAlign = 'center';
  const labelled: { x: number; y: number }[] = [];
  for (const { name, ...centre } of map.views.length <= MOST_LABELS ? map.views : []) {
    const at = { x: xOf(centre.x), y: yOf(centre.y) - 10 };
    while (labelled.some(({ x, y }) => Math.abs(x - at.x) < 120 && Math.abs(y - at.y) < 13)) at.y -= 13;
    labelled.push(at);
    pen.fillText(name, at.x, at.y);
  }
}

export function showMap({ map, chosen }: Sight, { archetypes }: Overview, chosenEntity: number | undefined): void {
  byId('map-panel').hidden = !map;
  if (!map) return;
  draw(map, chosenEntity);
  const kinds = [...new Set(map.dots.map(([, kind]) => kind))].sort((a, b) => a - b);
  const sampled = map.oneIn > 1 ? `one entity in ${map.oneIn} · ` : '';
  show('map-note', `${sampled}${map.axes[0]} across, ${map.axes[1]} down`);
  show(
    'legend',
    ...kinds.map((kind) => archetypeTag(archetypes[kind].name, kind)),
    el(
      'span',
      { class: 'faint' },
      ...(chosen ? ['Dim: not seen by ', quoted(chosen.name)] : ['Choose a player to see their view.']),
    ),
  );
}

/** The net id of the dot nearest to a click on the map. */
export function entityAt({ offsetX, offsetY }: MouseEvent): number | undefined {
  const distance = ({ x, y }: { x: number; y: number }): number => Math.hypot(x - offsetX, y - offsetY);
  return drawn.filter((dot) => distance(dot) <= CLICK_REACH).sort((a, b) => distance(a) - distance(b))[0]?.netId;
}
