import type { Column } from '../world/columns.ts';
import type { AnyHandle } from '../world/handle.ts';
import { type ErrorReporter, guarded, Listeners, type Unsubscribe } from '../world/listeners.ts';
import type { Table } from '../world/table.ts';
import { Cascade } from './cascade.ts';

class TableListeners {
  readonly create = new Listeners<[AnyHandle]>();
  readonly change = new Listeners<[AnyHandle, readonly string[]]>();
  readonly transfer = new Listeners<[AnyHandle, AnyHandle | null]>();
  readonly delete = new Listeners<[AnyHandle]>();
}

/** An earlier listener may have deleted the entity. */
const whileAlive =
  <Detail extends unknown[]>(listener: (entity: AnyHandle, ...detail: Detail) => unknown) =>
  (entity: AnyHandle, ...detail: Detail): unknown =>
    entity.exists && listener(entity, ...detail);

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

  constructor(tables: readonly Table[], mostEntities: number, report: ErrorReporter) {
    this.byTable = tables.map(() => new TableListeners());
    this.report = report;
    this.cascade = new Cascade(mostEntities, report);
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

  hearsCreations(table: Table): boolean {
    return !this.byTable[table.index].create.isEmpty;
  }

  hearsDeletions(table: Table): boolean {
    return !this.byTable[table.index].delete.isEmpty;
  }

  tellCreated(entity: AnyHandle): void {
    this.cascade.run(() => this.byTable[entity.$table.index].create.call(this.report, entity));
  }

  tellTransferred(entity: AnyHandle, from: AnyHandle | null): void {
    const { transfer } = this.byTable[entity.$table.index];
    if (!transfer.isEmpty) this.cascade.run(() => transfer.call(this.report, entity, from));
  }

  /** Tells of each entity as `doomed` yields it. `finish` runs once the listeners have, so that they can read them. */
  tellDeleted(doomed: Iterable<AnyHandle>, finish: () => void): void {
    const tellAll = (): void => {
      for (const entity of doomed) this.byTable[entity.$table.index].delete.call(this.report, entity);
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

  private noteWrite(table: Table, row: number, column: Column | null): void {
    if (!column?.member || this.byTable[table.index].change.isEmpty) return;
    const entity = table.handleAt(row);
    const fields = this.written.get(entity);
    if (!fields) this.written.set(entity, [column.name]);
    else if (!fields.includes(column.name)) fields.push(column.name);
  }
}
