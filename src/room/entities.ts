import { Refusal } from '../protocol/refusal.ts';
import { demandInCatalog, type Game } from '../shape/catalog.ts';
import type { Archetype } from '../shape/shapes.ts';
import type { AnyHandle } from '../world/handle.ts';
import { invariant } from '../world/invariant.ts';
import type { EntityStore } from '../world/store.ts';
import type { Table } from '../world/table.ts';
import type { Audiences } from './audiences.ts';
import type { Creations } from './creations.ts';
import type { EntityListeners } from './entity-listeners.ts';
import { firstValues, isConverted } from './first-values.ts';
import type { Joins } from './joins.ts';
import type { Limits } from './limits.ts';
import type { Ownership } from './ownership.ts';
import type { Scopes } from './scopes.ts';

interface Parts {
  readonly game: Game;
  readonly limits: Limits;
  readonly store: EntityStore;
  readonly listeners: EntityListeners;
  readonly ownership: Ownership;
  readonly scopes: Scopes;
  readonly audiences: Audiences;
  readonly creations: Creations;
  readonly joins: Joins;
}

/** Of one entity, and of all that it contains. */
interface Deletion {
  readonly root: number;
  isTelling: boolean;
  /** Those inside it that the game has deleted by themselves meanwhile. They go even if the root is only condemned. */
  readonly struck: AnyHandle[];
}

const MOST_ROUNDS = 64;

/** Creates and deletes entities, with all that the room keeps about them. */
export class Entities {
  private readonly parts: Parts;
  private readonly tables: ReadonlyMap<Archetype, Table>;
  /** By the table's index. */
  private readonly isConverted: readonly boolean[];
  /** By slot, for those whose delete listeners have run, are running or are waiting. */
  private readonly dying = new Map<number, Deletion>();

  constructor(parts: Parts) {
    this.parts = parts;
    this.isConverted = parts.store.tables.map(({ plan }) => isConverted(plan.model));
    this.tables = new Map(parts.store.tables.map((table) => [table.plan.model.archetype, table]));
  }

  tableOf(archetype: Archetype): Table {
    const table = this.tables.get(archetype);
    if (table) return table;
    demandInCatalog(this.parts.game, archetype);
    throw new TypeError(`${archetype.name} is not an archetype`);
  }

  /** Makes an entity that no listener has heard of yet, and returns its slot. It may take over a dead handle. */
  create(table: Table, values: object, former?: AnyHandle | null): number {
    const { store, limits, joins } = this.parts;
    if (store.count >= limits.entities)
      throw new Refusal('entityLimit', `The room is full: limits.entities is ${limits.entities}`);
    const first = this.isConverted[table.index] ? firstValues(table.plan.model, values, false) : values;
    const slot = store.create(table, first, former);
    if (joins.areUnderWay) joins.noteCreated(slot);
    return slot;
  }

  announce(slot: number): AnyHandle {
    const { store, listeners } = this.parts;
    const entity = store.handleAt(slot);
    listeners.tellCreated(entity);
    return entity;
  }

  /** With all that it contains. */
  delete(slot: number): void {
    const { store, listeners } = this.parts;
    const deletion = this.dying.size > 0 ? this.dying.get(slot) : undefined;
    if (deletion?.root === slot) return;
    if (deletion?.isTelling) deletion.struck.push(store.handleAt(slot));
    else if (store.tree.hasChildren(slot) || listeners.hearsDeletions(store.tableAt(slot))) this.tell(slot, true);
    else this.discardOne(slot);
  }

  /**
   * The first half of a deletion, which `discard` ends: tells the delete listeners of the entity and of all that it
   * contains, parents first. A second call tells of what has been put in since.
   */
  condemn(slot: number): void {
    this.tell(slot, false);
  }

  /** For an entity whose creation is about to be undone: its delete listeners find it as in any deletion. */
  markDying(slot: number): void {
    this.parts.store.undoLog.set(this.dying, slot, { root: slot, isTelling: true, struck: [] });
  }

  /** Whether its deletion has begun. That of a child begins as its own listeners are told. */
  isCondemned(slot: number): boolean {
    return this.dying.has(slot);
  }

  /** Deletes it with all that it contains, children first, and tells no listener. */
  discard(slot: number): void {
    const { store } = this.parts;
    const slots = [slot];
    for (let i = 0; i < slots.length; i++) {
      if (!store.tree.hasChildren(slots[i])) continue;
      for (const child of store.tree.childrenOf(slots[i])) {
        const deletion = this.dying.get(child);
        // The listeners of its own deletion have yet to finish, and must be able to read it.
        if (deletion?.root === child && deletion.isTelling) store.setParent(child, 0);
        else slots.push(child);
      }
    }
    for (let i = slots.length - 1; i >= 0; i--) this.discardOne(slots[i]);
  }

  /** Takes back an entity that was never announced. Listeners know of what has been put in it, and so hear of that. */
  withdraw(slot: number): void {
    const { store } = this.parts;
    const entity = store.handleAt(slot);
    for (const child of store.childrenOf(slot))
      if (child.exists && store.parentOf(store.slotOf(child)) === entity) this.delete(store.slotOf(child));
    if (entity.exists) this.discard(slot);
  }

  verify(): void {
    invariant(this.dying.size === 0, 'every deletion finishes');
  }

  private discardOne(slot: number): void {
    const { store, ownership, scopes, audiences, creations } = this.parts;
    if (this.dying.size > 0) store.undoLog.unset(this.dying, slot);
    ownership.remove(slot);
    scopes.remove(slot);
    audiences.remove(slot);
    creations.remove(slot);
    store.delete(slot);
  }

  private tell(root: number, discards: boolean): void {
    const { store, listeners } = this.parts;
    const entity = store.handleAt(root);
    const wasTold = this.dying.has(root);
    const deletion: Deletion = { root, isTelling: true, struck: [] };
    store.undoLog.set(this.dying, root, deletion);
    listeners.tellDeleted(this.doomed(entity, wasTold, deletion), () => {
      deletion.isTelling = false;
      for (const each of discards ? [entity] : deletion.struck) if (each.exists) this.discard(store.slotOf(each));
    });
  }

  /** Listeners take children out and put others in, so each is looked at as its turn comes, until none is new. */
  private *doomed(entity: AnyHandle, wasTold: boolean, deletion: Deletion): Generator<AnyHandle> {
    const { store } = this.parts;
    const { dying } = this;
    if (!wasTold && entity.exists) yield entity;
    for (let round = 0, isGrowing = true; isGrowing && store.tree.hasChildren(deletion.root); round++) {
      if (round === MOST_ROUNDS) throw new RangeError('Delete listeners add children without end, and were cut off');
      isGrowing = false;
      for (const slot of store.tree.subtree(deletion.root)) {
        const earlier = dying.get(slot);
        if (earlier?.isTelling || dying.get(store.tree.parentOf(slot)) !== deletion) continue;
        store.undoLog.set(dying, slot, deletion);
        isGrowing = true;
        if (!earlier) yield store.handleAt(slot);
      }
    }
  }
}
