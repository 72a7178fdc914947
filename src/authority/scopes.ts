import { misfit } from '../codec/errors.ts';
import { LONGEST_SCOPE_NAME, type Place } from '../protocol/notes.ts';
import { encodeUtf8 } from '../wire/utf8.ts';
import type { AnyHandle } from '../world/handle.ts';
import { SCOPE } from '../world/store.ts';
import type { Realm } from './realm.ts';
import type { Session } from './session.ts';

export type ScopeKind = 'world' | 'player' | 'area' | 'cell';

/** Games get these as they are; the members with `$` are the engine's. */
export class Scope {
  readonly kind: ScopeKind;
  readonly name: string;
  /** For a cell, the area that it is part of. */
  readonly area: Scope | null;
  exists = true;
  readonly $id: number;
  /** In order of arrival. */
  readonly $sessions = new Set<Session>();
  /** Not kept for the world's scope, which nobody deletes. */
  readonly $slots = new Set<number>();
  /** An area's cells, or the world's areas. */
  readonly $children = new Map<string, Scope>();

  constructor(id: number, kind: ScopeKind, name: string, area: Scope | null = null) {
    this.$id = id;
    this.kind = kind;
    this.name = name;
    this.area = area;
  }

  get $master(): Session | null {
    for (const session of this.$sessions) if (!session.isSpectator) return session;
    return null;
  }

  get master(): AnyHandle | null {
    return this.$master?.player ?? null;
  }

  get players(): AnyHandle[] {
    return [...this.$sessions].map((session) => session.player);
  }

  cell(name: string): Scope | undefined {
    return this.$children.get(name);
  }
}

export const placeOf = ({ area, cells }: Session): Place =>
  (area ? [area, ...cells] : []).map((scope) => ({ name: scope.name, master: scope.master?.netId ?? 0 }));

/** Areas, cells and who and what is in them. */
export class Scopes {
  readonly world = new Scope(0, 'world', '');
  private readonly realm: Realm;
  private readonly byId = new Map([[0, this.world]]);
  private nextId = 1;

  constructor(realm: Realm) {
    this.realm = realm;
  }

  at(slot: number): Scope {
    return this.byId.get(this.realm.store.get(slot, SCOPE)) as Scope;
  }

  /** The scope whose players see an entity. A player's own scope is seen by everyone. */
  seenThrough(scope: Scope): Scope {
    return scope.kind === 'player' ? this.world : scope;
  }

  /** What a game passed as a scope: an area, a cell, a player, or nothing for the world. */
  resolve(given: unknown, kind?: ScopeKind): Scope {
    if (given == null && !kind) return this.world;
    if (!(given instanceof Scope) && !kind) {
      const session = this.realm.sessionOf(given);
      session.personalScope ??= this.add('player', session.sessionId, null);
      return session.personalScope;
    }
    if (!(given instanceof Scope) || (kind && given.kind !== kind))
      throw new TypeError(`Expected a scope of kind ${kind}`);
    if (this.byId.get(given.$id) === given) return given;
    throw new ReferenceError(`The ${given.kind} "${given.name}" was deleted, or belongs to another room`);
  }

  create(parent: Scope, name: string): Scope {
    const kind = parent === this.world ? 'area' : 'cell';
    const fits = typeof name === 'string' && name !== '' && encodeUtf8(name).length <= LONGEST_SCOPE_NAME;
    if (!fits) misfit(`The name of an area or cell`, `1 to ${LONGEST_SCOPE_NAME} bytes of text`, name);
    if (parent.$children.has(name)) throw new Error(`The ${kind} ${JSON.stringify(name)} exists already`);
    const scope = this.add(kind, name, kind === 'cell' ? parent : null);
    parent.$children.set(name, scope);
    return scope;
  }

  delete(scope: Scope): void {
    // First out of reach, so that no listener puts anything in it meanwhile.
    (scope.area ?? this.world).$children.delete(scope.kind === 'player' ? '' : scope.name);
    for (const cell of [...scope.$children.values()]) this.delete(cell);
    while (scope.$slots.size > 0 || scope.$sessions.size > 0) {
      for (const slot of scope.$slots) {
        if (this.realm.isFixture(slot)) this.place(slot, scope.area ?? this.world);
        else this.realm.delete(slot);
        scope.$slots.delete(slot);
      }
      for (const session of scope.$sessions) {
        if (scope.kind === 'cell') this.deactivate(session, scope);
        else this.movePlayer(session, null);
      }
    }
    scope.exists = false;
    this.byId.delete(scope.$id);
  }

  place(slot: number, scope: Scope): void {
    const from = this.at(slot);
    if (from === scope) return;
    from?.$slots.delete(slot);
    if (scope !== this.world) scope.$slots.add(slot);
    this.realm.store.set(slot, SCOPE, scope.$id);
  }

  movePlayer(session: Session, area: Scope | null): void {
    const from = session.area;
    if (from === area) return;
    for (const cell of [...session.cells]) this.deactivate(session, cell);
    session.area = area;
    if (session.character) this.place(this.realm.store.slotOf(session.character), area ?? this.world);
    if (from) this.leave(session, from);
    if (area && session.area === area) this.enter(session, area);
  }

  activate(session: Session, cell: Scope): void {
    if (cell.area !== session.area)
      throw new Error(`Move the player to "${cell.area?.name}" before activating its cell`);
    if (session.cells.has(cell)) return;
    session.cells.add(cell);
    this.enter(session, cell);
  }

  deactivate(session: Session, cell: Scope): void {
    if (!session.cells.delete(cell)) return;
    const character = session.character && this.realm.store.slotOf(session.character);
    if (character && this.at(character) === cell) this.place(character, cell.area as Scope);
    this.leave(session, cell);
  }

  enter(session: Session, scope: Scope): void {
    scope.$sessions.add(session);
    const isMaster = scope.$master === session;
    this.tell(session, scope, isMaster);
    this.realm.ownership.afterArrival(scope, isMaster);
  }

  leave(session: Session, scope: Scope): void {
    const wasMaster = scope.$master === session;
    scope.$sessions.delete(session);
    this.tell(session, scope, wasMaster);
    this.realm.ownership.afterDeparture(session, scope, wasMaster);
  }

  private tell(session: Session, scope: Scope, masterChanged: boolean): void {
    session.outlook++;
    if (masterChanged && scope !== this.world) for (const other of scope.$sessions) other.outlook++;
  }

  private add(kind: ScopeKind, name: string, area: Scope | null): Scope {
    const scope = new Scope(this.nextId++, kind, name, area);
    this.byId.set(scope.$id, scope);
    return scope;
  }
}
