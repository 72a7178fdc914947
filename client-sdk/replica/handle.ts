import { loadValue } from '../../src/codec/codec.ts';
import { DeclarationError } from '../../src/codec/errors.ts';
import type { FieldLayout } from '../../src/protocol/layout.ts';
import { defaultOf } from '../../src/shape/defaults.ts';
import type { Member } from '../../src/shape/members.ts';
import type { FieldToken, Shape } from '../../src/shape/shapes.ts';
import { netIdOf } from '../../src/wire/net-id.ts';
import type { Collection } from '../../src/world/collections.ts';
import { INSPECT, inspectEntity, localToJson, titleOf } from '../../src/world/showing.ts';
import { ABSENT, absentValueOf } from '../binding/archetypes.ts';
import { type CollectionEditor, makeCollection } from './collections.ts';
import type { Replica } from './replica.ts';
import { type Handle, liveRow, type Row, type Table } from './row.ts';
import { gameValue, plainValue } from './values.ts';

/** Where a handle's writes to replicated fields go. */
export interface HandleWriter extends CollectionEditor {
  override(row: Row, field: FieldToken | string, value: unknown): boolean;
}

/** A field of a handle. Handles share these, so they take no room in one. */
export type Accessor = PropertyDescriptor & { readonly name: string };

/** What every client handle inherits. Its only own properties are its fields, so that `{ ...entity }` copies those. */
export class BaseHandle implements Handle {
  [field: string]: unknown;
  /** For a browser's console. */
  #shown = '';
  #row: Row;
  declare readonly $accessors: readonly Accessor[];
  declare readonly $replica: Replica;
  declare readonly $writer: HandleWriter;

  constructor(row: Row) {
    this.#row = row;
    const { $accessors } = this;
    for (let i = 0; i < $accessors.length; i++) Object.defineProperty(this, $accessors[i].name, $accessors[i]);
  }

  /** For the fields' getters, which meet every class of handle: this is one look-up there, and `$row` is two. */
  static rowOf(handle: BaseHandle): Row {
    return handle.#row;
  }

  get $row(): Row {
    return this.#row;
  }

  set $row(row: Row) {
    this.#row = row;
  }

  get netId(): number {
    return netIdOf(this.$row.slot, this.$row.generation);
  }

  get exists(): boolean {
    return this.$row.alive;
  }

  get archetype(): { readonly name: string } {
    const { model, name } = this.$row.table;
    return model?.archetype ?? { name };
  }

  get owner(): Handle | null {
    return this.$replica.entityOf(liveRow(this).ownerId);
  }

  get parent(): Handle | null {
    return this.$replica.entityOf(this.$replica.families.parentIdOf(liveRow(this)));
  }

  get children(): Handle[] {
    return this.$replica.families.childrenOf(liveRow(this)).map(({ handle }) => handle);
  }

  get isMine(): boolean {
    return liveRow(this).mine;
  }

  is(shape: Shape | string): boolean {
    return this.$row.table.shapes.has(nameOf(shape));
  }

  override(field: FieldToken | string, value: unknown): boolean {
    return this.$writer.override(liveRow(this), field, value);
  }

  toJSON(): Record<string, unknown> {
    return { netId: this.netId, ...this.#plain(true) };
  }

  /** Chromium's console runs no getter but this one, and then shows private members. So this leaves it the values. */
  get [Symbol.toStringTag](): string | undefined {
    if (!(#row in this)) return undefined;
    this.#shown = `${titleOf(this)} ${JSON.stringify(this.#plain(false))}`;
    return this.#shown.split(' {', 1)[0];
  }

  $plainValue(field: FieldLayout, _place: number): unknown {
    return plainValue(this.$replica, this.#row, field);
  }

  /** What `local()` holds may be as large as a mesh. */
  #plain(withAnyLocal: boolean): Record<string, unknown> {
    const json: Record<string, unknown> = {};
    if (!this.exists) return json;
    const { table, locals } = this.#row;
    table.fields.forEach((field, place) => {
      json[field.name] = this.$plainValue(field, place);
    });
    for (const { name, definition } of table.model?.members ?? []) {
      if (!locals || !(name in locals) || !(definition.codec || withAnyLocal)) continue;
      json[name] = definition.codec && !definition.bigint ? locals[name] : localToJson(locals[name]);
    }
    return json;
  }
}

Object.defineProperty(BaseHandle.prototype, INSPECT, { value: inspectEntity });

export const nameOf = (shape: Shape | string): string => (typeof shape === 'string' ? shape : shape.name);

const sentAccessor = (replica: Replica, field: FieldLayout): Accessor => ({
  name: field.name,
  enumerable: true,
  get(this: BaseHandle): unknown {
    const row = BaseHandle.rowOf(this);
    return gameValue(replica, row.alive ? row : liveRow(this), field);
  },
  set(): never {
    const advice = 'a client cannot assign it; use override(), a mapping, or a message to the server';
    throw new DeclarationError('clientAssignment', `${field.description.shape}.${field.name}`, advice);
  },
});

/** It finds its replica through the handle, since a local entity goes with its client to the next room. */
function localAccessor({ name, where, definition }: Member): Accessor {
  const { codec, bigint } = definition;
  const stored = ({ $replica }: BaseHandle, value: unknown): unknown => {
    const checked = codec && !bigint ? codec.is.store(value, where, $replica.context) : value;
    // A local vector is written one axis at a time, as on the server.
    return codec?.is.axes ? { ...(checked as object) } : checked;
  };
  return {
    name,
    enumerable: true,
    get(this: BaseHandle): unknown {
      const locals = (liveRow(this).locals ??= {});
      if (!(name in locals)) locals[name] = stored(this, defaultOf(definition));
      return codec ? loadValue(codec, locals[name], this.$replica.entityOf) : locals[name];
    },
    set(this: BaseHandle, value: unknown): void {
      const row = liveRow(this);
      (row.locals ??= {})[name] = stored(this, value);
      row.table.announceChange(row, name);
    },
  };
}

/** Makes a table's class of handles, and has each of its new rows get one. */
export function defineHandles(replica: Replica, writer: HandleWriter, table: Table): void {
  class TableHandle extends BaseHandle {}
  const { fields, skippedFields, model } = table;
  const locals = (model?.members ?? []).filter(
    ({ replicated, definition }) => !replicated && !definition.collection && definition.kind !== 'computed',
  );
  Object.defineProperty(TableHandle, 'name', { value: table.name });
  Object.defineProperties(TableHandle.prototype, {
    $replica: { value: replica },
    $writer: { value: writer },
    $accessors: { value: [...fields.map((field) => sentAccessor(replica, field)), ...locals.map(localAccessor)] },
  });
  const collections = [...fields, ...skippedFields].filter(({ kind }) => kind === 'collection');
  const absent = fields.flatMap((field, i) =>
    model && field.index === ABSENT ? { field, value: absentValueOf(model.wire[i]) } : [],
  );
  table.equip = (row) => {
    row.handle = new TableHandle(row);
    for (let i = 0; i < collections.length; i++)
      row.objects[collections[i].at] = makeCollection(replica, writer, row, collections[i]);
    for (let i = 0; i < absent.length; i++) {
      const { field, value } = absent[i];
      if (field.kind === 'collection') (row.objects[field.at] as Collection).$fill(value as Iterable<unknown>);
      else row.objects[field.at] = value;
    }
  };
}
