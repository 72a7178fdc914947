import type { Section } from '../../src/protocol/layout.ts';
import type { Edit } from '../../src/world/collections.ts';
import { guarded, type Listeners } from '../../src/world/listeners.ts';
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

/** What one packet does besides changing numbers. None of the game's code runs until all of it is in place. */
export class Effects {
  /** These take back, last first, what could not wait for the end of the packet. */
  readonly undo: (() => void)[] = [];
  readonly entered: Copy[] = [];
  readonly transferred: Copy[] = [];
  readonly news: SectionNews[] = [];
  /** These run first, before the state is in place. */
  readonly preludes: (() => void)[] = [];
  /** Events, replies and the like, which run once the state is in place. */
  readonly mail: (() => void)[] = [];
  edits: Map<ReplicaCollection, readonly Edit[]> | null = null;
  private readonly leaving: Copy[] = [];
  private readonly announcements: (() => void)[] = [];
  private readonly replica: Replica;

  constructor(replica: Replica) {
    this.replica = replica;
  }

  leave(copy: Copy, reason: LeaveReason): void {
    copy.leaving = reason;
    this.leaving.push(copy);
  }

  takeBack(): void {
    // A new entity is the last that its packet puts in a slot, so it goes before the others come back.
    for (const copy of this.entered) this.replica.release(copy);
    for (const undo of this.undo.reverse()) undo();
    for (const copy of this.leaving) copy.leaving = null;
  }

  /** Leaves are announced last, so that an event can still name an entity that was deleted on its tick. */
  commit(): void {
    const { replica, preludes, entered, transferred, leaving, mail, announcements } = this;
    for (let i = 0; i < preludes.length; i++) preludes[i]();
    for (let i = 0; i < entered.length; i++) this.announce(entered[i].kind.onEnter, entered[i].handle);
    for (let i = 0; i < transferred.length; i++) this.announce(transferred[i].kind.onTransfer, transferred[i].handle);
    if (this.edits) this.applyEdits(this.edits);
    if (this.news.length > 0) this.applyNews();
    for (let i = 0; i < mail.length; i++) announcements.push(mail[i]);
    for (let i = 0; i < leaving.length; i++) {
      const copy = leaving[i];
      if (!copy.leaving || copy.rosterPlace < 0) continue;
      replica.unlist(copy);
      if (!copy.kind.onLeave.isEmpty) this.announce(copy.kind.onLeave, copy.handle, copy.leaving);
    }
    for (let i = 0; i < entered.length; i++) replica.list(entered[i]);
    try {
      for (let i = 0; i < announcements.length; i++) guarded(replica.host.report, announcements[i]);
    } finally {
      for (let i = 0; i < leaving.length; i++) if (leaving[i].leaving && leaving[i].alive) replica.release(leaving[i]);
    }
  }

  /** A listener that another one adds finds the packet applied already, so it is not told of it. */
  private announce<Args extends unknown[]>(listeners: Listeners<Args>, ...args: Args): void {
    if (listeners.isEmpty) return;
    const subscribed = listeners.snapshot();
    this.announcements.push(() => listeners.callThose(subscribed, this.replica.host.report, ...args));
  }

  private applyEdits(all: Map<ReplicaCollection, readonly Edit[]>): void {
    for (const [collection, edits] of all) {
      collection.$sent();
      if (restates(collection, edits)) all.delete(collection);
      else for (const edit of edits) collection.$apply(edit);
    }
    for (const [collection, edits] of all) {
      if (collection.$listeners.isEmpty) continue;
      for (const edit of edits)
        this.announce(collection.$listeners, 'value' in edit ? { ...edit, value: collection.$load(edit.value) } : edit);
    }
  }

  private applyNews(): void {
    const { replica } = this;
    const changes = new Map<Copy, string[]>();
    for (const { copy, section, received, changed, tick } of this.news) {
      const names = changes.get(copy) ?? [];
      for (const field of section.fields) {
        if (!(field.mask & received)) continue;
        replica.onReceive.call(replica.host.report, copy, field, tick);
        const differs =
          field.kind === 'collection'
            ? this.edits?.has(copy.objects[field.at] as ReplicaCollection)
            : field.mask & changed;
        if ((copy.overrides?.delete(field) || differs) && !names.includes(field.name)) names.push(field.name);
      }
      if (names.length > 0) changes.set(copy, names);
      if (copy.overrides?.size === 0) copy.overrides = null;
      if (copy.kind.indexes.size > 0 && copy.rosterPlace >= 0) replica.reindex(copy);
    }
    for (const [copy, names] of changes) this.announce(copy.kind.onChange, copy.handle, names);
  }
}
