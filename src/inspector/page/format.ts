import type { Build } from '../reports.ts';

export const whole = (count: number): string => Math.round(count).toLocaleString('en');

export const milliseconds = (ms: number): string => `${Number(ms.toPrecision(ms < 1 ? 2 : 3))} ms`;

export function bytes(count: number): string {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(1, count)) / 3));
  return power === 0 ? `${Math.round(count)} B` : `${(count / 1000 ** power).toFixed(1)} ${'kMG'[power - 1]}B`;
}

/** The least of 1, 2, 5, 10, 20, … and their tenths that is at least `value`. */
export function roundStep(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value));
  return ([1, 2, 5].find((step) => step * power >= value) ?? 10) * power;
}

export const perSecond = (rate: number | undefined): string => (rate === undefined ? '…' : `${bytes(rate)}/s`);

export function duration(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  if (seconds < 120) return `${seconds} s`;
  return seconds < 7200 ? `${Math.floor(seconds / 60)} min` : `${Math.floor(seconds / 3600)} h`;
}

export const counted = (count: number, noun: string): string => `${whole(count)} ${noun}${count === 1 ? '' : 's'}`;

export function buildName({ hash, version }: Build): string {
  if (hash === '') return 'no catalog of its own';
  return version === null ? 'an unknown version' : `version ${version}`;
}
