import type { Bounds, WorldMap } from '../reports.ts';
import { colour, kindOf, type Sheet } from './canvas.ts';
import { roundStep } from './format.ts';

const MOST_LABELS = 12;
const LONGEST_LABEL = 16;
const LABEL_WIDTH = 110;
const GRID_LINES = 8;

export interface Spot {
  readonly netId: number;
  readonly x: number;
  readonly y: number;
}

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

/** Returns where each dot is on the canvas. */
export function drawMap({ pen, width, height }: Sheet, map: WorldMap, chosenEntity: number | undefined): Spot[] {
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
    if (xOf(x) > 40 && xOf(x) < width - 30) pen.fillText(String(x), xOf(x) + 4, height - 5);
    if (yOf(y) > 16 && yOf(y) < height - 16) pen.fillText(String(y), 4, yOf(y) - 4);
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

  pen.globalAlpha = 1;
  pen.fillStyle = ink;
  pen.textAlign = 'center';
  const labelled: { x: number; y: number }[] = [];
  for (const { name, ...centre } of map.views.length <= MOST_LABELS ? map.views : []) {
    const at = { x: xOf(centre.x), y: yOf(centre.y) - 10 };
    while (labelled.some(({ x, y }) => Math.abs(x - at.x) < LABEL_WIDTH && Math.abs(y - at.y) < 13)) at.y -= 13;
    labelled.push(at);
    pen.fillText(name.length > LONGEST_LABEL ? `${name.slice(0, LONGEST_LABEL)}…` : name, at.x, at.y, LABEL_WIDTH);
  }
  return map.dots.map(([netId, , x, y]) => ({ netId, x: xOf(x), y: yOf(y) }));
}
