/** @jsxImportSource preact */
import type { VNode } from 'preact';
import { useCallback } from 'preact/hooks';
import { colour, type Sheet, useCanvas } from '../canvas.ts';
import { milliseconds, roundStep } from '../format.ts';

const MARGIN = { left: 56, top: 8, bottom: 6 };
const LINES = 4;
const FEWEST_BARS = 120;

function drawBars({ pen, width, height }: Sheet, times: readonly number[], budgetMs: number): void {
  const step = roundStep(Math.max(0.1, ...times) / LINES);
  const yOf = (ms: number): number =>
    height - MARGIN.bottom - (ms / step / LINES) * (height - MARGIN.top - MARGIN.bottom);
  const [rule, faint, fine, late] = ['rule', 'faint', 'accent', 'bad'].map(colour);
  pen.textAlign = 'right';
  pen.textBaseline = 'middle';
  for (let line = 0; line <= LINES; line++) {
    pen.fillStyle = rule;
    pen.fillRect(MARGIN.left, Math.round(yOf(line * step)), width, 1);
    pen.fillStyle = faint;
    pen.fillText(milliseconds(line * step), MARGIN.left - 8, yOf(line * step));
  }
  const bar = (width - MARGIN.left) / Math.max(FEWEST_BARS, times.length);
  // Each bar covers whole pixels, so that neither a slow one among many nor a quick one beside a stall fades away.
  const thickness = bar > 3 ? Math.floor(bar - 1) : Math.ceil(bar);
  const floor = Math.round(yOf(0));
  times.forEach((ms, i) => {
    const tall = Math.max(1, floor - Math.round(yOf(ms)));
    pen.fillStyle = ms > budgetMs ? late : fine;
    pen.fillRect(Math.floor(width - (times.length - i) * bar), floor - tall, thickness, tall);
  });
  pen.fillStyle = late;
  if (budgetMs <= step * LINES) pen.fillRect(MARGIN.left, Math.round(yOf(budgetMs)), width, 1);
}

/** One bar for each time, the newest on the right. One that is over the budget is red. */
export function Plot({ label, times, budgetMs }: { label: string; times: readonly number[]; budgetMs: number }): VNode {
  const canvas = useCanvas(useCallback((sheet) => drawBars(sheet, times, budgetMs), [times, budgetMs]));
  return <canvas ref={canvas} class="plot" role="img" aria-label={label} />;
}

export function Spread({ times }: { times: readonly number[] }): VNode {
  const sorted = times.toSorted((a, b) => a - b);
  const at = (share: number): string => milliseconds(sorted[Math.ceil(sorted.length * share) - 1]);
  return (
    <span class="faint">
      {times.length === 0 ? 'measuring' : `median ${at(0.5)} · 99th percentile ${at(0.99)} · worst ${at(1)}`}
    </span>
  );
}
