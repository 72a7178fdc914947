import { loadValue, type Members } from '../../src/codec/codec.ts';
import { courseOf } from '../../src/codec/course.ts';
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
import { gameValue } from '../replica/values.ts';
import { Approach } from './approach.ts';
import { Path } from './path.ts';

export interface FlightHost {
  readonly replica: Replica;
  readonly timeline: Timeline;
  readonly clock: RoomClock;
  now(): number;
}

/** A confirmed spawn runs this much slower, easing in over so many milliseconds, until the render time has caught up. */
const SLOWING = 0.25;
const EASING_MS = 300;
/** One that the room still has so many ticks after `move` ended it was predicted wrongly, and is drawn again. */
const OUTLIVED_TICKS = 3;
/** What is left of a correction after this long at the render time is given up. */
const SETTLING_MS = 3000;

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
  private readonly glides = new Map<FieldLayout, Approach>();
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
      const value = values[name] === undefined ? defaultOf(definition) : values[name];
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
      const value = name && (typeof first[name] === 'bigint' ? Number(first[name]) : first[name]);
      if (field.kind === 'collection') {
        if (name) (this.row.objects[field.at] as Collection).$fill(value as Iterable<unknown>);
        return;
      }
      this.row.override(field, name ? codec.is.store(value, name, replica.context) : codec.is.initial);
      if (!name || this.row.hides(field.section)) return;
      if (courseOf(field).glides) this.glides.set(field, new Approach(field, name, value));
      else this.sources.set(field, name);
    });
  }

  /** Whether the timeline can draw the room's entity by itself from here on. */
  get isOver(): boolean {
    if (this.isHidden) return this.endedAge < Infinity;
    return (
      this.settledMs > SETTLING_MS || (this.settledMs > 0 && [...this.glides.values()].every((each) => each.hasArrived))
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
    if (this.isHidden) return;
    const glides = [...this.glides];
    this.path.restart(Object.fromEntries(glides.map(([field, { name }]) => [name, gameValue(replica, row, field)])));
    for (const [, glide] of glides) glide.rejoinPath(this.path, this.age);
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
    if (glide) return glide.value;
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
      const hasJoined = this.renderAge > 0 && [...this.glides.values()].every((each) => each.hasJoined);
      if (hasJoined && !row.alive && !timeline.viewOf(row).exists) this.isHidden = true;
      else if (!hasJoined && this.age >= Math.min(path.end, this.endedAge)) this.hide(row.leaving ?? 'deleted');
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
    const { replica, timeline, clock } = this.host;
    const { path, bornAt } = this;
    const now = this.host.now();
    const passed = now - this.updatedAt;
    const renderAge = timeline.time - bornAt >= 1 ? timeline.time - bornAt : -Infinity;
    // One frame reads many times.
    if (passed < 1 && renderAge === this.renderAge) return;
    const rendered = this.renderAge > 0 ? (renderAge - this.renderAge) * clock.tickMs : 0;
    const isTeleported = replica.teleportIn(this.row, bornAt + this.renderAge, bornAt + renderAge) !== undefined;
    const isLevel = this.settledMs > 0;
    this.updatedAt = now;
    this.renderAge = renderAge;
    if (this.isHidden) return;
    if (!Number.isNaN(bornAt)) this.slowedMs += passed;
    const pace = 1 - SLOWING * Math.min(1, this.slowedMs / EASING_MS);
    this.age = Math.max(renderAge, isLevel ? 0 : this.age + (passed * pace) / clock.tickMs);
    if (this.age === renderAge) this.settledMs += rendered;
    for (const [field, glide] of this.glides) {
      const real = renderAge > 0 ? timeline.sampled(this.row, field) : undefined;
      if (!glide.hasJoined) glide.followPath(path, this.age, passed, real, renderAge);
      else if (real !== undefined) glide.followRoom(real, rendered);
      if (real !== undefined) glide.noteReal(real, Math.max(rendered, clock.tickMs) / 1000, isTeleported);
    }
  }
}
