import type { Column } from '../world/columns.ts';
import type { AnyHandle } from '../world/handle.ts';
import { type ErrorReporter, guarded, Listeners, type Unsubscribe } from '../world/listeners.ts';
import type { Table } from '../world/table.ts';
import type { UndoLog } from '../world/undo-log.ts';
import { Cascade } from './cascade.ts';

class TableListeners {
  readonly create = new Listeners<[AnyHandle]>();
  readonly change = new Listeners<[AnyHandle, readonly string[]]>();
  readonly transfer = new Listeners<[AnyHandle, AnyHandle | null]>();
  readonly delete = new Listeners<[AnyHandle]>();
}

/** What listeners have been told of one entity. */
export interface Heard {
  readonly created?: true;
  readonly deleted?: true;
  /** After the last transfer. */
  readonly owner?: AnyHandle | null;
}

/** An earlier listener may have deleted the entity. */
const whileAlive =
  <Detail extends unknown[]>(listener: (entity: AnyHandle, ...detail: Detail) => unknown) =>
  (entity: AnyHandle, ...detail: Detail): unknown =>
    entity.exists && listener(entity, ...detail);

const CREATED: Heard = { created: true };
const DELETED: Heard = { deleted: true };

/** Tells a game's listeners what becomes of entities. */
export class EntityListeners {
  private readonly byTable: readonly TableListeners[];
  private readonly report: ErrorReporter;
  private readonly cascade: Cascade;
  private readonly observed = new Set<Table>();
  /** The fields written since the last `tellChanges`, on tables that have a listener for it. */
  private written = new Map<AnyHandle, string[]>();
  /** By table: what was loaded before the game's `onCreate`, for the listeners that it adds. */
  private readonly loaded = new Map<Table, AnyHandle[]>();
  private readonly log: UndoLog;
  /** Kept while the log is open. */
  private readonly heard: [AnyHandle, Heard][] = [];
  /** While listeners hear of an undoing, what they do sets off no others. */
  private isMuted = false;

  constructor(tables: readonly Table[], log: UndoLog, mostEntities: number, report: ErrorReporter) {
    this.log = log;
    this.byTable = tables.map(() => new TableListeners());
    this.report = report;
    this.cascade = new Cascade(mostEntities, report);
  }

  get heardCount(): number {
    return this.heard.length;
  }

  onCreate(table: Table, listener: (entity: AnyHandle) => unknown): Unsubscribe {
    const unsubscribe = this.byTable[table.index].create.add(whileAlive(listener));
    for (const entity of this.loaded.get(table) ?? []) if (entity.exists) guarded(this.report, listener, entity);
    return unsubscribe;
  }

  onChange(table: Table, listener: (entity: AnyHandle, fields: readonly string[]) => unknown): Unsubscribe {
    if (!this.observed.has(table)) table.observe((row, column) => this.noteWrite(table, row, column));
    this.observed.add(table);
    return this.byTable[table.index].change.add(whileAlive(listener));
  }

  onTransfer(table: Table, listener: (entity: AnyHandle, from: AnyHandle | null) => unknown): Unsubscribe {
    return this.byTable[table.index].transfer.add(whileAlive(listener));
  }

  onDelete(table: Table, listener: (entity: AnyHandle) => unknown): Unsubscribe {
    return this.byTable[table.index].delete.add(listener);
  }

  /** Until `forgetLoaded`, a new listener for creations hears of this entity too. */
  noteLoaded(table: Table, entity: AnyHandle): void {
    const loaded = this.loaded.get(table);
    if (loaded) loaded.push(entity);
    else this.loaded.set(table, [entity]);
  }

  forgetLoaded(): void {
    this.loaded.clear();
  }

  hearsDeletions(table: Table): boolean {
    return !this.byTable[table.index].delete.isEmpty;
  }

  tellCreated(entity: AnyHandle): void {
    const listeners = this.byTable[entity.$table.index];
    // Delete listeners hear of every entity that goes, also where the game itself did all the work of its creation.
    if (!listeners.delete.isEmpty) this.noteHeard(entity, CREATED);
    if (!listeners.create.isEmpty && !this.isMuted) this.tellInTurn(listeners.create, entity);
  }

  tellTransferred(entity: AnyHandle, from: AnyHandle | null): void {
    const { transfer } = this.byTable[entity.$table.index];
    if (transfer.isEmpty || this.isMuted) return;
    if (entity.exists) this.noteHeard(entity, { owner: entity.owner });
    this.tellInTurn(transfer, entity, from);
  }

  /** Tells of each entity as `doomed` yields it. `finish` runs once the listeners have, so that they can read them. */
  tellDeleted(doomed: Iterable<AnyHandle>, finish: () => void): void {
    const tellAll = (): void => {
      for (const entity of doomed) {
        const listeners = this.byTable[entity.$table.index].delete;
        if (listeners.isEmpty || this.isMuted) continue;
        this.noteHeard(entity, DELETED);
        listeners.call(this.report, entity);
      }
    };
    this.cascade.run(() => guarded(this.report, tellAll), finish);
  }

  /** What a listener writes is sent in this tick, and told in the next. */
  tellChanges(): void {
    const { written } = this;
    if (written.size === 0) return;
    this.written = new Map();
    for (const [entity, fields] of written) this.byTable[entity.$table.index].change.call(this.report, entity, fields);
  }

  /** Tells of something that takes back what was heard. `from` is for a transfer. */
  tellUndone(kind: 'create' | 'transfer' | 'delete', entity: AnyHandle, from: AnyHandle | null = null): void {
    const listeners = this.byTable[entity.$table.index];
    const { isMuted, report } = this;
    this.isMuted = true;
    try {
      if (kind === 'transfer') listeners.transfer.call(report, entity, from);
      else listeners[kind].call(report, entity);
    } finally {
      this.isMuted = isMuted;
    }
  }

  /** Since `heardCount` was this, in the order in which each entity was first heard of. */
  heardSince(count: number): Map<AnyHandle, Heard> {
    const all = new Map<AnyHandle, Heard>();
    for (const [entity, news] of this.heard.slice(count)) all.set(entity, { ...all.get(entity), ...news });
    return all;
  }

  forgetHeard(): void {
    if (this.heard.length > 0) this.heard.length = 0;
  }

  private tellInTurn<Args extends unknown[]>(listeners: Listeners<Args>, ...args: Args): void {
    this.cascade.run(() => listeners.call(this.report, ...args));
  }

  private noteHeard(entity: AnyHandle, news: Heard): void {
    if (!this.log.isOpen) return;
    this.log.keepEnd(this.heard);
    this.heard.push([entity, news]);
  }

  private noteWrite(table: Table, row: number, column: Column | null): void {
    if (!column?.member || this.byTable[table.index].change.isEmpty) return;
    const entity = table.handleAt(row);
    const fields = this.written.get(entity);
    if (!fields) {
      this.log.set(this.written, entity, [column.name]);
    } else if (!fields.includes(column.name)) {
      this.log.keepEnd(fields);
      fields.push(column.name);
    }
  }
}
