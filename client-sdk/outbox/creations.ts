import type { Members } from '../../src/codec/codec.ts';
import { DeclarationError, misfit, ValueError } from '../../src/codec/errors.ts';
import type { FieldValue } from '../../src/protocol/client-packets.ts';
import type { ArchetypeLayout, FieldLayout } from '../../src/protocol/layout.ts';
import type { Refusal } from '../../src/protocol/refusal.ts';
import { defaultOf } from '../../src/shape/defaults.ts';
import { PROVISIONAL_SLOT } from '../../src/wire/net-id.ts';
import type { Collection } from '../../src/world/collections.ts';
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
      if (table.layout) this.ask(row, table.layout, sent, cell);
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

  /** Returns the values to send. The server gives the others the same defaults. */
  private fill(row: Row, values: Members): FieldValue[] {
    const { layout, model, name } = row.table;
    const sent: FieldValue[] = [];
    for (const field of layout?.fields ?? []) {
      const given = values[field.name];
      const { derived, propagates, shape } = field.description;
      const definition = derived ? undefined : model?.wire[field.index].source?.definition;
      if (given === undefined) this.start(row, field, definition && defaultOf(definition));
      else if (derived || propagates === 'serverAuthoritative')
        throw new DeclarationError('clientAssignment', `${shape}.${field.name}`, 'only the server gives it a value');
      else sent.push([field, this.start(row, field, given)]);
    }
    for (const [key, value] of Object.entries(values)) {
      if (value === undefined || layout?.fields.some((field) => field.name === key)) continue;
      if (!model?.members.some((member) => member.name === key && !member.replicated))
        throw new ValueError(`${name} has no field "${key}" here`);
      row.handle[key] = value;
    }
    return sent;
  }

  /** Gives a field its first value, and returns that in stored form. Undefined stands for its codec's zero. */
  private start(row: Row, field: FieldLayout, value: unknown): unknown {
    const where = `${field.description.shape}.${field.name}`;
    if (field.kind === 'collection') {
      const collection = row.objects[field.at] as Collection;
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

  private ask(row: Row, archetype: ArchetypeLayout, values: FieldValue[], cell: string): void {
    const call = this.host.nextCall();
    this.replica.addProvisional(row, call);
    const answered = this.messages.request({ type: 'create', archetype, cell, values }, call, (refusal) => {
      // An entity that has entered is as good as a yes, which a drop may have lost.
      if (row.slot !== PROVISIONAL_SLOT) return undefined;
      // After a yes: the room deleted it, or gave it to someone else, straight away.
      this.removals.remove(row, refusal ? 'refused' : 'deleted');
      if (refusal) this.host.refused(archetype.name, refusal);
      return refusal;
    });
    this.writes.created(row);
    // The refusal is also reported to listeners, so nobody has to await this.
    answered.catch(() => {});
    this.answers.set(row, answered);
  }
}
