import { type CodecContext, type Members, readValue } from '../../src/codec/codec.ts';
import { Entry } from '../../src/protocol/datagrams.ts';
import { readMessageOf } from '../../src/protocol/layout.ts';
import { MadeKind, readMade } from '../../src/protocol/made.ts';
import {
  readControl,
  readHalts,
  readPlace,
  readRefused,
  readRefusedCall,
  readReplyHead,
} from '../../src/protocol/notes.ts';
import { Note } from '../../src/protocol/records.ts';
import { readTeleport, teleportEntry } from '../../src/protocol/teleports.ts';
import { WireError } from '../../src/wire/errors.ts';
import { slotOf } from '../../src/wire/net-id.ts';
import { ByteReader } from '../../src/wire/reader.ts';
import type { FrameSink, InputAck } from './frame-sink.ts';
import type { Replica } from './replica.ts';
import type { Row } from './row.ts';
import type { SectionReader } from './section-reader.ts';
import type { Transaction } from './transaction.ts';

const KEPT_TELEPORTS = 64;
const MOST_EARLY = 1024;

/** Decodes the notes that are messages for a client, and the entries of its datagrams. */
export class NoteReader {
  private readonly replica: Replica;
  private readonly transaction: Transaction;
  private readonly sections: SectionReader;
  private readonly sink: FrameSink;
  private readonly context: CodecContext;
  /** The tick of each entity's last teleport that a note has told of, and of the last that an entry has. */
  private readonly told = new WeakMap<Row, number[]>();

  constructor(
    replica: Replica,
    transaction: Transaction,
    sections: SectionReader,
    sink: FrameSink,
    context: CodecContext,
  ) {
    this.replica = replica;
    this.transaction = transaction;
    this.sections = sections;
    this.sink = sink;
    this.context = context;
  }

  read(reader: ByteReader, note: number): void {
    const { sink } = this;
    if (note === Note.unreliable) {
      this.readEntries(new ByteReader(reader.raw(reader.count(Infinity))));
    } else if (note === Note.event) {
      this.readEvent(reader);
    } else if (note === Note.reply) {
      const { call, message } = readReplyHead(reader);
      const answered = this.replica.layout.messages[message];
      if (message >= 0 && answered?.description.kind !== 'rpc') throw new WireError('a reply is not in the catalog');
      const payload = answered && readValue(reader, answered.reply, this.context);
      this.post(() => sink.reply(call, payload));
    } else if (note === Note.refusedCall) {
      const { call, refusal } = readRefusedCall(reader);
      this.post(() => sink.refusedCall(call, refusal));
    } else if (note === Note.refused) {
      const { subject, refusal } = readRefused(reader);
      this.post(() => sink.refused(subject, refusal));
    } else if (note === Note.place) {
      const place = readPlace(reader);
      this.transaction.effects.updates.push(() => sink.place(place));
    } else if (note === Note.teleport) {
      this.readTeleport(reader, 0);
    } else if (note === Note.control) {
      const control = readControl(reader);
      this.transaction.effects.updates.push(() => (this.replica.control = control));
    } else if (note === Note.halt) {
      this.readHalts(reader);
    } else if (note === Note.synced) {
      this.post(() => sink.synced());
    } else {
      throw new WireError('unknown kind of note');
    }
  }

  readEntries(reader: ByteReader): void {
    const { replica, context } = this;
    const { tick } = context;
    while (reader.remaining > 0) {
      const start = reader.at;
      const entry = reader.varUInt();
      if (entry === Entry.event) {
        this.readEvent(reader);
      } else if (entry === Entry.inputAck) {
        const message = readMessageOf(reader, replica.layout, 'input');
        const term = reader.varUInt();
        const applied = reader.varUInt();
        const state = readValue(reader, message.reply, context) as Members;
        const bodies = message.bodies && (readValue(reader, message.bodies, context) as InputAck['bodies']);
        this.post(() => this.sink.inputAck(message, { term, applied, state, bodies, tick }));
      } else if (entry === teleportEntry(replica.layout)) {
        this.readTeleport(reader, 1);
      } else {
        const section = replica.layout.unreliableSections[entry - Entry.record];
        if (!section) throw new WireError('a section is not in the catalog');
        const row = replica.bySlot[reader.varUInt()];
        // A datagram may be early or late, and so be about another holder of the slot.
        const current = reader.varUInt() === row?.generation && row.table.layout === section.archetype;
        const isNewer = current && !row.hides(section) && replica.numbers[row.at + section.tickAt] < tick;
        this.sections.set(reader, isNewer ? row : undefined, section, section.mask);
        if (!current && replica.witness && tick > replica.tick) this.keepEarly(reader.bytes.slice(start, reader.at));
      }
    }
  }

  /** Where a teleport's own tick was lost or skipped, the jump is in the first values that come after it. */
  private readTeleport(reader: ByteReader, channel: number): void {
    const { bySlot, teleports } = this.replica;
    const now = this.context.tick;
    const { netId, tick } = readTeleport(reader, now);
    const row = bySlot[slotOf(netId)];
    if (row?.handle.netId !== netId) return;
    this.transaction.effects.updates.push(() => {
      // One that is only now entering has nowhere to jump from.
      const told = this.told.get(row) ?? (row.rosterPlace < 0 ? [tick, tick] : []);
      this.told.set(row, told);
      if (tick <= told[channel]) return;
      told[channel] = tick;
      const ticks = new Set(teleports.get(row)).add(tick).add(now);
      teleports.set(row, [...ticks].sort((a, b) => a - b).slice(-KEPT_TELEPORTS));
    });
  }

  private keepEarly(entry: Uint8Array): void {
    const { replica } = this;
    const { tick } = this.context;
    this.transaction.effects.updates.push(
      () => replica.early.length < MOST_EARLY && replica.early.push({ tick, entry }),
    );
  }

  private readHalts(reader: ByteReader): void {
    const { bySlot, witness } = this.replica;
    const { age, slots } = readHalts(reader);
    const tick = this.context.tick - age;
    if (witness)
      this.post(() => {
        for (const slot of slots) if (bySlot[slot]) witness.halted(bySlot[slot], tick);
      });
  }

  private readEvent(reader: ByteReader): void {
    const { sink, context } = this;
    const { layout } = this.replica;
    const { tick } = context;
    const named = reader.pick(layout.messages);
    const made = named.description.kind === 'event' ? undefined : readMade(reader, named.index);
    if (made && made.kind !== MadeKind.event) {
      this.post(() => sink.made(made, tick));
      return;
    }
    const message = made ? readMessageOf(reader, layout, 'event') : named;
    const payload = readValue(reader, message.fields, context);
    this.post(() => (made && sink.made(made, tick, message.name)) || sink.event(message, payload, tick));
  }

  private post(deliver: () => void): void {
    this.transaction.effects.messages.push(deliver);
  }
}
