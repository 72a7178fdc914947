import type { FieldValue, Request } from '../protocol/client-packets.ts';
import type { FieldLayout } from '../protocol/layout.ts';
import type { Realm } from '../room/realm.ts';
import type { Scope } from '../room/scopes.ts';
import type { Session } from '../room/session.ts';
import type { Edit } from '../world/collections.ts';
import type { AnyHandle } from '../world/handle.ts';
import type { Table } from '../world/table.ts';
import type { Origin } from './answers.ts';
import { checkOwned, checkRate, checkRole, checkShown, demandAtOnce, deny } from './checks.ts';
import type { OwnerWrites } from './owner-writes.ts';
import { columnOf } from './write-checks.ts';

/** The room's decisions. Only `true` says yes, so a forgotten `return` or an async hook grants nothing. */
export interface RequestHooks {
  onOwnershipRequest(player: AnyHandle, entity: AnyHandle): unknown;
  onMoveRequest(player: AnyHandle, scope: Scope | null, direction: 'enter' | 'leave'): unknown;
  onCreateRequest(player: AnyHandle, entity: AnyHandle): unknown;
}

function demandYes(answer: unknown): void {
  demandAtOnce(answer, 'A request hook');
  if (answer !== true) deny('denied', 'the room said no');
}

/** What a client may ask of the engine itself: ownership, moves, and creating and deleting entities. */
export class Requests {
  private readonly realm: Realm;
  private readonly writes: OwnerWrites;
  private readonly hooks: RequestHooks;

  constructor(realm: Realm, writes: OwnerWrites, hooks: RequestHooks) {
    this.realm = realm;
    this.writes = writes;
    this.hooks = hooks;
  }

  receive({ session, call }: Origin, request: Request): void {
    checkRate(this.realm, session, 'requests');
    if ('name' in request) {
      this.move(session, request);
      return;
    }
    checkRole(session);
    if (request.type === 'create') this.create(session, request, call);
    else this.dispose(session, request);
  }

  private dispose(session: Session, request: Extract<Request, { entity: number }>): void {
    const { realm } = this;
    const entity = checkShown(realm, session, request.entity);
    const slot =
      request.type === 'own' ? realm.store.slotOf(entity) : checkOwned(realm, session, entity, request.epoch);
    if (realm.isFixture(slot)) deny('denied', `a ${entity.archetype.name} stays with its client`);
    if (request.type === 'release') {
      realm.ownership.transfer(slot, null);
    } else if (request.type === 'delete') {
      if (entity.$table.plan.model.clientCreates === 0)
        deny('denied', `clients may not delete a ${entity.archetype.name}`);
      realm.delete(slot);
    } else if (entity.owner !== session.player) {
      demandYes(this.hooks.onOwnershipRequest(session.player, entity));
      if (entity.exists && !session.left) realm.ownership.transfer(slot, session);
    }
  }

  private move(session: Session, { type, name }: Extract<Request, { name: string }>): void {
    const { scopes } = this.realm;
    const leavesArea = type === 'area' && name === '';
    const scope = leavesArea ? null : (type === 'area' ? scopes.world : session.area)?.cell(name);
    // The same answer as a refusal, so that names cannot be probed.
    if (scope === undefined) demandYes(false);
    demandYes(
      this.hooks.onMoveRequest(session.player, scope as Scope | null, type === 'deactivate' ? 'leave' : 'enter'),
    );
    if (session.left || scope?.exists === false) demandYes(false);
    if (type === 'area') scopes.movePlayer(session, scope as Scope | null);
    else scopes[type](session, scope as Scope);
  }

  private create(session: Session, request: Extract<Request, { type: 'create' }>, call: number): void {
    const { realm } = this;
    const { store } = realm;
    const table = store.tables.find(({ plan }) => plan.model.name === request.archetype.name) as Table;
    const { name, clientCreates } = table.plan.model;
    if (clientCreates === 0) deny('denied', `clients may not create a ${name}`);
    if (session.createdByNumber.has(call)) deny('malformed', 'that number names another entity');
    const held = [...session.created.keys()].filter((slot) => store.tableAt(slot) === table).length;
    if (held >= clientCreates) deny('createLimit', `${name} has clientCreates: ${clientCreates}`);
    const scope = request.cell === '' ? (session.area ?? realm.scopes.world) : session.area?.cell(request.cell);
    if (!scope || (scope.kind === 'cell' && !session.cells.has(scope)))
      deny('denied', 'that cell is not active for you');
    const given = request.values.map((value) => [value[0], this.firstValue(session, table, value)] as const);

    // It starts with its defaults, so that a check which limits a step cannot be got round by creating.
    const slot = realm.create(table, {});
    const entity = store.handleAt(slot);
    realm.ownership.assign(slot, session);
    realm.scopes.place(slot, scope);
    try {
      const values = given.map(([field, value]) => this.judged(session, entity, field, value));
      if (!entity.exists) deny('denied', 'the room said no');
      table.refill(store.rowAt(slot), Object.fromEntries(values));
      this.writes.trustCreator(session, entity);
      demandYes(this.hooks.onCreateRequest(session.player, entity));
    } catch (error) {
      if (entity.exists) realm.discard(slot);
      throw error;
    }
    if (!entity.exists) return;
    if (!session.left) {
      session.created.set(slot, call);
      session.createdByNumber.set(call, slot);
      realm.creators.set(slot, session);
    }
    realm.announce(slot);
  }

  private firstValue(session: Session, table: Table, value: FieldValue): unknown {
    const [{ name, description }] = value;
    const { derived, propagates, collection } = description;
    if (derived || propagates === 'serverAuthoritative') deny('notWritable', `${name} is not yours to write`);
    const loaded = this.writes.checks.load(session, table, value);
    return collection ? entriesOf(loaded as Edit[], collection.max) : loaded;
  }

  /** A member's name, and the first value that the room's check leaves it. */
  private judged(session: Session, entity: AnyHandle, field: FieldLayout, value: unknown): [string, unknown] {
    const column = columnOf(entity.$table, field);
    const judge = (each: unknown, key?: unknown): unknown =>
      this.writes.checks.consult(column, { player: session.player, entity, value: each, key, creating: true });
    if (field.kind !== 'collection') return [column.name, judge(value)];
    const entries = (value as Entry[]).map(([key, each], index) =>
      field.keyCodec ? [key, judge(each, key)] : judge(each, index),
    );
    return [column.name, entries];
  }
}

type Entry = readonly [key: unknown, value: unknown];

/** A new entity's collection is sent whole: a clear, then its entries. */
function entriesOf(edits: readonly Edit[], max: number): Entry[] {
  const entries = edits.slice(1).flatMap((edit) => ('value' in edit ? [[edit.key, edit.value] as const] : []));
  const whole = edits[0]?.op === 'clear' && entries.length === edits.length - 1;
  return whole && entries.length <= max
    ? entries
    : deny('invalid', 'a new collection must be whole and within its size');
}
