import { numbersFrom, valueFrom } from '../../src/codec/blend.ts';
import { type Codec, loadValue, type Members } from '../../src/codec/codec.ts';
import { applyChange, type Course, changeBetween, courseOf } from '../../src/codec/course.ts';
import { ValueError } from '../../src/codec/errors.ts';
import type { FieldLayout } from '../../src/protocol/layout.ts';
import { defaultOf } from '../../src/shape/defaults.ts';
import type { Made } from '../../src/shape/making.ts';
import type { ArchetypeModel } from '../../src/shape/model.ts';
import type { Collection } from '../../src/world/collections.ts';
import type { Timeline } from '../drawn/timeline.ts';
import type { RoomClock } from '../netcode/clock.ts';
import type { Replica } from '../replica/replica.ts';
import type { LeaveReason, Row, Table } from '../replica/row.ts';
import { Path } from './path.ts';

export interface FlightHost {
  readonly replica: Replica;
  readonly timeline: Timeline;
  readonly clock: RoomClock;
  now(): number;
}

/** A field that glides, and so must come to the room's value without a jump. */
interface Glide {
  readonly name: string;
  readonly codec: Codec;
  readonly course: Course;
  /** The predicted value, or once it has joined the timeline, the room's. It is drawn with `offset` on top. */
  base: number[];
  readonly offset: number[];
  hasJoined: boolean;
}

/** A confirmed spawn runs this much slower, easing in over so many milliseconds, until the render time has caught up. */
const SLOWING = 0.25;
const EASING_MS = 300;
/** A correction shrinks to 1/e in this time, and takes back no more than this share of the entity's own movement. */
const SMOOTHING_MS = 100;
const MOST_BRAKING = 0.5;
/** One that the room still has so many ticks after `move` ended it was predicted wrongly, and is drawn again. */
const OUTLIVED_TICKS = 3;
/** What is left of a correction after this long at the render time is given up. */
const SETTLING_MS = 3000;

const dot = (a: number[], b: number[]): number => a.reduce((sum, each, i) => sum + each * b[i], 0);
const zeros = (): number[] => [0, 0, 0, 0];

/**
 * One predicted spawn on screen. It starts a round trip and more ahead of the render time, at an age of its own. The
 * room's entity corrects it by how far that is from the predicted path at the same age, so the lead is no error. The
 * lead is then given up slowly, until the entity is drawn like any other.
 */
export class Flight {
  /** The one that only this client has, and then the room's. */
  row: Row;
  private readonly host: FlightHost;
  private readonly path: Path;
  private readonly sources = new Map<FieldLayout, string>();
  private readonly glides = new Map<FieldLayout, Glide>();
  private age = 0;
  private updatedAt: number;
  /** The tick at which the room's entity had age 0, the age at which it went, and its age as it was last drawn. */
  private bornAt = NaN;
  private endedAge = Infinity;
  private renderAge = -Infinity;
  private slowedMs = 0;
  private settledMs = 0;
  private isHidden = false;

  /** Throws for a value that the room would refuse. */
  constructor(host: FlightHost, table: Table, { values, move }: Made) {
    const { replica, clock } = host;
    const { members, wire } = table.model as ArchetypeModel;
    const first: Members = {};
    for (const { name, where, definition } of members) {
      const { codec, collection, bigint } = definition;
      const value = values[name] === undefined ? codec && defaultOf(definition) : values[name];
      const isPlain = codec && !collection && !bigint;
      first[name] = isPlain ? loadValue(codec, codec.is.store(value, where, replica.context), replica.entityOf) : value;
    }
    for (const name in values) if (!(name in first)) throw new ValueError(`${table.name} has no field "${name}"`);
    this.host = host;
    this.path = new Path(first, move, clock.tickMs / 1000, replica.report);
    this.updatedAt = host.now();
    this.row = replica.allocate(table);
    table.fields.forEach((field, i) => {
      const name = wire[i].description.derived ? undefined : wire[i].source?.name;
      const { codec } = field;
      const course = courseOf(field);
      const value = name && (typeof first[name] === 'bigint' ? Number(first[name]) : first[name]);
      if (field.kind === 'collection') {
        if (name) (this.row.objects[field.at] as Collection).$fill(value as Iterable<unknown>);
        return;
      }
      this.row.override(field, name ? codec.is.store(value, name, replica.context) : codec.is.initial);
      if (!name || this.row.hides(field.section)) return;
      if (course.glides)
        this.glides.set(field, {
          name,
          codec,
          course,
          base: numbersFrom(codec, value),
          offset: zeros(),
          hasJoined: false,
        });
      else this.sources.set(field, name);
    });
  }

  /** Whether the timeline can draw the room's entity by itself from here on. */
  get isOver(): boolean {
    if (this.isHidden) return this.endedAge < Infinity;
    return (
      this.settledMs > SETTLING_MS ||
      (this.settledMs > 0 && [...this.glides.values()].every(({ offset }) => dot(offset, offset) < 1e-8))
    );
  }

  /** `tick` is the one on which the room made it. */
  confirm(row: Row, tick: number): void {
    const { replica, timeline } = this.host;
    const shown = this.row;
    this.update();
    row.locals = shown.locals && { ...row.locals, ...shown.locals };
    if (this.isHidden) timeline.hide(row, 'deleted');
    else timeline.merge(shown, row);
    replica.release(shown);
    this.row = row;
    // The game's tick comes after the spawn, and has moved it once.
    this.bornAt = tick - 1;
  }

  /** The room has made no such entity for this client to see. */
  cancel(reason: LeaveReason): void {
    this.hide(reason);
    this.host.replica.release(this.row);
  }

  /** Undefined leaves a field to the row, or to the timeline. */
  read(field: FieldLayout): unknown {
    this.advance();
    const glide = this.glides.get(field);
    if (glide) return valueFrom(glide.codec, shownOf(glide));
    const name = this.sources.get(field);
    const value = name && this.path.stateAt(this.age)[name];
    const isAhead = name && this.age > this.renderAge && typeof value !== 'object';
    return isAhead && value !== this.path.stateAt(0)[name] ? value : undefined;
  }

  /** Once a frame. It may run the game's listeners. */
  update(): void {
    const { replica, timeline } = this.host;
    const { row, path } = this;
    if (!row.alive) this.endedAge = Math.min(this.endedAge, replica.tick - this.bornAt);
    this.advance();
    if (!this.isHidden) {
      if (this.age >= Math.min(path.end, this.endedAge)) this.hide(row.leaving ?? 'deleted');
    } else if (row.alive && this.renderAge > path.end + OUTLIVED_TICKS) {
      this.glides.clear();
      this.sources.clear();
      this.endedAge = 0;
      timeline.show(row);
    }
  }

  private hide(reason: LeaveReason): void {
    if (this.isHidden) return;
    this.isHidden = true;
    this.host.timeline.hide(this.row, reason);
  }

  private advance(): void {
    const { timeline, clock } = this.host;
    const { path } = this;
    const now = this.host.now();
    const passed = now - this.updatedAt;
    const renderAge = timeline.time - this.bornAt >= 1 ? timeline.time - this.bornAt : -Infinity;
    // One frame reads many times.
    if (passed < 1 && renderAge === this.renderAge) return;
    const rendered = this.renderAge > 0 ? (renderAge - this.renderAge) * clock.tickMs : 0;
    const isLevel = this.settledMs > 0;
    this.updatedAt = now;
    this.renderAge = renderAge;
    if (this.isHidden) return;
    if (!Number.isNaN(this.bornAt)) this.slowedMs += passed;
    const pace = 1 - SLOWING * Math.min(1, this.slowedMs / EASING_MS);
    this.age = Math.max(renderAge, isLevel ? 0 : this.age + (passed * pace) / clock.tickMs);
    if (this.age === renderAge) this.settledMs += rendered;
    for (const [field, glide] of this.glides) {
      const { name, codec, course } = glide;
      const real = renderAge > 0 ? numbersFrom(codec, timeline.sampled(this.row, field)) : undefined;
      if (real && glide.hasJoined) {
        follow(glide, real, zeros(), rendered);
        continue;
      }
      const [ahead, error] = [path.numbersAt(this.age, name, codec, course), zeros()];
      const level = real && path.numbersAt(renderAge, name, codec, course);
      const wrongBy = real && level ? changeBetween(course, level, 0, real, 0, error) : 0;
      follow(glide, ahead, error, passed);
      // With no lead left, or one that is smaller than the error, the room's value is the better guide.
      if (!real || !level || wrongBy < changeBetween(course, level, 0, ahead, 0, zeros())) continue;
      changeBetween(course, real, 0, shownOf(glide), 0, glide.offset);
      glide.base = real;
      glide.hasJoined = true;
    }
  }
}

/** Moves a field to its next base, and its offset towards `wanted`, but never so that it turns back. */
function follow(glide: Glide, base: number[], wanted: number[], passedMs: number): void {
  const { course, offset } = glide;
  const moved = zeros();
  changeBetween(course, glide.base, 0, base, 0, moved);
  const share = 1 - Math.exp(-passedMs / SMOOTHING_MS);
  const change = wanted.map((each, i) => (each - offset[i]) * share);
  const [braking, most] = [-dot(change, moved), MOST_BRAKING * dot(moved, moved)];
  for (let i = 0; i < 4; i++) offset[i] += change[i] * (braking > most ? most / braking : 1);
  glide.base = base;
}

function shownOf({ course, base, offset }: Glide): number[] {
  const shown: number[] = [];
  applyChange(course, base, 0, offset, 1, shown);
  return shown;
}
