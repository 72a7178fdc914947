import type { CodecContext } from '../codec/codec.ts';
import { DeclarationError } from '../codec/errors.ts';
import type { Lane } from '../codec/lane.ts';
import type { FieldToken, Shape } from '../shape/shapes.ts';
import { generationOf, LAST_GENERATION, netIdOf, PROVISIONAL_SLOT, slotOf } from '../wire/net-id.ts';
import {
  AWAKE,
  CHANGED_AT,
  type Column,
  DEAD,
  DETOUR,
  DIRTY,
  FRESH,
  HANDED_OVER,
  ROUTE,
  type RowPlan,
  SLOT,
} from './columns.ts';
import { type AnyHandle, Handle, throwDeleted } from './handle.ts';
import type { HandleCode } from './handle-source.ts';
import type { ErrorReporter } from './listeners.ts';
import { capacityAbove, grown, Table } from './table.ts';
import { ValueIndex } from './value-index.ts';

/** The int32s that the store keeps for each slot. */
const TABLE = 0;
const ROW = 1;
const GENERATION = 2;
const ROSTER_PLACE = 3;
/** The slot of the owning player, or 0 for the server. */
export const OWNER = 4;
export const EPOCH = 5;
export const SCOPE = 6;
/** Who in its scope may see it: see authority/audiences.ts. */
export const AUDIENCE = 7;
export const SLOT_INTS = 8;

export interface StoreHost {
  readonly report: ErrorReporter;
  scopeOf(slot: number): unknown;
  /** What a `Player` handle has besides its fields. */
  playerAt(slot: number): { readonly character: unknown; readonly roles: readonly string[] };
  clamped(): void;
}

export interface StoreOptions {
  readonly archetypes: readonly { readonly plan: RowPlan; readonly handles: HandleCode }[];
  readonly position: Lane | undefined;
  readonly firstTick: number;
  readonly host: StoreHost;
}

/** Every entity of one room: ids, rows and handles. A deleted entity keeps its slot until `recycle`. */
export class EntityStore {
  slots = new Int32Array(16 * SLOT_INTS);
  count = 0;
  /** While set, writes count as the owner's and not the server's. */
  writingForOwner = false;
  readonly tables: readonly Table[];
  readonly host: StoreHost;
  /** The slots of the entities that were deleted since the last flush. */
  readonly dead: number[] = [];
  /** Its `tick` is the one whose frame is being built: every write made now is sent in it. */
  readonly context: CodecContext;
  private readonly handles: (AnyHandle | null)[] = [null];
  private readonly freeSlots: number[] = [];
  /** The tables that have computed values. */
  private readonly deriving: readonly Table[];

  private readonly tablesByShape = new Map<Shape, Table[]>();
  private readonly indexes = new Map<FieldToken, ValueIndex<AnyHandle>>();

  constructor({ archetypes, position, firstTick, host }: StoreOptions) {
    this.host = host;
    this.context = {
      tick: firstTick,
      position,
      strict: false,
      netIdOf: (entity) => (entity instanceof Handle && entity.$table.store === this ? entity.netId : undefined),
      onClamp: () => host.clamped(),
    };
    this.tables = archetypes.map(({ plan, handles }, index) => new Table(this, index, plan, handles));
    this.deriving = this.tables.filter(({ code }) => code.derive);
    for (const table of this.tables) {
      for (const shape of table.plan.model.shapes) this.tablesByShape.set(shape, [...this.tablesWith(shape), table]);
    }
  }

  readonly entityOf = (netId: number): AnyHandle | null => {
    const slot = slotOf(netId);
    const current = slot < this.handles.length && this.slots[slot * SLOT_INTS + GENERATION] === generationOf(netId);
    return current ? this.handles[slot] : null;
  };

  tablesWith(shape: Shape): readonly Table[] {
    return this.tablesByShape.get(shape) ?? [];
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

  get(slot: number, column: number): number {
    return this.slots[slot * SLOT_INTS + column];
  }

  /** Changes something that decides who sees the entity. */
  set(slot: number, column: number, value: number): void {
    this.slots[slot * SLOT_INTS + column] = value;
    this.tableAt(slot).reroute(this.rowAt(slot), column === EPOCH ? HANDED_OVER : AWAKE);
  }

  ownerSlotOf(slot: number): number {
    return this.slots[slot * SLOT_INTS + OWNER];
  }

  ownerOf(slot: number): AnyHandle | null {
    return this.handles[this.ownerSlotOf(slot)];
  }

  /** The slot of a handle that a game passed in. Throws for a deleted one, or for anything that is not ours. */
  slotOf(entity: unknown): number {
    const slot = slotOf((entity as Handle | null | undefined)?.netId ?? 0);
    if (slot !== 0 && this.handles[slot] === entity) return slot;
    if (entity instanceof Handle && entity.$table.store === this) throwDeleted(entity.archetype.name);
    throw new TypeError('Expected an entity of this room');
  }

  /** Makes an entity that the server owns, in no scope, and returns its slot. No listener hears of it yet. */
  create(table: Table, values: object): number {
    if (this.handles.length === PROVISIONAL_SLOT && this.freeSlots.length === 0) {
      throw new RangeError('No id is free: those of deleted entities come back only when the tick ends');
    }
    const row = table.takeRow();
    try {
      table.code.fill(table, row, values);
    } catch (error) {
      table.freeRow(row);
      throw error;
    }
    const slot = this.freeSlots.pop() ?? this.newSlot();
    const handle = table.code.create(table, row, this.netIdAt(slot));
    const { slots } = this;
    const at = slot * SLOT_INTS;
    slots[at + TABLE] = table.index;
    slots[at + ROW] = row;
    slots[at + ROSTER_PLACE] = table.roster.add(handle);
    slots[at + OWNER] = slots[at + EPOCH] = slots[at + SCOPE] = slots[at + AUDIENCE] = 0;
    this.handles[slot] = handle;
    this.count++;

    const header = row * table.plan.ints;
    table.ints[header + SLOT] = slot;
    table.ints[header + ROUTE] = DETOUR;
    table.ints[header + CHANGED_AT] = this.context.tick;
    table.restart(row, FRESH);
    for (let i = 0; i < table.indexed.length; i++) {
      this.indexOf(table.indexed[i]).add(table.keyAt(row, table.indexed[i]), handle);
    }
    if (table.observed) table.notify(row, null);
    return slot;
  }

  delete(slot: number): void {
    const table = this.tableAt(slot);
    const row = this.rowAt(slot);
    const handle = this.handleAt(slot);
    for (let i = 0; i < table.indexed.length; i++) {
      this.indexOf(table.indexed[i]).remove(table.keyAt(row, table.indexed[i]), handle);
    }
    table.roster.remove(this.get(slot, ROSTER_PLACE));
    table.code.retire(handle);
    table.restart(row, DEAD);
    // Free at once, so that a game which replaces entities keeps its rows in the order that it walks them.
    table.freeRow(row);
    this.handles[slot] = null;
    this.dead.push(slot);
    this.count--;
    if (table.observed) table.notify(row, null);
  }

  /** Brings computed values up to date, ahead of a flush. */
  derive(): void {
    if (this.deriving.length === 0) return;
    for (const table of this.deriving) {
      const derive = table.code.derive as NonNullable<HandleCode['derive']>;
      for (let i = 0; i < table.dirtyCount; i++) {
        const row = table.dirty[i];
        if (!(table.ints[row * table.plan.ints + DIRTY] & DEAD)) derive(table, row, table.handleAt(row));
      }
    }
  }

  /** Frees what was deleted, once a flush has told clients. */
  recycle(): void {
    const { dead, slots } = this;
    while (dead.length > 0) {
      const slot = dead.pop() as number;
      const table = this.tableAt(slot);

      if (table.roster.isSparse) table.roster.compact(this.placeInRoster);
      // A slot whose generations are spent is never used again, so no id ever comes back.
      if (slots[slot * SLOT_INTS + GENERATION] === LAST_GENERATION) continue;
      slots[slot * SLOT_INTS + GENERATION]++;
      this.freeSlots.push(slot);
    }
  }

  indexOf(column: Column): ValueIndex<AnyHandle> {
    const token = column.member?.token as FieldToken;
    let index = this.indexes.get(token);
    if (!index) this.indexes.set(token, (index = new ValueIndex()));
    return index;
  }

  lookup(token: FieldToken, value: unknown): Iterable<AnyHandle> {
    const { indexed, codec } = token.definition;
    if (!indexed)
      throw new DeclarationError('badOption', `${token.shape.name}.${token.name}`, 'lookup needs indexed()');
    const key = codec?.kind === 'entityRef' ? (this.context.netIdOf(value) ?? (value === null ? 0 : -1)) : value;
    return this.indexes.get(token)?.find(codec?.is.choices ? codec.is.choices.indexOf(value) : key) ?? [];
  }

  private readonly placeInRoster = (handle: AnyHandle, place: number): void => {
    this.slots[slotOf(handle.netId) * SLOT_INTS + ROSTER_PLACE] = place;
  };

  private newSlot(): number {
    const slot = this.handles.push(null) - 1;
    if ((slot + 1) * SLOT_INTS > this.slots.length) this.slots = grown(this.slots, capacityAbove(slot) * SLOT_INTS);
    return slot;
  }
}
