import { loadValue } from '../codec/codec.ts';
import { DeclarationError } from '../codec/errors.ts';
import type { Lane } from '../codec/lane.ts';
import type { FieldToken, Shape } from '../shape/shapes.ts';
import { capacityAbove, grown } from '../wire/growth.ts';
import { generationOf, LAST_GENERATION, netIdOf, PROVISIONAL_SLOT, slotOf } from '../wire/net-id.ts';
import type { ChangeReader, LastReader } from './changes.ts';
import { type Column, type RowPlan, SLOT } from './columns.ts';
import { RoomContext } from './context.ts';
import { type AnyHandle, DELETED_ROW, Handle, throwDeleted } from './handle.ts';
import { invariant } from './invariant.ts';
import { Absent, References } from './references.ts';
import { keepBeforeAdding, keepBeforeRemoving, UndoableIndex } from './roster-undo.ts';
import { CREATED, DELETED, PLACED, TRANSFERRED } from './rows.ts';
import { EXPLICITLY_UNDEFINED, type HandleCode, type Surroundings, Table, type TableHost } from './table.ts';
import { Tree } from './tree.ts';
import { UndoLog } from './undo-log.ts';
import type { ValueIndex } from './value-index.ts';

// The int32s that the store keeps for each slot.
const TABLE = 0;
const ROW = 1;
const GENERATION = 2;
const ROSTER_PLACE = 3;
const OWNER = 4;
const EPOCH = 5;
const SCOPE = 6;
const AUDIENCE = 7;
const SLOT_INTS = 8;

export interface StoreOptions {
  readonly archetypes: readonly { readonly plan: RowPlan; readonly handles: HandleCode }[];
  readonly position: Lane | undefined;
  readonly surroundings: Surroundings;
  /** The generation that a slot starts in. Only a test has reason to set it. */
  readonly firstGeneration: number;
  onClamp(): void;
}

/** Every entity of one room: ids, rows and handles. A deleted entity keeps its slot until `recycle`. */
export class EntityStore implements TableHost {
  count = 0;
  writingForOwner = false;
  readonly tables: readonly Table[];
  readonly surroundings: Surroundings;
  /** For messages, which may name an entity that was deleted on their tick. */
  readonly context: RoomContext;
  readonly fieldContext: RoomContext;
  readonly references: References;
  /** Shared by all that keeps part of the room's world. */
  readonly undoLog = new UndoLog((isOpen) => {
    const { tables } = this;
    for (let i = 0; i < tables.length; i++) tables[i].followUndoLog(isOpen);
  });
  /** Only `setParent` and `delete` change it. */
  readonly tree = new Tree(this.undoLog);
  private slots = new Int32Array(16 * SLOT_INTS);
  private readonly handles: (AnyHandle | null)[] = [null];
  private readonly freeSlots: number[] = [];
  /** The slots of the entities that were deleted on this tick. */
  private readonly deleted: number[] = [];
  /** Those of them that had been written on it, and so keep their rows until it ends. */
  private readonly retired: number[] = [];
  private readonly readers: ChangeReader[] = [];
  private readonly firstGeneration: number;
  private readonly deriving: readonly Table[];
  private readonly withReferringCollections: readonly Table[];
  private readonly tablesByShape = new Map<Shape, Table[]>();
  private readonly indexes = new Map<FieldToken, ValueIndex<AnyHandle>>();

  constructor({ archetypes, position, surroundings, firstGeneration, onClamp }: StoreOptions) {
    this.surroundings = surroundings;
    this.firstGeneration = firstGeneration;
    this.context = new RoomContext(surroundings.time, {
      position,
      strict: false,
      netIdOf: (entity) => (this.isOurs(entity) ? entity.netId : undefined),
      onClamp,
    });
    this.fieldContext = this.context.with({
      netIdOf: (entity) =>
        this.isOurs(entity) ? (entity.exists ? entity.netId : 0) : entity instanceof Absent ? entity.netId : undefined,
    });
    this.references = new References(this.entityOf, this.undoLog);
    this.tables = archetypes.map(({ plan, handles }, index) => new Table(this, index, plan, handles));
    this.deriving = this.tables.filter(({ code }) => code.derive);
    this.withReferringCollections = this.tables.filter(({ plan }) => plan.columns.some((c) => c.refers && c.rules));
    for (const table of this.tables) {
      for (const shape of table.plan.model.shapes) this.tablesByShape.set(shape, [...this.tablesWith(shape), table]);
    }
  }

  /** One more than the highest slot that has been used. */
  get slotCount(): number {
    return this.handles.length;
  }

  readonly entityOf = (netId: number): AnyHandle | null => {
    const slot = slotOf(netId);
    const current = slot < this.handles.length && this.slots[slot * SLOT_INTS + GENERATION] === generationOf(netId);
    return current ? this.handles[slot] : null;
  };

  /** The slot of a handle that a game passed in. Throws for a deleted one, or for anything that is not ours. */
  slotOf(entity: unknown): number {
    const slot = slotOf((entity as Handle | null | undefined)?.netId ?? 0);
    if (slot !== 0 && this.handles[slot] === entity) return slot;
    if (this.isOurs(entity)) throwDeleted(entity.archetype.name);
    throw new TypeError('Expected an entity of this room');
  }

  tablesWith(shape: Shape): readonly Table[] {
    return this.tablesByShape.get(shape) ?? [];
  }

  tableOf(entity: Handle): Table {
    return this.tables[entity.$table.index];
  }

  handleAt(slot: number): AnyHandle {
    return this.handles[slot] as AnyHandle;
  }

  isLive(slot: number): boolean {
    return this.handles[slot] !== null;
  }

  tableAt(slot: number): Table {
    return this.tables[this.slots[slot * SLOT_INTS + TABLE]];
  }

  rowAt(slot: number): number {
    return this.slots[slot * SLOT_INTS + ROW];
  }

  generationAt(slot: number): number {
    return this.slots[slot * SLOT_INTS + GENERATION];
  }

  netIdAt(slot: number): number {
    return netIdOf(slot, this.generationAt(slot));
  }

  /** The slot of the owning player, or 0 for the server. */
  ownerSlotOf(slot: number): number {
    return this.slots[slot * SLOT_INTS + OWNER];
  }

  ownerOf(slot: number): AnyHandle | null {
    return this.handles[this.ownerSlotOf(slot)];
  }

  parentOf(slot: number): AnyHandle | null {
    return this.handles[this.tree.parentOf(slot)];
  }

  childrenOf(slot: number): AnyHandle[] {
    return Array.from(this.tree.childrenOf(slot), (child) => this.handleAt(child));
  }

  /** How many times it has changed hands. */
  epochAt(slot: number): number {
    return this.slots[slot * SLOT_INTS + EPOCH];
  }

  // What a scope's id and an audience's code mean is the room's business. Both start as 0.

  scopeIdAt(slot: number): number {
    return this.slots[slot * SLOT_INTS + SCOPE];
  }

  audienceAt(slot: number): number {
    return this.slots[slot * SLOT_INTS + AUDIENCE];
  }

  setScopeId(slot: number, id: number): void {
    this.setInt(slot * SLOT_INTS + SCOPE, id);
    this.flagPlaced(slot);
  }

  setAudience(slot: number, code: number): void {
    this.setInt(slot * SLOT_INTS + AUDIENCE, code);
    this.flagSubtreePlaced(slot);
  }

  /** With 0, makes it a root. It leaves owners and scopes as they are. */
  setParent(slot: number, parent: number): void {
    this.tree.link(slot, parent);
    this.flagSubtreePlaced(slot);
  }

  /** Tells readers that who sees the entity may have changed. */
  flagPlaced(slot: number): void {
    this.tableAt(slot).flag(this.rowAt(slot), PLACED);
  }

  /** Starts a new epoch. */
  setOwner(slot: number, ownerSlot: number): void {
    this.setInt(slot * SLOT_INTS + OWNER, ownerSlot);
    this.setInt(slot * SLOT_INTS + EPOCH, (this.epochAt(slot) + 1) & 0x7fffffff);
    this.tableAt(slot).flag(this.rowAt(slot), TRANSFERRED);
    // The new owner writes from these values on, so it gets them exactly, past any threshold.
    this.tableAt(slot).claimAll(this.rowAt(slot));
  }

  /** Makes an entity that the server owns, in no scope, and returns its slot. It may take over a dead handle. */
  create(table: Table, values: object, former?: AnyHandle | null): number {
    const row = table.takeRow();
    let slot: number;
    try {
      table.code.fill(table, row, values);
      slot = this.freeSlots.pop() ?? this.newSlot();
    } catch (error) {
      table.freeRow(row);
      throw error;
    }
    const netId = this.netIdAt(slot);
    const handle = former ?? table.code.create(table, row, netId);
    if (former) table.code.bind(former, row, netId);
    const { slots, undoLog } = this;
    const at = slot * SLOT_INTS;
    if (undoLog.isOpen) {
      undoLog.note(this.undoCreation, handle, this.count);
      keepBeforeAdding(undoLog, table.roster);
    }
    slots[at + TABLE] = table.index;
    slots[at + ROW] = row;
    slots[at + ROSTER_PLACE] = table.roster.add(handle);
    slots[at + OWNER] = slots[at + EPOCH] = slots[at + SCOPE] = slots[at + AUDIENCE] = 0;
    this.handles[slot] = handle;
    this.count++;
    table.ints[row * table.plan.ints + SLOT] = slot;
    table.restart(row, CREATED);
    table.attach(row, handle);
    return slot;
  }

  /** Gives other first values to an entity that no reader has seen. Unlike a write, this works on a static archetype. */
  refill(entity: AnyHandle, values: object): void {
    const table = this.tableOf(entity);
    const kept = table.plan.columns.flatMap(({ name, member, kind }) =>
      member ? [[name, kind === 'value' && entity[name] === undefined ? EXPLICITLY_UNDEFINED : entity[name]]] : [],
    );
    table.detach(entity.$row, entity);
    if (this.undoLog.isOpen) table.keepRow(entity.$row);
    try {
      table.code.fill(table, entity.$row, { ...Object.fromEntries(kept), ...values });
    } finally {
      table.attach(entity.$row, entity);
    }
  }

  /** For an entity that has no children. */
  delete(slot: number): void {
    const table = this.tableAt(slot);
    const row = this.rowAt(slot);
    const handle = this.handleAt(slot);
    const { undoLog } = this;
    const place = this.slots[slot * SLOT_INTS + ROSTER_PLACE];
    if (undoLog.isOpen) {
      undoLog.note(this.undoDeletion, handle, this.count, this.deleted.length);
      keepBeforeRemoving(undoLog, table.roster, place);
    }
    if (!this.tree.isEmpty) this.tree.link(slot, 0);
    table.detach(row, handle);
    table.roster.remove(place);
    table.code.bind(handle, DELETED_ROW);
    if (table.hasOnlyWrites(row)) {
      undoLog.keepEnd(this.retired);
      this.retired.push(slot);
      table.retireRow(row);
    } else {
      table.restart(row, DELETED);
      // Free at once, so that a game which replaces entities keeps its rows in the order that it walks them.
      table.freeRow(row);
    }
    this.handles[slot] = null;
    this.deleted.push(slot);
    this.count--;
    if (!this.references.isEmpty) this.references.release(handle.netId, this.clearDead);
  }

  /** What `write` writes counts as the owner's, and not as the server's. */
  writeForOwner(write: () => void): void {
    this.writingForOwner = true;
    try {
      write();
    } finally {
      this.writingForOwner = false;
    }
  }

  indexOf(column: Column): ValueIndex<AnyHandle> {
    const token = column.member?.token as FieldToken;
    let index = this.indexes.get(token);
    if (!index) this.indexes.set(token, (index = new UndoableIndex(this.undoLog)));
    return index;
  }

  lookup(token: FieldToken, value: unknown): Iterable<AnyHandle> {
    const { indexed, codec } = token.definition;
    if (!indexed)
      throw new DeclarationError('badOption', `${token.shape.name}.${token.name}`, 'lookup needs indexed()');
    const key = codec?.kind === 'entityRef' ? (this.context.netIdOf(value) ?? (value === null ? 0 : -1)) : value;
    return this.indexes.get(token)?.find(codec?.is.choices ? codec.is.choices.indexOf(value) : key) ?? [];
  }

  /** Writes null over the dead references in collections. Other fields get theirs as the entity is deleted. */
  clearDeadEntries(): void {
    const tables = this.withReferringCollections;
    for (let i = 0; i < tables.length; i++) tables[i].clearDeadEntries();
  }

  /** Points references from some net ids at others, in the fields that `applies` to. */
  redirect(to: ReadonlyMap<number, number>, applies: (table: Table, column: Column) => boolean): void {
    const rename = (netId: number): number => to.get(netId) ?? netId;
    this.references.visitHolders(to.keys(), (slot, index) => {
      const table = this.tableAt(slot);
      const column = table.plan.columns[index];
      if (applies(table, column)) table.redirect(this.rowAt(slot), column, rename);
    });
  }

  /** Brings computed values up to date, ahead of `publish`. */
  derive(): void {
    this.clearDeadEntries();
    for (let index = 0; index < this.deriving.length; index++) {
      const table = this.deriving[index];
      const derive = table.code.derive as NonNullable<HandleCode['derive']>;
      for (let i = 0; i < table.dirtyCount; i++) {
        const row = table.dirty[i];
        if (!(table.flagsAt(row) & DELETED)) derive(table, row, table.handleAt(row));
      }
    }
  }

  addReader(reader: ChangeReader): void {
    this.readers.push(reader);
  }

  /** Shows one reader the tick's changes so far. It is shown them again as the tick ends. */
  preview(reader: ChangeReader): void {
    if (this.deleted.length > 0) reader.readDeleted?.(this.deleted);
    for (const table of this.tables) if (table.dirtyCount > 0) reader.readDirty(table);
  }

  /** Shows the tick's changes to every reader, and clears them. */
  publish(last: LastReader): void {
    const { tables, readers, deleted } = this;
    if (deleted.length > 0) {
      for (const reader of readers) reader.readDeleted?.(deleted);
      last.readDeleted(deleted, this.retired);
    }
    for (let index = 0; index < tables.length; index++) {
      const table = tables[index];
      if (table.dirtyCount === 0) continue;
      for (let i = 0; i < readers.length; i++) readers[i].readDirty(table);
      if (!last.drain(table)) table.clearDirty();
    }
  }

  /** Frees what was deleted, once it has been published and sent. */
  recycle(): void {
    const { deleted, retired } = this;
    while (retired.length > 0) {
      const slot = retired.pop() as number;
      this.tableAt(slot).freeRow(this.rowAt(slot));
    }
    while (deleted.length > 0) {
      const slot = deleted.pop() as number;
      const { roster } = this.tableAt(slot);
      if (roster.isSparse) roster.compact(this.placeInRoster);
      this.freeSlot(slot);
    }
  }

  /** The slots of all entities. It takes time for each, so a tick does not use it. */
  liveSlots(): number[] {
    return this.handles.flatMap((handle, slot) => (handle ? [slot] : []));
  }

  verify(): void {
    const live = this.liveSlots();
    const listed = this.tables.reduce((sum, { roster }) => sum + roster.size, 0);
    invariant(live.length === this.count && listed === this.count, 'each entity has a slot and is in its roster');
    const dirty = this.tables.map((table) => new Set(table.dirty.subarray(0, table.dirtyCount)));
    let references = 0;
    for (const slot of live) {
      const [table, row, handle] = [this.tableAt(slot), this.rowAt(slot), this.handleAt(slot)];
      invariant(handle.$row === row && table.slotAt(row) === slot, 'a handle, its slot and its row agree');
      invariant(dirty[table.index].has(row) === (table.flagsAt(row) !== 0), 'a row is listed while it has flags');
      for (const column of table.plan.columns) {
        const indexed =
          !column.member?.definition.indexed || this.indexOf(column).has(table.storedAt(row, column), handle);
        invariant(indexed, 'an index has each entity under its value');
        for (const stored of column.refers ? table.valuesAt(row, column) : [])
          loadValue(column.codecs[0], stored, (netId) => this.references.lasts(netId) && references++);
      }
    }
    invariant(references === this.references.total(), 'each live reference is counted once');
  }

  private flagSubtreePlaced(slot: number): void {
    if (!this.tree.hasChildren(slot)) this.flagPlaced(slot);
    else for (const each of this.tree.subtree(slot)) this.flagPlaced(each);
  }

  private isOurs(entity: unknown): entity is Handle {
    return entity instanceof Handle && entity.$table === this.tables[entity.$table.index];
  }

  private readonly clearDead = (slot: number, column: number): void => {
    const table = this.tableAt(slot);
    table.clearDead(this.rowAt(slot), table.plan.columns[column]);
  };

  private readonly placeInRoster = (handle: AnyHandle, place: number): void => {
    this.slots[slotOf(handle.netId) * SLOT_INTS + ROSTER_PLACE] = place;
  };

  private setInt(at: number, value: number): void {
    if (this.undoLog.isOpen) this.undoLog.note(this.restoreInt, at, this.slots[at]);
    this.slots[at] = value;
  }

  private readonly restoreInt = (at: number, value: number): void => {
    this.slots[at] = value;
  };

  /** No reader has seen the entity, so its slot is free at once. The game has, so its id is spent. */
  private readonly undoCreation = (handle: AnyHandle, count: number): void => {
    const slot = slotOf(handle.netId);
    this.tableOf(handle).code.bind(handle, DELETED_ROW);
    this.handles[slot] = null;
    this.count = count;
    this.freeSlot(slot);
  };

  private readonly undoDeletion = (handle: AnyHandle, count: number, deleted: number): void => {
    const slot = slotOf(handle.netId);
    this.tableOf(handle).code.bind(handle, this.rowAt(slot));
    this.handles[slot] = handle;
    this.count = count;
    this.deleted.length = deleted;
  };

  /** A slot whose generations are spent is never used again, so no id ever comes back. */
  private freeSlot(slot: number): void {
    if (this.generationAt(slot) === LAST_GENERATION) return;
    this.slots[slot * SLOT_INTS + GENERATION]++;
    this.freeSlots.push(slot);
  }

  private newSlot(): number {
    if (this.handles.length === PROVISIONAL_SLOT)
      throw new RangeError('No id is free: those of deleted entities come back only when the tick ends');
    const slot = this.handles.push(null) - 1;
    if ((slot + 1) * SLOT_INTS > this.slots.length) this.slots = grown(this.slots, capacityAbove(slot) * SLOT_INTS);
    this.slots[slot * SLOT_INTS + GENERATION] = this.firstGeneration;
    return slot;
  }
}
