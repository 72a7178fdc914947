import { misfit } from '../codec/errors.ts';
import { LONGEST_SCOPE_NAME, type Place } from '../protocol/notes.ts';
import { encodeUtf8 } from '../wire/utf8.ts';
import { invariant } from '../world/invariant.ts';
import type { EntityStore } from '../world/store.ts';
import type { UndoLog } from '../world/undo-log.ts';
import type { Attendance } from './attendance.ts';
import { Scope, type ScopeKind } from './scope.ts';
import type { Session } from './session.ts';
import type { Sessions } from './sessions.ts';

function abolish(scope: Scope): void {
  scope.exists = false;
}

/** Areas and cells, and who and what is in them. It runs none of a game's code: `Moves` does what follows from a move. */
export class Scopes {
  readonly world = new Scope(0, 'world', '');
  /** Counts the areas and cells that were made and deleted. */
  version = 0;
  private readonly store: EntityStore;
  private readonly log: UndoLog;
  private readonly sessions: Sessions;
  private readonly attendance: Attendance;
  private readonly byId = new Map([[0, this.world]]);
  /** For each player who is in an area: that area, and then their active cells. */
  private readonly entered = new Map<Session, Set<Scope>>();
  private readonly personal = new Map<Session, Scope>();
  private readonly loaded = new Set<Scope>();
  private nextId = 1;

  constructor(store: EntityStore, sessions: Sessions, attendance: Attendance) {
    this.attendance = attendance;
    this.store = store;
    this.log = store.undoLog;
    this.sessions = sessions;
  }

  at(slot: number): Scope {
    const id = this.store.scopeIdAt(slot);
    return id === 0 ? this.world : (this.byId.get(id) as Scope);
  }

  /** The scope whose players see what is in this one. A player's own scope is seen by everyone. */
  seenThrough(scope: Scope): Scope {
    return scope.kind === 'player' ? this.world : scope;
  }

  homeOf(slot: number): Scope {
    return this.seenThrough(this.at(slot));
  }

  /** A player's area and then their active cells, or nothing. */
  enteredBy(session: Session): Scope[] {
    return [...(this.entered.get(session) ?? [])];
  }

  areaOf(session: Session): Scope | null {
    return this.entered.get(session)?.values().next().value ?? null;
  }

  placeOf(session: Session): Place {
    return this.enteredBy(session).map(({ name, $master }) => ({ name, master: $master?.player.netId ?? 0 }));
  }

  personalScopeOf(session: Session): Scope | undefined {
    return this.personal.get(session);
  }

  /** What a game passed as a scope: an area, a cell, a player, or null for the world. */
  resolve(given: unknown, kind?: ScopeKind): Scope {
    if (given === null && !kind) return this.world;
    if (!(given instanceof Scope) && !kind) return this.resolve(this.ensurePersonalScope(this.sessions.of(given)));
    if (!(given instanceof Scope) || (kind && given.kind !== kind))
      throw new TypeError(`Expected a scope of kind ${kind}`);
    if (given.exists && this.byId.get(given.$id) === given) return given;
    throw new ReferenceError(`The ${given.kind} "${given.name}" was deleted, or belongs to another room`);
  }

  /** Until `forgetLoaded`, a game may create this one once more and gets it, as its `onCreate` made it the first time. */
  noteLoaded(scope: Scope): void {
    this.loaded.add(scope);
  }

  forgetLoaded(): void {
    this.loaded.clear();
  }

  create(parent: Scope, name: string): Scope {
    const kind = parent === this.world ? 'area' : 'cell';
    const fits = typeof name === 'string' && name !== '' && encodeUtf8(name).length <= LONGEST_SCOPE_NAME;
    if (!fits) misfit(`The name of an area or cell`, `1 to ${LONGEST_SCOPE_NAME} bytes of text`, name);
    const existing = parent.$children.get(name);
    if (existing && this.loaded.delete(existing)) return existing;
    if (existing) throw new Error(`The ${kind} ${JSON.stringify(name)} exists already`);
    const scope = this.register(new Scope(this.nextId++, kind, name, kind === 'cell' ? parent : null));
    this.log.set(parent.$children, name, scope);
    this.version++;
    return scope;
  }

  /** Puts a scope out of a game's reach. What is in it stays until it is moved out. */
  close(scope: Scope): void {
    this.log.keep(scope, 'exists');
    scope.exists = false;
    if (scope.kind === 'player') return;
    this.log.unset((scope.area ?? this.world).$children, scope.name);
    this.version++;
  }

  /** Drops a closed scope, once it is empty. */
  forget(scope: Scope): void {
    this.log.unset(this.byId, scope.$id);
  }

  forgetPlayer(session: Session): void {
    this.personal.delete(session);
  }

  /** With all that it contains. */
  place(slot: number, scope: Scope): void {
    const { tree } = this.store;
    if (this.at(slot) === scope) return;
    if (!tree.hasChildren(slot)) this.placeOne(slot, scope);
    else for (const each of tree.subtree(slot)) this.placeOne(each, scope);
  }

  /** For an entity that is being deleted. */
  remove(slot: number): void {
    if (this.store.scopeIdAt(slot) !== 0) this.log.remove(this.at(slot).$slots, slot);
  }

  /** A player who is there already becomes the last to have arrived. */
  enter(session: Session, scope: Scope): void {
    this.keepPresence(session, scope);
    scope.$sessions.delete(session);
    scope.$sessions.add(session);
    if (scope !== this.world) this.entered.set(session, (this.entered.get(session) ?? new Set<Scope>()).add(scope));
    session.invalidateView(this.log);
    this.elect(scope);
  }

  exit(session: Session, scope: Scope): void {
    const entered = this.entered.get(session);
    this.keepPresence(session, scope);
    scope.$sessions.delete(session);
    if (entered?.delete(scope) && entered.size === 0) this.entered.delete(session);
    session.invalidateView(this.log);
    this.elect(scope);
  }

  /** Replaces a master who has left, or who is away while another player is present. Returns whether it did. */
  elect(scope: Scope): boolean {
    const { attendance } = this;
    const sitting = scope.$master && scope.$sessions.has(scope.$master) ? scope.$master : null;
    if (sitting && attendance.of(sitting) !== 'away') return false;
    // Nothing is handed to a player who is still joining, since it would be hidden with them.
    const able = [...scope.$sessions].filter((each) => !each.isSpectator && !each.isOver && each.state !== 'joining');
    const master = able.find((each) => attendance.of(each) === 'present') ?? sitting ?? able[0] ?? null;
    if (master === scope.$master) return false;
    this.log.keep(scope, '$master');
    scope.$master = master;
    if (scope !== this.world) for (const session of scope.$sessions) session.invalidateView(this.log);
    return true;
  }

  verify(): void {
    for (const slot of this.store.liveSlots()) {
      const scope = this.at(slot);
      invariant(scope?.exists && (scope === this.world || scope.$slots.has(slot)), 'an entity is in one live scope');
    }
    for (const scope of this.byId.values()) {
      const own = (slot: number): boolean => this.store.isLive(slot) && this.at(slot) === scope;
      invariant([...scope.$slots].every(own), 'a scope lists only its own entities');
      invariant(!scope.$master || scope.$sessions.has(scope.$master), 'a master is in its scope');
      for (const session of scope.$sessions)
        invariant(
          !session.isOver && (scope === this.world || this.entered.get(session)?.has(scope)),
          'a scope and its players agree',
        );
    }
    for (const session of [...this.entered.keys(), ...this.personal.keys()])
      invariant(!session.isOver, 'a player who has gone has no scope');
  }

  private keepPresence(session: Session, scope: Scope): void {
    const entered = this.entered.get(session);
    this.log.keepOrder(scope.$sessions);
    this.log.keepEntry(this.entered, session);
    if (entered) this.log.keepOrder(entered);
  }

  private placeOne(slot: number, scope: Scope): void {
    this.remove(slot);
    if (scope !== this.world) this.log.add(scope.$slots, slot);
    this.store.setScopeId(slot, scope.$id);
  }

  private ensurePersonalScope(session: Session): Scope {
    if (!this.personal.has(session))
      this.log.set(
        this.personal,
        session,
        this.register(new Scope(this.nextId++, 'player', session.sessionId, null, session)),
      );
    return this.personal.get(session) as Scope;
  }

  private register(scope: Scope): Scope {
    this.log.note(abolish, scope);
    this.log.set(this.byId, scope.$id, scope);
    return scope;
  }
}
