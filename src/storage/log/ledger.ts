import type { Key, Segment, Stored, Write } from '../database.ts';
import { SegmentWriter } from './segment-writer.ts';

// A key's segments are a log of changes. With each change, some of the entities that have gone longest without being
// written whole are written again, and the segments that this leaves unneeded are dropped. So the log stays within
// about five times what it holds, at a cost that follows what changed, and nothing is ever read back or merged.

/** Bytes written again for each byte of changes. */
const REWRITING = 1 / 3;
const SEGMENT_BYTES = 1024 * 1024;

/** Something that a ledger holds. Only the ledger writes these. */
export class Listed {
  ledger: Ledger<this> | undefined = undefined;
  /** The number of the last segment that has it whole. */
  segment = 0;
  older: this | undefined = undefined;
  newer: this | undefined = undefined;
}

/** One claimed key's log. */
export class Ledger<Item extends Listed> {
  readonly key: Key;
  private readonly epoch: number;
  private first: number;
  /** The number of the segment that is being written. */
  private next: number;
  /** What `next` was at the last `settle`. */
  private settled: number;
  private writer: SegmentWriter | undefined;
  private finished: Segment[] = [];
  /** The size of those that were finished since the last `settle`. */
  private finishedBytes = 0;
  /** How many bytes are due to be written again. */
  private credit = 0;
  private head = '';
  private headSegment = -1;
  private oldest: Item | undefined;
  private newest: Item | undefined;

  constructor(key: Key, epoch: number, { first, next }: Pick<Stored, 'first' | 'next'>) {
    this.key = key;
    this.epoch = epoch;
    this.first = first;
    this.next = this.settled = next;
  }

  /** The segment to write to. */
  get open(): SegmentWriter {
    if (this.writer && this.writer.size > SEGMENT_BYTES) this.finishSegment();
    this.writer ??= new SegmentWriter();
    return this.writer;
  }

  /** For what was loaded. */
  noteHead(head: string, segment: number): void {
    this.head = head;
    this.headSegment = segment;
  }

  /** Returns whether it has changed. */
  setHead(head: string): boolean {
    if (head === this.head) return false;
    this.open.setHead(head);
    this.noteHead(head, this.next);
    return true;
  }

  /** The item has just been written whole, or was loaded from this segment, which is no earlier than the last one's. */
  list(item: Item, segment = this.next): void {
    item.ledger?.unlist(item);
    item.ledger = this;
    item.segment = segment;
    item.older = this.newest;
    if (this.newest) this.newest.newer = item;
    else this.oldest = item;
    this.newest = item;
  }

  unlist(item: Item): void {
    const { older, newer } = item;
    if (older) older.newer = newer;
    else this.oldest = newer;
    if (newer) newer.older = older;
    else this.newest = older;
    item.ledger = item.older = item.newer = undefined;
  }

  *items(): Generator<Item> {
    for (let item = this.oldest; item; item = item.newer) yield item;
  }

  /** Ends a round of changes. `rewrite` must write an item whole, and list it. */
  settle(rewrite: (item: Item) => void): void {
    const started = this.settled;
    const changed = this.size;
    this.credit += changed * REWRITING;
    while (this.oldest && this.oldest.segment < started && this.size - changed < this.credit) rewrite(this.oldest);
    const isCaughtUp = !this.oldest || this.oldest.segment >= started;
    this.credit = isCaughtUp ? 0 : this.credit - (this.size - changed);
    this.first = this.oldest?.segment ?? this.next;
    if (this.headSegment < this.first) this.rewriteHead();
    this.finishSegment();
    this.finishedBytes = 0;
    this.settled = this.next;
  }

  /** What has been settled since the last time. */
  take(tick: number, release: boolean): Write {
    const { key, epoch, first, next } = this;
    const segments = this.finished.filter(({ number }) => number >= first);
    this.finished = [];
    return { key, epoch, tick, first, next, segments, release };
  }

  private get size(): number {
    return this.finishedBytes + (this.writer?.size ?? 0);
  }

  private rewriteHead(): void {
    this.open.setHead(this.head);
    this.headSegment = this.next;
  }

  private finishSegment(): void {
    if (!this.writer) return;
    this.finishedBytes += this.writer.size;
    this.finished.push(this.writer.finish(this.next++));
    this.writer = undefined;
  }
}
