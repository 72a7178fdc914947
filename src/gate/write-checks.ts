import { DeclarationError, ValueError } from '../codec/errors.ts';
import type { FieldValue } from '../protocol/client-packets.ts';
import type { FieldLayout } from '../protocol/layout.ts';
import type { Connection } from '../room/connection.ts';
import type { RoomModel } from '../room/model.ts';
import { demandInCatalog } from '../shape/catalog.ts';
import type { FieldToken } from '../shape/shapes.ts';
import type { Edit } from '../world/collections.ts';
import type { Column } from '../world/columns.ts';
import type { AnyHandle } from '../world/handle.ts';
import type { Unsubscribe } from '../world/listeners.ts';
import type { Table } from '../world/table.ts';
import { checkSchema, demandAtOnce } from './checks.ts';
import { deny } from './denial.ts';
import type { EntityChecks } from './entity-checks.ts';

type Parts = Pick<RoomModel, 'game' | 'store' | 'undo'> & { readonly entityChecks: EntityChecks };

interface Write {
  readonly player: AnyHandle;
  readonly entity: AnyHandle;
  readonly value: unknown;
  readonly key: unknown;
  readonly creating: boolean;
  readonly removing: boolean;
  readonly replaced?: unknown;
}

/** Returns the value to store, or nothing to accept it as it is, or throws a `Refusal`. */
export type WriteCheck = (write: Write) => unknown;

export const columnOf = ({ plan }: Table, field: FieldLayout): Column => plan.sourceOf(plan.model.wire[field.index]);

/** What a client's value must pass before it is stored: the field's codecs and schema, and the room's own check. */
export class WriteChecks {
  private readonly parts: Parts;
  private readonly checks = new Map<FieldToken, WriteCheck>();

  constructor(parts: Parts) {
    this.parts = parts;
  }

  add(token: FieldToken, check: WriteCheck): Unsubscribe {
    const where = `${token.shape.name}.${token.name}`;
    demandInCatalog(this.parts.game, token.shape);
    if (token.shape.options.propagates === 'serverAuthoritative' || !token.shape.delivery) {
      throw new DeclarationError('badOption', where, 'no client can write it, so there is nothing to check');
    }
    if (this.checks.has(token)) throw new Error(`${where} has a check already`);
    this.checks.set(token, check);
    return () => {
      if (this.checks.get(token) === check) this.checks.delete(token);
    };
  }

  /** A client's value as the game's, once it has passed the field's codecs and schema. */
  load(connection: Connection, table: Table, [field, stored]: FieldValue): unknown {
    const column = columnOf(table, field);
    const schema = column.member?.definition.schema;
    const loadOne = (value: unknown): unknown => {
      const loaded = this.parts.entityChecks.load(connection, field.codec, value);
      const given = column.kind === 'bigint' ? BigInt(loaded as number) : loaded;
      return demandFit(table, column, schema ? checkSchema(schema, given, column.where) : given);
    };
    if (field.kind !== 'collection') return loadOne(stored);
    return (stored as Edit[]).map((edit) => ('value' in edit ? { ...edit, value: loadOne(edit.value) } : edit));
  }

  has(column: Column): boolean {
    return this.checks.has(column.member?.token as FieldToken);
  }

  /** Runs the room's check, if it has one. For a collection it is asked about each entry that is written or removed. */
  consult(column: Column, write: Write): unknown {
    const check = this.checks.get(column.member?.token as FieldToken);
    // An earlier check may have deleted the entity.
    return check && write.entity.exists ? this.parts.undo.attempt(() => this.ask(check, column, write)) : write.value;
  }

  private ask(check: WriteCheck, column: Column, write: Write): unknown {
    const verdict = check(write);
    if (verdict === undefined) return write.value;
    demandAtOnce(verdict, `The check of ${column.where}`);
    if (write.removing) return write.value;
    this.parts.store.tableOf(write.entity).checked(column, verdict);
    return verdict;
  }
}

function demandFit(table: Table, column: Column, value: unknown): unknown {
  try {
    table.checked(column, value);
    return value;
  } catch (error) {
    throw error instanceof ValueError ? deny('invalid', error.message) : error;
  }
}
