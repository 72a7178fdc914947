import { blend, numbersFrom, valueFrom } from '../../src/codec/blend.ts';
import { sameValue } from '../../src/codec/codec.ts';
import { SETTLE_SECONDS } from '../../src/protocol/datagrams.ts';
import type { FieldLayout } from '../../src/protocol/layout.ts';
import { type MotionLayout, positionAt, startTickAt, teleportsAt } from '../../src/protocol/segments.ts';
import type { Replica } from '../replica/replica.ts';
import { type Handle, liveRow, type Row, type Table } from '../replica/row.ts';
import { gameValue, receivedValue } from '../replica/values.ts';
import type { RoomClock } from './clock.ts';

/** A segment is followed this long past the last tick that was heard of, and then stands still. */
const EXTRAPOLATION_MS = 250;
/** The error of a wrong extrapolation fades over at most this long. */
const LONGEST_FADE_MS = 500;

/** A field's numbers from a tick on. For motion they are a segment. */
interface Sample {
  readonly tick: number;
  readonly numbers: readonly number[];
}

interface Drawn {
  readonly renderTick: number;
  readonly point: readonly number[];
  readonly teleports: number;
}

interface History {
  readonly samples: Sample[];
  /** The last read of a motion field, if it had to guess at ticks that had not arrived. */
  guess?: Drawn;
  fade?: { readonly error: readonly number[]; readonly from: number; readonly ticks: number };
}

/** Counts and flags jump; only what measures something glides. */
const glides = ({ lane, codec }: FieldLayout): boolean =>
  lane !== undefined && (lane.form !== 'integer' || codec.is.axes !== undefined);

function lastAtOrBefore(samples: readonly Sample[], tick: number): number {
  let index = samples.length - 1;
  while (index > 0 && samples[index].tick > tick) index--;
  return index;
}

/** How far a segment goes each tick. */
const stepOf = ({ axes, velocity }: MotionLayout, { numbers }: Sample): number =>
  Math.hypot(...numbers.slice(axes, axes * 2)) * velocity.divisor;

function pointAt(motion: MotionLayout, samples: readonly Sample[], tick: number): number[] {
  const [point, next] = [tick, tick + 1].map((each) => {
    const { numbers, tick: start } = samples[lastAtOrBefore(samples, each)];
    return Array.from({ length: motion.axes }, (_, axis) =>
      positionAt(motion, numbers, 0, axis, Math.max(each, start)),
    );
  });
  // A segment may run past a stop by up to its tolerance, and must not be seen to back up to it.
  const stops = stepOf(motion, samples[lastAtOrBefore(samples, tick + 1)]) === 0;
  return stops && Math.hypot(...point.map((part, axis) => part - next[axis])) <= motion.tolerance ? next : point;
}

/** Reads entities at the render time. A field's history starts when it is first read, so unread ones cost nothing. */
export class Smoothing {
  private readonly replica: Replica;
  private readonly clock: RoomClock;
  private readonly histories = new WeakMap<Row, Map<FieldLayout, History>>();
  private readonly views = new WeakMap<Row, object>();
  private readonly prototypes = new Map<Table, object>();

  constructor(replica: Replica, clock: RoomClock) {
    this.replica = replica;
    this.clock = clock;
    replica.onReceive.add((row, field, tick) => this.record(row, field, tick));
  }

  /** An object that reads like the entity's handle, but with its numbers interpolated. */
  viewOf(entity: unknown): object {
    const row = liveRow(entity);
    let view = this.views.get(row);
    if (!view) this.views.set(row, (view = Object.create(this.prototypeFor(row), { $row: { value: row } }) as object));
    return view;
  }

  private prototypeFor({ table, handle }: Row): object {
    const known = this.prototypes.get(table);
    if (known) return known;
    const prototype = Object.create(Object.getPrototypeOf(handle));
    const read = (row: Row, field: FieldLayout): unknown => this.read(row, field);
    for (const field of table.fields.filter(glides)) {
      Object.defineProperty(prototype, field.name, {
        get(this: Handle): unknown {
          return read(liveRow(this), field);
        },
      });
    }
    table.observe();
    this.prototypes.set(table, prototype);
    return prototype;
  }

  private read(row: Row, field: FieldLayout): unknown {
    const { replica, clock } = this;
    const histories = this.histories.get(row) ?? new Map<FieldLayout, History>();
    this.histories.set(row, histories);
    // What this client writes itself is already where it should be drawn.
    const own = row.overrides?.has(field) || (row.mine ? field.writable : row.hides(field.section));
    if (own) {
      histories.delete(field);
      return gameValue(replica, row, field);
    }
    const history = histories.get(field) ?? {
      samples: [this.sample(row, field, this.replica.newestTick(field.section))],
    };
    histories.set(field, history);
    const time = clock.renderTick;
    if (field.motion) return valueFrom(field.codec, this.follow(field, history, time));
    const { samples } = history;
    const index = lastAtOrBefore(samples, time);
    const [from, to = from] = samples.slice(index, index + 2);
    const ticks = to.tick - from.tick;
    const longestStep = ((field.description.teleport ?? Infinity) * clock.tickMs * (ticks + this.slack(field))) / 1000;
    return blend(
      field.codec,
      from.numbers,
      to.numbers,
      ticks > 0 ? (time - from.tick) / ticks : 0,
      longestStep + (field.lane?.divisor ?? 0) * 2,
    );
  }

  /** Where news shows that a guess was wrong, it carries on from the guess. */
  private follow(field: FieldLayout, history: History, renderTick: number): readonly number[] {
    const { guess } = history;
    if (guess && !sameValue(this.along(field, history, guess.renderTick), guess))
      history.fade = this.fadeFrom(guess, field, history.samples);
    const drawn = this.along(field, history, renderTick);
    history.guess = renderTick + 2 > this.replica.newestTick(field.section) ? drawn : undefined;
    return drawn.point;
  }

  /** Gives up an error at half the entity's speed, so that it never seems to go backwards. */
  private fadeFrom({ renderTick, point, teleports }: Drawn, field: FieldLayout, samples: Sample[]): History['fade'] {
    const motion = field.motion as MotionLayout;
    const known = this.along(field, { samples }, renderTick);
    const error = point.map((part, axis) => part - known.point[axis]);
    const size = Math.hypot(...error);
    // Mere rounding is lost in the next step.
    if (known.teleports !== teleports || size < motion.position.divisor * 2) return undefined;
    const step = Math.min(...samples.slice(lastAtOrBefore(samples, renderTick)).map((each) => stepOf(motion, each)));
    const longest = LONGEST_FADE_MS / this.clock.tickMs;
    // One that has stopped may only be waiting for its player's inputs, so it gets time to walk on.
    if (step === 0) return { error, from: renderTick + longest / 2, ticks: longest };
    return { error, from: renderTick, ticks: Math.min(Math.max(2, (2 * size) / step), longest) };
  }

  /** Between the positions at two whole ticks, each on the segment that held then. */
  private along(field: FieldLayout, { samples, fade }: History, renderTick: number): Drawn {
    const motion = field.motion as MotionLayout;
    const time = Math.min(renderTick, this.replica.newestTick(field.section) + EXTRAPOLATION_MS / this.clock.tickMs);
    const tick = Math.floor(time);
    const teleportsBy = (each: number): number => samples[lastAtOrBefore(samples, each)].numbers[teleportsAt(motion)];
    const teleports = teleportsBy(tick);
    const [start, end] = [tick, tick + 1].map((each) => pointAt(motion, samples, each));
    const share = teleports === teleportsBy(tick + 1) ? time - tick : 0;
    const unfaded = fade ? Math.max(0, Math.min(1, 1 - (renderTick - fade.from) / fade.ticks)) : 0;
    const point = start.map((part, axis) => part + (end[axis] - part) * share + (fade?.error[axis] ?? 0) * unfaded);
    return { renderTick, point, teleports };
  }

  private record(row: Row, field: FieldLayout, tick: number): void {
    const samples = this.histories.get(row)?.get(field)?.samples;
    if (!samples || row.hides(field.section)) return;
    const sample = this.sample(row, field, tick);
    while (samples.length > 0 && (samples.at(-1) as Sample).tick >= sample.tick) samples.pop();
    const last = samples.at(-1);
    // After a silence it was at rest until the tick before, unless the gap is short enough to be a loss.
    if (last && !field.motion && tick - last.tick > 1 + this.slack(field))
      samples.push({ tick: tick - 1, numbers: last.numbers });
    samples.push(sample);
    samples.splice(0, lastAtOrBefore(samples, this.clock.renderTick - LONGEST_FADE_MS / this.clock.tickMs));
  }

  /** The ticks that may be missing between two records of something that never stopped. */
  private slack({ section, writable }: FieldLayout): number {
    return section.unreliable || writable ? Math.max(0, Math.ceil((SETTLE_SECONDS * 1000) / this.clock.tickMs) - 2) : 0;
  }

  private sample(row: Row, field: FieldLayout, tick: number): Sample {
    const { motion } = field;
    if (!motion) return { tick, numbers: numbersFrom(field.codec, receivedValue(this.replica, row, field)) };
    const numbers = [...this.replica.numbers.subarray(row.at + field.at, row.at + field.at + motion.size)];
    return { tick: numbers[startTickAt(motion)], numbers };
  }
}
