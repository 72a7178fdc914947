import { codec } from 'shapewire';
import { decode, encode, seededRandom } from 'shapewire/testing';
import { describe, expect, it } from 'vitest';

const ROUNDS = 60;
const VALUES = 60;

function dice(seed: number) {
  const random = seededRandom(seed);
  const between = (low, high) => low + (random() + random() * 2 ** -32) * (high - low);
  const pick = (choices) => choices[Math.floor(random() * choices.length)];
  const size = () => 10 ** between(-3, 6);
  return { between, pick, size, width: () => pick([8, 16, 24, 32]) };
}

/** Through the compiled encoder, whose bytes must also be the interpreted one's. */
function trip(of, value, setting?) {
  const bytes = encode(of, value, setting);
  const interpreted = encode(codec.struct({ value: of }), { value }, setting);
  if (Buffer.compare(bytes, interpreted) !== 0) expect.fail(`${of} encodes ${JSON.stringify(value)} in two ways`);
  return decode(of, bytes, setting);
}

const around = (gap, turn) => Math.abs(gap - Math.round(gap / turn) * turn);
const integer = (of, low, high) => () => ({ of, low, high, whole: true, bound: () => 0 });

/** For each codec: random parameters, the range in which its bound holds, and that bound. */
const CASES = {
  u8: integer(codec.u8, 0, 255),
  u16: integer(codec.u16, 0, 65535),
  u32: integer(codec.u32, 0, 2 ** 32 - 1),
  i8: integer(codec.i8, -128, 127),
  i16: integer(codec.i16, -32768, 32767),
  i32: integer(codec.i32, -(2 ** 31), 2 ** 31 - 1),
  varUInt: (d) => integer(codec.varUInt, 0, 2 ** d.pick([7, 14, 21, 28, 32]) - 1)(),
  varInt(d) {
    const half = 2 ** d.pick([6, 13, 20, 27, 31]);
    return integer(codec.varInt, -half, half - 1)();
  },
  bits(d) {
    const bits = Math.floor(d.between(1, 25));
    return integer(codec.bits(bits), 0, 2 ** bits - 1)();
  },
  f16(d) {
    const high = Math.min(65504, d.size() / 100);
    return { of: codec.f16, low: -high, high, bound: (v) => Math.max(Math.abs(v) * 2 ** -11, 2 ** -25) };
  },
  f32: (d) => ({ of: codec.f32, low: -d.size(), high: d.size(), bound: (v) => Math.abs(v) * 2 ** -24 }),
  f64: (d) => ({ of: codec.f64, low: -d.size(), high: d.size(), bound: () => 0 }),
  quant(d) {
    const [low, span, bits] = [d.between(-1, 1) * d.size(), d.size(), d.width()];
    const step = span / 2 ** bits;
    return { of: codec.quant(low, low + span, bits), low, high: low + span - step, bound: () => step / 2 };
  },
  quantize(d) {
    const [low, span, bits] = [d.between(-1, 1) * d.size(), d.size(), d.pick([8, 16, 24])];
    const step = span / (2 ** bits - 2);
    return { of: codec.quantize(low, low + span, bits), low, high: low + span, bound: () => step / 2 };
  },
  unorm: (d, bits = d.width()) => ({ of: codec.unorm(bits), low: 0, high: 1, bound: () => 0.5 / (2 ** bits - 1) }),
  snorm: (d, bits = d.width()) => ({ of: codec.snorm(bits), low: -1, high: 1, bound: () => 1 / (2 ** bits - 2) }),
  angle(d, bits = d.width()) {
    return { of: codec.angle(bits), low: -100, high: 100, turn: 2 * Math.PI, bound: () => Math.PI / 2 ** bits };
  },
  quantizeAngle(d, bits = d.pick([8, 16])) {
    return { of: codec.quantizeAngle(bits), low: -5000, high: 5000, turn: 360, bound: () => 180 / 2 ** bits };
  },
  vec2: (d) => scaled(d, codec.vec2, 'xy'),
  vec3: (d) => scaled(d, codec.vec3, 'xyz'),
  vector2: (d) => ofAxis(d, codec.vector2, 'xy'),
  vector3: (d) => ofAxis(d, codec.vector3, 'xyz'),
  pos2: (d) => onGrid(d, codec.pos2, 'xy'),
  pos3: (d) => onGrid(d, codec.pos3, 'xyz'),
};

function scaled(d, factory, axes) {
  const [scale, bits] = [d.size() / 1000, d.width()];
  const high = scale * (2 ** (bits - 1) - 1);
  return { of: factory(scale, bits), axes, low: -high, high, bound: () => scale / 2 };
}

function ofAxis(d, factory, axes) {
  const axis = CASES[d.pick(['quantize', 'quant', 'f16', 'f32', 'snorm', 'angle', 'bits', 'varInt', 'i16'])](d);
  return { ...axis, of: factory(axis.of), axes };
}

function onGrid(d, of, axes) {
  const axis = CASES.quant(d);
  const [, min, max, bits] = axis.of.spec;
  return { ...axis, of, axes, setting: { grid: { min, max, bits } } };
}

describe('error bounds', () => {
  it.for(Object.keys(CASES))('hold for %s over random parameters', (name) => {
    const d = dice(Object.keys(CASES).indexOf(name) + 1);
    for (let round = 0; round < ROUNDS; round++) {
      const { of, low, high, whole, turn, bound, axes, setting } = CASES[name](d);
      // What float64 itself loses at this size.
      const slack = Math.max(-low, high, low, -high) * 2 ** -50;
      const draw = (i) => [low, high][i] ?? (whole ? Math.round(d.between(low, high)) : d.between(low, high));
      for (let i = 0; i < VALUES; i++) {
        const value = axes ? Object.fromEntries([...axes].map((axis) => [axis, draw(i)])) : draw(i);
        const read = trip(of, value, setting);
        for (const [sent, got] of axes ? [...axes].map((axis) => [value[axis], read[axis]]) : [[value, read]]) {
          const error = turn ? around(got - sent, turn) : Math.abs(got - sent);
          const inTurn = !turn || (got >= -turn / 2 && got < turn / 2);
          if (!(error <= bound(sent) + slack && inTurn)) expect.fail(`${of} read ${sent} as ${got}`);
        }
      }
    }
  });

  it('hold for quat3: a unit quaternion within a quarter of a degree or so', () => {
    const d = dice(99);
    let worst = 0;
    for (let i = 0; i < 10_000; i++) {
      const scale = d.size();
      const [x, y, z, w] = [0, 0, 0, 0].map(() => d.between(-scale, scale));
      const read = trip(codec.quat3, { x, y, z, w });
      const dot = (x * read.x + y * read.y + z * read.z + w * read.w) / Math.hypot(x, y, z, w);
      worst = Math.max(worst, (2 * Math.acos(Math.min(1, Math.abs(dot))) * 180) / Math.PI);
    }
    expect(worst).toBeLessThan(0.28);
  });
});

describe('exact values', () => {
  it('include zero in each signed codec, and the identity rotation', () => {
    const signed = [8, 16, 24].flatMap((b) => [
      codec.snorm(b),
      codec.angle(b),
      codec.quant(-3, 3, b),
      codec.quantize(-7, 7, b),
    ]);
    for (const of of [...signed, codec.f16, codec.quantizeAngle(8)]) expect(trip(of, 0)).toBe(0);
    expect(trip(codec.vec2(0.3, 8), { x: 0, y: -0.1 })).toEqual({ x: 0, y: 0 });
    expect(trip(codec.quat3, { x: 0, y: 0, z: 0, w: 1 })).toEqual({ x: 0, y: 0, z: 0, w: 1 });
  });

  it('include both ends of any quantize range, and its middle to the last digit', () => {
    const d = dice(7);
    for (let i = 0; i < 300; i++) {
      const { of, low, high } = CASES.quantize(d);
      expect([trip(of, low), trip(of, high), trip(of, Infinity), trip(of, -Infinity)]).toEqual([low, high, high, low]);
      expect(trip(of, low + (high - low) / 2)).toBe(low + (high - low) / 2);
    }
  });

  it('include every half-precision number', () => {
    for (let code = 0; code < 0x10000; code++) {
      const value = decode(codec.f16, Uint8Array.of(code & 255, code >> 8));
      const [low, high] = encode(codec.f16, value);
      if (!Number.isNaN(value) && low + high * 256 !== code) expect.fail(`${value} has the code ${code}`);
    }
  });

  it('mirror each other on the two sides of zero', () => {
    for (let v = 0; v <= 1; v += 1 / 1016) expect(trip(codec.snorm(8), -v) + trip(codec.snorm(8), v)).toBe(0);
  });
});
