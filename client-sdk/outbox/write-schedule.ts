import { holdsEntities } from '../../src/codec/references.ts';
import type { ClientPacket } from '../../src/protocol/client-packets.ts';
import type { FieldLayout } from '../../src/protocol/layout.ts';
import { PROVISIONAL_SLOT } from '../../src/wire/net-id.ts';
import type { Row, Table } from '../replica/row.ts';
import type { Outgoing } from './outgoing.ts';
import type { Pacer } from './pacer.ts';
import type { ReliableStream } from './stream.ts';
import type { Share, Writes } from './writes.ts';

/** More entities of one archetype with writes that wait are a crowd, which must not hold up a player's own few. */
const FEW = 16;
/** Seconds of the byte rate that wait in the stream, past which a message shares a crowd's writes, and then all. */
const CROWD_BACKLOG = 0.25;
const MOST_BACKLOG = 4;

const isReliable = (field: FieldLayout): boolean => !field.section.unreliable;
/** Edits, and references to entities that are being created, are right only in their own place in the stream. */
const keepsItsPlace = ({ kind, codec }: FieldLayout): boolean => kind === 'collection' || holdsEntities(codec);

/** The net id of the entity whose last values a message is about, or true if it is about all that may be left behind. */
function subjectOf(packet: ClientPacket): unknown {
  if (packet.kind === 'request')
    return packet.request.type === 'release' ? packet.request.entity : 'name' in packet.request;
  return 'epoch' in packet && packet.epoch !== 0 && packet.payload[packet.message.description.owns as string];
}

/**
 * Decides which writes go now, within the room's byte rate. The rest wait as fields, so only the newest value is sent.
 *
 * A message follows the reliable writes that were made before it. Were each to take its own copy of a crowd's, the
 * stream could fall behind without end. So while it is behind, those are put off until the first such message is due,
 * and their values then serve all the messages that wait.
 */
export class WriteSchedule {
  private readonly writes: Writes;
  private readonly stream: ReliableStream;
  private readonly pacer: Pacer;
  private readonly now: () => number;
  private readonly putOff = new Set<Table>();
  private owesUnreliable = false;

  constructor(writes: Writes, stream: ReliableStream, pacer: Pacer, now: () => number) {
    this.writes = writes;
    this.stream = stream;
    this.pacer = pacer;
    this.now = now;
  }

  sendWhatFits(): void {
    this.flush(false, this.writes.countByTable(), () => false);
  }

  /** Puts every write into the stream, whatever the rate. */
  sendAll(): void {
    this.stream.fillReserved();
    this.writes.flush(this.now(), true);
  }

  /** One record of a held field is enough to judge its later ones by, so a long resume does not copy it each frame. */
  sendNewlyHeld(): void {
    const rows = this.writes.takeNewlyHeld();
    if (rows.size === 0) return;
    this.stream.fillReserved();
    this.writes.flush(this.now(), true, { shareOf: (row) => rows.has(row) });
  }

  /** For a message that is about to be pushed. */
  sendAheadOf(message: Outgoing): void {
    const { writes, stream, pacer, putOff } = this;
    if (writes.isIdle) return;
    const subject = subjectOf(message.packet);
    const counts = writes.countByTable();
    const behind = stream.backlog / pacer.limits.bytesPerSecond;
    for (const [table, count] of counts) if (behind > (count > FEW ? CROWD_BACKLOG : MOST_BACKLOG)) putOff.add(table);
    this.flush(!stream.isSending || subject !== false, counts, (row) => {
      const isSubject = subject === row.handle.netId;
      if (this.isPutOff(row)) return (field) => keepsItsPlace(field) || (isSubject && !isReliable(field));
      return subject === true || isSubject || isReliable;
    });
    if (putOff.size === 0) return;
    this.owesUnreliable ||= subject === true;
    stream.reserve(message, this.sendPutOff);
  }

  /** Unreliable fields get a turn too, though too short a one to keep the stream behind. */
  private readonly sendPutOff = (): void => {
    let turn = this.owesUnreliable ? Infinity : (this.pacer.limits.bytesPerSecond * CROWD_BACKLOG) / 2;
    this.writes.flush(this.now(), true, {
      shareOf: (row) => this.isPutOff(row) && ((field) => !keepsItsPlace(field) && (turn > 0 || isReliable(field))),
      spend: (_, charge) => (turn -= charge),
    });
    this.putOff.clear();
    this.owesUnreliable = false;
  };

  private isPutOff(row: Row): boolean {
    return this.putOff.has(row.table) && row.slot !== PROVISIONAL_SLOT;
  }

  /** `required` is what goes of an entity that does not fit. */
  private flush(settle: boolean, counts: ReadonlyMap<Table, number>, required: (row: Row) => Share): void {
    const { bytes, limits } = this.pacer;
    const now = this.now();
    const available = bytes.available(now);
    const { backlog, isSending } = this.stream;
    const isFew = (row: Row): boolean => (counts.get(row.table) as number) <= FEW;
    // The few may take half, whatever else waits. A crowd leaves some of the burst for them and for messages.
    let forFew = isSending ? Math.min(available / 2, limits.bytesPerSecond * MOST_BACKLOG - backlog) : Infinity;
    let forAll = isSending ? available - bytes.burst / 4 - backlog : 0;
    this.writes.flush(now, settle, {
      shareOf: (row) => (!this.isPutOff(row) && (forAll > 0 || (forFew > 0 && isFew(row)))) || required(row),
      spend(row, charge) {
        forAll -= charge;
        if (isFew(row)) forFew -= charge;
      },
    });
  }
}
