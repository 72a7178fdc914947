import { describe, expect, it } from 'vitest';
import { applyChange, between, type Course, changeBetween, courseOf, isJump } from '../../src/codec/course.ts';
import { codec } from '../../src/index.ts';
import { seededRandom } from '../../src/testing/random.ts';

function mixed(course: Course, from: number[], to: number[], share: number): number[] {
  const out: number[] = [];
  between(course, [9, ...from], 1, [9, 9, ...to], 2, share, 0.05, out);
  return out;
}

const dot = (a: number[], b: number[]): number => a.reduce((sum, part, i) => sum + part * b[i], 0);
const angleBetween = (a: number[], b: number[]): number => 2 * Math.acos(Math.min(1, Math.abs(dot(a, b))));

describe('the course of a field', () => {
  it('glides if it measures something, and otherwise steps', () => {
    for (const each of [codec.f16, codec.f32, codec.unorm(8), codec.quant(0, 9, 8)])
      expect(mixed(courseOf({ codec: each }), [0], [1], 0.25)).toEqual([0.25]);
    for (const each of [codec.u8, codec.varInt.saturate(), codec.bool, codec.enum(['a', 'b'])])
      expect([0.99, 1].map((share) => mixed(courseOf({ codec: each }), [0], [1], share))).toEqual([[0], [1]]);
    expect(mixed(courseOf({ codec: codec.vector2(codec.i8) }), [0, 4], [2, 0], 0.5)).toEqual([1, 2]);
    for (const field of [{ codec: codec.str(8) }, { codec: codec.f32, description: { collection: {} } }])
      expect(courseOf(field)).toMatchObject({ width: 0, glides: false });
  });

  it('turns the short way, in its own unit', () => {
    expect(mixed(courseOf({ codec: codec.quantizeAngle(16) }), [170], [-170], 0.75)).toEqual([-175]);
    expect(mixed(courseOf({ codec: codec.angle(16) }), [3], [-3], 0.25)[0]).toBeCloseTo(3 + (Math.PI - 3) / 2, 12);
  });

  it('turns a rotation evenly, whichever sign its numbers have', () => {
    const random = seededRandom(1);
    const course = courseOf({ codec: codec.quat3 });
    const rotation = (): number[] => {
      const parts = Array.from({ length: 4 }, () => random() - 0.5);
      return parts.map((part) => part / Math.hypot(...parts));
    };
    for (let i = 0; i < 200; i++) {
      const [from, to, share] = [rotation(), rotation(), random()];
      const [whole, middle, change] = [angleBetween(from, to), mixed(course, from, to, share), [0, 0, 0, 0]];
      expect(angleBetween(from, middle)).toBeCloseTo(whole * share, 5);
      expect(angleBetween(middle, to)).toBeCloseTo(whole * (1 - share), 5);
      expect(changeBetween(course, from, 0, to, 0, change)).toBeCloseTo(whole, 5);
      applyChange(course, from, 0, change, 1, from);
      expect(angleBetween(from, to)).toBeCloseTo(0, 5);
    }
    expect(mixed(course, [0, 0, 0, 1], [1, 0, 0, 0], 0.5)[0]).toBeCloseTo(Math.SQRT1_2, 12);
    expect(mixed(course, [0, 0, 0, 1], [0, 0, 0, 1], 0.5)).toEqual([0, 0, 0, 1]);
  });

  it('jumps where it would pass its teleport speed', () => {
    const course = courseOf({ codec: codec.pos2, description: { teleport: 10 } });
    expect(mixed(course, [0, 0], [0.4, 0], 0.5)).toEqual([0.2, 0]);
    expect(mixed(course, [0, 0], [0.4, 0.4], 0.5)).toEqual([0, 0]);
    expect(isJump(courseOf({ codec: codec.pos2 }), 1e9, 0)).toBe(false);
  });

  it.each([NaN, Infinity, -Infinity])('steps to and from %d, and spreads it to nothing', (odd) => {
    for (const each of [codec.vector2(codec.f32), codec.vector2(codec.angle(8)), codec.quat3]) {
      const course = courseOf({ codec: each });
      const [sound, spoiled] = [0, odd].map((first) => [first, 1, 0, 0].slice(0, course.width));
      const change = [7, 7, 7, 7].slice(0, course.width);
      expect(mixed(course, sound, spoiled, 0.5)).toEqual(sound);
      expect(mixed(course, spoiled, sound, 1)).toEqual(sound);
      expect(changeBetween(course, spoiled, 0, sound, 0, change)).toBe(Infinity);
      expect(change.every((part) => part === 0)).toBe(true);
    }
  });
});
