import type { FieldLayout, Section } from '../../src/protocol/layout.ts';
import type { Edit } from '../../src/world/collections.ts';
import { type ReplicaCollection, restates } from './collections.ts';
import type { Copy, LeaveReason } from './copy.ts';
import type { Replica } from './replica.ts';

export interface SectionNews {
  readonly copy: Copy;
  readonly section: Section;
  readonly received: number;
  /** The received bits whose values differ from before. */
  readonly changed: number;
  readonly tick: number;
}

/**
 * What one packet does to a replica. Codes are written in place as they are decoded, with a log to take them
 * back, and everything else waits for `commit`: a packet is applied whole or not at all, in one pass.
 */
export class Transaction {
  /** Pairs of a place in the replica's numbers and what it held. */
  undoNumbers = new Float64Array(1024);
  undoCount = 0;
  readonly undo: (() => void)[] = [];
  readonly entered: Copy[] = [];
  /** Each with its reason. */
  readonly leaving = new Map<Copy, LeaveReason>();
  readonly transferred: Copy[] = [];
  readonly news: SectionNews[] = [];
  readonly edits = new Map<ReplicaCollection, readonly Edit[]>();
  /** These run first, before the state is in place. */
  readonly preludes: (() => void)[] = [];
  /** Events, replies and the like, which run once the state is in place. */
  readonly mail: (() => void)[] = [];
  private readonly replica: Replica;

  constructor(replica: Replica) {
    this.replica = replica;
  }

  /** Makes room to log this many numbers. */
  reserve(count: number): void {
    if (this.undoCount + count * 2 <= this.undoNumbers.length) return;
    const grown = new Float64Array((this.undoCount + count * 2) * 2);
    grown.set(this.undoNumbers);
    this.undoNumbers = grown;
  }

  /** Logs the numbers at `at`, which are about to be overwritten. */
  save(at: number, count: number): void {
    this.reserve(count);
    for (let i = at; i < at + count; i++) {
      this.undoNumbers[this.undoCount++] = i;
      this.undoNumbers[this.undoCount++] = this.replica.numbers[i];
    }
  }

  rollBack(): void {
    const { replica, undoNumbers } = this;
    for (let i = this.undoCount - 2; i >= 0; i -= 2) replica.numbers[undoNumbers[i]] = undoNumbers[i + 1];
    for (const undo of this.undo.reverse()) undo();
    for (const copy of this.entered) replica.release(copy);
    for (const copy of this.leaving.keys()) if (copy.alive) replica.bySlot[copy.slot] = copy;
    this.clear();
  }

  commit(): void {
    this.undoCount = 0;
    const { undo, entered, leaving, transferred, news, edits, mail, preludes } = this;
    if (
      undo.length +
        entered.length +
        leaving.size +
        transferred.length +
        news.length +
        edits.size +
        mail.length +
        preludes.length ===
      0
    )
      return;
    try {
      this.announce(this.apply());
    } finally {
      this.clear();
    }
  }

  /** Puts all the state in place, before any of the game's code runs. Returns the fields that changed. */
  private apply(): Map<Copy, string[]> {
    const { replica } = this;
    for (const prelude of this.preludes) prelude();
    for (const [collection, edits] of this.edits) {
      collection.$sent();
      if (restates(collection, edits)) this.edits.delete(collection);
      else for (const edit of edits) collection.$apply(edit);
    }
    for (const copy of this.leaving.keys()) if (copy.rosterPlace >= 0) replica.unlist(copy);
    const changes = new Map<Copy, string[]>();
    for (const { copy, section, received, changed, tick } of this.news) {
      for (const field of section.fields) {
        if (!(field.mask & received)) continue;
        replica.onReceive.call(replica.host.report, copy, field, tick);
        const overridden = copy.overrides?.delete(field);
        if (overridden || this.differs(copy, field, changed))
          changes.set(copy, [...(changes.get(copy) ?? []), field.name]);
      }
      if (copy.overrides?.size === 0) copy.overrides = null;
      if (copy.kind.indexes.size > 0 && copy.rosterPlace >= 0) replica.reindex(copy);
    }
    for (const copy of this.entered) replica.list(copy);
    return changes;
  }

  private differs(copy: Copy, field: FieldLayout, changed: number): boolean {
    return field.kind === 'collection'
      ? this.edits.has(copy.objects[field.at] as ReplicaCollection)
      : (field.mask & changed) !== 0;
  }

  /** Leaves come last, so that an event can still name an entity that was deleted on its tick. */
  private announce(changes: ReadonlyMap<Copy, string[]>): void {
    const { replica } = this;
    const { report } = replica.host;
    // A listener that another one adds is told of what exists as it subscribes, and must not be told twice.
    const listeners = replica.kinds.map((kind) => kind.onEnter.snapshot());
    for (const copy of this.entered) {
      if (!copy.kind.onEnter.isEmpty)
        copy.kind.onEnter.callThose(listeners[copy.kind.layout?.index as number], report, copy.handle);
    }
    for (const copy of this.transferred) copy.kind.onTransfer.call(report, copy.handle);
    for (const [collection, edits] of this.edits) {
      if (collection.$listeners.isEmpty) continue;
      for (const edit of edits)
        collection.$listeners.call(report, 'value' in edit ? { ...edit, value: collection.$load(edit.value) } : edit);
    }
    for (const [copy, names] of changes) copy.kind.onChange.call(report, copy.handle, names);
    for (const deliver of this.mail) deliver();
    for (const [copy, reason] of this.leaving)
      if (!copy.kind.onLeave.isEmpty) copy.kind.onLeave.call(report, copy.handle, reason);
    for (const copy of this.leaving.keys()) replica.release(copy);
  }

  private clear(): void {
    this.undoCount =
      this.undo.length =
      this.entered.length =
      this.transferred.length =
      this.news.length =
      this.mail.length =
      this.preludes.length =
        0;
    if (this.leaving.size > 0) this.leaving.clear();
    if (this.edits.size > 0) this.edits.clear();
  }
}
