import { Handle } from '../world/handle.ts';
import { titleOf } from '../world/showing.ts';
import { partsOf } from './parts.ts';

/** Each level takes some room for its brackets, which also bounds the depth. */
const BRACKETS = 8;

export const cut = (text: string, room: number): string =>
  text.length > room ? `${text.slice(0, Math.max(0, room)).replace(/[\ud800-\udbff]$/, '')}…` : text;

/** A value that has no parts, in full. A number has every digit that tells it from the next. */
export function textOf(value: unknown): string {
  if (typeof value === 'function') return 'a function';
  if (value instanceof Handle) return titleOf(value);
  if (value instanceof Date) return String(value.toJSON());
  return Object.is(value, -0) ? '-0' : String(value);
}

/**
 * A value as text of about `room` characters at most. It stops reading once those are used, so a long or circular
 * value costs no more than a short one. What is left out is marked, and no number is ever shortened.
 */
export function preview(value: unknown, room: number): string {
  if (typeof value === 'string') return JSON.stringify(cut(value, room));
  const parts = partsOf(value);
  if (!parts) return textOf(value);
  const items: string[] = [];
  const axes: unknown[] = [];
  let left = room - BRACKETS;
  for (const [key, item] of parts.entries) {
    // A vector is shown whole.
    const isAxis = typeof item === 'number' && items.length === axes.length && key === 'xyzw'[axes.length];
    if (left <= 0 && !isAxis) {
      items.push('…');
      break;
    }
    if (isAxis) axes.push(item);
    const label = parts.areKeyed ? `${typeof key === 'string' ? cut(key, left) : preview(key, left)}: ` : '';
    const text = label + preview(item, left - label.length);
    items.push(text);
    left -= text.length + 2;
  }
  if (axes.length > 1 && axes.length === items.length) return `(${axes.map(textOf).join(', ')})`;
  return parts.areKeyed ? `{${items.join(', ')}}` : `[${items.join(', ')}]`;
}
