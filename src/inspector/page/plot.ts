import { colour, prepareCanvas, show } from './dom.ts';
import { milliseconds, roundStep } from './format.ts';
import type { Overview } from './reports.ts';

const MARGIN = { left: 56, top: 8, bottom: 6 };
const LINES = 4;
const FEWEST_BARS = 120;

/** One bar for each tick, the newest on the right. */
export function showTickTimes({ tickTimes, tickBudgetMs }: Overview): void {
  const sorted = tickTimes.toSorted((a, b) => a - b);
  const at = (share: number): string => milliseconds(sorted[Math.floor((sorted.length - 1) * share)] ?? 0);
  show('tick-summary', `median ${at(0.5)} · 99th percentile ${at(0.99)} · worst ${at(1)}`);

  const { pen, width, height } = prepareCanvas('plot');
  const step = roundStep(Math.max(0.1, sorted.at(-1) ?? 0) / LINES);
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
  const bar = (width - MARGIN.left) / Math.max(FEWEST_BARS, tickTimes.length);
  tickTimes.forEach((ms, i) => {
    pen.fillStyle = ms > tickBudgetMs ? late : fine;
    pen.fillRect(width - (tickTimes.length - i) * bar, yOf(ms), bar > 3 ? bar - 1 : bar, yOf(0) - yOf(ms));
  });
  pen.fillStyle = late;
  if (tickBudgetMs <= step * LINES) pen.fillRect(MARGIN.left, Math.round(yOf(tickBudgetMs)), width, 1);
}
