import type { CodecContext } from '../../src/codec/codec.ts';
import type { ArchetypeLayout } from '../../src/protocol/layout.ts';
import { readClock, readParent } from '../../src/protocol/notes.ts';
import { LONG_SLOT, NOTE, Note, Op, RUN, SHORT_SLOT } from '../../src/protocol/records.ts';
import { WireError } from '../../src/wire/errors.ts';
import { readNetId } from '../../src/wire/net-id.ts';
import { ByteReader } from '../../src/wire/reader.ts';
import { widenTick } from '../../src/wire/ticks.ts';
import type { OwnWrites } from './effects.ts';
import { EntityReader } from './entity-reader.ts';
import type { FrameSink } from './frame-sink.ts';
import { NoteReader } from './note-reader.ts';
import type { Replica } from './replica.ts';
import type { Row } from './row.ts';
import { SectionReader } from './section-reader.ts';
import { Texts } from './texts.ts';
import { Transaction } from './transaction.ts';

/** Cuts packets into records, and hands each to its reader. A packet that does not decode throws and changes nothing. */
export class FrameReader {
  /** How many nominal ticks long a tick is now. */
  dilation = 1;
  private readonly replica: Replica;
  private readonly reader = new ByteReader(new Uint8Array());
  private readonly transaction: Transaction;
  /** Its tick is that of the packet being read. */
  private readonly context: CodecContext & { tick: number };
  private readonly texts: Texts;
  private readonly sections: SectionReader;
  private readonly entities: EntityReader;
  private readonly notes: NoteReader;

  constructor(replica: Replica, sink: FrameSink, own: OwnWrites) {
    this.replica = replica;
    this.transaction = new Transaction(replica, own);
    this.texts = new Texts(this.transaction);
    this.context = { ...replica.context, readInterned: this.texts.read };
    this.sections = new SectionReader(replica, this.transaction, this.context);
    this.entities = new EntityReader(replica, this.transaction, this.sections);
    this.notes = new NoteReader(replica, this.transaction, this.sections, sink, this.context);
  }

  beginConnection(playerId: number): void {
    this.entities.beginConnection(playerId);
    this.texts.clear();
  }

  /** Most frames are a few changes, read by code that is not yet optimized: so this loop makes few calls. */
  readFrame(bytes: Uint8Array): void {
    const { replica, context, dilation, reader, sections } = this;
    const { length } = bytes;
    if (length < 2) throw new WireError('truncated');
    reader.bytes = bytes;
    reader.at = 2;
    context.tick = replica.tick + ((bytes[1] - replica.tick) & 255);
    this.entities.frame++;
    try {
      for (let slot = 0, mask = 0, run = 0; run > 0 || reader.at < length; ) {
        if (run > 0) {
          run--;
          slot++;
        } else {
          const head = bytes[reader.at++];
          if ((head & 15) === RUN) {
            run = (head >> 4) + 1;
            continue;
          }
          if ((head & 15) === NOTE) {
            this.readNote(reader, head >> 4);
            continue;
          }
          // A slot that is cut short leaves nothing for the read after it, which then throws.
          if ((head & 1) === SHORT_SLOT) slot = (head >> 1) | (bytes[reader.at++] << 7);
          else if ((head & 3) === LONG_SLOT) slot = (head >> 2) | (reader.int(2) << 6);
          else slot += (head >> 3) + 1;
          const code = reader.varUInt();
          mask = code & 1 ? 0 : code >>> 1;
          if (code & 1) {
            this.readOp(reader, slot, code >>> 1);
            continue;
          }
        }
        const row = replica.bySlot[slot];
        const section = row?.table.firstSection;
        if (section === undefined || mask === 0) throw new WireError('a change fits no entity');
        sections.change(reader, row as Row, section, mask);
      }
    } catch (error) {
      this.dilation = dilation;
      reader.endPack();
      this.transaction.rollBack();
      throw error;
    }
    replica.tick = context.tick;
    if (context.tick > replica.latestTick) replica.latestTick = context.tick;
    this.transaction.commit();
  }

  /** The reader is past the datagram's header. */
  readDatagram(reader: ByteReader, tickBits: number): number {
    const { replica, context } = this;
    const tick = widenTick(tickBits, replica.tick);
    context.tick = tick;
    try {
      this.notes.readEntries(reader);
    } catch (error) {
      this.transaction.rollBack();
      throw error;
    }
    if (tick > replica.latestTick) replica.latestTick = tick;
    this.transaction.commit();
    return tick;
  }

  private readOp(reader: ByteReader, slot: number, op: number): void {
    if (op >= Op.enter) {
      this.entities.enter(reader, slot, op - Op.enter);
    } else if (op === Op.leave || op === Op.delete) {
      this.entities.leave(slot, op === Op.leave ? 'left' : 'deleted');
    } else if (op === Op.owner) {
      this.entities.setShared(this.rowAt(slot), false);
      this.entities.setOwner(this.rowAt(slot), readNetId(reader), false, 0);
    } else {
      const row = this.rowAt(slot);
      const section = reader.pick((row.table.layout as ArchetypeLayout).sections);
      this.sections[op === Op.set ? 'set' : 'change'](reader, row, section, reader.varUInt());
    }
  }

  private readNote(reader: ByteReader, note: number): void {
    if (note === Note.synced) this.entities.dropAbsent();
    if (note === Note.clock) ({ tick: this.context.tick, dilation: this.dilation } = readClock(reader));
    else if (note === Note.text) this.texts.define(reader);
    else if (note === Note.forgetTexts) this.texts.forget();
    else if (note === Note.parent) this.readParent(reader);
    else if (note === Note.team) this.readTeam(reader);
    else if (note !== Note.ask) this.notes.read(reader, note);
  }

  private readParent(reader: ByteReader): void {
    const { slot, parentId } = readParent(reader);
    this.entities.setParent(this.rowAt(slot), parentId);
  }

  private readTeam(reader: ByteReader): void {
    const slot = reader.varUInt();
    if (slot === 0) this.entities.partFrom(readNetId(reader));
    else this.entities.share(reader, this.rowAt(slot));
  }

  private rowAt(slot: number): Row {
    const row = this.replica.bySlot[slot];
    if (row === undefined) throw new WireError('a record is about an unknown entity');
    return row;
  }
}
