import { numbersFrom, valueFrom } from '../../src/codec/blend.ts';
import type { Codec } from '../../src/codec/codec.ts';
import { applyChange, type Course, changeBetween, courseOf, isJump } from '../../src/codec/course.ts';
import type { FieldLayout } from '../../src/protocol/layout.ts';
import type { Path } from './path.ts';

/** A correction shrinks to 1/e in this time, and takes back no more than this share of the field's own movement. */
const SMOOTHING_MS = 100;
const MOST_BRAKING = 0.5;
/** A field that stands still for less is waiting for news, or for its end, and is not yet pulled back. */
const STOPPED_MS = 250;

const dot = (a: number[], b: number[]): number => a.reduce((sum, each, i) => sum + each * b[i], 0);
const zeros = (): number[] => [0, 0, 0, 0];

/** How one gliding field of a spawn gets from its predicted path to the room's values, without a jump or turning back. */
export class Approach {
  /** It follows the room's values now, and no longer the path. */
  hasJoined = false;
  /** The field's name on the path. */
  readonly name: string;
  private readonly codec: Codec;
  private readonly course: Course;
  /** What it follows. It is drawn with `offset` on top. */
  private base: number[];
  private readonly offset = zeros();
  private lastMove = zeros();
  private stillMs = 0;
  private lastReal: number[] | undefined;

  constructor(field: FieldLayout, name: string, first: unknown) {
    this.name = name;
    this.codec = field.codec;
    this.course = courseOf(field);
    this.base = numbersFrom(field.codec, first);
  }

  get value(): unknown {
    return valueFrom(this.codec, this.shown());
  }

  /** Nothing that could be seen is left of its offset. */
  get hasArrived(): boolean {
    return this.hasJoined && dot(this.offset, this.offset) < 1e-8 && (this.stillMs === 0 || this.stillMs > STOPPED_MS);
  }

  /** `real` is the room's value at `renderAge`, if it is drawn yet. Its distance from the path at that age is the error. */
  followPath(path: Path, age: number, passedMs: number, real: unknown, renderAge: number): void {
    const { name, codec, course } = this;
    const [ahead, error] = [path.numbersAt(age, name, codec, course), zeros()];
    if (real === undefined) {
      this.follow(ahead, error, passedMs);
      return;
    }
    const [actual, expected] = [numbersFrom(codec, real), path.numbersAt(renderAge, name, codec, course)];
    const wrongBy = changeBetween(course, expected, 0, actual, 0, error);
    this.follow(ahead, error, passedMs);
    // With no lead left, or one that is smaller than the error, the room's value is the better guide.
    this.hasJoined = wrongBy >= changeBetween(course, expected, 0, ahead, 0, zeros());
    if (this.hasJoined) this.switchTo(actual);
  }

  /** The path has changed, and the field stays where it is drawn. */
  rejoinPath(path: Path, age: number): void {
    this.switchTo(path.numbersAt(age, this.name, this.codec, this.course));
  }

  followRoom(real: unknown, renderedMs: number): void {
    this.follow(numbersFrom(this.codec, real), zeros(), renderedMs);
  }

  /** After following. A jump of the room's that the path did not foresee is not smoothed. */
  noteReal(real: unknown, seconds: number, isTeleported: boolean): void {
    const { course, lastReal } = this;
    const actual = numbersFrom(this.codec, real);
    const distance = lastReal ? changeBetween(course, lastReal, 0, actual, 0, zeros()) : 0;
    if (this.hasJoined && (isTeleported || isJump(course, distance, seconds))) this.offset.fill(0);
    this.lastReal = actual;
  }

  private switchTo(base: number[]): void {
    changeBetween(this.course, base, 0, this.shown(), 0, this.offset);
    this.base = base;
  }

  private follow(base: number[], wanted: number[], passedMs: number): void {
    const { offset } = this;
    const moved = zeros();
    const distance = changeBetween(this.course, this.base, 0, base, 0, moved);
    this.base = base;
    this.stillMs = distance > 0 ? 0 : this.stillMs + passedMs;
    if (distance > 0) this.lastMove = moved;
    const change = wanted.map((each, i) => (each - offset[i]) * (1 - Math.exp(-passedMs / SMOOTHING_MS)));
    const braking = this.stillMs > STOPPED_MS ? 0 : -dot(change, this.lastMove);
    const most = MOST_BRAKING * dot(moved, moved);
    for (let i = 0; i < 4; i++) offset[i] += change[i] * (braking > most ? most / braking : 1);
  }

  private shown(): number[] {
    const shown: number[] = [];
    applyChange(this.course, this.base, 0, this.offset, 1, shown);
    return shown;
  }
}
