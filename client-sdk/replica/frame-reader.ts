import { type CodecContext, readValue } from '../../src/codec/codec.ts';
import { Entry } from '../../src/protocol/datagrams.ts';
import type { ArchetypeLayout, MessageLayout } from '../../src/protocol/layout.ts';
import {
  type Place,
  readClock,
  readPlace,
  readRefused,
  readRefusedCall,
  readReplyHead,
  readTextKey,
} from '../../src/protocol/notes.ts';
import { Holder, LONG_SLOT, NEAR_SLOT, NOTE, Note, Op, RUN, SHORT_SLOT } from '../../src/protocol/records.ts';
import type { Refusal } from '../../src/protocol/refusal.ts';
import { WireError } from '../../src/wire/errors.ts';
import { LAST_GENERATION, PROVISIONAL_SLOT, readNetId } from '../../src/wire/net-id.ts';
import { ByteReader } from '../../src/wire/reader.ts';
import { widenTick } from '../../src/wire/ticks.ts';
import type { Copy } from './copy.ts';
import type { Replica } from './replica.ts';
import { SectionReader } from './section-reader.ts';
import { Transaction } from './transaction.ts';

/** Where a frame's mail goes. Payloads are in stored form. */
export interface Mailbox {
  event(message: MessageLayout, payload: unknown, tick: number): void;
  reply(call: number, payload: unknown): void;
  refusedCall(call: number, refusal: Refusal): void;
  refused(subject: string, refusal: Refusal): void;
  inputAck(message: MessageLayout, applied: number, state: unknown, tick: number): void;
  synced(): void;
  // These two come before the frame's state is put in place, and must run none of the game's code.
  place(place: Place): void;
  /** The room confirmed an entity that this client created. */
  adopted(copy: Copy): void;
}

/** Applies state frames and datagrams to a replica. A packet that does not decode throws and changes nothing. */
export class FrameReader {
  /** How many nominal ticks long a tick is now. */
  dilation = 1;
  /** This client's player. */
  playerId = 0;
  private readonly replica: Replica;
  private readonly mailbox: Mailbox;
  private readonly transaction: Transaction;
  private readonly sections: SectionReader;
  private readonly context: CodecContext;
  private readonly texts = new Map<number, string>();
  private frame = 0;
  /** The first frame of this connection. What has not entered since is no longer in view. */
  private firstFrame = 0;
  private sweptIn = -1;
  private nextDilation = 1;

  constructor(replica: Replica, mailbox: Mailbox) {
    this.replica = replica;
    this.mailbox = mailbox;
    this.context = { ...replica.context, readInterned: (reader, head) => this.textFor(readTextKey(reader, head)) };
    this.transaction = new Transaction(replica);
    this.sections = new SectionReader(replica, this.transaction, this.context);
  }

  beginConnection(playerId: number): void {
    this.playerId = playerId;
    this.firstFrame = this.frame + 1;
    this.texts.clear();
  }

  readFrame(bytes: Uint8Array): void {
    const { replica, context } = this;
    const reader = new ByteReader(bytes, 1);
    this.frame++;
    this.nextDilation = this.dilation;
    try {
      context.tick = replica.tick + ((reader.u8() - replica.tick) & 255);
      this.readRecords(reader);
    } catch (error) {
      this.transaction.rollBack();
      throw error;
    }
    this.dilation = this.nextDilation;
    replica.tick = replica.context.tick = context.tick;
    replica.latestTick = Math.max(replica.latestTick, context.tick);
    this.transaction.commit();
  }

  /** The reader is past the datagram's header. */
  readDatagram(reader: ByteReader, tickBits: number): number {
    const { replica, context } = this;
    const tick = widenTick(tickBits, replica.tick);
    context.tick = tick;
    try {
      this.readEntries(reader);
    } catch (error) {
      this.transaction.rollBack();
      throw error;
    }
    replica.latestTick = Math.max(replica.latestTick, tick);
    this.transaction.commit();
    return tick;
  }

  private readRecords(reader: ByteReader): void {
    const { length } = reader.bytes;
    let slot = 0;
    let mask = 0;
    while (reader.at < length) {
      const head = reader.u8();
      if ((head & 15) === RUN) {
        for (let count = head >> 4; count >= 0; count--) this.change(reader, ++slot, mask);
        continue;
      }
      if ((head & 1) === SHORT_SLOT) slot = (head >> 1) | (reader.u8() << 7);
      else if ((head & 3) === LONG_SLOT) slot = (head >> 2) | (reader.int(2) << 6);
      else if ((head & 7) === NEAR_SLOT) slot += (head >> 3) + 1;
      if ((head & 15) === NOTE) {
        this.readNote(reader, head >> 4);
        continue;
      }
      const code = reader.varUInt();
      mask = code & 1 ? 0 : code >>> 1;
      if (code & 1) this.readOp(reader, slot, code >>> 1);
      else this.change(reader, slot, mask);
    }
  }

  private change(reader: ByteReader, slot: number, mask: number): void {
    const copy = this.copyAt(slot);
    const section = (copy.kind.layout as ArchetypeLayout).sections[0];
    if (section === undefined || mask === 0) throw new WireError('a change is empty');
    this.sections.change(reader, copy, section, mask);
  }

  private readOp(reader: ByteReader, slot: number, op: number): void {
    if (op >= Op.enter) {
      this.enter(reader, slot, op - Op.enter);
    } else if (op === Op.leave || op === Op.delete) {
      // An entity may leave one cell's view and enter another's in one frame. Then it stays.
      const copy = this.replica.bySlot[slot];
      if (copy && copy.enteredIn !== this.frame)
        this.transaction.leaving.set(copy, op === Op.leave ? 'left' : 'deleted');
    } else if (op === Op.owner) {
      this.setOwner(this.copyAt(slot), readNetId(reader), false, 0);
    } else {
      const copy = this.copyAt(slot);
      const section = reader.pick((copy.kind.layout as ArchetypeLayout).sections);
      this.sections[op === Op.set ? 'set' : 'change'](reader, copy, section, reader.varUInt());
    }
  }

  private enter(reader: ByteReader, slot: number, code: number): void {
    const { replica, transaction } = this;
    const holder = code % 3;
    const kind = replica.kinds[(code - holder) / 3];
    const generation = reader.varUInt();
    if (!kind?.layout || slot === 0 || slot >= PROVISIONAL_SLOT || generation > LAST_GENERATION)
      throw new WireError('an entity is out of range');
    const mine = holder === Holder.viewer;
    const ownerId = mine ? this.playerId : holder === Holder.other ? readNetId(reader) : 0;
    const epoch = mine ? reader.varUInt() : 0;
    const created = mine ? replica.provisional.get(reader.varUInt()) : undefined;
    const before = replica.bySlot[slot];
    if (before?.enteredIn === this.frame && before.rosterPlace < 0) throw new WireError('an entity enters twice');
    const known = before?.generation === generation ? before : created;
    if (before && before !== known) transaction.leaving.set(before, 'deleted');
    const { sections } = kind.layout;

    if (known) {
      if (known.kind !== kind) throw new WireError('an entity has changed its archetype');
      this.confirm(known, slot, generation);
      this.setOwner(known, ownerId, mine, epoch, known !== before);
      for (const section of sections)
        if (mine || section.audience !== 'owner') this.sections.set(reader, known, section, section.mask);
      return;
    }
    const copy = replica.allocate(kind);
    transaction.entered.push(copy);
    replica.bySlot[slot] = copy;
    copy.slot = slot;
    copy.generation = generation;
    copy.ownerId = ownerId;
    copy.mine = mine;
    copy.epoch = epoch;
    copy.enteredIn = this.frame;
    for (let i = 0; i < sections.length; i++)
      if (mine || sections[i].audience !== 'owner') this.sections.fill(reader, copy, sections[i]);
  }

  /** Keeps a copy that has entered again, or that this client created and the room has now placed. */
  private confirm(copy: Copy, slot: number, generation: number): void {
    const { replica, transaction } = this;
    const { slot: oldSlot, generation: oldGeneration, enteredIn } = copy;
    transaction.leaving.delete(copy);
    transaction.undo.push(() => {
      Object.assign(copy, { slot: oldSlot, generation: oldGeneration, enteredIn });
      if (oldSlot !== PROVISIONAL_SLOT) return;
      replica.bySlot[slot] = undefined;
      replica.provisional.set(oldGeneration, copy);
    });
    Object.assign(copy, { slot, generation, enteredIn: this.frame });
    if (oldSlot !== PROVISIONAL_SLOT) return;
    replica.bySlot[slot] = copy;
    replica.provisional.delete(oldGeneration);
    transaction.preludes.push(() => this.mailbox.adopted(copy));
  }

  private setOwner(copy: Copy, ownerId: number, mine: boolean, epoch: number, quietly = false): void {
    const before = { ownerId: copy.ownerId, mine: copy.mine, epoch: copy.epoch };
    if (before.ownerId === ownerId && before.epoch === epoch) return;
    this.transaction.undo.push(() => Object.assign(copy, before));
    Object.assign(copy, { ownerId, mine, epoch });
    if (!quietly) this.transaction.transferred.push(copy);
  }

  private readNote(reader: ByteReader, note: number): void {
    const { mailbox, context } = this;
    const { mail } = this.transaction;
    if (note === Note.clock) {
      ({ tick: context.tick, dilation: this.nextDilation } = readClock(reader));
    } else if (note === Note.text) {
      this.texts.set(readTextKey(reader, reader.varUInt()), reader.text(Infinity));
    } else if (note === Note.forgetTexts) {
      this.texts.clear();
    } else if (note === Note.event) {
      this.readEvent(reader);
    } else if (note === Note.reply) {
      const { call, message } = readReplyHead(reader);
      const codec = this.replica.layout.messages[message]?.reply;
      if (message >= 0 && !codec) throw new WireError('a reply is not in the catalog');
      const payload = codec && readValue(reader, codec, context);
      mail.push(() => mailbox.reply(call, payload));
    } else if (note === Note.refusedCall) {
      const { call, refusal } = readRefusedCall(reader);
      mail.push(() => mailbox.refusedCall(call, refusal));
    } else if (note === Note.refused) {
      const { subject, refusal } = readRefused(reader);
      mail.push(() => mailbox.refused(subject, refusal));
    } else if (note === Note.place) {
      const place = readPlace(reader);
      this.transaction.preludes.push(() => mailbox.place(place));
    } else if (note === Note.synced) {
      this.dropUnconfirmed();
      mail.push(() => mailbox.synced());
    } else if (note === Note.loose) {
      this.readEntries(new ByteReader(reader.raw(reader.count(Infinity))));
    } else {
      throw new WireError('unknown kind of note');
    }
  }

  private readEntries(reader: ByteReader): void {
    const { replica, context } = this;
    const { tick } = context;
    while (reader.remaining > 0) {
      const entry = reader.varUInt();
      if (entry === Entry.event) {
        this.readEvent(reader);
      } else if (entry === Entry.inputAck) {
        const message = reader.pick(replica.layout.messages);
        const applied = reader.varUInt();
        const state = readValue(reader, message.reply, context);
        this.transaction.mail.push(() => this.mailbox.inputAck(message, applied, state, tick));
      } else {
        const section = replica.layout.looseSections[entry - Entry.record];
        if (!section) throw new WireError('a section is not in the catalog');
        const copy = replica.bySlot[reader.varUInt()];
        // A datagram may be early or late, and so be about another holder of the slot.
        const current = reader.varUInt() === copy?.generation && copy.kind.layout === section.archetype;
        const news = current && replica.numbers[copy.at + section.tickAt] < tick;
        this.sections.set(reader, news ? copy : undefined, section, section.mask);
      }
    }
  }

  private readEvent(reader: ByteReader): void {
    const message = reader.pick(this.replica.layout.messages);
    const payload = readValue(reader, message.fields, this.context);
    const { tick } = this.context;
    this.transaction.mail.push(() => this.mailbox.event(message, payload, tick));
  }

  private dropUnconfirmed(): void {
    const { leaving } = this.transaction;
    if (this.sweptIn === this.frame) return;
    this.sweptIn = this.frame;
    for (const { roster } of this.replica.kinds) {
      for (const handle of roster.entries) {
        const copy = handle?.$copy;
        if (copy && copy.enteredIn >= 0 && copy.enteredIn < this.firstFrame && !leaving.has(copy))
          leaving.set(copy, 'left');
      }
    }
  }

  private copyAt(slot: number): Copy {
    const copy = this.replica.bySlot[slot];
    if (copy === undefined) throw new WireError('a record is about an unknown entity');
    return copy;
  }

  private textFor(key: number): string {
    const text = this.texts.get(key);
    if (text === undefined) throw new WireError('a text is unknown');
    return text;
  }
}
