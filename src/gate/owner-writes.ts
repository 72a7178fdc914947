import { type Codec, sameValue } from '../codec/codec.ts';
import { holdsEntities, renamed } from '../codec/references.ts';
import type { FieldValue, WriteRecord, WritesPacket } from '../protocol/client-packets.ts';
import type { FieldLayout } from '../protocol/layout.ts';
import type { Connection } from '../room/connection.ts';
import type { RoomModel } from '../room/model.ts';
import type { Session } from '../room/session.ts';
import { PROVISIONAL_SLOT, slotOf } from '../wire/net-id.ts';
import { ticksAfter } from '../wire/ticks.ts';
import type { Collection, Edit } from '../world/collections.ts';
import type { Column } from '../world/columns.ts';
import type { AnyHandle } from '../world/handle.ts';
import type { Answers, Origin } from './answers.ts';
import { BatchRefusals } from './batch-refusals.ts';
import type { Corrections } from './corrections.ts';
import { Denial, deny } from './denial.ts';
import type { EntityChecks } from './entity-checks.ts';
import { type EntryWrite, judgeEdits } from './entry-checks.ts';
import type { Rates } from './rates.ts';
import { SpeedLimit } from './speed-limit.ts';
import { type InboundStream, SKIPPED, type Streams } from './streams.ts';
import { columnOf, type WriteChecks } from './write-checks.ts';

const TOO_FAST = new Denial('tooFast', 'it moved faster than its teleport speed');

/** Of a field that moves all the time only the latest value matters, so nothing that follows rests on one write. */
const mustArrive = ([{ description }]: FieldValue): boolean =>
  !description.unreliable && description.teleport === undefined;

interface Accepted {
  readonly field: FieldLayout;
  readonly column: Column;
  /** A game's value, or a collection's edits in stored form. */
  readonly value: unknown;
  /** It is not what the owner sent, so the owner must be told. */
  readonly altered: boolean;
}

interface LastWrite {
  readonly sequence: number;
  readonly connection: Connection;
}

/** A client's writes to one entity in one epoch. */
interface Holding {
  readonly epoch: number;
  /** By field. */
  readonly last: LastWrite[];
}

type Parts = Pick<RoomModel, 'store' | 'layout' | 'limits' | 'time' | 'ownership' | 'pastOwners'> & {
  readonly rates: Rates;
  readonly answers: Answers;
  readonly entityChecks: EntityChecks;
  readonly writeChecks: WriteChecks;
  readonly corrections: Corrections;
  readonly streams: Streams;
};

/** What an owner's client writes: checked, applied whole for each entity, and corrected where it was wrong. */
export class OwnerWrites {
  private readonly parts: Parts;
  private readonly speedLimit: SpeedLimit;
  private readonly holdings = new WeakMap<InboundStream, WeakMap<AnyHandle, Holding>>();

  constructor(parts: Parts) {
    this.parts = parts;
    this.speedLimit = new SpeedLimit(parts);
  }

  /**
   * A batch may hold one entity that has just changed hands, so each record stands or falls by itself. A datagram
   * has no `stream`.
   */
  receive(origin: Origin, packet: WritesPacket, stream: InboundStream | undefined): void {
    const { answers, entityChecks, pastOwners } = this.parts;
    const { connection } = origin;
    const { session } = connection;
    const refusals = new BatchRefusals(answers, origin);
    let failed = false;
    for (const record of packet.records) {
      if (!connection.isOpen) return;
      const subject = record.archetype.name;
      const held = entityChecks.held(connection, record.entity, record.epoch);
      try {
        if (!(held instanceof Denial)) {
          this.apply(connection, packet, record, held, stream);
          continue;
        }
        if (!pastOwners.held(session, record.entity, record.epoch)) refusals.forged(subject, held);
        // It crossed a transfer or a deletion, which is news only if the rest of a replay is skipped for it.
        else if (stream?.isReplaying && record.values.some(mustArrive))
          refusals.blameless(subject, stream.skipsWrites ? SKIPPED : held);
        else answers.count(session, subject, held);
      } catch (error) {
        if (error instanceof Denial && error.code === 'overwritten') stream?.stall();
        refusals.refused(subject, error);
      }
      failed ||= record.values.some(mustArrive);
    }
    if (failed) stream?.breakReplay();
  }

  private lastWritesTo(connection: Connection, entity: AnyHandle, epoch: number): LastWrite[] {
    const stream = this.parts.streams.of(connection) as InboundStream;
    let holdings = this.holdings.get(stream);
    if (!holdings) this.holdings.set(stream, (holdings = new WeakMap()));
    let holding = holdings.get(entity);
    if (holding?.epoch !== epoch) holdings.set(entity, (holding = { epoch, last: [] }));
    return holding.last;
  }

  private apply(
    connection: Connection,
    packet: WritesPacket,
    record: WriteRecord,
    entity: AnyHandle,
    stream: InboundStream | undefined,
  ): void {
    const { store, corrections } = this.parts;
    const { session } = connection;
    const table = store.tableOf(entity);
    if (table.plan.model.name !== record.archetype.name) deny('malformed', 'that entity is of another archetype');
    const slot = slotOf(entity.netId);
    const last = this.lastWritesTo(connection, entity, record.epoch);
    // The room's checks may delete the entity, hand it on, or write to it.
    const isHeld = (): boolean => entity.exists && store.epochAt(slot) === record.epoch;
    // A connection may number its writes afresh, but a replayed one must not undo a datagram that overtook it.
    const isNewer = (than: LastWrite | undefined): boolean =>
      !than ||
      ticksAfter(packet.sequence, than.sequence) > 0 ||
      (than.connection !== connection && !stream?.isReplaying);
    const isCurrent = (field: FieldLayout): boolean =>
      corrections.isKnown(session, entity, columnOf(table, field), packet.seenTick) && isNewer(last[field.index]);

    const current = record.values.filter(([field]) => field.writable && isCurrent(field));
    const overwritten = stream && this.judgeReplayed(session, entity, packet, record, stream);
    const accepted: Accepted[] = [];
    try {
      for (const [{ name, writable, description }] of record.values) {
        if (!writable) deny('notWritable', `${name} is not yours to write`);
        if (!stream && !description.unreliable) deny('malformed', `${name} does not travel in datagrams`);
      }
      for (const value of current) if (isHeld()) accepted.push(this.accept(connection, entity, value));
    } catch (error) {
      if (isHeld()) for (const [field] of current) corrections.correct(session, entity, columnOf(table, field));
      throw error;
    }
    if (!isHeld()) return;
    for (const write of accepted.filter(({ field }) => isCurrent(field))) {
      last[write.field.index] = { sequence: packet.sequence, connection };
      this.store(entity, write);
      if (write.altered) corrections.correct(session, entity, write.column);
    }
    if (overwritten) deny('overwritten', `the server has set ${overwritten.name} meanwhile`);
  }

  /**
   * A client passes over the resumed view's value for each field that it has yet to replay, so it is sent again those
   * whose writes are dropped. Returns one of them that had to arrive. Throws if the whole record is skipped.
   */
  private judgeReplayed(
    session: Session,
    entity: AnyHandle,
    { seenTick }: WritesPacket,
    { values }: WriteRecord,
    stream: InboundStream,
  ): FieldLayout | undefined {
    const { store, time, corrections } = this.parts;
    const { isReplaying, skipsWrites } = stream;
    if (!isReplaying && !stream.isInWake(seenTick)) return undefined;
    const column = ([field]: FieldValue): Column => columnOf(store.tableOf(entity), field);
    const dropped = values.filter(
      (write) => write[0].writable && (skipsWrites || !corrections.isKnown(session, entity, column(write), seenTick)),
    );
    for (const write of isReplaying ? dropped : []) {
      corrections.correct(session, entity, column(write));
      stream.noteCorrection(time.tick);
    }
    if (skipsWrites) throw SKIPPED;
    return dropped.find(mustArrive)?.[0];
  }

  /** A stored value as its sender will hold it, once the entities that it created are confirmed. */
  private confirmed(connection: Connection, entity: AnyHandle, column: Column, codec: Codec, stored: unknown): unknown {
    const { entityChecks, corrections } = this.parts;
    if (!holdsEntities(codec)) return stored;
    return renamed(codec, stored, (netId) => {
      if (slotOf(netId) !== PROVISIONAL_SLOT) return netId;
      const named = entityChecks.shown(connection, netId);
      corrections.noteProvisional(connection.session, entity, column, named);
      return named.netId;
    });
  }

  private accept(connection: Connection, entity: AnyHandle, write: FieldValue): Accepted {
    const { store, writeChecks, answers } = this.parts;
    const { session } = connection;
    const [field, given] = write;
    const table = store.tableOf(entity);
    const column = columnOf(table, field);
    const loaded = writeChecks.load(connection, table, write);
    const confirmed = (stored: unknown): unknown => this.confirmed(connection, entity, column, field.codec, stored);
    const sent =
      field.kind === 'collection'
        ? (given as Edit[]).map((edit) => ('value' in edit ? { ...edit, value: confirmed(edit.value) } : edit))
        : confirmed(given);
    const judge = (asked: EntryWrite): unknown =>
      writeChecks.consult(column, { player: session.player, entity, creating: false, ...asked });
    if (field.kind === 'collection') {
      const collection = entity[column.name] as Collection;
      if (!collection.$fits(loaded as Edit[])) deny('invalid', `those edits do not fit ${field.name}`);
      const stored = (value: unknown): unknown => table.checked(column, value);
      const edits = writeChecks.has(column)
        ? judgeEdits(
            {
              collection,
              empty: () => table.newCollection(entity.$row, column, []),
              codec: field.codec,
              isList: !field.keyCodec,
              context: store.context.with({ onClamp: undefined }),
              ask: (asked) => (asked.removing ? judge(asked) : stored(judge(asked))),
            },
            sent as Edit[],
            loaded as Edit[],
          )
        : (loaded as Edit[]).map((edit) => ('value' in edit ? { ...edit, value: stored(edit.value) } : edit));
      return { field, column, value: edits, altered: !sameValue(edits, sent) };
    }
    // The speed comes first, so that the room's check sees the very position that would be stored.
    const { teleport } = field.description;
    const held = teleport === undefined ? loaded : this.speedLimit.hold(session, entity, column, teleport, loaded);
    // Corrected rather than refused: an honest client on a bad link gets here too.
    if (held !== loaded) answers.count(session, column.where, TOO_FAST);
    const value = judge({ key: undefined, value: held, removing: false });
    const stored = column.kind === 'bigint' ? Number(value) : table.checked(column, value);
    return { field, column, value, altered: !sameValue(stored, sent) };
  }

  private store(entity: AnyHandle, { column, value }: Accepted): void {
    this.parts.store.writeForOwner(() => {
      if (column.kind !== 'collection') entity[column.name] = value;
      else for (const edit of value as Edit[]) (entity[column.name] as Collection).$edit(edit);
    });
  }
}
