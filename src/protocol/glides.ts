import { numbersFrom, valueFrom } from '../codec/blend.ts';
import type { Codec, Members } from '../codec/codec.ts';
import { applyChange, type Course, changeBetween, isJump } from '../codec/course.ts';

/** A visible error shrinks to 1/e in this time. */
const SMOOTHING_MS = 100;
/** A change larger than the field's teleport speed covers in this time is a jump, and is not smoothed. */
export const JUMP_SECONDS = 0.5;

export interface GlidingField {
  readonly name: string;
  readonly codec: Codec;
  readonly course: Course;
}

interface Glide extends GlidingField {
  /** On its way to the predicted value, which is up to two steps ahead of the present. */
  drawn: number[];
  /** What is still to fade of the corrections. */
  readonly error: number[];
}

const change = [0, 0, 0, 0];

/** How one predicted entity is drawn: between its steps, and with its corrections smoothed over. */
export class Glides {
  private readonly glides: readonly Glide[];

  /** It keeps those of the fields that glide, and starts at `state`. */
  constructor(fields: readonly GlidingField[], state: Members) {
    this.glides = fields
      .filter(({ course }) => course.glides)
      .map((field) => ({ ...field, drawn: numbersFrom(field.codec, state[field.name]), error: [0, 0, 0, 0] }));
  }

  /** Goes `share` of what is left of the way to the predicted state, and returns the values to draw. */
  draw(predicted: Members, share: number, passedMs: number): Members {
    const values: Members = {};
    const left = Math.exp(-passedMs / SMOOTHING_MS);
    for (const glide of this.glides) {
      const { name, codec, course, error } = glide;
      const target = numbersFrom(codec, predicted[name]);
      if (isJump(course, changeBetween(course, glide.drawn, 0, target, 0, change), JUMP_SECONDS)) snap(glide, target);
      else applyChange(course, glide.drawn, 0, change, share, glide.drawn);
      for (let i = 0; i < course.width; i++) error[i] *= left;
      values[name] = valueFrom(codec, shownOf(glide));
    }
    return values;
  }

  /** The prediction has moved from one state to the other. Returns how far, for the field that moved most. */
  correct(before: Members, after: Members, jumped: boolean): number {
    let farthest = 0;
    for (const glide of this.glides) {
      const { name, codec, course } = glide;
      const [shown, target] = [shownOf(glide), numbersFrom(codec, after[name])];
      const distance = changeBetween(course, numbersFrom(codec, before[name]), 0, target, 0, change);
      if (distance < Infinity) farthest = Math.max(farthest, distance);
      if (jumped || isJump(course, distance, JUMP_SECONDS)) snap(glide, target);
      else {
        applyChange(course, glide.drawn, 0, change, 1, glide.drawn);
        changeBetween(course, glide.drawn, 0, shown, 0, glide.error);
      }
    }
    return farthest;
  }

  /** Carries on from where the entity was drawn until now, unless that is a jump away. */
  continueFrom(drawnAs: (name: string) => unknown): void {
    for (const { name, codec, course, drawn, error } of this.glides) {
      const value = drawnAs(name);
      if (value === undefined) continue;
      if (isJump(course, changeBetween(course, drawn, 0, numbersFrom(codec, value), 0, error), JUMP_SECONDS))
        error.fill(0);
    }
  }
}

function snap(glide: Glide, target: number[]): void {
  glide.drawn = target;
  glide.error.fill(0);
}

function shownOf({ course, drawn, error }: Glide): number[] {
  const shown: number[] = [];
  applyChange(course, drawn, 0, error, 1, shown);
  return shown;
}
