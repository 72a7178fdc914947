import type { Vector2 } from '../../codec/codec.ts';
import { fromJson } from '../../room/images/values.ts';
import type { Session } from '../../room/session.ts';
import type { Team } from '../../room/teams.ts';
import type { AnyHandle } from '../../world/handle.ts';
import type { Engine } from '../engine.ts';
import { Births, type Brood } from './births.ts';
import { captureParts, type ReloadParts, stateOf } from './capture.ts';
import { Identities } from './identities.ts';
import { Overwriter } from './overwriter.ts';
import { Revival } from './revival.ts';
import { type EntityState, idsIn, type Part, type PlayerPart, type WorldPart, withSessionId } from './states.ts';

type Moment = (readonly [AnyHandle, EntityState])[];

/**
 * Carries one room's world across an edit of its code. The game's hooks run as for a new room and new players, since
 * they set up much that is not in the world. Then the world is made what it was.
 */
export class Reloader {
  readonly identities: Identities;
  /** Whether a player who is joining may be one from before. */
  awaitsPlayers = false;
  private readonly parts: ReloadParts;
  private overwriter: Overwriter;
  /** The rest of the world, before the game heard of each joining player. */
  private readonly beforeJoin = new WeakMap<Session, Moment>();

  /** Before any of the game's code has run. */
  constructor(engine: Engine) {
    const births = new Births(engine.model, (session) => {
      if (this.awaitsPlayers)
        this.beforeJoin.set(
          session,
          this.moment((entity) => !this.isJoining(entity)),
        );
    });
    this.identities = new Identities(engine);
    this.parts = { ...engine.model, births, identities: this.identities };
    this.overwriter = new Overwriter(this.parts, []);
  }

  capture(absent: readonly PlayerPart[]): ReturnType<typeof captureParts> {
    return captureParts(this.parts, new Set(absent.flatMap(idsIn)));
  }

  /** `onCreate` has finished. */
  endCreation(): void {
    const { births } = this.parts;
    births.endCreation();
    this.leaveStoredOut(births.ofRoom);
  }

  /** If it throws, the world is as `onCreate` made it. `named` are the entities that the room's fields hold. */
  restoreWorld(world: WorldPart, players: readonly PlayerPart[], named: ReadonlySet<unknown>): void {
    const { identities, births, undo } = this.parts;
    this.overwriter = new Overwriter(this.parts, world.renames);
    identities.lastId = world.lastId;
    const fallible = (): void => {
      for (const state of [world, ...players].flatMap(({ entities }) => entities))
        if (state.id > 0 && this.overwriter.matching.of(state.archetype)) this.overwriter.valuesOf(state);
      for (const id of players.flatMap(idsIn)) identities.expect(id);
      this.revive(world, births.ofRoom, named);
    };
    try {
      undo.attempt(fallible, () => true);
    } catch (error) {
      births.ofRoom.inherited = undefined;
      throw error;
    }
  }

  /** Runs the start of a game's `onJoin`. What it does to the rest of the world was done before, if `isReturning`. */
  join<Result>(session: Session, isReturning: boolean, onJoin: () => Result): Result {
    const { births } = this.parts;
    const before = this.beforeJoin.get(session) ?? [];
    this.beforeJoin.delete(session);
    try {
      return births.during(births.of(session), onJoin);
    } finally {
      if (isReturning) this.putBack(before);
    }
  }

  /** `onJoin` has finished. */
  endJoin(session: Session): void {
    // A guest's saved gift is matched like any other, since no account says that they have had it.
    if (session.account !== null) this.leaveStoredOut(this.parts.births.of(session));
  }

  /** If it throws, the player is as `onJoin` left them. */
  restorePlayer(session: Session, given: PlayerPart): void {
    const { identities, births, undo } = this.parts;
    const renamed = <State extends Part | EntityState>(state: State): State =>
      withSessionId(state, given.sessionId, session.sessionId);
    const part = renamed(given);
    const fallible = (): void => {
      const others = this.moment((entity) => !this.isJoining(entity));
      identities.bind(part.player, session.player);
      if (session.character && part.character) identities.bind(part.character, session.character);
      const ids = new Set(part.entities.map(({ id }) => id));
      this.returnTo(session, part);
      this.revive(part, births.of(session), new Set());
      this.returnView(session, part);
      this.returnControl(session, part);
      this.putBack(others.flatMap(([entity, state]) => (ids.has(state.id) ? [] : [[entity, renamed(state)]])));
    };
    undo.attempt(fallible, () => true);
  }

  private returnTo(session: Session, { team, area, cells, areas }: PlayerPart): void {
    const { teams, scopes, moves } = this.parts;
    const isOwn = areas.some(({ name }) => name === area);
    const found = area === undefined ? undefined : scopes.world.cell(area);
    const scope = found ?? (isOwn ? scopes.create(scopes.world, area as string) : null);
    teams.set(session, fromJson(team ?? null, () => null) as Team | null);
    moves.toArea(session, scope);
    for (const cell of scopes.enteredBy(session).slice(1))
      if (!cells.includes(cell.name)) moves.deactivate(session, cell);
    if (scope) for (const name of cells) moves.activate(session, scope.cell(name) ?? scopes.create(scope, name));
  }

  private returnControl(session: Session, { body }: PlayerPart): void {
    const { control, identities } = this.parts;
    const entity = identities.find(body);
    if (!session.isSpectator) control.grant(session, entity && control.mayHold(session, entity) ? entity : null);
  }

  private returnView(session: Session, { view }: PlayerPart): void {
    const { viewSettings, identities, viewGrid } = this.parts;
    if (!view) return;
    const centres = view.centres.flatMap(
      (each) => fromJson(each, (id) => identities.find(id) ?? []) as AnyHandle | Vector2 | [],
    );
    viewSettings.change(session, viewGrid ? { ...view, centres } : { bytesPerSecond: view.bytesPerSecond });
  }

  /** Listeners hear of what comes back, and must not count it in the database a second time. */
  private revive(part: Part, brood: Brood, named: ReadonlySet<unknown>): void {
    const stored = this.moment((entity) => this.identities.isStored(entity));
    const revival = new Revival(this.parts, this.overwriter, part);
    revival.arrange(brood, named);
    for (const [entity, state] of stored) if (entity.exists) this.overwriter.fill(entity, state, true);
    revival.fill();
  }

  private leaveStoredOut({ entities }: Brood): void {
    const unstored = entities.splice(0).filter((entity) => !this.identities.isStored(entity));
    for (const entity of unstored) entities.push(entity);
  }

  private isJoining(entity: AnyHandle): boolean {
    return this.parts.joins.hides(this.parts.store.slotOf(entity));
  }

  private moment(isWanted: (entity: AnyHandle) => boolean): Moment {
    const { store } = this.parts;
    const entities = store.liveSlots().map((slot) => store.handleAt(slot));
    return entities.filter(isWanted).map((entity) => [entity, stateOf(this.parts, entity)]);
  }

  private putBack(moment: Moment): void {
    for (const [entity, state] of moment) {
      if (!entity.exists || JSON.stringify(state) === JSON.stringify(stateOf(this.parts, entity))) continue;
      this.overwriter.place(entity, state);
      if (entity.exists) this.overwriter.fill(entity, state);
    }
  }
}
