import type { Match } from '../../room/images/matching.ts';
import { ensureAreas } from '../../room/images/placing.ts';
import { isPlayers } from '../../room/images/stored-fields.ts';
import type { AnyHandle } from '../../world/handle.ts';
import { Brood } from './births.ts';
import type { ReloadParts } from './capture.ts';
import type { Overwriter } from './overwriter.ts';
import type { EntityState, Part } from './states.ts';

/** A listener may replace whatever is deleted. */
const MOST_ROUNDS = 4;

/**
 * Brings one part back over what its hook has just made anew. The nth entity of an archetype that the hook made now
 * becomes the nth that it made then, so that the handles which the game has kept are the right ones.
 */
export class Revival {
  private readonly parts: ReloadParts;
  private readonly overwriter: Overwriter;
  private readonly part: Part;
  private readonly states: ReadonlyMap<number, EntityState>;
  /** Made by the hook, or by listeners meanwhile, and standing for nothing yet. What is left of them is deleted. */
  private readonly spares = new Brood();
  private readonly doomed: AnyHandle[] = [];

  constructor(parts: ReloadParts, overwriter: Overwriter, part: Part) {
    this.parts = parts;
    this.overwriter = overwriter;
    this.part = part;
    this.states = new Map(part.entities.map((state) => [state.id, state]));
  }

  /** The game knows each of `named` as one entity in particular, so none of them stands in for another. */
  arrange(brood: Brood, named: ReadonlySet<unknown>): void {
    const { births, identities, containment, store } = this.parts;
    const { overwriter } = this;
    const states = this.part.entities.filter((state) => this.hasPlace(state));
    births.during(this.spares, () => {
      ensureAreas(this.parts.scopes, this.part.areas);
      for (const { id, storedAs } of states) {
        const stored = storedAs === undefined ? undefined : identities.find(-storedAs);
        if (stored) identities.bind(id, stored);
      }
      this.match(brood, named);
      for (const state of states) if (!identities.find(state.id)) this.make(state);
      const ranked = this.present(states.toSorted((a, b) => (a.rank ?? 0) - (b.rank ?? 0)));
      // All are taken out first, so that each parent gets its children in their order.
      for (const [entity, { id, parent }] of ranked)
        if (id > 0 && parent !== undefined) containment.attach(store.slotOf(entity), 0);
      for (const [entity, state] of ranked) if (entity.exists) overwriter.place(entity, state);
      this.deleteSpares();
      this.deleteAreas(brood);
    });
  }

  /** After `arrange`, in which listeners may have written anything. */
  fill(): void {
    for (const [entity, state] of this.present(this.part.entities)) this.overwriter.fill(entity, state);
    this.parts.identities.redirect();
  }

  private present(states: readonly EntityState[]): [AnyHandle, EntityState][] {
    return states.flatMap((state) => {
      const entity = this.parts.identities.find(state.id);
      return entity ? [[entity, state]] : [];
    });
  }

  /** Not if the catalog has lost its archetype, or the database has lost it, or the same goes for what contained it. */
  private hasPlace({ id, archetype, parent, isLent }: EntityState): boolean {
    const match = this.overwriter.matching.of(archetype);
    if (!match) return false;
    if (id < 0 || isLent || isPlayers(match.table.plan.model)) return this.parts.identities.find(id) !== undefined;
    return parent === undefined || this.hasPlace(this.states.get(parent) as EntityState);
  }

  private match(brood: Brood, named: ReadonlySet<unknown>): void {
    const { identities } = this.parts;
    const born: Record<string, number[]> = {};
    for (const [name, ids] of Object.entries(this.part.born)) {
      const match = this.overwriter.matching.of(name);
      if (match) born[match.table.plan.model.name] = [...ids];
    }
    const counts = new Map<string, number>();
    for (const entity of brood.entities) {
      const { name } = entity.archetype;
      const index = counts.get(name) ?? 0;
      const ids = (born[name] ??= []);
      counts.set(name, index + 1);
      // The edit has added it.
      if (index === ids.length) ids.push(identities.idOf(entity));
      else if (!entity.exists) continue;
      else if (this.isVacant(ids[index], brood)) identities.bind(ids[index], entity);
      else (named.has(entity) ? this.doomed : this.spares.entities).push(entity);
    }
    brood.inherited = born;
  }

  /** What `onCreate` made may come back with a player who had picked it up. */
  private isVacant(id: number, brood: Brood): boolean {
    const { identities, births } = this.parts;
    const state = this.states.get(id);
    const isDue = state ? !state.isLent && this.hasPlace(state) : brood === births.ofRoom && identities.isExpected(id);
    return id > 0 && isDue && !identities.find(id);
  }

  /** A listener that hears of it finds its values, its owner and its parent. */
  private make(state: EntityState): void {
    const { store, entities, identities } = this.parts;
    const { table } = this.overwriter.matching.of(state.archetype) as Match;
    if (state.id < 0 || state.isLent || isPlayers(table.plan.model)) return;
    const spares = this.spares.entities;
    const fits = (spare: AnyHandle): boolean => spare.exists && spare.$table.index === table.index;
    const parent = identities.find(state.parent);
    const inParent = parent
      ? spares.findLastIndex((each) => fits(each) && store.parentOf(store.slotOf(each)) === parent)
      : -1;
    const index = inParent >= 0 ? inParent : spares.findLastIndex(fits);
    if (index >= 0) {
      identities.bind(state.id, spares.splice(index, 1)[0]);
      return;
    }
    const entity = store.handleAt(entities.create(table, this.overwriter.valuesOf(state)));
    identities.bind(state.id, entity);
    this.overwriter.place(entity, state, true);
    const before = spares.length;
    entities.announce(store.slotOf(entity));
    spares.splice(spares.indexOf(entity, before), 1);
  }

  private deleteSpares(): void {
    const { store, entities, containment } = this.parts;
    for (let round = 0; round <= MOST_ROUNDS; round++) {
      const going = new Set([...this.doomed.splice(0), ...this.spares.entities.splice(0)]);
      for (const entity of going) {
        for (const child of entity.exists ? store.childrenOf(store.slotOf(entity)) : [])
          if (!going.has(child)) containment.attach(store.slotOf(child), 0);
      }
      for (const entity of going) {
        if (entity.exists && round < MOST_ROUNDS) entities.delete(store.slotOf(entity));
        else if (entity.exists) entities.discard(store.slotOf(entity));
      }
    }
  }

  /** Those that the hook has made again, and that the game had deleted since. */
  private deleteAreas(brood: Brood): void {
    const { scopes, moves } = this.parts;
    for (const name of this.part.bornAreas) {
      const area = brood.areas.includes(name) ? scopes.world.cell(name) : undefined;
      const isEmpty = area && [area, ...area.$children.values()].every(({ $slots }) => $slots.size === 0);
      if (isEmpty && !this.part.areas.some((each) => each.name === name)) moves.deleteScope(area);
    }
  }
}
