import {
  type Codec,
  type CodecBehaviour,
  type CodecContext,
  type CodecSpec,
  type CodecTrait,
  defineCodec,
  isCodec,
  isNumberCodec,
  type Members,
  type Vector2,
  type Vector3,
} from './codec.ts';
import { DeclarationError, misfit, requireArgument } from './errors.ts';
import { type Lane, lane, maxBytesOf, toCode, writeCode } from './lane.ts';
import { f64, readNumber, requireWidth, type Width } from './numbers.ts';

const XY = ['x', 'y'];
const XYZ = ['x', 'y', 'z'];

type Components = Record<string, number>;

/** Axes are the first of `x`, `y`, `z` and `w`. Naming them is several times faster than a loop over them. */
export function copyOfAxes({ length }: readonly string[], vector: Members): Members {
  const { x, y } = vector;
  return length < 3 ? { x, y } : length < 4 ? { x, y, z: vector.z } : { x, y, z: vector.z, w: vector.w };
}

/** The `store` of a codec whose value is a record of numbers, each checked by `axis`. */
export function storeAxes(axes: readonly string[], axis: Codec = f64): CodecBehaviour['store'] {
  return (value, where, context) => {
    if (typeof value !== 'object' || value === null) misfit(where, `{ ${axes.join(', ')} }`, value);
    const stored = copyOfAxes(axes, value as Members);
    const { x, y, z, w } = stored;
    const { length } = axes;
    const areNumbers =
      typeof x === 'number' &&
      typeof y === 'number' &&
      (length < 3 || typeof z === 'number') &&
      (length < 4 || typeof w === 'number');
    if (axis !== f64 || !areNumbers)
      for (const name of axes) stored[name] = axis.is.store(stored[name], `${where}.${name}`, context);
    return Object.freeze(stored);
  };
}

export function laneOf(codec: Codec, position: Lane | undefined): Lane {
  const of = codec.is.lane === 'position' ? position : codec.is.lane;
  if (of) return of;
  throw new DeclarationError('missingGrid', `codec.${codec}`, 'takes its bounds from the grid; give the room a `grid`');
}

function vector<T>(spec: CodecSpec, axes: readonly string[], of: Lane | 'position', axis?: Codec): Codec<T, never> {
  const laneIn = (context: CodecContext): Lane => laneOf(codec, context.position);
  const codec: Codec<T, never> = defineCodec(spec, {
    lane: of,
    axes,
    saturating: axis?.is.saturating,
    maxBytes: axes.length * (of === 'position' ? 4 : maxBytesOf(of)),
    initial: Object.freeze(Object.fromEntries(axes.map((name) => [name, 0]))),
    store: storeAxes(axes, axis),
    write(writer, value: Components, context) {
      for (const name of axes) {
        if (axis) axis.is.write(writer, value[name], context);
        else writeCode(writer, laneIn(context), toCode(laneIn(context), value[name]));
      }
    },
    read(reader, context) {
      const value: Components = {};
      for (const name of axes) value[name] = readNumber(reader, laneIn(context), context);
      return Object.freeze(value);
    },
  });
  return codec;
}

function scaled<T>(name: string, axes: readonly string[], scale: number, width: Width): Codec<T, never> {
  requireArgument(Number.isFinite(scale) && scale > 0, name, `scale must be above zero, not ${scale}`);
  requireWidth(name, width);
  const limit = 2 ** (width - 1) - 1;
  return vector([name, scale, width], axes, lane('linear', width, -limit, limit, { divisor: scale }));
}

function ofAxis<T>(name: string, axes: readonly string[], axis: Codec<number>): Codec<T, never> {
  requireArgument(isCodec(axis) && isNumberCodec(axis), name, `each axis needs a number codec, not ${axis}`);
  return vector([name, axis.spec], axes, axis.is.lane as Lane, axis);
}

export const vec2 = (scale: number, width: Width): Codec<Vector2, 'quantized'> => scaled('vec2', XY, scale, width);
export const vec3 = (scale: number, width: Width): Codec<Vector3, 'quantized'> => scaled('vec3', XYZ, scale, width);
export const vector2 = <Trait extends CodecTrait>(of: Codec<number, Trait>): Codec<Vector2, Trait> =>
  ofAxis('vector2', XY, of);
export const vector3 = <Trait extends CodecTrait>(of: Codec<number, Trait>): Codec<Vector3, Trait> =>
  ofAxis('vector3', XYZ, of);
export const pos2: Codec<Vector2, 'position'> = vector(['pos2'], XY, 'position');
export const pos3: Codec<Vector3, 'position'> = vector(['pos3'], XYZ, 'position');

// A velocity has no wire form of its own: the motion that names it in `velocityFrom` derives one.
export const vel2: Codec<Vector2, 'velocity'> = vector(['vel2'], XY, f64.is.lane as Lane);
export const vel3: Codec<Vector3, 'velocity'> = vector(['vel3'], XYZ, f64.is.lane as Lane);

export const isPosition = (codec: Codec): boolean => codec.is.lane === 'position';
export const isVelocity = (codec: Codec): boolean => codec.kind === 'vel2' || codec.kind === 'vel3';
