import { writeValue } from '../../src/codec/codec.ts';
import { writeWhole } from '../../src/protocol/edits.ts';
import type { FieldLayout } from '../../src/protocol/layout.ts';
import { ByteWriter } from '../../src/wire/writer.ts';
import { Collection, type Edit } from '../../src/world/collections.ts';
import type { Copy } from '../replica/copy.ts';
import type { Replica } from '../replica/replica.ts';
import type { Outbox } from './outbox.ts';

/**
 * The room confirms a new entity by sending all its values, which are older than what its creator has written since.
 * A value that this client never told the room is the server's own, and stands. Any other gives way to the latest.
 */
export class Unconfirmed {
  private readonly replica: Replica;
  private readonly outbox: Outbox;
  /** For each writable field, the bytes of each value that the room was sent. */
  private readonly told = new WeakMap<Copy, Map<FieldLayout, Set<string>>>();
  private readonly kept: [Copy, FieldLayout, bytes: string, latest: unknown][] = [];
  private readonly writer = new ByteWriter();

  constructor(replica: Replica, outbox: Outbox) {
    this.replica = replica;
    this.outbox = outbox;
  }

  tracks(copy: Copy, field: FieldLayout): boolean {
    return this.told.get(copy)?.has(field) ?? false;
  }

  noteSent(copy: Copy, fields: readonly FieldLayout[]): void {
    const told = this.told.get(copy) ?? new Map();
    this.told.set(copy, told);
    for (const field of fields)
      if (field.writable) told.set(field, (told.get(field) ?? new Set()).add(this.bytesOf(copy, field)));
  }

  keep(copy: Copy): void {
    for (const field of this.told.get(copy)?.keys() ?? []) {
      const stored = this.replica.storedValue(copy, field);
      this.kept.push([
        copy,
        field,
        this.bytesOf(copy, field),
        stored instanceof Collection ? stored.$asEdits() : stored,
      ]);
    }
  }

  restore(): void {
    const { replica, outbox } = this;
    const kept = this.kept.splice(0);
    for (const [copy, field, bytes, latest] of kept) {
      if (!copy.alive) continue;
      const told = this.told.get(copy)?.get(field) as Set<string>;
      const received = this.bytesOf(copy, field);
      const collection = field.kind === 'collection' ? (copy.objects[field.at] as Collection) : undefined;
      const isBehind = told.has(received) && received !== bytes;
      if (!told.has(received)) outbox.onImposed.call(replica.host.report, copy, field);
      if (isBehind && collection) for (const edit of latest as Edit[]) collection.$apply(edit);
      else if (isBehind) (copy.overrides ??= new Map()).set(field, latest);
      if (!isBehind && told.size === 1) continue;
      // Nothing says which of the earlier writes the room took, so it is told once more.
      if (collection) collection.$edits = null;
      outbox.enqueue(copy, field);
      if (isBehind) replica.announceChange(copy, [field.name]);
    }
    for (const [copy] of kept) this.told.delete(copy);
  }

  private bytesOf(copy: Copy, field: FieldLayout): string {
    const { replica, writer } = this;
    const stored = replica.storedValue(copy, field);
    if (stored instanceof Collection) writeWhole(writer, field, stored, replica.context);
    else writeValue(writer, field.codec, stored, replica.context);
    return writer.take().join();
  }
}
