import { loadValue } from '../../src/codec/codec.ts';
import { DeclarationError } from '../../src/codec/errors.ts';
import { defaultOf } from '../../src/shape/defaults.ts';
import type { Member } from '../../src/shape/members.ts';
import type { FieldToken, Shape } from '../../src/shape/shapes.ts';
import { netIdOf } from '../../src/wire/net-id.ts';
import type { Collection } from '../../src/world/collections.ts';
import { ABSENT, absentValueOf } from '../binding/archetypes.ts';
import { type CollectionEditor, makeCollection } from './collections.ts';
import type { Replica } from './replica.ts';
import { type Handle, liveRow, type Row, type Table } from './row.ts';
import { gameValue, plainValue } from './values.ts';

/** Where a handle's writes to replicated fields go. */
export interface HandleWriter extends CollectionEditor {
  override(row: Row, field: FieldToken | string, value: unknown): boolean;
}

/** What every client handle inherits. Each archetype's fields are added as plain accessors, with no compiled code. */
class BaseHandle implements Handle {
  [field: string]: unknown;
  declare readonly $row: Row;
  declare readonly $replica: Replica;
  declare readonly $writer: HandleWriter;

  constructor(row: Row) {
    this.$row = row;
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
    const json: Record<string, unknown> = { netId: this.netId };
    if (!this.exists) return json;
    const row = this.$row;
    for (const field of row.table.fields) json[field.name] = plainValue(this.$replica, row, field);
    return { ...json, ...row.locals };
  }
}

export const nameOf = (shape: Shape | string): string => (typeof shape === 'string' ? shape : shape.name);

function localAccessor(replica: Replica, { name, where, definition }: Member): PropertyDescriptor {
  const { codec, bigint } = definition;
  const checked = (value: unknown): unknown =>
    codec && !bigint ? codec.is.store(value, where, replica.context) : value;
  // A local vector is written one axis at a time, as on the server.
  const stored = (value: unknown): unknown => (codec?.is.axes ? { ...(checked(value) as object) } : checked(value));
  return {
    get(this: Handle): unknown {
      const locals = (liveRow(this).locals ??= {});
      if (!(name in locals)) locals[name] = stored(defaultOf(definition));
      return codec ? loadValue(codec, locals[name], replica.entityOf) : locals[name];
    },
    set(this: Handle, value: unknown): void {
      const row = liveRow(this);
      (row.locals ??= {})[name] = stored(value);
      row.table.announceChange(row, name);
    },
  };
}

/** Makes a table's class of handles, and has each of its new rows get one. */
export function defineHandles(replica: Replica, writer: HandleWriter, table: Table): void {
  class TableHandle extends BaseHandle {}
  const { prototype } = TableHandle;
  const { fields, skippedFields, model } = table;
  Object.defineProperty(TableHandle, 'name', { value: table.name });
  Object.defineProperties(prototype, { $replica: { value: replica }, $writer: { value: writer } });
  for (const field of fields) {
    Object.defineProperty(prototype, field.name, {
      get(this: Handle): unknown {
        return gameValue(replica, liveRow(this), field);
      },
      set(): never {
        const advice = 'a client cannot assign it; use override(), a mapping, or a message to the server';
        throw new DeclarationError('clientAssignment', `${field.description.shape}.${field.name}`, advice);
      },
    });
  }
  for (const member of model?.members ?? []) {
    if (!member.replicated && !member.definition.collection && member.definition.kind !== 'computed') {
      Object.defineProperty(prototype, member.name, localAccessor(replica, member));
    }
  }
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
