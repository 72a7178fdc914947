import { type Codec, defineCodec, type Quaternion } from './codec.ts';
import { lane, roundAway } from './lane.ts';
import { storeAxes } from './vectors.ts';

const AXES = ['x', 'y', 'z', 'w'];
const LIMIT = 511;
/** The most that packing turns a rotation, in radians: 0.275°, when all four parts are a half. */
export const ROTATION_ROUNDING = 0.0048;

/** Packs the four numbers at `at` as smallest-three. It reads them in place so that a tick boxes no floats. */
export function packRotation(parts: ArrayLike<number>, at: number): number {
  let squares = 0;
  let largest = 0;
  for (let i = 0; i < 4; i++) {
    squares += parts[at + i] * parts[at + i];
    if (Math.abs(parts[at + i]) > Math.abs(parts[at + largest])) largest = i;
  }
  if (!(squares > 0 && squares < Infinity)) return 3;
  const norm = Math.sqrt(squares) * Math.sign(parts[at + largest]);
  let code = largest;
  for (let i = 0, shift = 2; i < 4; i++) {
    if (i === largest) continue;
    code |= (roundAway((parts[at + i] / norm / Math.SQRT1_2) * LIMIT) & 1023) << shift;
    shift += 10;
  }
  return code;
}

export function unpackRotationTo(code: number, out: number[] | Float64Array): void {
  let rest = 1;
  for (let i = 0, shift = 20; i < 4; i++) {
    if (i === (code & 3)) continue;
    out[i] = (Math.max((code << shift) >> 22, -LIMIT) / LIMIT) * Math.SQRT1_2;
    rest -= out[i] ** 2;
    shift -= 10;
  }
  out[code & 3] = Math.sqrt(Math.max(0, rest));
}

const unpacked = new Float64Array(4);

export function unpackRotation(code: number): Quaternion {
  unpackRotationTo(code, unpacked);
  return { x: unpacked[0], y: unpacked[1], z: unpacked[2], w: unpacked[3] };
}

export const quat3: Codec<Quaternion, 'quantized' | 'turning'> = defineCodec(['quat3'], {
  lane: lane('integer', 32, -(2 ** 31), 2 ** 31 - 1),
  axes: AXES,
  maxBytes: 4,
  initial: Object.freeze({ x: 0, y: 0, z: 0, w: 1 }),
  store: storeAxes(AXES),
  write: (writer, { x, y, z, w }: Quaternion) => writer.int(packRotation([x, y, z, w], 0), 4),
  read: (reader) => Object.freeze(unpackRotation(reader.int(4))),
});

export const isRotation = (codec: Codec): boolean => codec.kind === 'quat3';
