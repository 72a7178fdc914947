import type { Codec } from '../../src/codec/codec.ts';
import { holdsEntities } from '../../src/codec/references.ts';
import type { ArchetypeLayout, FieldLayout, Section } from '../../src/protocol/layout.ts';
import type { ArchetypeModel } from '../../src/shape/model.ts';
import type { FieldToken } from '../../src/shape/shapes.ts';
import { type ErrorReporter, guarded, Listeners } from '../../src/world/listeners.ts';
import { Roster } from '../../src/world/query.ts';
import { ValueIndex } from '../../src/world/value-index.ts';
import type { BoundArchetype } from '../binding/archetypes.ts';

/** `left`: it is out of view. `refused`: this client created it, and the room said no. */
export type LeaveReason = 'left' | 'deleted' | 'refused';

/** What a game holds of a row. */
export interface Handle {
  [field: string]: unknown;
  readonly $row: Row;
  readonly netId: number;
  readonly exists: boolean;
}

/** A field that can hold entities. A local one has no layout. */
export interface ReferenceField {
  readonly name: string;
  readonly codec: Codec;
  readonly layout?: FieldLayout;
}

/** One archetype's rows in one replica: their order, their indexes and their listeners. */
export class Table {
  readonly name: string;
  /** Undefined for a local archetype, and for one that the server lacks. */
  readonly layout: ArchetypeLayout | undefined;
  /** The section that the shortest change records are about. */
  readonly firstSection: Section | undefined;
  /** Undefined for a client that has no shapes compiled in. */
  readonly model: ArchetypeModel | undefined;
  readonly isSkipped: boolean;
  readonly shapes: ReadonlySet<string>;
  /** The replicated fields that the game reads. */
  readonly fields: readonly FieldLayout[];
  /** Those of the layout that this client's catalog lacks. */
  readonly skippedFields: ReadonlySet<FieldLayout>;
  readonly objects: number;
  /** The wire field that carries each declared field as it is. */
  readonly fieldOf = new Map<FieldToken, FieldLayout>();
  readonly references: readonly ReferenceField[];
  readonly roster = new Roster<Handle>();
  /** Places in the replica's numbers that rows of this table have left. */
  readonly freePlaces: number[] = [];
  /** Gives a new row its handle and its collections. */
  equip!: (row: Row) => void;
  /** Somebody wants to know which fields are sent. Until then, decoding does not keep track. */
  tracked = false;
  /** And somebody wants the names of those that change. */
  observed = false;
  /** Hears of each field that this client has changed itself. */
  onWrite: ((row: Row, name: string) => void) | undefined;
  readonly onEnter = new Listeners<[Handle]>();
  readonly onChange = new Listeners<[Handle, readonly string[]]>();
  readonly onTransfer = new Listeners<[Handle]>();
  readonly onLeave = new Listeners<[Handle, LeaveReason]>();
  /** By the name of the field. */
  private readonly indexes = new Map<string, ValueIndex<Handle>>();
  private readonly report: ErrorReporter;

  constructor({ layout, model, isSkipped, fields, objects }: BoundArchetype, report: ErrorReporter) {
    this.name = (model ?? layout)?.name as string;
    this.layout = layout;
    this.firstSection = layout?.sections[0];
    this.model = model;
    this.report = report;
    this.isSkipped = isSkipped;
    this.fields = fields;
    this.skippedFields = new Set(layout?.fields.filter((field) => !fields.includes(field)));
    this.objects = objects;
    const shapes = model ? [...model.shapes].map((shape) => shape.name) : layout?.description.shapes;
    this.shapes = new Set(isSkipped ? [] : shapes);
    model?.wire.forEach(({ source, description }, index) => {
      if (source && !description.derived) this.fieldOf.set(source.token, fields[index]);
    });
    this.references = [
      ...fields.map((field) => ({ name: field.name, codec: field.codec, layout: field })),
      ...(model?.members ?? []).flatMap(({ name, replicated, definition: { codec, collection } }) =>
        codec && !replicated && !collection ? { name, codec } : [],
      ),
    ].filter(({ codec }) => holdsEntities(codec));
  }

  observe(): void {
    this.observed = this.tracked = true;
  }

  /** Makes a row part of queries and indexes. */
  list(row: Row): void {
    row.rosterPlace = this.roster.add(row.handle);
    if (this.indexes.size > 0) this.reindex(row);
  }

  unlist(row: Row): void {
    const { roster } = this;
    roster.remove(row.rosterPlace);
    row.rosterPlace = -1;
    if (row.indexed) for (const [name, index] of this.indexes) index.remove(row.indexed[name], row.handle);
    if (roster.isSparse) roster.compact(placeInRoster);
  }

  /** The entities whose field reads as this value. An index is built when it is first asked. */
  find(name: string, value: unknown): Iterable<Handle> {
    let index = this.indexes.get(name);
    if (!index) {
      this.indexes.set(name, (index = new ValueIndex()));
      this.observe();
      for (const handle of this.roster.entries) if (handle) this.reindex(handle.$row);
    }
    return index.find(value);
  }

  reindex(row: Row): void {
    for (const [name, index] of this.indexes) {
      // The first read of a local field runs the game's function.
      const key = guarded(this.report, () => row.handle[name]);
      if (row.rosterPlace < 0) return;
      const indexed = (row.indexed ??= {});
      if (name in indexed && indexed[name] === key) continue;
      index.remove(indexed[name], row.handle);
      index.add((indexed[name] = key), row.handle);
    }
  }

  /** This client has changed a field itself. A row that is still being made, or is leaving, tells nobody. */
  announceChange(row: Row, name: string): void {
    if (row.rosterPlace < 0) return;
    this.reindex(row);
    this.onChange.call(this.report, row.handle, [name]);
    this.onWrite?.(row, name);
  }
}

function placeInRoster(handle: Handle, place: number): void {
  handle.$row.rosterPlace = place;
}

const NO_OBJECTS: unknown[] = [];

/** What a client holds of one entity. All rows have one class, so that decoding stays monomorphic. */
export class Row {
  readonly table: Table;
  /** Where its codes start in the replica's numbers. */
  readonly at: number;
  /** Its values and collections, in stored form. */
  readonly objects: unknown[];
  handle!: Handle;
  slot = 0;
  generation = 0;
  ownerId = 0;
  mine = false;
  /** A teammate owns it, and its team fields have come. */
  shared = false;
  epoch = 0;
  alive = true;
  rosterPlace = -1;
  /** The number of the frame that last brought it whole. */
  enteredIn = -1;
  /** Set from the record that takes it away until that packet has been announced. */
  leaving: LeaveReason | null = null;
  /** Values that this client set. Each hides the replicated one until the next arrives. */
  overrides: Map<FieldLayout, unknown> | null = null;
  /** Its local fields. */
  locals: Record<string, unknown> | null = null;
  /** What each index holds for it, by field. */
  indexed: Record<string, unknown> | null = null;

  constructor(table: Table, at: number) {
    this.table = table;
    this.at = at;
    this.objects = table.objects > 0 ? new Array(table.objects) : NO_OBJECTS;
  }

  /** Whether the section is another player's or another team's alone. */
  hides(this: Pick<Row, 'mine' | 'shared'>, { audience }: Section): boolean {
    return !this.mine && (audience === 'owner' || (audience === 'team' && !this.shared));
  }

  override(field: FieldLayout, stored: unknown): void {
    (this.overrides ??= new Map()).set(field, stored);
  }

  /** Returns whether there was one. */
  endOverride(field: FieldLayout): boolean {
    const ended = this.overrides?.delete(field) ?? false;
    if (this.overrides?.size === 0) this.overrides = null;
    return ended;
  }
}

export const rowOf = (entity: unknown): Row | undefined => (entity as Handle | null)?.$row;

export function liveRow(entity: unknown): Row {
  const row = rowOf(entity);
  if (!row) throw new TypeError('Expected an entity');
  // One that is still drawn outlives its row.
  if (row.alive || (entity as Handle).exists) return row;
  throw goneError(row);
}

export const goneError = ({ table }: Row): Error =>
  new ReferenceError(`This ${table.name} was deleted or is out of view; check \`exists\` before using it`);
