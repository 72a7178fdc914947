// The vectors were computed from the formulas in docs/codecs.md by a separate program.
import { readFileSync } from 'node:fs';
import { codec } from 'shapewire';
import { decode, encode } from 'shapewire/testing';
import { describe, expect, it } from 'vitest';

const text = readFileSync(new URL('codecs.json', import.meta.url), 'utf8');
const vectors = JSON.parse(text, (_, value) => (typeof value?.number === 'string' ? Number(value.number) : value));

const build = ([name, ...args]) =>
  args.length === 0 ? codec[name] : codec[name](...args.map((arg) => (Array.isArray(arg) ? build(arg) : arg)));

function rangeOf([name, first, second]) {
  if (name === 'quant' || name === 'quantize') return second - first;
  return name.startsWith('vector') ? rangeOf(first) : 1;
}

function expectClose(actual, expected, slack) {
  if (typeof expected === 'object') {
    expect(Object.keys(actual)).toEqual(Object.keys(expected));
    for (const key in expected) expectClose(actual[key], expected[key], slack);
  } else if (Number.isFinite(expected)) expect(Math.abs(actual - expected)).toBeLessThanOrEqual(slack);
  else expect(actual).toBe(expected);
}

describe('golden vectors', () => {
  it.for(vectors.map((vector, i) => [`${i} ${build(vector.codec)}`, vector]))('%s', ([, vector]) => {
    const of = build(vector.codec);
    expect(Buffer.from(encode(of, vector.value)).toString('hex')).toBe(vector.hex);
    // A struct's members take the interpreted path, as a message's do.
    const inStruct = encode(codec.struct({ value: of }), { value: vector.value });
    expect(Buffer.from(inStruct).toString('hex')).toBe(vector.hex);
    expectClose(decode(of, Buffer.from(vector.hex, 'hex')), vector.decoded, 1e-12 * rangeOf(vector.codec));
  });
});
