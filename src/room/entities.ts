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

/** Creates and deletes entities, with all that the room keeps about them. */
export class Entities {
  private readonly parts: Parts;
  private readonly tables: ReadonlyMap<Archetype, Table>;
  /** Slots whose delete listeners are running or waiting. */
  private readonly dying = new Set<number>();

  constructor(parts: Parts) {
    this.parts = parts;
    this.tables = new Map(parts.store.tables.map((table) => [table.plan.model.archetype, table]));
  }

  tableOf(archetype: Archetype): Table {
    const table = this.tables.get(archetype);
    if (table) return table;
    demandInCatalog(this.parts.game, archetype);
    throw new TypeError(`${archetype.name} is not an archetype`);
  }

  /** Makes an entity that no listener has heard of yet, and returns its slot. */
  create(table: Table, values: object): number {
    const { store, limits, joins } = this.parts;
    if (store.count >= limits.entities)
      throw new Refusal('entityLimit', `The room is full: limits.entities is ${limits.entities}`);
    const slot = store.create(table, values);
    if (joins.areUnderWay) joins.noteCreated(slot);
    return slot;
  }

  announce(slot: number): AnyHandle {
    const { store, listeners } = this.parts;
    const entity = store.handleAt(slot);
    if (listeners.hearsCreations(store.tableAt(slot))) listeners.tellCreated(entity);
    return entity;
  }

  delete(slot: number): void {
    const { store, listeners } = this.parts;
    if (this.dying.size > 0 && this.dying.has(slot)) return;
    if (listeners.hearsDeletions(store.tableAt(slot))) this.deleteAfterListeners(slot);
    else this.discard(slot);
  }

  /** Deletes, and tells no listener. */
  discard(slot: number): void {
    const { store, ownership, scopes, audiences, creations } = this.parts;
    ownership.remove(slot);
    scopes.remove(slot);
    audiences.remove(slot);
    creations.remove(slot);
    store.delete(slot);
  }

  verify(): void {
    invariant(this.dying.size === 0, 'every deletion finishes');
  }

  private deleteAfterListeners(slot: number): void {
    const { store, listeners } = this.parts;
    this.dying.add(slot);
    listeners.tellDeleted(store.handleAt(slot), () => {
      this.dying.delete(slot);
      this.discard(slot);
    });
  }
}
