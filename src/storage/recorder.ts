import { isPlayers } from '../room/images/stored-fields.ts';
import { fieldToJson } from '../room/images/values.ts';
import type { Session } from '../room/session.ts';
import { slotOf } from '../wire/net-id.ts';
import type { ChangeReader } from '../world/changes.ts';
import type { Rows } from '../world/rows.ts';
import type { Entry } from './entries.ts';
import type { Ledger } from './log/ledger.ts';
import { type PlacingParts, placeOf } from './placings.ts';
import type { SavedPlan } from './saved-plan.ts';
import { UnsavedRows } from './unsaved-rows.ts';

/** Which ledger an entity belongs in. Undefined is none. */
export interface Ledgers {
  world(): Ledger<Entry> | undefined;
  of(session: Session): Ledger<Entry> | undefined;
  /** Something that is stored elsewhere has been handed to this player, whose account has no ledger in use yet. */
  onHanded(session: Session): void;
}

/** A `place` that no entity has, for one that must be written whole. */
export const STALE = '?';
const ROWS_IN_A_BLOCK = 16_384;

/** Notes what changes on each tick, and in each round writes that to the ledgers as it is at that instant. */
export class Recorder implements ChangeReader {
  private readonly parts: PlacingParts;
  private readonly ledgers: Ledgers;
  /** By table. */
  private readonly unsaved: readonly (UnsavedRows | undefined)[];
  private readonly tables: readonly UnsavedRows[];
  private readonly deleted: Entry[] = [];
  /** Slots whose ledger or place may have changed. */
  private readonly moved: number[] = [];
  private readonly touched = new Set<Ledger<Entry>>();
  private round = 0;

  constructor(parts: PlacingParts, ledgers: Ledgers) {
    this.parts = parts;
    this.ledgers = ledgers;
    this.unsaved = parts.plans.map((plan, index) => plan && new UnsavedRows(parts.store.tables[index], plan));
    this.tables = this.unsaved.filter((each) => each !== undefined);
    parts.store.addReader(this);
  }

  readDeleted(slots: readonly number[]): void {
    const { entries } = this.parts;
    for (let i = 0; i < slots.length; i++) {
      const entry = entries.at(slots[i]);
      if (!entry) continue;
      entries.remove(entry);
      this.deleted.push(entry);
    }
  }

  readDirty(rows: Rows): void {
    this.unsaved[rows.index]?.gather(rows);
  }

  /** Has the next round look at an entity and all that it contains. */
  review(root: number): void {
    for (const slot of this.parts.store.tree.subtree(root)) this.moved.push(slot);
  }

  touch(ledger: Ledger<Entry>): void {
    this.touched.add(ledger);
  }

  /** Writes all changes up to now. `heads` may change ledgers too, and `settled` hears of each that has changed. */
  record(heads: () => void, settled: (ledger: Ledger<Entry>) => void): void {
    const { store } = this.parts;
    this.round++;
    store.clearDeadEntries();
    store.preview(this);
    for (const entry of this.deleted.splice(0)) this.erase(entry);
    for (const unsaved of this.tables) this.findMoved(unsaved);
    if (this.moved.length > 0) this.placeMoved();
    for (const unsaved of this.tables) this.writeChanges(unsaved);
    heads();
    for (const ledger of this.touched) {
      ledger.settle((entry) => this.writeWhole(entry, ledger));
      settled(ledger);
    }
    this.touched.clear();
  }

  /** A row may have been left since it was listed, or taken by another entity. */
  private slotIn({ table }: UnsavedRows, row: number): number {
    const { store } = this.parts;
    const slot = table.slotAt(row);
    return store.isLive(slot) && store.tableAt(slot) === table && store.rowAt(slot) === row ? slot : 0;
  }

  private findMoved(unsaved: UnsavedRows): void {
    const { entries } = this.parts;
    const { table } = unsaved;
    let unranked = 0;
    for (const row of unsaved.moved) {
      const slot = this.slotIn(unsaved, row);
      if (slot === 0) continue;
      this.moved.push(slot);
      if (!entries.at(slot)?.order) unranked++;
    }
    // The newest are at the end of the roster, in the order that queries give them.
    const found: Entry[] = [];
    for (let place = table.roster.entries.length - 1; place >= 0 && found.length < unranked; place--) {
      const entity = table.roster.entries[place];
      const entry = entity && entries.ensure(slotOf(entity.netId));
      if (entry?.order === 0) found.push(entry);
    }
    for (const entry of found.reverse()) entry.order = entries.newOrder();
  }

  private placeMoved(): void {
    const { store, sessions, entries, plans } = this.parts;
    const { moved, ledgers } = this;
    const isStored = (slot: number): boolean => store.isLive(slot) && plans[store.tableAt(slot).index] !== undefined;
    const parents = new Set<number>();
    for (const slot of moved) {
      const parent = isStored(slot) ? store.tree.parentOf(slot) : 0;
      if (parent === 0) continue;
      parents.add(parent);
      const root = store.tree.rootOf(parent);
      const session = sessions.isPlayerOrCharacter(root) && sessions.ownerAt(root);
      if (session && entries.at(slot)?.ledger && !ledgers.of(session)) ledgers.onHanded(session);
    }
    for (const parent of parents) this.rankChildren(parent);
    for (const slot of moved) if (isStored(slot)) this.place(entries.ensure(slot));
    moved.length = 0;
  }

  /** Children come back in the order of their ranks, so one that was attached after a younger one gets a new rank. */
  private rankChildren(parent: number): void {
    const { store, entries } = this.parts;
    let last = 0;
    for (const child of store.tree.childrenOf(parent)) {
      const entry = entries.at(child);
      if (!entry) continue;
      if (entry.order <= last) {
        entry.order = entries.newOrder();
        entry.place = STALE;
        this.moved.push(child);
      }
      last = entry.order;
    }
  }

  private place(entry: Entry): void {
    const { store, sessions } = this.parts;
    const root = store.tree.rootOf(entry.slot);
    const session = sessions.isPlayerOrCharacter(root) && sessions.ownerAt(root);
    const ledger = session ? this.ledgers.of(session) : this.ledgers.world();
    const place = ledger ? placeOf(this.parts, entry.slot) : '';
    const worldsId = ledger && !session ? entry.id : 0;
    this.unsaved[store.tableAt(entry.slot).index]?.noteWorldsId(store.rowAt(entry.slot), worldsId);
    if (ledger === entry.ledger && place === entry.place) return;
    const changesLedger = ledger !== entry.ledger;
    if (changesLedger) this.erase(entry);
    entry.place = place;
    if (!ledger) return;
    this.writeWhole(entry, ledger);
    if (changesLedger) for (const dormant of entry.inside ?? []) this.writeWhole(dormant, ledger);
  }

  private erase(entry: Entry): void {
    const { ledger } = entry;
    if (!ledger) return;
    for (const each of [entry, ...(entry.inside ?? [])]) {
      ledger.open.delete(each.id);
      ledger.unlist(each);
    }
    this.touched.add(ledger);
  }

  private writeWhole(entry: Entry, ledger: Ledger<Entry>): void {
    const { store, plans } = this.parts;
    if (entry.dormant) {
      ledger.open.addImaged(entry.dormant, entry.order);
    } else {
      const table = store.tableAt(entry.slot);
      const row = store.rowAt(entry.slot);
      const { layout, values } = plans[table.index] as SavedPlan;
      const block = ledger.open.wholesOf(layout);
      block.addRow(entry.id, table.numbers, row * table.plan.numbers);
      block.addPlace(entry.order, entry.place);
      for (const column of values) block.addValue(column.name, fieldToJson(table, row, column, this.idOf));
      if (entry.unknown) block.addValues(entry.unknown);
    }
    entry.round = this.round;
    ledger.list(entry);
    this.touched.add(ledger);
  }

  private writeChanges(unsaved: UnsavedRows): void {
    const { layout } = unsaved.plan;
    const rows = unsaved.drain((row) => this.writeChange(unsaved, row));
    const world = this.ledgers.world();
    if (!world || rows.length === 0) return;
    const step = ROWS_IN_A_BLOCK * (layout.offsets.length + 1);
    for (let at = 0; at < rows.length; at += step) world.open.addChanges(layout, rows.subarray(at, at + step));
    this.touched.add(world);
  }

  private writeChange(unsaved: UnsavedRows, row: number): void {
    const { table, plan } = unsaved;
    const entry = this.parts.entries.at(this.slotIn(unsaved, row));
    const ledger = entry?.ledger;
    if (!ledger || entry.round === this.round || !unsaved.hasWrites(row)) return;
    const block = ledger.open.changesOf(plan.layout);
    block.addRow(entry.id, table.numbers, row * table.plan.numbers);
    for (const column of plan.values)
      if (unsaved.isWritten(row, column)) block.addValue(column.name, fieldToJson(table, row, column, this.idOf));
    this.touched.add(ledger);
  }

  /** A reference lasts if it is to something that can be stored. */
  private readonly idOf = (netId: number): number => {
    const { store, sessions, entries, plans } = this.parts;
    const slot = slotOf(netId);
    if (slot === 0) return entries.idOfAbsent(netId);
    const table = store.entityOf(netId) && store.tableAt(slot);
    if (!table || !plans[table.index]) return 0;
    return isPlayers(table.plan.model) && sessions.ownerAt(slot)?.account === null ? 0 : entries.ensure(slot).id;
  };
}
