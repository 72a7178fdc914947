import { sameValue } from '../codec/codec.ts';
import type { FieldValue, WriteRecord, WritesPacket } from '../protocol/client-packets.ts';
import type { FieldLayout } from '../protocol/layout.ts';
import type { Realm } from '../room/realm.ts';
import type { Session } from '../room/session.ts';
import type { FieldToken } from '../shape/shapes.ts';
import { ticksAfter } from '../wire/ticks.ts';
import type { Collection, Edit } from '../world/collections.ts';
import type { Column } from '../world/columns.ts';
import type { AnyHandle } from '../world/handle.ts';
import type { Unsubscribe } from '../world/listeners.ts';
import type { Answers, Origin } from './answers.ts';
import { checkOwned, checkShown, Denial, deny } from './checks.ts';
import { Corrections } from './corrections.ts';
import { SpeedLimit } from './speed-limit.ts';
import { columnOf, type WriteCheck, WriteChecks } from './write-checks.ts';

const TOO_FAST = new Denial('tooFast', 'it moved faster than its teleport speed');

interface Accepted {
  readonly field: FieldLayout;
  readonly column: Column;
  /** A game's value, or a collection's edits in stored form. */
  readonly value: unknown;
  /** It is not what the owner sent, so the owner must be told. */
  readonly altered: boolean;
}

/** What an owner's client writes: checked, applied whole for each entity, and corrected where it was wrong. */
export class OwnerWrites {
  readonly checks: WriteChecks;
  private readonly realm: Realm;
  private readonly answers: Answers;
  private readonly corrections: Corrections;
  private readonly speedLimit: SpeedLimit;

  constructor(realm: Realm, answers: Answers) {
    this.realm = realm;
    this.answers = answers;
    this.checks = new WriteChecks(realm);
    this.corrections = new Corrections(realm);
    this.speedLimit = new SpeedLimit(realm);
  }

  addCheck(token: FieldToken, check: WriteCheck): Unsubscribe {
    return this.checks.add(token, check);
  }

  /** A batch may hold one entity that has just changed hands, so each record stands or falls by itself. */
  receive(origin: Origin, packet: WritesPacket, unreliably: boolean): void {
    let answered = false;
    for (const record of packet.records) {
      if (origin.session.peer !== origin.peer) return;
      try {
        this.apply(origin.session, packet, record, unreliably);
      } catch (error) {
        const subject = record.archetype.name;
        if (answered) this.answers.count(origin.session, subject, error);
        else this.answers.refuse({ ...origin, subject }, error);
        answered = true;
      }
    }
  }

  /** A connection counts its writes and creations from 1. */
  connect(session: Session): void {
    for (const holding of session.owned.values()) holding?.splice(0);
    for (const slot of session.created.keys()) session.created.set(slot, 0);
    session.createdByNumber.clear();
    this.corrections.connect(session);
  }

  beginTick(): void {
    this.corrections.sendWaiting();
  }

  /** Sends an owner all that it may write, for when some of its writes were dropped unread. */
  correctAll(session: Session): void {
    this.corrections.correctAll(session);
  }

  trustCreator(session: Session, entity: AnyHandle): void {
    if (entity.owner === session.player) this.corrections.trustCreator(session, entity);
  }

  private apply(session: Session, packet: WritesPacket, record: WriteRecord, unreliably: boolean): void {
    const { realm, corrections } = this;
    const entity = checkShown(realm, session, record.entity);
    const table = entity.$table;
    if (table.plan.model.name !== record.archetype.name) deny('malformed', 'that entity is of another archetype');
    const slot = checkOwned(realm, session, entity, record.epoch);
    const holding = session.owned.get(slot) ?? [];
    session.owned.set(slot, holding);
    // The room's checks may delete the entity, hand it on, or write to it.
    const isHeld = (): boolean => session.owned.get(slot) === holding;
    const isCurrent = (field: FieldLayout): boolean =>
      corrections.isKnown(session, entity, columnOf(table, field), packet.seenTick) &&
      (holding[field.index] === undefined || ticksAfter(packet.sequence, holding[field.index]) > 0);

    const current = record.values.filter(([field]) => field.writable && isCurrent(field));
    const accepted: Accepted[] = [];
    try {
      for (const [{ name, writable, description }] of record.values) {
        if (!writable) deny('notWritable', `${name} is not yours to write`);
        if (unreliably && !description.unreliable) deny('malformed', `${name} does not travel in datagrams`);
      }
      for (const value of current) if (isHeld()) accepted.push(this.accept(session, entity, value));
    } catch (error) {
      if (isHeld()) for (const [field] of current) corrections.correct(session, entity, columnOf(table, field));
      throw error;
    }
    if (!isHeld()) return;
    for (const write of accepted.filter(({ field }) => isCurrent(field))) {
      holding[write.field.index] = packet.sequence;
      this.store(entity, write);
      if (write.altered) corrections.correct(session, entity, write.column);
    }
  }

  private accept(session: Session, entity: AnyHandle, write: FieldValue): Accepted {
    const [field, sent] = write;
    const table = entity.$table;
    const column = columnOf(table, field);
    const loaded = this.checks.load(session, table, write);
    const judge = (value: unknown, key?: unknown): unknown =>
      this.checks.consult(column, { player: session.player, entity, value, key, creating: false });
    if (field.kind === 'collection') {
      if (!(entity[column.name] as Collection).$fits(loaded as Edit[]))
        deny('invalid', `those edits do not fit ${field.name}`);
      const edits = (loaded as Edit[]).map((edit) =>
        'value' in edit ? { ...edit, value: table.checked(column, judge(edit.value, edit.key)) } : edit,
      );
      return { field, column, value: edits, altered: !sameValue(edits, sent) };
    }
    // The speed comes first, so that the room's check sees the very position that would be stored.
    const { teleport } = field.description;
    const held = teleport === undefined ? loaded : this.speedLimit.hold(entity, column, teleport, loaded);
    // Corrected rather than refused: an honest client on a bad link gets here too.
    if (held !== loaded) this.answers.count(session, column.where, TOO_FAST);
    const value = judge(held);
    const stored = column.kind === 'bigint' ? Number(value) : table.checked(column, value);
    return { field, column, value, altered: !sameValue(stored, sent) };
  }

  private store(entity: AnyHandle, { column, value }: Accepted): void {
    const { store } = this.realm;
    store.writingForOwner = true;
    try {
      if (column.kind !== 'collection') entity[column.name] = value;
      else for (const edit of value as Edit[]) (entity[column.name] as Collection).$edit(edit);
    } finally {
      store.writingForOwner = false;
    }
  }
}
