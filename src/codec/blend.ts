import type { Codec } from './codec.ts';
import { isRotation } from './rotation.ts';

// A client drawing between two ticks and a server rewinding to the same moment must agree, so both use this.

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

function slerp(from: readonly number[], to: readonly number[], share: number): number[] {
  const dot = from.reduce((sum, part, i) => sum + part * to[i], 0);
  const angle = Math.acos(Math.min(1, Math.abs(dot)));
  const weight = (part: number): number => (angle < 1e-6 ? part : Math.sin(part * angle) / Math.sin(angle));
  return from.map((part, i) => part * weight(1 - share) + to[i] * weight(share) * (dot < 0 ? -1 : 1));
}

/** The value `share` of the way from one to the other. A step longer than `longestStep` is a jump at its end. */
export function blend(
  codec: Codec,
  from: readonly number[],
  to: readonly number[],
  share: number,
  longestStep = Infinity,
): unknown {
  const jumps = codec.is.choices || Math.hypot(...from.map((part, i) => to[i] - part)) > longestStep;
  if (share <= 0 || share >= 1 || jumps) return valueFrom(codec, share >= 1 ? to : from);
  if (isRotation(codec)) return valueFrom(codec, slerp(from, to, share));
  const turn = turnOf(codec);
  return valueFrom(
    codec,
    from.map((part, i) => wrapTurn(part + wrapTurn(to[i] - part, turn) * share, turn)),
  );
}
