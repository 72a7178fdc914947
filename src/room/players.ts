import { MainCharacter, Player } from '../shape/shapes.ts';
import type { EntityStore } from '../world/store.ts';
import type { Attendance } from './attendance.ts';
import type { Containment } from './containment.ts';
import type { Creations } from './creations.ts';
import type { Entities } from './entities.ts';
import { undoJoin } from './failed-join.ts';
import type { Joins } from './joins.ts';
import type { Moves } from './moves.ts';
import type { Ownership } from './ownership.ts';
import type { Scopes } from './scopes.ts';
import { Session, SPECTATOR } from './session.ts';
import type { Sessions } from './sessions.ts';
import type { Teams } from './teams.ts';

interface Parts {
  readonly store: EntityStore;
  readonly sessions: Sessions;
  readonly attendance: Attendance;
  readonly entities: Entities;
  readonly ownership: Ownership;
  readonly scopes: Scopes;
  readonly containment: Containment;
  readonly moves: Moves;
  readonly joins: Joins;
  readonly teams: Teams;
  readonly creations: Creations;
}

/** A player's life, from the start of a join to the deletion of their entities. Each step is a transition of a `Session`. */
export class Players {
  private readonly parts: Parts;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** Makes a player whom no client sees yet. If it throws, it has made nothing. */
  beginJoin(sessionId: string, roles: readonly string[]): Session {
    const { store, sessions, entities, ownership, scopes, joins } = this.parts;
    const slots = [entities.create(entities.tableOf(Player), { sessionId, connected: true })];
    try {
      if (!roles.includes(SPECTATOR)) slots.push(entities.create(entities.tableOf(MainCharacter), {}));
    } catch (error) {
      entities.discard(slots[0]);
      throw error;
    }
    const [player, character = null] = slots.map((slot) => store.handleAt(slot));
    const session = new Session(sessionId, roles, player, character);
    sessions.add(session);
    joins.begin(session);
    scopes.enter(session, scopes.world);
    for (const slot of slots) ownership.assign(slot, session);
    for (const slot of slots) entities.announce(slot);
    return session;
  }

  finishJoin(session: Session): void {
    const { store, ownership, scopes, joins, moves } = this.parts;
    session.transition('finishJoin');
    this.parts.attendance.add(session);
    joins.end(session);
    for (const slot of ownership.ownedBy(session)) store.flagPlaced(slot);
    for (const slot of scopes.personalScopeOf(session)?.$slots ?? []) store.flagPlaced(slot);
    moves.arrive(session);
  }

  /** The player's connection has closed. */
  drop(session: Session): void {
    if (session.state === 'playing') session.transition('drop');
    session.player.connected = false;
  }

  resume(session: Session): void {
    session.transition('resume');
    session.player.connected = true;
  }

  /** Deletes the player. For one who is still joining, that undoes the join. */
  remove(session: Session): void {
    const { store, sessions, entities, ownership, scopes, moves, teams, creations } = this.parts;
    if (session.state === 'joining') this.failJoin(session);
    else session.transition('leave');
    if (session.character) entities.delete(store.slotOf(session.character));
    this.deletePersonalScope(session);
    moves.leaveRoom(session);
    entities.delete(session.slot);
    // What a listener gave to the player just now has nobody to go to.
    this.deletePersonalScope(session);
    for (const slot of ownership.ownedBy(session)) ownership.assign(slot, null);
    teams.set(session, null);
    creations.forgetPlayer(session);
    scopes.forgetPlayer(session);
    this.parts.attendance.remove(session);
    sessions.remove(session);
  }

  private failJoin(session: Session): void {
    session.transition('failJoin');
    undoJoin(this.parts, session);
  }

  private deletePersonalScope(session: Session): void {
    const scope = this.parts.scopes.personalScopeOf(session);
    if (scope) this.parts.moves.deleteScope(scope);
  }
}
