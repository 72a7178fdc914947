// The server compiles some logic that clients and slower paths interpret. Both must give the very same numbers.
import { codec } from 'shapewire';
import { seededRandom } from 'shapewire/testing';
import { describe, expect, it } from 'vitest';
import { lane, toCode, writeCode } from '../../src/codec/lane.ts';
import { layOutMotion, pointAfter, travelled } from '../../src/protocol/segments.ts';
import {
  codeSource,
  END_PACK_SOURCE,
  LANE_LOCALS,
  positionCodeSource,
  writeSource,
} from '../../src/replication/encode/lane-source.ts';
import { extrapolationSource } from '../../src/replication/encode/motion-source.ts';
import { ByteWriter } from '../../src/wire/writer.ts';
import { Grid, TILE_SLACK } from '../../src/world/grid.ts';
import { compile, Source } from '../../src/world/source.ts';

const times = <T>(count: number, make: () => T) => Array.from({ length: count }, make);
const compiled = (parameters: string, body: string, source = new Source()) =>
  compile<(...values: unknown[]) => never>(source.finish('test', `return (${parameters}) => { ${body} };`));

/** A number, and the float on each side of it. */
function around(value: number): number[] {
  const [bits] = new BigInt64Array(Float64Array.of(value).buffer);
  return [...new Float64Array(BigInt64Array.of(bits - 1n, bits, bits + 1n).buffer)];
}

const EXTREMES = [0, -0, NaN, Infinity, -Infinity, 5e-324, 2 ** 31, 2 ** 32, -(2 ** 31) - 1, 2 ** 53, 1e308, -1e308];

describe('quantizing', () => {
  const widths = [8, 16, 24, 32] as const;
  const packed = [codec.bool, codec.enum(['a', 'b', 'c']), ...[1, 3, 8, 11, 17, 24].map((bits) => codec.bits(bits))];
  const codecs = [
    ...packed,
    ...['u8', 'u16', 'u32', 'i8', 'i16', 'i32', 'varUInt', 'varInt', 'f16', 'f32', 'f64'].map((name) => codec[name]),
    ...widths.flatMap((bits) => [codec.unorm(bits), codec.snorm(bits), codec.angle(bits), codec.vec2(0.01, bits)]),
    ...widths.flatMap((bits) => [codec.quant(-512, 512, bits), codec.quant(0.1, 0.7, bits)]),
    ...([8, 16, 24] as const).map((bits) => codec.quantize(-3, 1e-3, bits)),
    ...([8, 16] as const).map((bits) => codec.quantizeAngle(bits)),
    // With a step of 1, a value reaches the rounding exactly as it is.
    ...[codec.quant(0, 256, 8), codec.vec2(1, 8)],
  ];

  /** Both ends of the range, the borders between codes, and values of every size. */
  function valuesFor({ form, low, high, offset, divisor, multiplier }, random: () => number): number[] {
    const inside = times(150, () => Math.floor(low + random() * (high - low + 1)));
    const codes = [low - 1, low, low + 1, -1, 0, 1, high - 1, high, high + 1, ...inside];
    const borders = codes.flatMap((code) => [code, code + 0.5, code - 0.5]);
    const wild = times(300, () => (random() - 0.5) * 2 ** (random() * 80 - 30));
    const values = [...EXTREMES, ...wild, ...borders.flatMap((code) => around(offset + (code / multiplier) * divisor))];
    // A handle lets only whole numbers into an integer field.
    return form === 'integer' ? values.filter(Number.isInteger) : values;
  }

  function interpretedBytes(lanes, values: number[]): string {
    const writer = new ByteWriter();
    for (const [i, each] of lanes.entries()) writeCode(writer, each, toCode(each, values[i]));
    return writer.take().join();
  }

  function compileWriter(lanes): (values: number[]) => string {
    const source = new Source();
    const writes = lanes.map(
      (each, i) => `{ const code = ${codeSource(source, each, `values[${i}]`)}; ${writeSource(each, 'code')} }`,
    );
    const write = `${LANE_LOCALS} b = new Uint8Array(64); ${writes.join('')} ${END_PACK_SOURCE}`;
    return compiled('values', `${write} return b.subarray(0, p).join();`, source);
  }

  it.each(codecs.map((each) => [String(each), each.is.lane]))('gives %s the same codes and bytes', (_, of) => {
    const values = valuesFor(of, seededRandom(1));
    const source = new Source();
    const codeOf = compiled('value', `${LANE_LOCALS} return ${codeSource(source, of, 'value')};`, source);
    // Rows keep every code but a float's as an int32.
    const expected = (value: number) => (of.form === 'float' ? toCode(of, value) : toCode(of, value) | 0);
    expect(values.filter((value) => !Object.is(codeOf(value), expected(value)))).toEqual([]);
    if (of.form === 'float') return;
    const bytesOf = compileWriter([of]);
    expect(values.filter((value) => bytesOf([value]) !== interpretedBytes([of], [value]))).toEqual([]);
  });

  it.each(widths)('gives a position of %i bits the same code, and says when it is out of bounds', (bits) => {
    const of = codec.quant(0, 2 ** bits, bits).is.lane;
    const code = positionCodeSource(of, 'value');
    const encode = compiled('value', `${LANE_LOCALS} let outside = false; return [${code}, outside];`);
    for (const value of valuesFor(of, seededRandom(3)))
      expect(encode(value), `${value}`).toEqual([toCode(of, value) | 0, !(value >= 0 && value <= 2 ** bits)]);
  });

  it('packs any run of narrow lanes into the same bytes', () => {
    const random = seededRandom(2);
    for (let run = 0; run < 200; run++) {
      const lanes = times(1 + (run % 9), () => packed[Math.floor(random() * packed.length)].is.lane);
      const values = lanes.map(({ high }) => Math.min(high, Math.floor(random() * high * 2)));
      expect(compileWriter(lanes)(values)).toBe(interpretedBytes(lanes, values));
    }
  });
});

describe('extrapolation', () => {
  const grids = [16, 24, 32].flatMap((bits) => [-512, 0, 0.3].map((min) => ({ bits, min })));

  it.each(grids)('gives the same position on a grid of $bits bits from $min', ({ bits, min }) => {
    const random = seededRandom(bits);
    const position = lane('linear', bits, 0, 2 ** bits - 1, { offset: min, divisor: (700 - min) / 2 ** bits });
    for (const teleport of [0.5, 30, undefined]) {
      const field = { teleport, motion: { tolerance: 0.05 + random(), maxAge: 0.1 + random() * 5 } };
      const motion = layOutMotion(field, codec.pos2, position, { tickRate: 20, maxTickDilation: 4 });
      const straight = compiled('s, v, age', `return ${extrapolationSource(motion, 's', 'v')};`);
      const bent = compiled('s, v, b, age', `return ${extrapolationSource(motion, 's', 'v', 'b')};`);
      const oneOf = ({ low, high }) =>
        [low, high, 0][Math.floor(random() * 12)] ?? Math.round(low + random() * (high - low));
      const codes = [position, motion.velocity, { low: -1e6, high: 1e6 }, { low: 0, high: 200 }];
      const segments = times(1000, () => codes.map(oneOf));
      const disagrees = ([start, velocity, bend, age]: number[]) => {
        // The server keeps the start as an int32, and a client as it read it.
        const onServer = bend ? bent(start | 0, velocity, bend, age) : straight(start | 0, velocity, age);
        const [segment, onClient] = [[0, start, 0, velocity, 0, bend, 1000, 0], []];
        pointAfter(motion, segment, 0, age, onClient);
        const nextStart = start + Math.round(travelled(motion, segment, 1, age));
        const codesApart = Math.abs((onServer - min) / position.divisor - nextStart);
        return onServer !== onClient[1] || !(codesApart <= 0.5 + Math.abs(nextStart) * 1e-14 + 1e-5);
      };
      expect(segments.filter(disagrees)).toEqual([]);
    }
  });
});

describe("a tile's slack", () => {
  it.each([
    [-100, 100, 7.5],
    [0, 4096, 16],
    [-0.3, 0.9, 0.07],
    [-900, -100, 1e-9],
    [5, 6, 100],
  ])('ends at the same place on a grid from %d to %d with tiles of %d', (min, max, tileSize) => {
    const random = seededRandom(3);
    const grid = new Grid(min, max, 'xy', tileSize);
    const hasLeft = compiled('value, tile', `return ${grid.hasLeftSource('value', 'tile')};`);
    const cases = [0, grid.side - 1, ...times(100, () => Math.floor(random() * grid.side))].flatMap((tile) => {
      const shares = [-TILE_SLACK, 0, 1, 1 + TILE_SLACK, ...times(5, () => random() * 3 - 1)];
      const near = shares.flatMap((share) => around(min + (tile + share) * grid.tileSize));
      return [...EXTREMES, ...around(min), ...around(max), ...near].map((value) => [value, tile]);
    });
    expect(cases.filter(([value, tile]) => hasLeft(value, tile) !== grid.hasLeft(value, tile))).toEqual([]);
  });
});
