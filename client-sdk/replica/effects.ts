import type { FieldLayout, Section } from '../../src/protocol/layout.ts';
import type { Edit } from '../../src/world/collections.ts';
import { guarded, type Listeners } from '../../src/world/listeners.ts';
import { type ReplicaCollection, restates } from './collections.ts';
import type { FamilyChange } from './families.ts';
import { findReferences, renameReferences } from './references.ts';
import type { Replica } from './replica.ts';
import type { LeaveReason, Row } from './row.ts';

/** The fields of one section that a record brought. */
export interface ReceivedFields {
  readonly row: Row;
  readonly section: Section;
  readonly received: number;
  /** The received bits whose values differ from before. */
  readonly changed: number;
  readonly tick: number;
}

/** Has a say in each field that the server sends, before it is put in place. */
export interface OwnWrites {
  /** Returns true if this client's own value is the newer one, and stays. `edits` are a collection's. */
  outlasts(row: Row, field: FieldLayout, edits: readonly Edit[] | undefined): boolean;
}

/** What one packet does besides changing numbers. None of the game's code runs until all of it is in place. */
export class Effects {
  /** These take back, last first, what could not wait for the end of the packet. */
  readonly undo: (() => void)[] = [];
  readonly entered: Row[] = [];
  readonly transferred: Row[] = [];
  readonly received: ReceivedFields[] = [];
  /** State that is kept outside the replica. */
  readonly updates: (() => void)[] = [];
  /** Events, replies and the like, which run once the state is in place. */
  readonly messages: (() => void)[] = [];
  edits: Map<ReplicaCollection, readonly Edit[]> | null = null;
  /** The net id that each entity which this client created has now, by the one that it had. */
  confirmed: Map<number, number> | null = null;
  /** The net id of each one's parent, or 0. */
  parents: Map<Row, number> | null = null;
  /** Whether each one's team fields could be read before this packet. */
  hadTeamFields: Map<Row, boolean> | null = null;
  readonly leaving: Row[] = [];
  private changes: Map<Row, Set<string>> | null = null;
  private readonly announcements: (() => void)[] = [];
  private readonly replica: Replica;
  private readonly own: OwnWrites;

  constructor(replica: Replica, own: OwnWrites) {
    this.replica = replica;
    this.own = own;
  }

  leave(row: Row, reason: LeaveReason): void {
    row.leaving = reason;
    this.leaving.push(row);
  }

  takeBack(): void {
    // A new entity is the last that its packet puts in a slot, so it goes before the others come back.
    for (const row of this.entered) this.replica.release(row);
    for (const undo of this.undo.reverse()) undo();
    for (const row of this.leaving) row.leaving = null;
  }

  /** Leaves are announced last, so that an event can still name an entity that was deleted on its tick. */
  commit(): void {
    const { replica, updates, entered, transferred, leaving, messages, announcements } = this;
    for (let i = 0; i < updates.length; i++) updates[i]();
    if (this.confirmed) renameReferences(replica, this.confirmed);
    for (let i = 0; i < entered.length; i++) this.announce(entered[i].table.onEnter, entered[i].handle);
    for (let i = 0; i < transferred.length; i++) this.announce(transferred[i].table.onTransfer, transferred[i].handle);
    if (this.received.length > 0) this.acceptFields();
    if (this.edits) this.applyEdits(this.edits);
    if (this.hadTeamFields) this.noteTeamFields(this.hadTeamFields);
    replica.witness?.applied(this);
    // One whose slot has a new holder reads as null already.
    if (entered.length > 0)
      this.relink(() => [...entered, ...leaving.filter((row) => replica.bySlot[row.slot] !== row)]);
    if (this.parents || !replica.families.isEmpty) this.updateFamilies(this.parents ?? [], entered);
    if (this.changes) this.announceChanges(this.changes);
    for (let i = 0; i < transferred.length; i++) transferred[i].table.reindex(transferred[i]);
    for (let i = 0; i < messages.length; i++) announcements.push(messages[i]);
    for (let i = 0; i < leaving.length; i++) {
      const row = leaving[i];
      if (!row.leaving || row.rosterPlace < 0) continue;
      row.table.unlist(row);
      if (!row.table.onLeave.isEmpty) this.announce(row.table.onLeave, row.handle, row.leaving);
    }
    for (let i = 0; i < entered.length; i++) entered[i].table.list(entered[i]);
    try {
      this.runListeners();
    } finally {
      if (leaving.length > 0) this.releaseLeavers();
    }
  }

  /** Only now do references to them read as null. */
  private releaseLeavers(): void {
    const { replica } = this;
    const gone: Row[] = [];
    for (const row of this.leaving) {
      if (!row.leaving || !row.alive) continue;
      if (replica.entityOf(row.handle.netId)) gone.push(row);
      replica.release(row);
    }
    if (!replica.families.isEmpty) {
      const released = this.leaving.filter(({ alive }) => !alive);
      this.updateFamilies(
        released.map((row) => [row, 0]),
        released,
      );
    }
    this.edits = null;
    if (gone.length > 0) this.relink(() => gone);
    if (this.changes) this.announceChanges(this.changes);
    this.runListeners();
  }

  private runListeners(): void {
    const { replica, announcements } = this;
    for (let i = 0; i < announcements.length; i++) guarded(replica.report, announcements[i]);
    announcements.length = 0;
  }

  /** A listener that another one adds finds the packet applied already, so it is not told of it. */
  private announce<Args extends unknown[]>(listeners: Listeners<Args>, ...args: Args): void {
    if (listeners.isEmpty) return;
    const subscribed = listeners.snapshot();
    this.announcements.push(() => listeners.callThose(subscribed, this.replica.report, ...args));
  }

  private announceEdit(collection: ReplicaCollection, edit: Edit): void {
    this.announce(collection.$listeners, 'value' in edit ? { ...edit, value: collection.$load(edit.value) } : edit);
  }

  private noteChange(row: Row, name: string): void {
    const changes = (this.changes ??= new Map());
    changes.get(row)?.add(name) ?? changes.set(row, new Set([name]));
  }

  private noteTeamFields(had: Map<Row, boolean>): void {
    for (const [row, before] of had) {
      if (before === (row.mine || row.shared) || row.rosterPlace < 0) continue;
      for (const { name, section } of row.table.fields) if (section.audience === 'team') this.noteChange(row, name);
    }
  }

  /** `moved` have come or gone, which changes what their children read as `parent`. */
  private updateFamilies(parents: Iterable<[Row, number]>, moved: readonly Row[]): void {
    const { families } = this.replica;
    const changed: FamilyChange = (row, name) => {
      const isField = Object.hasOwn(row.handle, name);
      if (row.rosterPlace >= 0 && !row.leaving && !isField) this.noteChange(row, name);
    };
    for (const [row, parentId] of parents) families.link(row, parentId, changed);
    for (const row of moved) for (const child of families.childrenOf(row)) changed(child, 'parent');
  }

  private announceChanges(changes: Map<Row, Set<string>>): void {
    this.changes = null;
    for (const [row, names] of changes) {
      row.table.reindex(row);
      this.announce(row.table.onChange, row.handle, [...names]);
    }
  }

  private acceptFields(): void {
    const { replica } = this;
    const outlasting: ReplicaCollection[] = [];
    for (const { row, section, received, changed, tick } of this.received) {
      for (const field of section.fields) {
        if (!(field.mask & received) || row.table.skippedFields.has(field)) continue;
        const collection = field.kind === 'collection' ? (row.objects[field.at] as ReplicaCollection) : undefined;
        const edits = collection && this.edits?.get(collection);
        if (this.own.outlasts(row, field, edits)) {
          if (collection) outlasting.push(collection);
          continue;
        }
        const differs = collection ? edits && !restates(collection, edits) : field.mask & changed;
        replica.witness?.received(row, field, tick, !!differs, edits);
        if ((row.endOverride(field) || differs) && row.table.observed) this.noteChange(row, field.name);
      }
    }
    for (const collection of outlasting) this.edits?.delete(collection);
  }

  private applyEdits(all: Map<ReplicaCollection, readonly Edit[]>): void {
    for (const [collection, edits] of all) {
      if (restates(collection, edits)) {
        all.delete(collection);
        continue;
      }
      for (const edit of edits) collection.$apply(edit);
      if (!collection.$listeners.isEmpty) for (const edit of edits) this.announceEdit(collection, edit);
    }
  }

  /** Notes a change to each field that holds an entity which has come or gone. */
  private relink(moved: () => readonly Row[]): void {
    const { replica } = this;
    const tables = replica.tables.filter(({ observed, references }) => observed && references.length > 0);
    if (tables.length === 0) return;
    const netIds = new Set(moved().map(({ handle }) => handle.netId));
    findReferences(replica, tables, netIds, (row, { name, layout }, value, key) => {
      this.noteChange(row, name);
      if (layout) replica.onRelink.call(replica.report, row, layout);
      if (layout?.kind !== 'collection') return;
      const collection = row.objects[layout.at] as ReplicaCollection;
      const isNew = this.edits?.get(collection)?.some((edit) => 'value' in edit && edit.value === value);
      if (!isNew) this.announceEdit(collection, { op: 'set', key, value });
    });
  }
}
