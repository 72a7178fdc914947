import { type Codec, defineCodec, type Quaternion } from './codec.ts';
import { lane, roundAway } from './lane.ts';
import { storeAxes } from './vectors.ts';

const AXES = ['x', 'y', 'z', 'w'];
const LIMIT = 511;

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

export function unpackRotation(code: number): Quaternion {
  const parts = [20, 10, 0].map((shift) => (Math.max((code << shift) >> 22, -LIMIT) / LIMIT) * Math.SQRT1_2);
  parts.splice(code & 3, 0, Math.sqrt(Math.max(0, 1 - parts[0] ** 2 - parts[1] ** 2 - parts[2] ** 2)));
  const [x, y, z, w] = parts;
  return { x, y, z, w };
}

export const quat3: Codec<Quaternion, 'quantized'> = defineCodec(['quat3'], {
  lane: lane('integer', 32, -(2 ** 31), 2 ** 31 - 1),
  axes: AXES,
  maxBytes: 4,
  initial: Object.freeze({ x: 0, y: 0, z: 0, w: 1 }),
  store: storeAxes(AXES),
  write: (writer, { x, y, z, w }: Quaternion) => writer.int(packRotation([x, y, z, w], 0), 4),
  read: (reader) => Object.freeze(unpackRotation(reader.int(4))),
});

export const isRotation = (codec: Codec): boolean => codec.kind === 'quat3';
