import { blend, numbersFrom } from '../../src/codec/blend.ts';
import { SETTLE_SECONDS } from '../../src/protocol/datagrams.ts';
import type { FieldLayout } from '../../src/protocol/layout.ts';
import { type MotionLayout, positionAt, startTickAt, teleportsAt } from '../../src/protocol/segments.ts';
import type { Copy, Kind } from '../replica/copy.ts';
import { type ClientHandle, liveCopy } from '../replica/handle.ts';
import type { Replica } from '../replica/replica.ts';
import type { RoomClock } from './clock.ts';

/** A segment is followed this long past the last tick that was heard of, and then stands still. */
const EXTRAPOLATION_MS = 250;
const KEPT_SAMPLES = 64;

/** A field's numbers from a tick on. For motion they are a segment. */
interface Sample {
  readonly tick: number;
  readonly numbers: readonly number[];
}

/** Counts and flags jump; only what measures something glides. */
const glides = ({ lane, codec }: FieldLayout): boolean =>
  lane !== undefined && (lane.form !== 'integer' || codec.is.axes !== undefined);

function lastAtOrBefore(samples: readonly Sample[], tick: number): number {
  let index = samples.length - 1;
  while (index > 0 && samples[index].tick > tick) index--;
  return index;
}

/** Reads entities at the render time. A field's history starts when it is first read, so unread ones cost nothing. */
export class Smoothing {
  private readonly replica: Replica;
  private readonly clock: RoomClock;
  private readonly histories = new WeakMap<Copy, Map<FieldLayout, Sample[]>>();
  private readonly views = new WeakMap<Copy, object>();
  private readonly prototypes = new Map<Kind, object>();

  constructor(replica: Replica, clock: RoomClock) {
    this.replica = replica;
    this.clock = clock;
    replica.onReceive.add((copy, field, tick) => this.record(copy, field, tick));
  }

  /** An object that reads like the entity's handle, but with its numbers interpolated. */
  viewOf(entity: unknown): object {
    const copy = liveCopy(entity);
    let view = this.views.get(copy);
    if (!view)
      this.views.set(copy, (view = Object.create(this.prototypeFor(copy), { $copy: { value: copy } }) as object));
    return view;
  }

  private prototypeFor({ kind, handle }: Copy): object {
    const known = this.prototypes.get(kind);
    if (known) return known;
    const prototype = Object.create(Object.getPrototypeOf(handle));
    const read = (copy: Copy, field: FieldLayout): unknown => this.read(copy, field);
    for (const field of kind.layout?.fields.filter(glides) ?? []) {
      Object.defineProperty(prototype, field.name, {
        get(this: ClientHandle): unknown {
          return read(liveCopy(this), field);
        },
      });
    }
    kind.observed = true;
    this.prototypes.set(kind, prototype);
    return prototype;
  }

  private read(copy: Copy, field: FieldLayout): unknown {
    const { replica, clock } = this;
    const histories = this.histories.get(copy) ?? new Map<FieldLayout, Sample[]>();
    this.histories.set(copy, histories);
    // What this client writes itself is already where it should be drawn.
    const own = copy.overrides?.has(field) || (copy.mine ? field.writable : field.section.audience === 'owner');
    if (own) {
      histories.delete(field);
      return replica.read(copy, field);
    }
    const newest = field.section.unreliable ? replica.latestTick : replica.tick;
    const samples = histories.get(field) ?? [this.sample(copy, field, newest)];
    histories.set(field, samples);
    const time = clock.renderTick;
    if (field.motion) return this.along(field, samples, Math.min(time, newest + EXTRAPOLATION_MS / clock.tickMs));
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

  /** Between the positions at two whole ticks, each on the segment that held then. */
  private along(field: FieldLayout, samples: readonly Sample[], time: number): unknown {
    const motion = field.motion as MotionLayout;
    const tick = Math.floor(time);
    const [from, to] = [tick, tick + 1].map((each) => samples[lastAtOrBefore(samples, each)]);
    const positionOn = ({ numbers, tick: start }: Sample, at: number): number[] =>
      Array.from({ length: motion.axes }, (_, axis) => positionAt(motion, numbers, 0, axis, Math.max(at, start)));
    const teleported = from.numbers[teleportsAt(motion)] !== to.numbers[teleportsAt(motion)];
    return blend(field.codec, positionOn(from, tick), positionOn(to, tick + 1), teleported ? 0 : time - tick);
  }

  private record(copy: Copy, field: FieldLayout, tick: number): void {
    const histories = this.histories.get(copy);
    const samples = histories?.get(field);
    if (!samples) return;
    if (field.section.audience === 'owner' && !copy.mine) return;
    const sample = this.sample(copy, field, tick);
    while (samples.length > 0 && (samples.at(-1) as Sample).tick >= sample.tick) samples.pop();
    const last = samples.at(-1);
    // After a silence it was at rest until the tick before, unless the gap is short enough to be a loss.
    if (last && !field.motion && tick - last.tick > 1 + this.slack(field))
      samples.push({ tick: tick - 1, numbers: last.numbers });
    samples.push(sample);
    if (samples.length > KEPT_SAMPLES) samples.splice(0, samples.length - KEPT_SAMPLES);
  }

  /** The ticks that may be missing between two records of something that never stopped. */
  private slack({ section, writable }: FieldLayout): number {
    return section.unreliable || writable ? Math.ceil((SETTLE_SECONDS * 1000) / this.clock.tickMs) - 2 : 0;
  }

  private sample(copy: Copy, field: FieldLayout, tick: number): Sample {
    const { motion } = field;
    if (!motion) return { tick, numbers: numbersFrom(field.codec, this.replica.decode(copy, field)) };
    const numbers = [...this.replica.numbers.subarray(copy.at + field.at, copy.at + field.at + motion.size)];
    return { tick: numbers[startTickAt(motion)], numbers };
  }
}
