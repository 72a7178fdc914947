import { numbersFrom } from '../../src/codec/blend.ts';
import { type Codec, loadValue, type Members, sameValue } from '../../src/codec/codec.ts';
import { changeBetween, courseOf } from '../../src/codec/course.ts';
import { variantFor } from '../../src/codec/union.ts';
import { laneOf } from '../../src/codec/vectors.ts';
import type { GlidingField } from '../../src/protocol/glides.ts';
import type { MessageLayout } from '../../src/protocol/layout.ts';
import { optionsOf } from '../../src/shape/input.ts';
import type { Message } from '../../src/shape/messages.ts';
import { Listeners } from '../../src/world/listeners.ts';
import type { LoggedInput } from './input-log.ts';
import type { Mismatch, PredictionHost } from './prediction.ts';

/** A step starts from rounded values, so its result may be off by this share of its change. */
const DRIFT = 0.02;
/** A field is warned of at this score. A wrong report adds 1, and a right one takes off `FORGIVEN`. */
const WARNED_AT = 20;
const FORGIVEN = 0.25;
/** In radians, between two codes of a `quat3`. */
const ROTATION_STEP = 0.004;

const scratch = [0, 0, 0, 0];

/** Compares each of the room's reports with what was predicted for the same input. */
export class Mismatches {
  readonly listeners = new Listeners<[Mismatch<Members, Members>]>();
  private readonly host: PredictionHost;
  private readonly name: string;
  /** Infinity once the field has been warned of. */
  private readonly scores: Record<string, number> = {};

  constructor(host: PredictionHost, input: Message) {
    this.host = host;
    this.name = input.name;
    // Other players push a body about, and that is no fault of the step.
    for (const { hooks } of optionsOf(input).physics?.kinds ?? [])
      for (const { name } of hooks.fields) this.scores[name] = Infinity;
  }

  /** `start` is the report that the prediction was made from. */
  check(fields: readonly GlidingField[], start: Members, entry: LoggedInput, reported: Members): void {
    const { replica, reports, warn, now } = this.host;
    for (const { name, codec, course } of fields) {
      const [from, guess, truth] = [start[name], entry.predicted?.[name], reported[name]];
      const differs = this.differ(codec, from, guess, truth, course);
      const score = (this.scores[name] ??= 0);
      // What the step left alone, the room is free to write on every tick. At rest, it has proved nothing.
      if (!sameValue(from, guess)) this.scores[name] = Math.max(0, score + (differs ? 1 : -FORGIVEN));
      if (!differs) continue;
      reports?.add(replica.messages.get(this.name) as MessageLayout, name, guess, truth);
      const [predicted, actual] = [guess, truth].map((value) => loadValue(codec, value, replica.entityOf));
      this.listeners.call(replica.report, { field: name, input: entry.input, number: entry.number, predicted, actual });
      if (this.scores[name] < WARNED_AT || score === Infinity) continue;
      this.scores[name] = Infinity;
      warn(
        `${this.name} keeps predicting "${name}" wrongly: ${JSON.stringify(guess)} here, ${JSON.stringify(truth)} in the room. ` +
          'Its step depends on something that the ends do not share, or the room writes the field too; see onMismatch',
      );
    }
    reports?.flush(now());
  }

  private differ(codec: Codec, from: unknown, guess: unknown, truth: unknown, course = courseOf({ codec })): boolean {
    if (sameValue(guess, truth)) return false;
    if (codec.is.parts && !course.glides)
      return this.partsDiffer(codec, from as Members, guess as Members, truth as Members);
    if (!course.glides) return true;
    const [start, predicted, actual] = [from ?? truth, guess, truth].map((value) => numbersFrom(codec, value));
    const { form, bits, divisor, multiplier } = laneOf(codec, this.host.replica.layout.position);
    const size = Math.max(1, Math.hypot(...actual));
    const isFloat = form === 'float' || form === 'half';
    const step = course.rotates ? ROTATION_STEP : isFloat ? size * (bits > 16 ? 1e-6 : 1e-3) : divisor / multiplier;
    const error = changeBetween(course, predicted, 0, actual, 0, scratch);
    const allowed = step * 2 * Math.sqrt(course.width) + DRIFT * changeBetween(course, start, 0, actual, 0, scratch);
    return !(error <= allowed && error < Infinity);
  }

  /** A number inside a struct, a list or a nullable is rounded like any other. */
  private partsDiffer(codec: Codec, from: Members | undefined, guess: Members, truth: Members): boolean {
    const { spec, is } = codec;
    const [kind, tag] = spec as [string, string];
    const parts = is.parts as readonly Codec[];
    const differAt = (part: Codec, key: string | number): boolean =>
      this.differ(part, from?.[key], guess[key], truth[key]);
    if (guess == null || truth == null) return true;
    if (kind === 'struct') return (spec[1] as string[][]).some(([name], i) => differAt(parts[i], name));
    if (Array.isArray(guess) && kind === 'list')
      return guess.length !== truth.length || guess.some((_, i) => differAt(parts[0], i));
    if (kind !== 'union') return this.differ(parts[0], from, guess, truth);
    const variant = variantFor(codec, truth) as Codec;
    return (
      guess[tag] !== truth[tag] || this.differ(variant, from?.[tag] === truth[tag] ? from : undefined, guess, truth)
    );
  }
}
