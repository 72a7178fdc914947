import { MainCharacter, Player } from '../shape/shapes.ts';
import type { AnyHandle } from '../world/handle.ts';
import type { EntityStore } from '../world/store.ts';
import type { Attendance } from './attendance.ts';
import type { Containment } from './containment.ts';
import type { Creations } from './creations.ts';
import type { Entities } from './entities.ts';
import { undoJoin } from './failed-join.ts';
import type { Holds } from './holds.ts';
import type { Joins } from './joins.ts';
import type { Moves } from './moves.ts';
import type { Nesting } from './nesting.ts';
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
  readonly nesting: Nesting;
  readonly holds: Holds;
  readonly moves: Moves;
  readonly joins: Joins;
  readonly teams: Teams;
  readonly creations: Creations;
}

/** What saving does in the life of a player who has signed in. */
export interface Account {
  readonly name: string;
  /** False for a new one, until its first join has run to its end. */
  readonly isStored: boolean;
  /** Fills the player, and returns what they contain. If it throws, it has made nothing. */
  load(session: Session): readonly AnyHandle[];
  /** It is stored from now on. */
  confirm(): void;
  /** The player is about to leave their team and their area. */
  noteLeaving(): void;
  /** Takes the player as they are for the last time. No more of the game's code will see them. */
  seal(): void;
}

/** The dead handles of a player and their character, to be given to the new ones. */
export type FormerHandles = readonly [player: AnyHandle, character: AnyHandle | null];

/** A player's life, from the start of a join to the deletion of their entities. Each step is a transition of a `Session`. */
export class Players {
  private readonly parts: Parts;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** Makes a player whom no client sees yet. If it throws, it has made nothing. */
  beginJoin(sessionId: string, roles: readonly string[], account?: Account, former?: FormerHandles): Session {
    const { store, sessions, entities, ownership, scopes, joins, holds } = this.parts;
    const slots = [entities.create(entities.tableOf(Player), { sessionId, connected: true }, former?.[0])];
    try {
      if (!roles.includes(SPECTATOR)) slots.push(entities.create(entities.tableOf(MainCharacter), {}, former?.[1]));
    } catch (error) {
      entities.discard(slots[0]);
      throw error;
    }
    const [player, character = null] = slots.map((slot) => store.handleAt(slot));
    const session = new Session({ sessionId, roles, account: account?.name }, player, character);
    sessions.add(session);
    joins.begin(session);
    scopes.enter(session, scopes.world);
    for (const slot of slots) ownership.assign(slot, session);
    const loaded = account ? this.load(session, account, slots) : [];
    const contained = account?.isStored
      ? loaded
      : [...loaded, ...slots.flatMap((slot) => this.parts.nesting.furnish(slot))];
    for (const slot of slots) entities.announce(slot);
    for (const entity of contained) if (entity.exists) entities.announce(store.slotOf(entity));
    if (account && holds.giveBack(session)) account.confirm();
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
    // A handler that kicks a player may fail afterwards, and the connection stays closed.
    this.parts.store.undoLog.irrevocably(() => {
      session.player.connected = false;
    });
  }

  resume(session: Session): void {
    session.transition('resume');
    session.player.connected = true;
  }

  /** Deletes the player. For one who is still joining, that undoes the join. `pack` takes a traveller as they are last. */
  remove(session: Session, account?: Account, pack?: () => void): void {
    const { store, sessions, entities, scopes, moves, teams, creations } = this.parts;
    const stored = account?.isStored ? account : undefined;
    const livesOn = stored !== undefined || pack !== undefined;
    const character = session.character ? [store.slotOf(session.character)] : [];
    // A player lives on as their delete listeners leave them, so their entities go only once they have all run.
    const end = (slot: number): void => (livesOn ? entities.condemn(slot) : entities.delete(slot));
    stored?.noteLeaving();
    if (session.state === 'joining') this.failJoin(session, livesOn);
    else session.transition('leave');
    character.forEach(end);
    this.deletePersonalScope(session);
    moves.leaveRoom(session);
    end(session.slot);
    // What a listener gave to the player just now has nobody to go to.
    this.deletePersonalScope(session);
    if (livesOn) {
      character.forEach(end);
      pack?.();
      stored?.seal();
      for (const slot of [...character, session.slot]) entities.discard(slot);
    }
    this.disown(session);
    teams.set(session, null);
    creations.forgetPlayer(session);
    scopes.forgetPlayer(session);
    this.parts.attendance.remove(session);
    sessions.remove(session);
  }

  private load(session: Session, account: Account, slots: readonly number[]): readonly AnyHandle[] {
    const { sessions, entities, scopes, joins } = this.parts;
    try {
      return account.load(session);
    } catch (error) {
      session.transition('failJoin');
      joins.end(session);
      for (const slot of slots.toReversed()) entities.discard(slot);
      scopes.exit(session, scopes.world);
      sessions.remove(session);
      throw error;
    }
  }

  private disown(session: Session): void {
    const { ownership, holds } = this.parts;
    for (const slot of ownership.ownedBy(session)) {
      ownership.assign(slot, null);
      if (session.account !== null && holds.isSaved(slot)) holds.holdFor(slot, session.account);
    }
  }

  private failJoin(session: Session, isStored: boolean): void {
    session.transition('failJoin');
    undoJoin(this.parts, session, isStored);
  }

  private deletePersonalScope(session: Session): void {
    const scope = this.parts.scopes.personalScopeOf(session);
    if (!scope?.exists) return;
    this.parts.holds.vacate(scope, session);
    this.parts.moves.deleteScope(scope);
  }
}
