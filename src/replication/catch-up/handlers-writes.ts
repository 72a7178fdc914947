import type { TickSpan } from '../../room/message-queue.ts';
import { DELETED } from '../../world/rows.ts';
import type { EntityStore } from '../../world/store.ts';

/** The entities that were written before a tick's step, which is when handlers run. */
export interface Written {
  readonly tick: number;
  readonly netIds: readonly number[];
}

/** A client that is this many lists behind waits for its whole view instead. */
const MOST_LISTS = 64;

export function writtenSoFar(store: EntityStore, tick: number): Written {
  const netIds: number[] = [];
  for (const table of store.tables) {
    for (let i = 0; i < table.dirtyCount; i++) {
      const row = table.dirty[i];
      if (table.hasNews(row) && (table.flagsAt(row) & DELETED) === 0) netIds.push(store.netIdAt(table.slotAt(row)));
    }
  }
  return { tick, netIds };
}

/** For a client that is behind: what handlers wrote while it awaited an answer, which goes ahead of the rest. */
export class HandlersWrites {
  private readonly lists: Written[] = [];
  private place = 0;
  private viewVersion: number;
  /** The last tick on which a handler may have changed more than is listed. */
  private unlistedAt: number;

  constructor(viewVersion: number, unlistedAt: number) {
    this.viewVersion = viewVersion;
    this.unlistedAt = unlistedAt;
  }

  add(written: Written): void {
    if (written.netIds.length === 0 || this.lists.push(written) <= MOST_LISTS) return;
    this.lists.length = this.place = 0;
    this.unlistedAt = written.tick;
  }

  /** A handler that moves its player has written their whole view. */
  noteView(version: number, tick: number): void {
    if (version !== this.viewVersion) this.unlistedAt = tick;
    this.viewVersion = version;
  }

  /** Hands over each entity with the tick of its write, until `take` turns one down. */
  drain(take: (netId: number, tick: number) => boolean): void {
    for (const { lists } = this; lists.length > 0; lists.shift()) {
      const [{ tick, netIds }] = lists;
      for (; this.place < netIds.length; this.place++) if (!take(netIds[this.place], tick)) return;
      this.place = 0;
    }
  }

  /** Whether the answer must wait for all of the view, as it was when the handler finished. */
  needsWholeView({ from }: TickSpan): boolean {
    return this.unlistedAt >= from;
  }

  areListedFor({ to }: TickSpan): boolean {
    return this.lists.length > 0 && this.lists[0].tick <= to;
  }
}
