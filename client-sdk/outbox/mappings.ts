import { DeclarationError } from '../../src/codec/errors.ts';
import type { FieldLayout } from '../../src/protocol/layout.ts';
import type { Game } from '../../src/shape/catalog.ts';
import type { FieldToken, Propagation, Shape } from '../../src/shape/shapes.ts';
import type { Collection } from '../../src/world/collections.ts';
import { guarded, type Unsubscribe } from '../../src/world/listeners.ts';
import type { ClientValue, EditableCollection, Entity, Settable } from '../handles.ts';
import type { Replica } from '../replica/replica.ts';
import type { Handle, Row, Table } from '../replica/row.ts';
import { gameValue } from '../replica/values.ts';
import type { Writes } from './writes.ts';

/** Joins one field to the game's own objects. */
export interface FieldMapping<G extends Game, Token extends FieldToken> {
  /** Returns the game's value, or undefined to leave the field alone. A collection is edited in place instead. */
  pull?(
    entity: Entity<G, Token['shape']>,
    collection: EditableCollection<G, Token['~value']>,
  ): Pulled<Settable<G, Token['~value']>>;
  push?(entity: Entity<G, Token['shape']>, value: ClientValue<G, Token['~value']>): void;
}
// biome-ignore lint/suspicious/noConfusingVoidType: a collection's pull returns nothing
type Pulled<Value> = [Value] extends [never] ? void : Value | undefined;

type ShapeValues<G extends Game, Of extends Shape> = {
  [Key in keyof Of['field']]?: Settable<G, Of['field'][Key]['~value']>;
};
type ShapeCollections<G extends Game, Of extends Shape> = {
  readonly [Key in keyof Of['field']]: EditableCollection<G, Of['field'][Key]['~value']>;
};

/** Joins all of a shape's own fields to the game's own objects. */
export interface ShapeMapping<G extends Game, Of extends Shape> {
  /** Returns the game's values by field. The shape's collections are edited in place. */
  pull?(entity: Entity<G, Of>, collections: ShapeCollections<G, Of>): ShapeValues<G, Of> | undefined;
  push?(entity: Entity<G, Of>): void;
}

export interface AnyMapping {
  pull?(entity: Handle, collections: unknown): unknown;
  push?(entity: Handle, value?: unknown): void;
}

/** `owner` and `others` are by who owns the entity; `server` is every client, when the server owns it. */
const DIRECTIONS: Record<Propagation, { pull: readonly string[]; push: readonly string[] }> = {
  toEcsOnly: { pull: ['owner', 'others', 'server'], push: [] },
  toGameOnly: { pull: [], push: ['owner', 'others', 'server'] },
  both: { pull: ['owner', 'others', 'server'], push: ['owner', 'others', 'server'] },
  ownershipBased: { pull: ['owner'], push: ['others', 'server'] },
  serverAuthoritative: { pull: [], push: ['owner', 'server'] },
};

type Named = readonly [name: string, field: FieldLayout];

interface Mapped {
  readonly mapping: AnyMapping;
  readonly propagates: Propagation;
  /** Undefined for the mapping of a whole shape. */
  readonly token: FieldToken | undefined;
  readonly fields: ReadonlyMap<Table, readonly Named[]>;
  /** For each row, what the server and `override` have written and its game object lacks. At first it lacks all. */
  readonly unpushed: WeakMap<Row, Set<FieldLayout>>;
}

/** Runs a game's mappings, in the directions that each shape's propagation allows. */
export class Mappings {
  private readonly replica: Replica;
  private readonly writes: Writes;
  private mapped: readonly Mapped[] = [];

  constructor(replica: Replica, writes: Writes) {
    this.replica = replica;
    this.writes = writes;
    const impose = (row: Row, field: FieldLayout): void => {
      for (const { unpushed } of this.mapped) unpushed.get(row)?.add(field);
    };
    writes.onImposed.add(impose);
    replica.onRelink.add(impose);
  }

  get isIdle(): boolean {
    return this.mapped.length === 0;
  }

  add(target: FieldToken | Shape, mapping: AnyMapping): Unsubscribe {
    const token = 'definition' in target ? target : undefined;
    const shape = token?.shape ?? (target as Shape);
    const tokens = token ? [token] : Object.values(shape.field);
    const fields = new Map<Table, [string, FieldLayout][]>();
    for (const table of this.replica.tables) {
      const sent = tokens.flatMap((each): [string, FieldLayout][] =>
        table.fieldOf.has(each) ? [[each.name, table.fieldOf.get(each) as FieldLayout]] : [],
      );
      if (sent.length === 0) continue;
      fields.set(table, sent);
      table.observe();
    }
    if (fields.size === 0)
      throw new DeclarationError('notInCatalog', shape.name, 'map() needs fields that clients are sent');
    const entry = {
      mapping,
      token,
      fields,
      propagates: shape.options.propagates as Propagation,
      unpushed: new WeakMap(),
    };
    this.mapped = [...this.mapped, entry];
    return () => {
      this.mapped = this.mapped.filter((other) => other !== entry);
    };
  }

  run(): void {
    for (const mapped of this.mapped) {
      for (const table of mapped.fields.keys()) {
        for (const handle of table.roster.entries)
          if (handle?.exists) guarded(this.replica.report, this.runOne, mapped, handle.$row);
      }
    }
  }

  private readonly runOne = (mapped: Mapped, row: Row): void => {
    const { mapping, propagates, token, unpushed } = mapped;
    const all = mapped.fields.get(row.table) as readonly Named[];
    const fields = row.mine ? all : all.filter(([, field]) => !row.hides(field.section));
    if (fields.length === 0) return;
    const role = row.mine ? 'owner' : row.ownerId === 0 ? 'server' : 'others';
    const pulls = DIRECTIONS[propagates].pull.includes(role);
    const lacks = unpushed.get(row);
    // Where both directions run, a push on every frame would undo what the game did since the last.
    const stale = pulls && propagates !== 'toEcsOnly' ? fields.filter(([, field]) => !lacks || lacks.has(field)) : [];
    // A shape is pushed whole, so what the game did to its other fields is taken first.
    if (pulls && mapping.pull && stale.length < fields.length)
      guarded(this.replica.report, () => this.pull(mapped, row, fields, stale));
    if (!row.alive || !(pulls ? stale.length > 0 : DIRECTIONS[propagates].push.includes(role))) return;
    if (pulls) unpushed.set(row, new Set());
    else unpushed.delete(row);
    try {
      mapping.push?.(row.handle, token && gameValue(this.replica, row, fields[0][1]));
    } catch (error) {
      // The game still lacks these values, so it must not be pulled.
      unpushed.delete(row);
      throw error;
    }
  };

  private pull({ mapping, token }: Mapped, row: Row, fields: readonly Named[], stale: readonly Named[]): void {
    const { replica } = this;
    if (token && fields[0][1].kind === 'collection' && !row.mine) return;
    const collections: Record<string, Collection> = {};
    const editable: Collection[] = [];
    const undo: (() => void)[] = [];
    for (const named of fields) {
      const [name, field] = named;
      if (field.kind !== 'collection') continue;
      const collection = (collections[name] = row.objects[field.at] as Collection);
      if (row.mine && field.writable) editable.push(collection);
      if (stale.includes(named)) undo.push(checkpoint(collection));
    }
    let pulled: unknown;
    try {
      pulled = this.writes.editing(editable, () =>
        mapping.pull?.(row.handle, token ? collections[token.name] : collections),
      );
    } finally {
      for (const each of undo) each();
    }
    for (const named of fields) {
      const [name, field] = named;
      const value = token ? pulled : (pulled as Record<string, unknown> | undefined)?.[name];
      if (value === undefined || field.kind === 'collection' || stale.includes(named) || !row.alive) continue;
      // A reference to an entity that is out of view reads as null, and handing that back must not clear it.
      if (value !== null || gameValue(replica, row, field) !== null) this.writes.write(row, field, value);
    }
  }
}

/** Returns a function that takes back the edits that are made from now on. */
function checkpoint(collection: Collection): () => void {
  const [contents, logged] = [collection.$asEdits(), collection.$edits?.slice() ?? null];
  return () => {
    for (const edit of contents) collection.$apply(edit);
    collection.$edits = logged;
  };
}
