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
      return this.resolve(session.personalScope);
    }
    if (!(given instanceof Scope) || (kind && given.kind !== kind))
      throw new TypeError(`Expected a scope of kind ${kind}`);
    if (given.exists && this.byId.get(given.$id) === given) return given;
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
    const { realm } = this;
    const parent = scope.area ?? this.world;
    if (!scope.exists) return;
    // First out of reach, so that a listener which respawns what is deleted cannot keep it alive.
    scope.exists = false;
    if (scope.kind !== 'player') parent.$children.delete(scope.name);
    for (const cell of scope.$children.values()) this.delete(cell);
    for (const slot of scope.$slots) {
      if (!realm.isFixture(slot)) realm.delete(slot);
      // A character, or an entity whose own delete listener is deleting this scope.
      if (scope.$slots.has(slot)) this.place(slot, parent.exists ? parent : this.world);
    }
    for (const session of scope.$sessions) {
      if (scope.kind === 'cell') this.deactivate(session, scope);
      else this.movePlayer(session, null);
    }
    this.byId.delete(scope.$id);
  }

  place(slot: number, scope: Scope): void {
    const from = this.at(slot);
    if (from === scope) return;
    from.$slots.delete(slot);
    if (scope !== this.world) scope.$slots.add(slot);
    this.realm.store.set(slot, SCOPE, scope.$id);
  }

  movePlayer(session: Session, area: Scope | null): void {
    const from = session.area;
    if (from === area || (session.left && area)) return;
    const left = from ? [...session.cells, from] : [];
    session.cells.clear();
    session.area = area;
    if (session.character) this.place(this.realm.store.slotOf(session.character), area ?? this.world);
    this.pass(session, left, area);
  }

  activate(session: Session, cell: Scope): void {
    if (cell.area !== session.area)
      throw new Error(`Move the player to "${cell.area?.name}" before activating its cell`);
    if (session.cells.has(cell)) return;
    session.cells.add(cell);
    this.pass(session, [], cell);
  }

  deactivate(session: Session, cell: Scope): void {
    if (!session.cells.delete(cell)) return;
    const character = session.character && this.realm.store.slotOf(session.character);
    if (character && this.at(character) === cell) this.place(character, cell.area as Scope);
    this.pass(session, [cell], null);
  }

  /** The whole move is made before ownership follows it, since that runs listeners, which may move the player again. */
  pass(session: Session, from: readonly Scope[], to: Scope | null): void {
    const { ownership } = this.realm;
    const mastered = from.filter((scope) => scope.$master === session);
    for (const scope of from) {
      scope.$sessions.delete(session);
      this.tell(session, scope, mastered.includes(scope));
    }
    to?.$sessions.add(session);
    const isMaster = to?.$master === session;
    if (to) this.tell(session, to, isMaster);

    for (const scope of from) ownership.afterDeparture(session, scope);
    for (const scope of mastered) ownership.gatherToMaster(scope, true);
    if (to && !session.isSpectator) ownership.gatherToMaster(to, isMaster);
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
