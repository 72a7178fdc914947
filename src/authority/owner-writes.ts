import { numbersFrom, valueFrom } from '../codec/blend.ts';
import { sameValue } from '../codec/codec.ts';
import { DeclarationError, ValueError } from '../codec/errors.ts';
import type { FieldValue, WriteRecord, WritesPacket } from '../protocol/client-packets.ts';
import type { FieldLayout } from '../protocol/layout.ts';
import { demandInCatalog } from '../shape/catalog.ts';
import type { FieldToken } from '../shape/shapes.ts';
import { ticksAfter } from '../wire/ticks.ts';
import type { Collection, Edit } from '../world/collections.ts';
import type { Column } from '../world/columns.ts';
import type { AnyHandle } from '../world/handle.ts';
import type { Unsubscribe } from '../world/listeners.ts';
import type { Table } from '../world/table.ts';
import type { Answers, Origin } from './answers.ts';
import { checkOwned, checkSchema, checkShown, deny, loadShown } from './checks.ts';
import { RateLimit } from './rate.ts';
import type { Realm } from './realm.ts';
import type { Holding, Session } from './session.ts';

/** Returns the value to store, or nothing to accept it as it is, or throws a `Refusal`. */
export type WriteCheck = (write: { player: AnyHandle; entity: AnyHandle; value: unknown }) => unknown;

/** Seconds of travel that an owner may save up, so that writes which arrive in a bunch are not held back. */
const SAVED_TRAVEL_SECONDS = 0.25;

interface Accepted {
  readonly field: FieldLayout;
  readonly column: Column;
  /** A game's value, or a collection's edits in stored form. */
  readonly value: unknown;
  /** It is not what the owner sent, so the owner must be told. */
  readonly altered: boolean;
}

export const columnOf = ({ plan }: Table, field: FieldLayout): Column => plan.sourceOf(plan.model.wire[field.index]);

/** What an owner's client writes: checked, applied whole for each entity, and corrected where it was wrong. */
export class OwnerWrites {
  private readonly realm: Realm;
  private readonly answers: Answers;
  private readonly checks = new Map<FieldToken, WriteCheck>();

  constructor(realm: Realm, answers: Answers) {
    this.realm = realm;
    this.answers = answers;
  }

  addCheck(token: FieldToken, check: WriteCheck): Unsubscribe {
    const where = `${token.shape.name}.${token.name}`;
    demandInCatalog(this.realm.game, token.shape);
    if (token.shape.options.propagates === 'serverAuthoritative' || !token.shape.delivery) {
      throw new DeclarationError('badOption', where, 'no client can write it, so there is nothing to check');
    }
    if (this.checks.has(token)) throw new Error(`${where} has a check already`);
    this.checks.set(token, check);
    return () => {
      if (this.checks.get(token) === check) this.checks.delete(token);
    };
  }

  /** A batch may hold one entity that has just changed hands, so each record stands or falls by itself. */
  receive(origin: Origin, packet: WritesPacket, unreliably: boolean): void {
    let refused = false;
    for (const record of packet.records) {
      if (origin.session.peer !== origin.peer) return;
      try {
        this.apply(origin, packet, record, unreliably);
      } catch (error) {
        if (!refused) this.answers.refuse({ ...origin, subject: record.archetype.name }, error);
        refused = true;
      }
    }
  }

  /** A connection counts its writes and creations from 1, and starts from the server's exact values. */
  connect(session: Session): void {
    for (const holding of session.owned.values()) holding?.sequences.splice(0);
    for (const slot of session.created.keys()) session.created.set(slot, 0);
    session.correctedAt = -1;
    this.correctAll(session);
  }

  /** Sends an owner all that it may write, for when some of its writes were dropped unread. */
  correctAll(session: Session): void {
    const { store } = this.realm;
    if (session.correctedAt === store.context.tick) return;
    session.correctedAt = store.context.tick;
    for (const slot of session.owned.keys()) store.tableAt(slot).claimAll(store.rowAt(slot));
  }

  /** A client's value as the game's, once it has passed the field's codecs and schema. */
  load(session: Session, table: Table, [field, stored]: FieldValue): unknown {
    const column = columnOf(table, field);
    const schema = column.member?.definition.schema;
    const loadOne = (value: unknown): unknown => {
      const loaded = loadShown(this.realm, session, field.codec, value);
      const given = column.kind === 'bigint' ? BigInt(loaded as number) : loaded;
      return this.demandFit(table, column, schema ? checkSchema(schema, given, column.where) : given);
    };
    if (field.kind !== 'collection') return loadOne(stored);
    return (stored as Edit[]).map((edit) => ('value' in edit ? { ...edit, value: loadOne(edit.value) } : edit));
  }

  /** Runs the room's check, if it has one. For a collection it is asked about each entry that is written. */
  consult(session: Session, entity: AnyHandle, column: Column, value: unknown): unknown {
    const check = this.checks.get(column.member?.token as FieldToken);
    const verdict = check?.({ player: session.player, entity, value });
    if (verdict === undefined) return value;
    entity.$table.checked(column, verdict);
    return verdict;
  }

  private apply(origin: Origin, packet: WritesPacket, record: WriteRecord, unreliably: boolean): void {
    const { realm } = this;
    const { session } = origin;
    const entity = checkShown(realm, session, record.entity);
    const table = entity.$table;
    if (table.plan.model.name !== record.archetype.name) deny('malformed', 'that entity is of another archetype');
    const slot = checkOwned(realm, session, entity, record.epoch);
    const row = realm.store.rowAt(slot);
    const holding = session.owned.get(slot) ?? { sequences: [], travel: undefined };
    session.owned.set(slot, holding);

    const current = record.values.filter(([field]) => {
      if (!field.writable || (unreliably && !field.description.unreliable)) return true;
      const serverWrote = table.ints[row * table.plan.ints + columnOf(table, field).claimAt];
      const last = holding.sequences[field.index];
      return (
        ticksAfter(packet.seenTick, serverWrote) >= 0 && (last === undefined || ticksAfter(packet.sequence, last) > 0)
      );
    });
    let accepted: Accepted[];
    try {
      accepted = current.map((value) => this.accept(session, entity, holding, value, unreliably));
    } catch (error) {
      if (entity.exists) for (const [field] of current) if (field.writable) table.claim(row, columnOf(table, field));
      throw error;
    }
    // The room's check may have deleted the entity or handed it on.
    if (session.owned.get(slot) !== holding) return;
    for (const write of accepted) {
      holding.sequences[write.field.index] = packet.sequence;
      this.store(origin, entity, holding, write);
    }
  }

  private accept(
    session: Session,
    entity: AnyHandle,
    holding: Holding,
    write: FieldValue,
    unreliably: boolean,
  ): Accepted {
    const [field, sent] = write;
    if (!field.writable) deny('notWritable', `${field.name} is not yours to write`);
    if (unreliably && !field.description.unreliable) deny('malformed', `${field.name} does not travel in datagrams`);
    const table = entity.$table;
    const column = columnOf(table, field);
    const loaded = this.load(session, table, write);
    if (field.kind === 'collection') {
      if (!(entity[column.name] as Collection).$fits(loaded as Edit[]))
        deny('invalid', `those edits do not fit ${field.name}`);
      const edits = (loaded as Edit[]).map((edit) =>
        'value' in edit
          ? { ...edit, value: table.checked(column, this.consult(session, entity, column, edit.value)) }
          : edit,
      );
      return { field, column, value: edits, altered: !sameValue(edits, sent) };
    }
    holding.travel ??= this.travelLimit(field);
    const value = this.consult(session, entity, column, loaded);
    const stored = column.kind === 'bigint' ? Number(value) : table.checked(column, value);
    return { field, column, value, altered: !sameValue(stored, sent) };
  }

  private store(
    origin: Origin,
    entity: AnyHandle,
    holding: Holding,
    { field, column, value, altered }: Accepted,
  ): void {
    const { store } = this.realm;
    const held = field.description.teleport === undefined ? value : this.holdToSpeed(entity, holding, column, value);
    store.writingForOwner = !altered && held === value;
    try {
      if (field.kind === 'collection')
        for (const edit of value as Edit[]) (entity[column.name] as Collection).$edit(edit);
      else entity[column.name] = held;
    } finally {
      store.writingForOwner = false;
    }
    if (held === value) return;
    // Corrected rather than refused: an honest client on a bad link gets here too.
    const { sessionId } = origin.session;
    this.realm.stats.refused({ tick: store.context.tick, sessionId, code: 'tooFast', subject: column.where });
  }

  private travelLimit({ description: { teleport } }: FieldLayout): RateLimit | undefined {
    if (teleport === undefined) return undefined;
    const { layout, now } = this.realm;
    const rounding = (layout.position?.divisor as number) * 2;
    return new RateLimit(teleport, teleport * (SAVED_TRAVEL_SECONDS + 1 / layout.parameters.tickRate) + rounding, now);
  }

  private holdToSpeed(
    entity: AnyHandle,
    holding: Holding,
    { name, codecs: [codec] }: Column,
    wanted: unknown,
  ): unknown {
    const travel = holding.travel as RateLimit;
    const [from, to] = [entity[name], wanted].map((point) => numbersFrom(codec, point));
    const distance = Math.hypot(...to.map((part, i) => part - from[i]));
    const allowed = Math.min(distance, travel.available(this.realm.now));
    // A position that the server made NaN or infinite is no place to measure from.
    if (!Number.isFinite(distance)) return wanted;
    travel.spend(allowed);
    return allowed === distance
      ? wanted
      : valueFrom(
          codec,
          from.map((part, i) => part + ((to[i] - part) * allowed) / distance),
        );
  }

  private demandFit(table: Table, column: Column, value: unknown): unknown {
    try {
      table.checked(column, value);
      return value;
    } catch (error) {
      throw error instanceof ValueError ? deny('invalid', error.message) : error;
    }
  }
}
