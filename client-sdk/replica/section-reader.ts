import { type CodecContext, readValue, sameValue } from '../../src/codec/codec.ts';
import { type Lane, readCode, wrapCode } from '../../src/codec/lane.ts';
import { readEdits } from '../../src/protocol/edits.ts';
import { COLLECTION, DIFFERENCE, LANE, type Part, SEGMENT, type Section } from '../../src/protocol/layout.ts';
import { readSegment, readSegmentChange } from '../../src/protocol/segment-records.ts';
import type { MotionLayout } from '../../src/protocol/segments.ts';
import { WireError } from '../../src/wire/errors.ts';
import type { ByteReader } from '../../src/wire/reader.ts';
import type { ReplicaCollection } from './collections.ts';
import type { Replica } from './replica.ts';
import type { Row } from './row.ts';
import type { Transaction } from './transaction.ts';

/** Decodes the bodies of records, by walking their section's parts. */
export class SectionReader {
  private readonly replica: Replica;
  private readonly transaction: Transaction;
  private readonly context: CodecContext;

  constructor(replica: Replica, transaction: Transaction, context: CodecContext) {
    this.replica = replica;
    this.transaction = transaction;
    this.context = context;
  }

  /** A change record, whose wide lanes and segments are relative to what the row holds. Calls are costly here. */
  change(reader: ByteReader, row: Row, section: Section, mask: number): void {
    const { transaction } = this;
    const { numbers } = this.replica;
    const { parts } = section;
    if ((mask & ~section.mask) !== 0 || section.unreliable) throw new WireError('a change does not fit its entity');
    let logged = transaction.undoCount;
    if (logged + section.archetype.numbers * 2 > transaction.undoNumbers.length)
      transaction.reserve(section.archetype.numbers);
    const { undoNumbers } = transaction;
    for (let i = 0; i < parts.length; i++) {
      const part = parts[i];
      if ((mask & part.bit) === 0) continue;
      const { kind } = part;
      if (kind > SEGMENT) {
        this.readOther(reader, row, part, true);
        continue;
      }
      const at = row.at + part.at;
      for (let place = at + part.size - 1; place >= at; place--) {
        undoNumbers[logged++] = place;
        undoNumbers[logged++] = numbers[place];
      }
      transaction.undoCount = logged;
      const lane = part.lane as Lane;
      if (kind === LANE && lane.bits === 8 && !lane.packed)
        numbers[at] = lane.low < 0 ? (reader.u8() << 24) >> 24 : reader.u8();
      else if (kind === LANE) numbers[at] = readCode(reader, lane);
      else if (kind === DIFFERENCE) numbers[at] = wrapCode(lane, numbers[at] + reader.varInt());
      else {
        const motion = part.field.motion as MotionLayout;
        if (motion.spins) readSegment(reader, motion, numbers, at, this.context.tick);
        else readSegmentChange(reader, motion, numbers, at, this.context.tick);
      }
    }
    if (parts[0].lane?.packed) reader.endPack();
    if (row.table.tracked || row.overrides !== null) {
      transaction.effects.received.push({ row, section, received: mask, changed: mask, tick: this.context.tick });
    }
  }

  /** All of a section, into a row that nothing has seen yet and so needs no log. */
  fill(reader: ByteReader, row: Row, section: Section): void {
    const { numbers } = this.replica;
    const { parts } = section;
    for (let i = 0; i < parts.length; i++) {
      const part = parts[i];
      if (part.kind > DIFFERENCE) this.readOther(reader, row, part, false);
      else numbers[row.at + part.at] = readCode(reader, part.lane as Lane);
    }
    reader.endPack();
    if (section.unreliable) numbers[row.at + section.tickAt] = this.context.tick;
  }

  /** Absolute values. They are read past if there is no row, or it holds newer ones. */
  set(reader: ByteReader, row: Row | undefined, section: Section, mask: number, wasHidden = false): void {
    const { transaction } = this;
    const { numbers } = this.replica;
    let { tick } = this.context;
    let changed = wasHidden ? mask : 0;
    if ((mask & ~section.mask) !== 0) throw new WireError('a record does not fit its entity');
    const tickAt = (row?.at ?? 0) + section.tickAt;
    if (!row || (section.unreliable && numbers[tickAt] > tick)) {
      this.skip(reader, section, mask);
      // The record is still the server's word on these fields, and so ends this client's own values for them.
      tick = numbers[tickAt];
    } else {
      changed |= this.replace(reader, row, section, mask);
      if (section.unreliable) {
        transaction.save(tickAt, 1);
        numbers[tickAt] = tick;
      }
    }
    if (row && (row.table.tracked || row.overrides !== null || row.mine))
      transaction.effects.received.push({ row, section, received: mask, changed, tick });
  }

  /** Returns the bits whose values differ from before. */
  private replace(reader: ByteReader, row: Row, { parts }: Section, mask: number): number {
    const { numbers } = this.replica;
    let changed = 0;
    for (const part of parts) {
      if ((mask & part.bit) === 0) continue;
      if (part.kind > DIFFERENCE) {
        if (this.readOther(reader, row, part, true)) changed |= part.bit;
        continue;
      }
      const code = readCode(reader, part.lane as Lane);
      if (Object.is(code, numbers[row.at + part.at])) continue;
      this.transaction.save(row.at + part.at, 1);
      numbers[row.at + part.at] = code;
      changed |= part.bit;
    }
    reader.endPack();
    return changed;
  }

  private skip(reader: ByteReader, section: Section, mask: number): void {
    for (const { bit, kind, lane, field } of section.parts) {
      if ((mask & bit) === 0) continue;
      if (kind > DIFFERENCE) reader.endPack();
      if (kind === SEGMENT) readSegment(reader, field.motion as MotionLayout, this.replica.numbers, 0, 0);
      else if (kind === COLLECTION) readEdits(reader, field, this.context);
      else if (kind > DIFFERENCE) readValue(reader, field.codec, this.context);
      else readCode(reader, lane as Lane);
    }
    reader.endPack();
  }

  /** A segment, a value or a collection. Returns whether it differs from what the row held. */
  private readOther(reader: ByteReader, row: Row, { kind, field, at }: Part, logged: boolean): boolean {
    const { transaction, context } = this;
    reader.endPack();
    if (kind === SEGMENT) {
      const motion = field.motion as MotionLayout;
      const { numbers } = this.replica;
      if (logged) transaction.save(row.at + at, motion.size);
      readSegment(reader, motion, numbers, row.at + at, context.tick);
      return logged && this.segmentDiffers(motion);
    }
    if (kind === COLLECTION) {
      const collection = row.objects[at] as ReplicaCollection;
      const edits = readEdits(reader, field, context);
      const pending = (transaction.effects.edits ??= new Map());
      // Only a whole collection can follow other edits, since it does not build on them.
      if ((pending.has(collection) && edits[0]?.op !== 'clear') || !collection.$fits(edits))
        throw new WireError(`edits do not fit ${field.name}`);
      pending.set(collection, edits);
      return true;
    }
    const { objects } = row;
    const before = objects[at];
    const value = readValue(reader, field.codec, context);
    if (logged && sameValue(value, before)) return false;
    if (logged) transaction.effects.undo.push(() => objects.fill(before, at, at + 1));
    objects[at] = value;
    return true;
  }

  /** Compares the segment that was just logged with the one that replaced it. At rest, the start tick says nothing. */
  private segmentDiffers({ size, starts }: MotionLayout): boolean {
    const { undoNumbers, undoCount } = this.transaction;
    let moves = false;
    for (let i = 0, logged = undoCount - size * 2; i < size; i++, logged += 2) {
      const now = this.replica.numbers[undoNumbers[logged]];
      if (now !== undoNumbers[logged + 1] && (moves || i !== size - 2)) return true;
      moves ||= i >= starts && now !== 0;
    }
    return false;
  }
}
