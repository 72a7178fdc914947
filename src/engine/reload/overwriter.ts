import { BY_RULE } from '../../room/audiences.ts';
import { FieldValues } from '../../room/images/field-values.ts';
import type { Json, Rename } from '../../room/images/image.ts';
import { type Match, Matching } from '../../room/images/matching.ts';
import { ensureScope } from '../../room/images/placing.ts';
import { audienceFrom, writeField } from '../../room/images/restoration.ts';
import { carriedColumns, isSaved } from '../../room/images/stored-fields.ts';
import { fieldToJson, namesEntity } from '../../room/images/values.ts';
import type { Scope } from '../../room/scope.ts';
import type { Session } from '../../room/session.ts';
import type { Member } from '../../shape/members.ts';
import type { Column } from '../../world/columns.ts';
import type { AnyHandle } from '../../world/handle.ts';
import { CREATED } from '../../world/rows.ts';
import type { ReloadParts } from './capture.ts';
import type { EntityState } from './states.ts';

/** Makes an entity what a state says. Of a stored one it changes only what the database cannot know. */
export class Overwriter {
  readonly matching: Matching;
  private readonly parts: ReloadParts;
  private readonly values: FieldValues;

  constructor(parts: ReloadParts, renames: readonly Rename[]) {
    this.parts = parts;
    this.matching = new Matching(parts.store.tables, renames, ({ plan }) => carriedColumns(plan));
    this.values = new FieldValues(0, parts.identities.referenceTo);
  }

  /** Throws, with the field's name, for a value that no longer fits. */
  valuesOf({ id, archetype, fields }: EntityState): Record<string, unknown> {
    const match = this.matching.of(archetype) as Match;
    const found = { isAdapted: false, unknown: undefined };
    const [plain, referring] = [false, true].map((refers) =>
      this.values.of({ id, archetype, fields }, match, refers, true, found),
    );
    return { ...plain, ...referring };
  }

  /** With `savedToo`, the state is this room's own, of a moment ago. */
  fill(entity: AnyHandle, state: EntityState, savedToo = false): void {
    const { store, identities } = this.parts;
    const match = this.matching.of(state.archetype);
    if (!match || state.isLent) return;
    const { table } = match;
    const isStored = identities.isStored(entity);
    if (!isStored && table.flagsAt(entity.$row) & CREATED) {
      store.refill(entity, this.valuesOf(state));
      return;
    }
    const isWanted = ([name, json]: [string, Json]): boolean => {
      const column = match.columns.get(name) as Column | undefined;
      if (!column || (table.plan.model.static && column.member?.replicated)) return false;
      const isDatabases = isStored && !savedToo && isSaved(table.plan.model, column.member as Member);
      if (isDatabases && !namesEntity(json, (id) => id > 0)) return false;
      return JSON.stringify(json) !== JSON.stringify(fieldToJson(table, entity.$row, column, identities.idOfNetId));
    };
    const fields = Object.fromEntries(Object.entries(state.fields).filter(isWanted));
    for (const [name, value] of Object.entries(this.valuesOf({ ...state, fields })))
      writeField(entity, match, name, value);
  }

  /** Its parent, owner, scope and audience. No listener hears of an `isUnannounced` one's owner. */
  place(entity: AnyHandle, state: EntityState, isUnannounced = false): void {
    const { store, sessions, scopes, containment, ownership, identities } = this.parts;
    const slot = store.slotOf(entity);
    const parent = identities.find(state.parent);
    const owner = this.sessionWith(state.owner);
    if (state.id < 0 && !sessions.isPlayerOrCharacter(slot) && !(parent && (state.parent as number) > 0)) {
      // The database knows of no guest.
      if (store.tree.parentOf(slot) !== 0) return;
      if (owner?.account === null) ownership.handOver(slot, owner);
      const scope = state.scope && 'player' in state.scope ? this.scopeOf(state) : undefined;
      if (scope?.$holder?.account === null) scopes.place(slot, scope);
      return;
    }
    this.show(slot, state);
    if (parent && isUnannounced) containment.adopt(slot, store.slotOf(parent));
    else if (parent) containment.attach(slot, store.slotOf(parent));
    if (parent || sessions.at(slot)) return;
    if (store.tree.parentOf(slot) !== 0) containment.attach(slot, 0);
    scopes.place(slot, this.scopeOf(state));
    if (isUnannounced && owner) ownership.assign(slot, owner);
    else if (!sessions.isPlayerOrCharacter(slot)) ownership.handOver(slot, owner ?? null);
  }

  /** A rule is code. An entity keeps the one that the new code gave it, and without one is hidden. */
  private show(slot: number, { visibleTo }: EntityState): void {
    const { store, audiences } = this.parts;
    if (visibleTo !== 'rule') audiences.set(slot, visibleTo ? audienceFrom({ visibleTo }) : 'everyone');
    else if (store.audienceAt(slot) !== BY_RULE) audiences.set(slot, 'owner');
  }

  private scopeOf({ scope }: EntityState): Scope {
    const { scopes } = this.parts;
    if (scope && 'area' in scope) return ensureScope(scopes, scope.area, scope.cell);
    return scopes.resolve(this.sessionWith(scope?.player)?.player ?? null);
  }

  private sessionWith(id: number | undefined): Session | undefined {
    const player = this.parts.identities.find(id);
    return player && this.parts.sessions.of(player);
  }
}
