import { writeValue } from '../../src/codec/codec.ts';
import { holdsEntities, renamed } from '../../src/codec/references.ts';
import type { FieldLayout } from '../../src/protocol/layout.ts';
import { PROVISIONAL_SLOT } from '../../src/wire/net-id.ts';
import { ByteWriter } from '../../src/wire/writer.ts';
import { Collection, type Edit } from '../../src/world/collections.ts';
import type { Replica } from '../replica/replica.ts';
import type { Row } from '../replica/row.ts';
import { receivedValue, storedValue } from '../replica/values.ts';

export interface Verdict {
  /** The room sent back a value that this client had told it. */
  readonly isEcho: boolean;
  /** And this client has written another since. */
  readonly isBehind: boolean;
  /** Nothing says which of the earlier writes the room took, so it must be told once more. */
  readonly resend: boolean;
}

/**
 * The room confirms a new entity by sending all its values, which are older than what its creator has written since.
 * A value that this client never told the room is the server's own, and stands. Any other gives way to the latest.
 */
export class Unconfirmed {
  private readonly replica: Replica;
  /** For each writable field, the bytes of each value that the room was sent. */
  private readonly told = new Map<Row, Map<FieldLayout, Set<string>>>();
  /** Values are compared under these, so that a reference is the same before and after its entity is confirmed. */
  private readonly provisionalIds = new WeakMap<Row, number>();
  private readonly writer = new ByteWriter();

  constructor(replica: Replica) {
    this.replica = replica;
  }

  noteSent(row: Row, fields: Iterable<FieldLayout>): void {
    const told = this.told.get(row) ?? new Map();
    this.told.set(row, told);
    this.provisionalIds.set(row, row.handle.netId);
    for (const field of fields)
      if (field.writable) told.set(field, (told.get(field) ?? new Set()).add(this.ownBytes(row, field)));
  }

  /** Undefined unless the frame that is being applied confirms this entity. `edits` are a collection's. */
  judge(row: Row, field: FieldLayout, edits: readonly Edit[] | undefined): Verdict | undefined {
    const told = this.told.get(row)?.get(field);
    if (!told) return undefined;
    const received = this.bytesOf(field, edits ?? receivedValue(this.replica, row, field));
    const isEcho = told.has(received);
    const isBehind = isEcho && received !== this.ownBytes(row, field);
    return { isEcho, isBehind, resend: isBehind || told.size > 1 };
  }

  afterFrame(): void {
    if (this.told.size === 0) return;
    for (const row of this.told.keys()) if (row.slot !== PROVISIONAL_SLOT || !row.alive) this.told.delete(row);
  }

  private ownBytes(row: Row, field: FieldLayout): string {
    const stored = storedValue(this.replica, row, field);
    return this.bytesOf(field, stored instanceof Collection ? stored.$asEdits() : stored);
  }

  /** A collection is given as the edits that make it. */
  private bytesOf({ kind, codec, keyCodec }: FieldLayout, stored: unknown): string {
    const { writer } = this;
    const { context, entityOf } = this.replica;
    const firstId = (netId: number): number => this.provisionalIds.get(entityOf(netId)?.$row as Row) ?? netId;
    const refers = holdsEntities(codec);
    const entries = kind === 'collection' ? (stored as Edit[]) : [{ key: 0, value: stored }];
    for (const entry of entries) {
      if (!('value' in entry)) continue;
      if (keyCodec) writeValue(writer, keyCodec, entry.key, context);
      writeValue(writer, codec, refers ? renamed(codec, entry.value, firstId) : entry.value, context);
    }
    return writer.take().join();
  }
}
