import type { Request } from '../protocol/client-packets.ts';
import type { Edit } from '../world/collections.ts';
import type { AnyHandle } from '../world/handle.ts';
import type { Table } from '../world/table.ts';
import type { Origin } from './answers.ts';
import { checkOwned, checkRate, checkRole, checkShown, deny } from './checks.ts';
import { columnOf, type OwnerWrites } from './owner-writes.ts';
import type { Realm } from './realm.ts';
import type { Scope } from './scopes.ts';
import type { Session } from './session.ts';

/** The room's decisions. Only `true` says yes, so a forgotten `return` or an async hook grants nothing. */
export interface RequestHooks {
  onOwnershipRequest(player: AnyHandle, entity: AnyHandle): unknown;
  onMoveRequest(player: AnyHandle, scope: Scope | null, direction: 'enter' | 'leave'): unknown;
  onCreateRequest(player: AnyHandle, entity: AnyHandle): unknown;
}

function demandYes(answer: unknown): void {
  if (answer instanceof Promise) {
    answer.catch(() => {});
    throw new TypeError('A request hook must answer at once; for async decisions use an rpc');
  }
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
    const held = [...session.created.keys()].filter((slot) => store.tableAt(slot) === table).length;
    if (held >= clientCreates) deny('createLimit', `${name} has clientCreates: ${clientCreates}`);
    const scope = request.cell === '' ? (session.area ?? realm.scopes.world) : session.area?.cell(request.cell);
    if (!scope || (scope.kind === 'cell' && !session.cells.has(scope)))
      deny('denied', 'that cell is not active for you');

    const given = request.values.map((value) => {
      const [field] = value;
      const { derived, propagates } = field.description;
      if (derived || propagates === 'serverAuthoritative') deny('notWritable', `${field.name} is not yours to write`);
      const loaded = this.writes.load(session, table, value);
      const entries =
        field.kind === 'collection' ? entriesOf(loaded as Edit[], field.description.collection?.max ?? 0) : undefined;
      return { column: columnOf(table, field), keyed: field.keyCodec !== undefined, loaded, entries };
    });
    const valuesWith = (judge: (index: number, value: unknown) => unknown): object =>
      Object.fromEntries(
        given.map(({ column, keyed, loaded, entries }, i) => [
          column.name,
          entries
            ? entries.map(([key, value]) => (keyed ? [key, judge(i, value)] : judge(i, value)))
            : judge(i, loaded),
        ]),
      );

    const slot = realm.create(
      table,
      valuesWith((_, value) => value),
    );
    const entity = store.handleAt(slot);
    realm.ownership.assign(slot, session);
    realm.scopes.place(slot, scope);
    try {
      table.refill(
        store.rowAt(slot),
        valuesWith((i, value) => this.writes.consult(session, entity, given[i].column, value)),
      );
      demandYes(this.hooks.onCreateRequest(session.player, entity));
    } catch (error) {
      if (entity.exists) realm.discard(slot);
      throw error;
    }
    if (!entity.exists || session.left) return;
    session.created.set(slot, call);
    realm.creators.set(slot, session);
    realm.announce(slot);
  }
}

/** A new entity's collection is sent whole: a clear, then its entries. */
function entriesOf(edits: readonly Edit[], max: number): (readonly [unknown, unknown])[] {
  const entries = edits.slice(1).flatMap((edit) => ('value' in edit ? [[edit.key, edit.value] as const] : []));
  const whole = edits[0]?.op === 'clear' && entries.length === edits.length - 1;
  return whole && entries.length <= max
    ? entries
    : deny('invalid', 'a new collection must be whole and within its size');
}
