import type { FieldValue, Request } from '../protocol/client-packets.ts';
import type { FieldLayout } from '../protocol/layout.ts';
import type { Connection } from '../room/connection.ts';
import type { RoomModel } from '../room/model.ts';
import type { Scope } from '../room/scope.ts';
import type { Session } from '../room/session.ts';
import type { Edit } from '../world/collections.ts';
import type { AnyHandle } from '../world/handle.ts';
import type { Table } from '../world/table.ts';
import { demandYes } from './checks.ts';
import type { Corrections } from './corrections.ts';
import { deny } from './denial.ts';
import { columnOf, type WriteChecks } from './write-checks.ts';

export type CreateRequestParts = Pick<
  RoomModel,
  'store' | 'scopes' | 'ownership' | 'entities' | 'creations' | 'holds'
> & {
  readonly writeChecks: WriteChecks;
  readonly corrections: Corrections;
};

type Entry = readonly [key: unknown, value: unknown];

/** A new entity's collection is sent whole: a clear, then its entries. */
function entriesOf(edits: readonly Edit[], max: number): Entry[] {
  const entries = edits.slice(1).flatMap((edit) => ('value' in edit ? [[edit.key, edit.value] as const] : []));
  const whole = edits[0]?.op === 'clear' && entries.length === edits.length - 1;
  return whole && entries.length <= max
    ? entries
    : deny('invalid', 'a new collection must be whole and within its size');
}

/** Makes the entities that clients ask for. */
export class CreateRequests {
  private readonly parts: CreateRequestParts;
  private readonly approve: (player: AnyHandle, entity: AnyHandle) => unknown;

  constructor(parts: CreateRequestParts, approve: CreateRequests['approve']) {
    this.parts = parts;
    this.approve = approve;
  }

  receive(connection: Connection, request: Extract<Request, { type: 'create' }>, call: number): void {
    const { store, scopes, ownership, entities, creations, holds, corrections } = this.parts;
    const { session } = connection;
    const table = store.tables.find(({ plan }) => plan.model.name === request.archetype.name) as Table;
    this.checkAllowance(session, table, call);
    const scope = this.scopeFor(session, request.cell);
    const given = request.values.map((value) => [value[0], this.firstValue(connection, table, value)] as const);

    // It starts with its defaults, so that a check which limits a step cannot be got round by creating.
    const slot = entities.create(table, {});
    const entity = store.handleAt(slot);
    try {
      demandYes(scope.exists);
      ownership.assign(slot, session);
      scopes.place(slot, scope);
      const values = given.map(([field, value]) => this.judged(session, entity, field, value));
      demandYes(entity.exists);
      store.refill(entity, Object.fromEntries(values));
      corrections.trustCreator(session, entity);
      demandYes(this.approve(session.player, entity));
    } catch (error) {
      if (entity.exists) entities.withdraw(slot);
      throw error;
    }
    if (!entity.exists) return;
    creations.add(session, slot, call);
    if (session.account !== null && holds.isSaved(slot)) creations.chargeAccount(slot, session.account);
    entities.announce(slot);
  }

  private checkAllowance(session: Session, table: Table, call: number): void {
    const { store, creations } = this.parts;
    const { name, clientCreates } = table.plan.model;
    if (clientCreates === 0) deny('denied', `clients may not create a ${name}`);
    if (creations.slotFor(session, call) !== undefined) deny('malformed', 'that number names another entity');
    const held = creations.chargedTo(session).filter((slot) => store.tableAt(slot) === table).length;
    if (held >= clientCreates) deny('createLimit', `${name} has clientCreates: ${clientCreates}`);
  }

  private scopeFor(session: Session, cellName: string): Scope {
    const { scopes } = this.parts;
    const area = scopes.areaOf(session);
    if (cellName === '') return area ?? scopes.world;
    const cell = area?.cell(cellName);
    return cell?.$sessions.has(session) ? cell : deny('denied', 'that cell is not active for you');
  }

  private firstValue(connection: Connection, table: Table, value: FieldValue): unknown {
    const [{ name, description }] = value;
    const { derived, propagates, collection } = description;
    if (derived || propagates === 'serverAuthoritative') deny('notWritable', `${name} is not yours to write`);
    const loaded = this.parts.writeChecks.load(connection, table, value);
    return collection ? entriesOf(loaded as Edit[], collection.max) : loaded;
  }

  /** A member's name, and the first value that the room's check leaves it. */
  private judged({ player }: Session, entity: AnyHandle, field: FieldLayout, value: unknown): [string, unknown] {
    const { store, writeChecks } = this.parts;
    const column = columnOf(store.tableOf(entity), field);
    const judge = (each: unknown, key?: unknown): unknown =>
      writeChecks.consult(column, { player, entity, value: each, key, creating: true, removing: false });
    if (field.kind !== 'collection') return [column.name, judge(value)];
    const entries = (value as Entry[]).map(([key, each], index) =>
      field.keyCodec ? [key, judge(each, key)] : judge(each, index),
    );
    return [column.name, entries];
  }
}
