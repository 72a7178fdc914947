import type { Members } from '../codec/codec.ts';
import { misfit } from '../codec/errors.ts';
import type { Archetype } from '../shape/shapes.ts';
import type { Collection } from '../world/collections.ts';
import type { Column } from '../world/columns.ts';
import { type AnyHandle, Handle } from '../world/handle.ts';
import { TrackedList } from '../world/list.ts';
import { guarded } from '../world/listeners.ts';
import { CREATED } from '../world/rows.ts';
import type { EntityStore } from '../world/store.ts';
import type { Table } from '../world/table.ts';
import type { Containment } from './containment.ts';
import type { Entities } from './entities.ts';
import type { EntityListeners } from './entity-listeners.ts';
import { firstValues } from './first-values.ts';
import type { Reporter } from './reporter.ts';

interface Parts {
  readonly store: EntityStore;
  readonly entities: Entities;
  readonly containment: Containment;
  readonly listeners: EntityListeners;
  readonly reporter: Reporter;
}

/**
 * Keeps containment in step with the fields that hold parts: the entities that stand for a converted class's nested
 * instances. A part is inside an entity that holds it, and is deleted once none does.
 */
export class Nesting {
  private readonly parts: Parts;
  private readonly columns = new Map<Table, readonly Column[]>();
  /** By net id: parts that a field has taken or let go of since they were last settled, with the slots of those holders. */
  private readonly touched = new Map<number, readonly number[]>();
  /** Holders whose collections may have an entry for a deleted part. */
  private readonly edited = new Set<number>();

  constructor(parts: Parts) {
    this.parts = parts;
    const { store, listeners } = parts;
    for (const table of store.tables) {
      const columns = table.plan.columns.filter(({ member }) => member?.definition.part);
      if (columns.length === 0) continue;
      this.columns.set(table, columns);
      table.observe(
        (row, column) => column?.rules && column.member?.definition.part && this.edited.add(table.slotAt(row)),
      );
      // What it has just given away must not go with it.
      listeners.onDelete(table, () => this.settle());
    }
    store.references.onPart = (netId, holder) => {
      const holders = this.touched.get(netId) ?? [];
      if (!holders.includes(holder)) store.undoLog.set(this.touched, netId, [...holders, holder]);
    };
  }

  holdsParts(table: Table): boolean {
    return this.columns.size > 0 && this.columns.has(table);
  }

  /** Makes an entity with all its parts, or nothing. `make` makes the entity itself, and returns its slot. */
  create(table: Table, given: object, make: (values: object) => number): AnyHandle {
    const made: AnyHandle[] = [];
    this.build(table, given, make, made);
    const { store, entities } = this.parts;
    for (const entity of made) if (entity.exists) entities.announce(store.slotOf(entity));
    return made[0];
  }

  /** Gives a new player or character the parts that its classes start with. Returns them, still unannounced. */
  furnish(slot: number): AnyHandle[] {
    const { store, reporter } = this.parts;
    const table = store.tableAt(slot);
    const made: AnyHandle[] = [];
    if (this.holdsParts(table))
      guarded(reporter.report, () => this.fill(slot, firstValues(table.plan.model, {}, true), made));
    return made;
  }

  endTick(): void {
    if (this.columns.size === 0) return;
    const { store } = this.parts;
    this.settle();
    store.clearDeadEntries();
    for (const slot of this.edited) if (store.isLive(slot)) this.dropDeleted(store.handleAt(slot));
    this.edited.clear();
  }

  /** Attaches what holders have been given, and deletes what they have let go of. */
  private settle(): void {
    const { store, reporter } = this.parts;
    // Collections first: where two entities hold each other, the single field is the one that points back.
    for (const netId of this.touched.keys()) guarded(reporter.report, () => this.place(netId, true));
    for (const [netId, holders] of this.touched) {
      store.undoLog.unset(this.touched, netId);
      guarded(reporter.report, () => this.place(netId, false) || this.release(netId, holders));
    }
  }

  private build(table: Table, given: object, make: (values: object) => number, made: AnyHandle[]): AnyHandle {
    const { store, entities } = this.parts;
    const columns = this.columns.get(table) ?? [];
    const values = columns.length > 0 ? firstValues(table.plan.model, given, true) : (given as Members);
    const withoutParts = { ...values, ...Object.fromEntries(columns.map(({ name }) => [name, undefined])) };
    const slot = make(columns.length > 0 ? withoutParts : given);
    const entity = store.handleAt(slot);
    made.push(entity);
    try {
      if (columns.length > 0) this.fill(slot, values, made);
    } catch (error) {
      entities.discard(slot);
      throw error;
    }
    return entity;
  }

  private fill(slot: number, values: Members, made: AnyHandle[]): void {
    const { store, entities } = this.parts;
    const holder = store.handleAt(slot);
    const filled: Members = {};
    for (const { name, where, member, rules } of this.columns.get(store.tableAt(slot)) as Column[]) {
      const table = entities.tableOf(member?.definition.part?.() as Archetype);
      const partFrom = (value: unknown): unknown =>
        typeof value !== 'object' || value === null || value instanceof Handle
          ? value
          : this.build(table, value, (first) => this.createIn(slot, table, first), made);
      const value = values[name] as Iterable<[unknown, unknown]> | undefined;
      if (value === undefined) continue;
      if (rules && !value?.[Symbol.iterator]) misfit(where, 'its entries', value);
      filled[name] = rules
        ? Array.from(value, (entry) => (rules.key ? [entry[0], partFrom(entry[1])] : partFrom(entry)))
        : partFrom(value);
    }
    store.refill(holder, filled);
  }

  private createIn(parent: number, table: Table, values: object): number {
    const { entities, containment } = this.parts;
    const slot = entities.create(table, values);
    try {
      containment.adopt(slot, parent);
    } catch (error) {
      entities.discard(slot);
      throw error;
    }
    return slot;
  }

  /** Puts a part inside one of its holders, unless it is in one. Returns whether it has any. */
  private place(netId: number, isByCollection: boolean): boolean {
    const { store, containment } = this.parts;
    const part = store.entityOf(netId);
    if (!part) return false;
    const slot = store.slotOf(part);
    const holders = new Map<number, boolean>();
    store.references.visitHolders([netId], (holder, index) => {
      const { member, rules } = store.tableAt(holder).plan.columns[index];
      if (member?.definition.part) holders.set(holder, holders.get(holder) || !!rules || !isByCollection);
    });
    if (holders.has(store.tree.parentOf(slot))) return true;
    const [next] = [...holders].find(([holder, mayTake]) => mayTake && !containment.objectionTo(slot, holder)) ?? [];
    if (next !== undefined) containment.attach(slot, next);
    return holders.size > 0;
  }

  /** One that the game has attached elsewhere, or taken out, is the game's. */
  private release(netId: number, formerHolders: readonly number[]): void {
    const { store, entities } = this.parts;
    const part = store.entityOf(netId);
    if (!part) return;
    const slot = store.slotOf(part);
    const parent = store.tree.parentOf(slot);
    const wasNeverPlaced = parent === 0 && (store.tableAt(slot).flagsAt(part.$row) & CREATED) !== 0;
    if (wasNeverPlaced || formerHolders.includes(parent)) entities.delete(slot);
  }

  /** A part that the game deletes leaves its collections, where any other reference would stay as null. */
  private dropDeleted(holder: AnyHandle): void {
    const table = this.parts.store.tableOf(holder);
    if (table.plan.model.static) return;
    for (const column of this.columns.get(table) ?? []) {
      if (!column.rules) continue;
      const collection = table.storedAt(holder.$row, column) as Collection;
      const dead = [...collection.$entries()].filter(([, netId]) => netId === 0);
      for (const [key] of collection instanceof TrackedList ? dead.reverse() : dead)
        collection.$edit({ op: 'remove', key });
    }
  }
}
