import { loadValue } from '../../src/codec/codec.ts';
import type { Collection, Edit } from '../../src/world/collections.ts';
import { type ErrorReporter, guarded, type Listeners } from '../../src/world/listeners.ts';
import type { ReplicaCollection } from '../replica/collections.ts';
import { Families } from '../replica/families.ts';
import type { LeaveReason, Row } from '../replica/row.ts';
import type { DrawnTable, Figure, View } from './figure.ts';

/** What one tick does to the drawn world, besides gliding. */
export class Step {
  readonly tick: number;
  readonly entered: Figure[] = [];
  /** In threes: a figure, a field's place, and its stored value or a collection's edits. */
  readonly changes: unknown[] = [];
  readonly owners: [Figure, Pick<Row, 'ownerId' | 'mine' | 'shared'>][] = [];
  readonly parents: [Figure, parentId: number][] = [];
  readonly events: (() => void)[] = [];
  readonly leaving: [Figure, LeaveReason][] = [];

  constructor(tick: number) {
    this.tick = tick;
  }
}

/** The entities that are drawn. It tells listeners of a step in the order in which the replica tells of a frame. */
export class Scene {
  readonly tables: readonly DrawnTable[];
  readonly figures = new WeakMap<Row, Figure>();
  readonly families = new Families((netId) => this.entityOf(netId));
  readonly byNetId = new Map<number, View>();
  private readonly report: ErrorReporter;
  private readonly changed = new Map<Figure, Set<string>>();
  private announcements: (() => void)[] = [];

  constructor(tables: readonly DrawnTable[], report: ErrorReporter) {
    this.tables = tables;
    this.report = report;
  }

  readonly entityOf = (netId: number, shape?: string): View | null => {
    const view = this.byNetId.get(netId);
    return view && (shape === undefined || view.$figure.table.shapes.has(shape)) ? view : null;
  };

  play(step: Step): void {
    const { changes, events } = step;
    const entered = step.entered.filter(({ state }) => state === 'coming');
    for (const figure of entered) {
      const { view, table } = figure;
      figure.state = 'drawn';
      if (view.netId) this.byNetId.set(view.netId, view);
      this.announce(table.onEnter, view);
    }
    for (const [figure, access] of step.owners) {
      const { hides, table } = figure.row;
      for (const { name, section } of table.fields)
        if (hides.call(figure, section) !== hides.call(access, section)) this.noteChange(figure, name);
      Object.assign(figure, access);
    }
    for (let i = 0; i < changes.length; i += 3)
      this.change(changes[i] as Figure, changes[i + 1] as number, changes[i + 2]);
    this.relink(entered, step.parents);
    this.announcements.push(...events);
    for (const figure of entered) figure.place = figure.table.roster.add(figure.view);
    const leaving = step.leaving.filter(([figure, reason]) => this.unlist(figure, reason));
    this.runListeners();
    if (leaving.length === 0) return;
    // Only now do references to them read as null.
    for (const [figure] of leaving) {
      const { view } = figure;
      figure.state = 'gone';
      if (this.byNetId.get(view.netId) === view) this.byNetId.delete(view.netId);
    }
    this.relink(
      leaving.map(([figure]) => figure),
      leaving.map(([figure]) => [figure, 0]),
    );
    this.runListeners();
  }

  private unlist(figure: Figure, reason: LeaveReason): boolean {
    const { roster, onLeave } = figure.table;
    if (figure.state === 'coming') figure.state = 'gone';
    if (figure.state !== 'drawn') return false;
    figure.state = 'leaving';
    roster.remove(figure.place);
    figure.place = -1;
    if (roster.isSparse) roster.compact((view, place) => (view.$figure.place = place));
    this.announce(onLeave, figure.view, reason);
    return true;
  }

  private change(figure: Figure, place: number, value: unknown): void {
    const { kind, name } = figure.table.table.fields[place];
    if (kind === 'collection') {
      const collection = figure.values[place] as ReplicaCollection;
      for (const edit of value as Edit[]) collection.$apply(edit);
      for (const edit of value as Edit[]) this.announceEdit(collection, edit);
    } else figure.values[place] = value;
    this.noteChange(figure, name);
  }

  /** `moved` have come or gone, which changes what reads them. */
  private relink(moved: readonly Figure[], parents: Step['parents']): void {
    const { families } = this;
    const changed = (row: Row, name: string): void => this.noteChange(this.figures.get(row) as Figure, name);
    for (const [{ row }, parentId] of parents) families.link(row, parentId, changed);
    if (!families.isEmpty)
      for (const { row } of moved) for (const child of families.childrenOf(row)) changed(child, 'parent');
    if (moved.length > 0) this.findHolders(new Set(moved.map(({ view }) => view.netId)));
    for (const [{ table, view }, names] of this.changed) this.announce(table.onChange, view, [...names]);
    this.changed.clear();
  }

  private findHolders(netIds: ReadonlySet<number>): void {
    for (const { table, places, roster, onChange } of this.tables) {
      for (const { layout: field } of onChange.isEmpty ? [] : table.references) {
        for (const view of field ? roster.entries : []) {
          if (!view || !field) continue;
          const stored = view.$figure.values[places.get(field) as number];
          const entries = field.kind === 'collection' ? (stored as Collection).$entries() : [[0, stored]];
          for (const [, value] of entries) {
            if (value !== undefined)
              loadValue(field.codec, value, (netId) => netIds.has(netId) && this.noteChange(view.$figure, field.name));
          }
        }
      }
    }
  }

  /** One that has only just entered has not changed. */
  private noteChange(figure: Figure, name: string): void {
    if (figure.place < 0 || figure.table.onChange.isEmpty) return;
    this.changed.get(figure)?.add(name) ?? this.changed.set(figure, new Set([name]));
  }

  private announceEdit(collection: ReplicaCollection, edit: Edit): void {
    if (collection.$listeners.isEmpty) return;
    this.announce(collection.$listeners, 'value' in edit ? { ...edit, value: collection.$load(edit.value) } : edit);
  }

  /** A listener that another one adds finds the step played already, so it is not told of it. */
  private announce<Args extends unknown[]>(listeners: Listeners<Args>, ...args: Args): void {
    if (listeners.isEmpty) return;
    const subscribed = listeners.snapshot();
    this.announcements.push(() => listeners.callThose(subscribed, this.report, ...args));
  }

  /** A listener may create or delete an entity of this client's, which plays a step inside this one. */
  private runListeners(): void {
    const { announcements } = this;
    this.announcements = [];
    for (const announcement of announcements) guarded(this.report, announcement);
  }
}
