import { Handle } from '../world/handle.ts';
import { preview, textOf } from './preview.ts';

/** What was typed into the search box. */
export interface Terms {
  /** The entity with this net id comes first. */
  readonly netId: number | undefined;
  /** A field's name and then keys inside it, in lower case. Undefined to look at every name, key and value. */
  readonly path: readonly string[] | undefined;
  /** Whether a value that has no parts is the one sought. Undefined if only the net id is. */
  readonly test: ((value: unknown) => boolean) | undefined;
  /** It is a text that no number has, so fields that are made of numbers need not be read. */
  readonly isWord?: boolean;
  /** The same for a whole vector, list or struct, where one was typed. */
  readonly testWhole?: (value: unknown) => boolean;
}

const ID = /^#\s*(\d+)$/;
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const EQUATION = /^([\p{L}_$][\p{L}\p{N}_$]*(?:\.[^\s.=]+)*)\s*={1,3}\s*(.*)$/su;
/** More than any value that can be typed takes as text. */
const WHOLE_VALUE = 1000;

const squeezed = (text: string): string => text.replace(/\s/g, '').toLowerCase();

function unquoted(text: string): string | undefined {
  const inside = /^(["'])(.*)\1$/s.exec(text)?.[2];
  try {
    return inside === undefined ? undefined : JSON.parse(`"${inside}"`);
  } catch {
    return inside;
  }
}

/** A pattern, since lowering the case of each text would copy it. */
const patternFor = (text: string, isWhole: boolean): RegExp => {
  const escaped = text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
  return new RegExp(isWhole ? `^${escaped}$` : escaped, 'iu');
};

/** A number matches only as a whole, so that 60 never finds 600. */
function testFor(typed: string, isWhole: boolean): (value: unknown) => boolean {
  const pattern = patternFor(unquoted(typed) ?? typed, isWhole);
  const number = NUMBER.test(typed) ? Number(typed) : undefined;
  const netId = number ?? Number(ID.exec(typed)?.[1]);
  return (value) => {
    if (typeof value === 'string') return pattern.test(value);
    if (typeof value === 'bigint') return String(value) === typed;
    if (typeof value === 'number') return Number.isFinite(value) ? value === number : pattern.test(String(value));
    if (value instanceof Handle && !Number.isNaN(netId)) return value.netId === netId;
    return typeof value !== 'function' && pattern.test(textOf(value));
  };
}

export function termsOf(typed: string): Terms {
  const id = ID.exec(typed);
  if (id) return { netId: Number(id[1]), path: undefined, test: undefined };
  const [, name, wanted] = EQUATION.exec(typed) ?? [];
  if (name === undefined) {
    const test = testFor(typed, false);
    const isWord = !NUMBER.test(typed) && ![Number.NaN, -Infinity].some(test);
    return { netId: /^\d+$/.test(typed) ? Number(typed) : undefined, path: undefined, test, isWord };
  }
  const whole = /^[([{]/.test(wanted) ? squeezed(wanted) : undefined;
  return {
    netId: undefined,
    path: name.toLowerCase().split('.'),
    test: testFor(wanted, true),
    testWhole: whole === undefined ? undefined : (value) => squeezed(preview(value, WHOLE_VALUE)) === whole,
  };
}
