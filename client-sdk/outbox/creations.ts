import type { Members } from '../../src/codec/codec.ts';
import { DeclarationError, misfit, ValueError } from '../../src/codec/errors.ts';
import type { FieldValue } from '../../src/protocol/client-packets.ts';
import type { FieldLayout } from '../../src/protocol/layout.ts';
import type { Refusal } from '../../src/protocol/refusal.ts';
import { PROVISIONAL_SLOT } from '../../src/wire/net-id.ts';
import { CLEAR, type Collection } from '../../src/world/collections.ts';
import { ABSENT, firstValueOf } from '../binding/archetypes.ts';
import { asUnhandled, Unhandled } from '../binding/codecs.ts';
import { Removals } from '../replica/removals.ts';
import type { Replica } from '../replica/replica.ts';
import type { Row, Table } from '../replica/row.ts';
import type { Messages } from './messages.ts';
import type { Writes } from './writes.ts';

export interface CreationsHost {
  readonly playerId: number;
  nextCall(): number;
  refused(subject: string, refusal: Refusal): void;
}

/** The entities that a client makes and deletes. A replicated one is provisional until the room has answered. */
export class Creations {
  private readonly replica: Replica;
  private readonly writes: Writes;
  private readonly messages: Messages;
  private readonly host: CreationsHost;
  private readonly removals: Removals;
  private readonly answers = new WeakMap<Row, Promise<void>>();

  constructor(replica: Replica, writes: Writes, messages: Messages, host: CreationsHost) {
    this.replica = replica;
    this.writes = writes;
    this.messages = messages;
    this.host = host;
    this.removals = new Removals(replica, writes);
  }

  /** An empty `cell` stands for the player's area. */
  create(table: Table, values: Members, cell: string): Row {
    const { replica } = this;
    const row = replica.allocate(table);
    row.mine = true;
    row.ownerId = this.host.playerId;
    try {
      const sent = this.fill(row, values);
      if (table.layout || table.model?.description) this.ask(row, sent, cell);
    } catch (error) {
      replica.release(row);
      throw error;
    }
    table.list(row);
    table.onEnter.call(replica.report, row.handle);
    return row;
  }

  answerFor(row: Row): Promise<void> | undefined {
    return this.answers.get(row);
  }

  async delete(row: Row): Promise<void> {
    if (!row.table.layout) this.removals.remove(row, 'deleted');
    else await this.messages.request({ type: 'delete', entity: row.handle.netId, epoch: row.epoch });
  }

  /** Returns the values to send, unless the server has no place for one. It gives the others its own defaults. */
  private fill(row: Row, values: Members): FieldValue[] | Unhandled {
    const { fields, model, name } = row.table;
    const sent: FieldValue[] = [];
    let unhandled: Unhandled | undefined;
    fields.forEach((field, index) => {
      const given = values[field.name];
      const { derived, propagates, shape } = field.description;
      if (given !== undefined && (derived || propagates === 'serverAuthoritative'))
        throw new DeclarationError('clientAssignment', `${shape}.${field.name}`, 'only the server gives it a value');
      try {
        const stored = this.start(row, field, given === undefined ? firstValueOf(model?.wire[index]) : given);
        if (given !== undefined && field.index !== ABSENT) sent.push([field, stored]);
      } catch (error) {
        const refusal = asUnhandled(error);
        if (given !== undefined) unhandled = refusal;
        this.start(row, field, undefined);
      }
    });
    for (const [key, value] of Object.entries(values)) {
      if (value === undefined || fields.some((field) => field.name === key)) continue;
      if (!model?.members.some((member) => member.name === key && !member.replicated))
        throw new ValueError(`${name} has no field "${key}" here`);
      row.handle[key] = value;
    }
    return unhandled ?? sent;
  }

  /** Gives a field its first value, and returns that in stored form. Undefined stands for its codec's zero. */
  private start(row: Row, field: FieldLayout, value: unknown): unknown {
    const where = `${field.description.shape}.${field.name}`;
    if (field.kind === 'collection') {
      const collection = row.objects[field.at] as Collection;
      // One that the server lacks holds its default already.
      collection.$apply(CLEAR);
      collection.$fill(value === null ? misfit(where, 'its entries', value) : ((value ?? []) as Iterable<unknown>));
      collection.$edits = null;
      return collection;
    }
    const { is } = field.codec;
    const stored =
      value === undefined
        ? is.initial
        : is.store(typeof value === 'bigint' ? Number(value) : value, where, this.replica.context);
    row.override(field, stored);
    return stored;
  }

  private ask(row: Row, values: FieldValue[] | Unhandled, cell: string): void {
    const { name, layout: archetype } = row.table;
    const request = !archetype
      ? new Unhandled(`this server has no ${name}`)
      : values instanceof Unhandled
        ? values
        : ({ type: 'create', archetype, cell, values } as const);
    const call = this.host.nextCall();
    this.replica.addProvisional(row, call);
    const answered = this.messages.request(request, call, (refusal) => {
      // An entity that has entered is as good as a yes, which a drop may have lost.
      if (row.slot !== PROVISIONAL_SLOT) return undefined;
      // After a yes: the room deleted it, or gave it to someone else, straight away.
      this.removals.remove(row, refusal ? 'refused' : 'deleted');
      if (refusal) this.host.refused(name, refusal);
      return refusal;
    });
    this.writes.created(row);
    // The refusal is also reported to listeners, so nobody has to await this.
    answered.catch(() => {});
    this.answers.set(row, answered);
  }
}
