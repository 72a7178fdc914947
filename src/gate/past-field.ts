import { numbersFrom, valueFrom } from '../codec/blend.ts';
import { type Codec, type EntityResolver, loadValue, readValue, writeValue } from '../codec/codec.ts';
import { between, type Course, changeBetween, courseOf, isJump } from '../codec/course.ts';
import { fromCode, type Lane, toCode, wrapCode } from '../codec/lane.ts';
import { unpackRotation } from '../codec/rotation.ts';
import { BUNCHED_TICKS, SETTLE_SECONDS } from '../protocol/datagrams.ts';
import type { FieldLayout } from '../protocol/layout.ts';
import { drawnPointAt, type MotionLayout, startTickAt, teleportsAt } from '../protocol/segments.ts';
import type { RoomModel } from '../room/model.ts';
import { ByteReader } from '../wire/reader.ts';
import { pastTick } from '../wire/ticks.ts';
import { ByteWriter } from '../wire/writer.ts';
import type { Column } from '../world/columns.ts';
import type { Table } from '../world/table.ts';
import { History } from './history.ts';

type Parts = Pick<RoomModel, 'store' | 'time'>;

const writer = new ByteWriter();

/** One field of one archetype at a past time. It replays what clients were sent, as they draw it. */
export class PastField {
  readonly history: History;
  readonly table: Table;
  readonly column: Column;
  /** Undefined for a field that is not sent, whose stored values stand in. */
  readonly sent: FieldLayout | undefined;
  private readonly parts: Parts;
  private readonly codec: Codec;
  private readonly course: Course;

  constructor(parts: Parts, table: Table, column: Column, sent: FieldLayout | undefined, depth: number) {
    const { plan } = table;
    const stored = {
      array: column.width > 0 ? 'numbers' : 'objects',
      at: column.at,
      count: column.width || 1,
    } as const;
    this.parts = parts;
    this.table = table;
    this.column = column;
    this.sent = sent;
    this.codec = sent?.codec ?? column.codecs[0];
    this.course = courseOf(sent ?? { codec: this.codec });
    this.history = new History(table, sent ? plan.baselineOf(plan.model.wire[sent.index]) : stored, depth);
  }

  /** `notice` is how many ticks before drawing one the client had its news. */
  read(row: number, time: number, notice: number, entityOf: EntityResolver): unknown {
    const { codec, course } = this;
    const tick = Math.floor(time);
    if (course.width === 0) return loadValue(codec, this.asReceived(this.history.at<unknown>(row, tick)[0]), entityOf);
    const motion = this.sent?.motion;
    const isBunched = course.glides && !motion && this.isMovedByOwner(row);
    const [from, to] = isBunched ? this.gapAround(row, tick) : [tick, tick + 1];
    const jumps = motion && this.teleports(motion, row, from) !== this.teleports(motion, row, to);
    const seconds = motion ? Infinity : (to - from + (isBunched ? BUNCHED_TICKS : 0)) * this.parts.time.seconds;
    // It cannot set off for a value before it has that.
    const leftAt = Math.max(from, to - notice);
    const value = this.numbersAt(row, from);
    between(course, value, 0, this.numbersAt(row, to), 0, jumps ? 0 : (time - leftAt) / (to - leftAt), seconds, value);
    return valueFrom(codec, value);
  }

  /** For a position: whether it has moved faster than its teleport speed since that tick, or is about to be sent so. */
  hasJumpedSince(row: number, tick: number): boolean {
    // An owner could dodge every shot by bunching its writes.
    if (this.isMovedByOwner(row)) return false;
    const { history, table, column, course } = this;
    const { motion, lane } = this.sent as FieldLayout;
    const last = history.changedAt(row);
    if (motion && this.teleports(motion, row, tick) !== this.teleports(motion, row, last)) return true;
    for (let each = tick; !motion && each < last; each++)
      if (this.isLeap(this.numbersAt(row, each), this.numbersAt(row, each + 1), 0)) return true;
    if (!table.isWritten(row, column)) return false;
    const start = row * table.plan.numbers + column.at;
    const written = [...table.numbers.subarray(start, start + course.width)];
    const toSend = written.map((part) => fromCode(lane as Lane, toCode(lane as Lane, part)));
    return this.isLeap(this.numbersAt(row, this.parts.time.tick - 1), toSend, motion?.tolerance ?? 0);
  }

  /** A client glides across a short gap between two of an owner's writes. After a longer one it sets off a tick before. */
  private gapAround(row: number, tick: number): [from: number, to: number] {
    const { history } = this;
    const isShort = (ticks: number): boolean => ticks * this.parts.time.seconds < SETTLE_SECONDS;
    let [from, to] = [tick, tick + 1];
    while (isShort(to - from) && !history.changesOn(row, from)) from--;
    while (isShort(to - from) && !history.changesOn(row, to)) to++;
    return isShort(to - from) ? [from, to] : [tick, tick + 1];
  }

  private isMovedByOwner(row: number): boolean {
    return this.sent?.writable === true && this.table.ownerAt(row) !== null;
  }

  private isLeap(from: number[], to: number[], error: number): boolean {
    const { course } = this;
    return isJump(course, changeBetween(course, from, 0, to, 0, to) - error, this.parts.time.seconds);
  }

  private teleports(motion: MotionLayout, row: number, tick: number): number {
    return this.history.at(row, tick)[teleportsAt(motion)];
  }

  private numbersAt(row: number, tick: number): number[] {
    const { sent, history } = this;
    if (sent?.motion) {
      const point = new Array<number>(this.course.width).fill(0);
      const [segment, next] = [tick, tick + 1].map((each) => this.segmentAt(sent.motion as MotionLayout, row, each));
      drawnPointAt(sent.motion, segment, 0, next, 0, tick, point);
      return point;
    }
    const codes = history.at(row, tick);
    const lane = sent?.lane;
    if (!lane || lane.form === 'float') return codes;
    if (this.course.rotates) return numbersFrom(this.codec, unpackRotation(codes[0]));
    return codes.map((code) => fromCode(lane, wrapCode(lane, code)));
  }

  /** As a client holds it, where a row has int32s. */
  private segmentAt(motion: MotionLayout, row: number, tick: number): number[] {
    const segment = this.history.at(row, tick);
    for (let i = 0; i < motion.starts; i++) segment[i] = wrapCode(motion.start, segment[i]);
    segment[startTickAt(motion)] = pastTick(segment[startTickAt(motion)], tick);
    return segment;
  }

  /** The numbers inside a value are rounded only as it is written. */
  private asReceived(stored: unknown): unknown {
    if (!this.sent || !this.codec.is.parts) return stored;
    const context = this.parts.store.context.with({ onClamp: undefined });
    writeValue(writer, this.codec, stored, context);
    return readValue(new ByteReader(writer.take()), this.codec, context);
  }
}
