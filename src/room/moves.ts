import type { EntityStore } from '../world/store.ts';
import type { Entities } from './entities.ts';
import type { Holds } from './holds.ts';
import type { Joins } from './joins.ts';
import type { OwnershipTags } from './ownership-tags.ts';
import type { Scope } from './scope.ts';
import type { Scopes } from './scopes.ts';
import type { Session } from './session.ts';
import type { Sessions } from './sessions.ts';

interface Parts {
  readonly store: EntityStore;
  readonly sessions: Sessions;
  readonly scopes: Scopes;
  readonly entities: Entities;
  readonly joins: Joins;
  readonly holds: Holds;
  readonly tags: OwnershipTags;
}

/** Takes players into and out of scopes, and their characters and entities with them. */
export class Moves {
  private readonly parts: Parts;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** For a root that is not a `Player`, with all that it contains. */
  toScope(slot: number, scope: Scope): void {
    this.parts.holds.endHome(slot);
    this.parts.joins.noteMove(slot, scope);
    this.parts.scopes.place(slot, scope);
  }

  toArea(session: Session, area: Scope | null): void {
    const { scopes, store } = this.parts;
    const [from = null, ...cells] = scopes.enteredBy(session);
    if (from === area || (session.isOver && area)) return;
    if (session.character) scopes.place(store.slotOf(session.character), area ?? scopes.world);
    this.pass(session, from ? [...cells, from] : [], area);
  }

  activate(session: Session, cell: Scope): void {
    if (cell.area !== this.parts.scopes.areaOf(session))
      throw new Error(`Move the player to "${cell.area?.name}" before activating its cell`);
    if (!cell.$sessions.has(session)) this.pass(session, [], cell);
  }

  deactivate(session: Session, cell: Scope): void {
    const { scopes, store } = this.parts;
    if (!cell.$sessions.has(session)) return;
    const character = session.character && store.slotOf(session.character);
    if (character && scopes.at(character) === cell) scopes.place(character, cell.area as Scope);
    this.pass(session, [cell], null);
  }

  /** A player whose join has finished arrives only now in the scopes that `onJoin` put them in. */
  arrive(session: Session): void {
    const { scopes } = this.parts;
    const entered = [scopes.world, ...scopes.enteredBy(session)];
    for (const scope of entered) scopes.enter(session, scope);
    for (const scope of entered) this.gather(session, scope);
    this.parts.tags.relieveThoseAway();
  }

  /** These players have gone away, or are present again. They stay where they are, but masters may change. */
  followAttendance(changed: readonly Session[]): void {
    const { scopes, tags } = this.parts;
    const concerned = new Set([scopes.world, ...changed.flatMap((session) => scopes.enteredBy(session))]);
    for (const scope of [...concerned].filter((each) => scopes.elect(each))) tags.gatherToMaster(scope, true);
    tags.relieveThoseAway();
  }

  leaveRoom(session: Session): void {
    this.toArea(session, null);
    this.pass(session, [this.parts.scopes.world], null);
  }

  deleteScope(scope: Scope): void {
    const { store, scopes, sessions, entities } = this.parts;
    const parent = scope.area ?? scopes.world;
    if (!scope.exists) return;
    // First out of reach, so that a listener which respawns what is deleted cannot keep it alive.
    scopes.close(scope);
    for (const cell of scope.$children.values()) this.deleteScope(cell);
    for (const slot of scope.$slots) {
      // What a listener moves from one parent here to another goes with that one.
      while (scope.$slots.has(slot)) {
        const root = store.tree.rootOf(slot);
        if (!sessions.isPlayerOrCharacter(root)) entities.delete(root);
        // A character, or an entity whose delete listeners have yet to finish.
        if (scope.$slots.has(root)) scopes.place(root, parent.exists ? parent : scopes.world);
      }
    }
    for (const session of scope.$sessions) {
      if (scope.kind === 'cell') this.deactivate(session, scope);
      else this.toArea(session, null);
    }
    scopes.forget(scope);
  }

  /** The whole move is made before ownership follows it, since that runs listeners, which may move the player again. */
  private pass(session: Session, from: readonly Scope[], to: Scope | null): void {
    const { scopes, tags } = this.parts;
    const mastered = from.filter((scope) => scope.$master === session);
    for (const scope of from) scopes.exit(session, scope);
    if (to) scopes.enter(session, to);

    for (const scope of from) tags.afterDeparture(session, scope);
    for (const scope of mastered) tags.gatherToMaster(scope, true);
    if (to && session.state !== 'joining') this.gather(session, to);
    tags.relieveThoseAway();
  }

  private gather(arrived: Session, scope: Scope): void {
    if (!arrived.isSpectator) this.parts.tags.gatherToMaster(scope, scope.$master === arrived);
  }
}
