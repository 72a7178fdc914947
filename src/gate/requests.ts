import type { Request } from '../protocol/client-packets.ts';
import type { Connection } from '../room/connection.ts';
import type { RoomModel } from '../room/model.ts';
import type { Scope } from '../room/scope.ts';
import type { Session } from '../room/session.ts';
import type { AnyHandle } from '../world/handle.ts';
import type { Origin } from './answers.ts';
import { checkRole, demandAtOnce, demandYes } from './checks.ts';
import { type CreateRequestParts, CreateRequests } from './create-requests.ts';
import { deny } from './denial.ts';
import type { EntityChecks } from './entity-checks.ts';
import type { Rates } from './rates.ts';

/** The room's decisions. Only `true` says yes, so a forgotten `return` or an async hook grants nothing. */
export interface RequestHooks {
  onOwnershipRequest(player: AnyHandle, entity: AnyHandle): unknown;
  onMoveRequest(player: AnyHandle, scope: Scope | null, direction: 'enter' | 'leave'): unknown;
  onCreateRequest(player: AnyHandle, entity: AnyHandle): unknown;
}

type Parts = Pick<RoomModel, 'store' | 'sessions' | 'scopes' | 'ownership' | 'entities' | 'moves' | 'undo'> & {
  readonly rates: Rates;
  readonly entityChecks: EntityChecks;
};

/** A request as the subject of a refusal. */
export function subjectOf(request: Request): string {
  if ('entity' in request) return `${request.type} #${request.entity}`;
  return `${request.type} ${'name' in request ? request.name : request.archetype.name}`.trimEnd();
}

/** What a client may ask of the engine itself: ownership, moves, and creating and deleting entities. */
export class Requests {
  private readonly parts: Parts;
  private readonly hooks: RequestHooks;
  private readonly creates: CreateRequests;

  constructor(parts: Parts & CreateRequestParts, hooks: RequestHooks) {
    this.parts = parts;
    this.hooks = hooks;
    this.creates = new CreateRequests(parts, (player, entity) => this.ask(() => hooks.onCreateRequest(player, entity)));
  }

  receive({ connection, call }: Origin, request: Request): void {
    this.parts.rates.check(connection.session, 'requests');
    if ('name' in request) {
      this.move(connection.session, request);
      return;
    }
    checkRole(connection.session);
    if (request.type === 'create') this.creates.receive(connection, request, call);
    else this.dispose(connection, request);
  }

  private ask(hook: () => unknown): unknown {
    return this.parts.undo.attempt(() => {
      const answer = hook();
      demandAtOnce(answer, 'A request hook');
      return answer;
    });
  }

  private dispose(connection: Connection, request: Extract<Request, { entity: number }>): void {
    const { store, sessions, ownership, entities, entityChecks } = this.parts;
    const { session } = connection;
    const entity = entityChecks.shown(connection, request.entity);
    const slot = request.type === 'own' ? store.slotOf(entity) : entityChecks.owned(session, entity, request.epoch);
    if (sessions.isPlayerOrCharacter(slot)) deny('denied', `a ${entity.archetype.name} stays with its client`);
    if (request.type !== 'own' || entity.owner !== session.player) this.demandRoot(slot);
    if (request.type === 'release') {
      ownership.transfer(slot, null);
    } else if (request.type === 'delete') {
      if (entity.$table.plan.model.clientCreates === 0)
        deny('denied', `clients may not delete a ${entity.archetype.name}`);
      if (store.tree.subtree(slot).some((each) => store.tableAt(each).plan.model.clientCreates === 0))
        deny('denied', `that ${entity.archetype.name} contains something that clients may not delete`);
      entities.delete(slot);
    } else if (entity.owner !== session.player) {
      demandYes(this.ask(() => this.hooks.onOwnershipRequest(session.player, entity)));
      // The hook may have deleted it, or handed it over by putting it into something of the player's.
      if (!entity.exists || entity.owner === session.player) return;
      this.demandRoot(slot);
      ownership.transfer(slot, session);
    }
  }

  private demandRoot(slot: number): void {
    const { store } = this.parts;
    if (store.tree.parentOf(slot) !== 0)
      deny('denied', `that ${store.tableAt(slot).plan.model.name} is inside another entity, and goes with it`);
  }

  private move(session: Session, { type, name }: Extract<Request, { name: string }>): void {
    const { scopes, moves } = this.parts;
    const leavesArea = type === 'area' && name === '';
    const scope = leavesArea ? null : (type === 'area' ? scopes.world : scopes.areaOf(session))?.cell(name);
    const direction = type === 'deactivate' ? 'leave' : 'enter';
    // A name that does not exist gets the same answer as a refusal, so that names cannot be probed.
    demandYes(scope !== undefined && this.ask(() => this.hooks.onMoveRequest(session.player, scope, direction)));
    demandYes(scope?.exists !== false);
    if (type === 'area') moves.toArea(session, scope as Scope | null);
    else moves[type](session, scope as Scope);
  }
}
