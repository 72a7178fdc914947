import type { Codec } from './codec.ts';

/** A value of a codec that is made of numbers, from those numbers. */
export function valueFrom({ is }: Codec, numbers: readonly number[]): unknown {
  if (is.choices) return is.choices[numbers[0]] ?? numbers[0];
  return is.axes ? Object.fromEntries(is.axes.map((axis, i) => [axis, numbers[i]])) : numbers[0];
}

export function numbersFrom({ is }: Codec, value: unknown): number[] {
  if (is.choices) return [is.choices.includes(value) ? is.choices.indexOf(value) : (value as number)];
  return is.axes ? is.axes.map((axis) => (value as Record<string, number>)[axis]) : [value as number];
}

/** A whole turn in the codec's unit, or 0 if it is no angle. */
export function turnOf({ is: { lane } }: Codec): number {
  return typeof lane === 'object' && (lane.form === 'radians' || lane.form === 'degrees') ? lane.divisor : 0;
}

/** The same angle, within half a turn of zero. With no turn it changes nothing. */
export const wrapTurn = (angle: number, turn: number): number =>
  turn ? angle - Math.round(angle / turn) * turn : angle;
