import { toHalf } from '../../codec/half.ts';
import { ALMOST_HALF, type Lane } from '../../codec/lane.ts';
import { literal, type Source } from '../../world/source.ts';

// Lanes as source text, computing what codec/lane.ts computes, as a property test holds them to. The code may use the locals `q`, `z` and `far` for
// scratch, and writes bytes to `b` at `p`, and bits to `pack` and `packed`.
//
// V8 throws a compiled loop away when it first meets an operation that has never run, and the next ticks take ten times
// as long. So a rare branch here only picks a constant.

export const LANE_LOCALS = 'let q = 0, z = 0, far = false, b, p = 0, pack = 0, packed = 0;';

/** The value in units of one code, not yet rounded. */
export function scaledSource({ offset, divisor, multiplier, form }: Lane, value: string): string {
  const share = `(${offset === 0 ? value : `(${value} - ${literal(offset)})`}${divisor === 1 ? '' : ` / ${divisor}`})`;
  const within = form === 'degrees' ? `(q = ${share}, q - Math.floor(q))` : share;
  return multiplier === 1 ? within : `(${within} * ${multiplier})`;
}

/** An int32 cut to the lane's width, and signed. */
export const narrowSource = ({ bits }: Lane, code: string): string => `((${code}) << ${32 - bits} >> ${32 - bits})`;

/** An expression for the code, as an int32 unless the lane is a float. It leaves the scaled value in `q`. */
export function codeSource(source: Source, lane: Lane, value: string): string {
  if (lane.form === 'float') return lane.bits === 32 ? `Math.fround(${value})` : value;
  if (lane.form === 'half') return `${source.call(toHalf)}(${value})`;
  // With no branch, since the processor cannot foresee a sign.
  const signed = `(q + (${ALMOST_HALF} - +(q < 0) * ${ALMOST_HALF * 2}))`;
  if (lane.form === 'radians' || lane.form === 'degrees') {
    return `(q = ${scaledSource(lane, value)}, ${narrowSource(lane, signed)})`;
  }
  const rounded = lane.form === 'integer' ? 'q' : lane.low < 0 ? signed : `(q + ${ALMOST_HALF})`;
  const [low, high] = [literal(lane.low), literal(lane.high)];
  return `(q = ${scaledSource(lane, value)}, q < ${low} ? ${low} : q > ${high} ? ${literal(lane.high | 0)} : ${rounded} | 0)`;
}

/** An axis counts as out of bounds below `low` and above `far`. Above `high`, it becomes `top`. */
type Bounds = Readonly<Record<'low' | 'high' | 'far' | 'top', number>>;

/** Gives `inside`, an expression in `q`, or the nearest bound. It sets the local `outside` for an axis that is out of bounds. */
export const boundedSource = (value: string, { low, high, far, top }: Bounds, inside: string): string =>
  `(q = ${value}, far = q > ${literal(far)},
    q > ${literal(high)} ? (outside ||= far, ${literal(top)}) : q >= ${literal(low)} ? ${inside} : (outside = true, ${literal(low)}))`;

/** The code of an axis of a position. */
export function positionCodeSource(lane: Lane, value: string): string {
  const bounds = { low: 0, high: lane.high, far: lane.high + 1, top: lane.high | 0 };
  return boundedSource(scaledSource(lane, value), bounds, `(q + ${ALMOST_HALF}) | 0`);
}

const varUIntSource = (code: string): string =>
  `z = ${code}; do { const rest = z >>> 7; b[p++] = z | (rest === 0 ? 0 : 128); z = rest; } while (z !== 0);`;

export const varIntSource = (code: string): string => varUIntSource(`(${code} << 1) ^ (${code} >> 31)`);

/** Statements that write a code which is not a float. */
export function writeSource({ bits, packed, low }: Lane, code: string): string {
  if (packed) {
    return `pack |= ${code} << packed; for (packed += ${bits}; packed >= 8; packed -= 8) { b[p++] = pack; pack >>>= 8; }`;
  }
  if (bits === 0) return low < 0 ? varIntSource(code) : varUIntSource(code);
  return `z = ${code}; ${Array.from({ length: bits >> 3 }, (_, i) => `b[p++] = z >> ${i * 8};`).join(' ')}`;
}

export const END_PACK_SOURCE = 'if (packed > 0) b[p++] = pack; pack = packed = 0;';
