import { RecordWriter } from '../../protocol/records.ts';
import { grown } from '../../wire/growth.ts';
import { copyBytes } from '../../wire/writer.ts';
import { Reusable } from '../reusable.ts';

export interface InternedText {
  readonly table: number;
  readonly index: number;
  readonly key: number;
  readonly text: string;
  /** Where a buffer last listed it. */
  listedAt: number;
}

/** An address is a bucket's id, a viewer's `addressOf`, or this: the piece waits for `collect`. */
export const HELD = -1;
export const addressOf = (viewer: number): number => HELD - 1 - viewer;

/** No piece, item or viewer. Pieces and items are offsets into one array, whose start is left unused. */
export const NONE = 0;

// A piece: a range of bytes, and the range of `texts` that they name.
const START = 0;
const END = 1;
const TEXTS_FROM = 2;
const TEXTS_TO = 3;
/** The viewer that is left out of it, because it is about that viewer's own entity. */
const EXCEPT = 4;
const NEXT = 5;
const PIECE_INTS = 6;
// An item in a viewer's chain.
const ITEM_PIECE = 0;
const ITEM_NEXT = 1;
const ITEM_INTS = 2;
// For each viewer.
const FIRST = 0;
const LAST = 1;
const SIZE = 2;
const TEXTS = 3;
const VIEWER_INTS = 4;

/** A buffer that grew past this, for a first view or a mass spawn, gives the memory back. */
const KEPT_BYTES = 1024 * 1024;
/** With more pieces and more watchers than this, copying a bucket's pieces together once beats chaining each. */
const MERGE_ABOVE = 2;

/**
 * One tick's bytes for one channel, each written once, and for each viewer the chain of pieces that it gets.
 * It is all flat arrays: a tick's time goes to cache misses, and objects for each bucket and viewer add to them.
 */
export class TickBuffer extends RecordWriter {
  readonly texts = new Reusable<InternedText>();
  /** Where the open piece's texts start. */
  private textsFrom = 0;
  /** A text is listed once from here on. */
  private textRunFrom = 0;
  private address = HELD;
  private start = 0;
  private readonly longestMerge: number;
  private nodes = new Int32Array(256);
  private used = 1;
  private readonly one = [NONE];
  private viewers = new Int32Array(VIEWER_INTS);
  /** By viewer, while merging: the first and last piece that it is left out of. */
  private exceptions = new Int32Array(2);
  private readonly excepted = new Reusable<number>();
  /** By bucket: its first and last piece. */
  private buckets = new Int32Array(0);
  private readonly touched = new Reusable<number>();

  constructor(longestMerge: number) {
    super();
    this.longestMerge = longestMerge;
  }

  /** What has been written to the open piece. */
  get openBytes(): number {
    return this.at - this.start;
  }

  /** Makes room for a viewer, whose numbers start at 1. */
  admit(viewer: number): void {
    if (viewer * VIEWER_INTS >= this.viewers.length) {
      this.viewers = grown(this.viewers, viewer * 2 * VIEWER_INTS);
      this.exceptions = grown(this.exceptions, viewer * 4);
    }
    this.forget(viewer);
  }

  /** What is written from now on goes to this address. */
  to(address: number): this {
    if (address !== this.address) this.readdress(address);
    return this;
  }

  /** Ends the held piece, and returns it, or `NONE` if nothing was written. */
  collect(): number {
    this.to(HELD);
    return this.cut();
  }

  /** Ends the open piece, so that a datagram may end here. */
  seal(): void {
    this.readdress(HELD);
  }

  /** Lists a text that the open piece names, once. */
  noteText(text: InternedText): void {
    const { texts } = this;
    if (text.listedAt >= this.textRunFrom && text.listedAt < texts.count && texts.items[text.listedAt] === text) return;
    text.listedAt = texts.count;
    texts.push(text);
  }

  /** Has the records from here on list their texts afresh. Returns where those since the last such point start. */
  startTextRun(): number {
    const from = this.textRunFrom;
    this.textRunFrom = this.texts.count;
    return from;
  }

  /** Gives what a piece has between two positions in the buffer, with all of its texts. */
  givePart(piece: number, from: number, to: number, viewer: number): void {
    const { nodes } = this;
    const start = Math.max(from, nodes[piece + START]);
    const end = Math.min(to, nodes[piece + END]);
    if (end > start) this.give(this.piece(start, end, nodes[piece + TEXTS_FROM], nodes[piece + TEXTS_TO]), viewer);
  }

  give(piece: number, viewer: number): void {
    this.one[0] = viewer;
    this.giveAll(piece, this.one, NONE);
  }

  /** Has `distribute` give the piece to a bucket's watchers, but for one. */
  share(piece: number, bucket: number, except: number): void {
    if (bucket * 2 >= this.buckets.length) this.buckets = grown(this.buckets, bucket * 4 + 16);
    const { nodes, buckets } = this;
    nodes[piece + EXCEPT] = except;
    if (buckets[bucket * 2] === NONE) {
      buckets[bucket * 2] = piece;
      this.touched.push(bucket);
    } else {
      nodes[buckets[bucket * 2 + 1] + NEXT] = piece;
    }
    buckets[bucket * 2 + 1] = piece;
  }

  distribute(watchersByBucket: readonly (readonly number[])[]): void {
    this.seal();
    const { touched, buckets } = this;
    this.fetch(watchersByBucket);
    for (let i = 0; i < touched.count; i++) {
      const bucket = touched.items[i];
      const watchers = watchersByBucket[bucket];
      let piece = buckets[bucket * 2];
      buckets[bucket * 2] = NONE;
      if (watchers.length > MERGE_ABOVE && this.isLongChain(piece))
        while (piece !== NONE) piece = this.merge(piece, watchers);
      for (; piece !== NONE; piece = this.nodes[piece + NEXT])
        this.giveAll(piece, watchers, this.nodes[piece + EXCEPT]);
    }
    touched.count = 0;
  }

  sizeFor(viewer: number): number {
    return this.viewers[viewer * VIEWER_INTS + SIZE];
  }

  namesTexts(viewer: number): boolean {
    return this.viewers[viewer * VIEWER_INTS + TEXTS] > 0;
  }

  /** The start of a viewer's chain. */
  firstItem(viewer: number): number {
    return this.viewers[viewer * VIEWER_INTS + FIRST];
  }

  nextItem(item: number): number {
    return this.nodes[item + ITEM_NEXT];
  }

  sizeAt(item: number): number {
    const piece = this.nodes[item + ITEM_PIECE];
    return this.nodes[piece + END] - this.nodes[piece + START];
  }

  textsFromAt(item: number): number {
    return this.nodes[this.nodes[item + ITEM_PIECE] + TEXTS_FROM];
  }

  textsToAt(item: number): number {
    return this.nodes[this.nodes[item + ITEM_PIECE] + TEXTS_TO];
  }

  copyAt(item: number, to: Uint8Array, at: number): number {
    const piece = this.nodes[item + ITEM_PIECE];
    return copyBytes(this.bytes, this.nodes[piece + START], this.nodes[piece + END], to, at);
  }

  /** Copies all of a viewer's pieces, and returns the position after them. */
  copyFor(viewer: number, to: Uint8Array, at: number): number {
    const { nodes, bytes } = this;
    for (let item = this.viewers[viewer * VIEWER_INTS + FIRST]; item !== NONE; item = nodes[item + ITEM_NEXT]) {
      const piece = nodes[item + ITEM_PIECE];
      at = copyBytes(bytes, nodes[piece + START], nodes[piece + END], to, at);
    }
    return at;
  }

  haveSamePieces(item: number, other: number): boolean {
    const { nodes } = this;
    for (; item !== NONE && other !== NONE; item = nodes[item + ITEM_NEXT], other = nodes[other + ITEM_NEXT]) {
      if (nodes[item + ITEM_PIECE] !== nodes[other + ITEM_PIECE]) return false;
    }
    return item === other;
  }

  /** Empties a viewer's chain. */
  forget(viewer: number): void {
    const at = viewer * VIEWER_INTS;
    const { viewers } = this;
    viewers[at + FIRST] = viewers[at + SIZE] = viewers[at + TEXTS] = 0;
  }

  /** Ends the tick. Every viewer's chain must have been forgotten. */
  reset(): void {
    if (this.bytes.length > KEPT_BYTES && this.at < KEPT_BYTES / 4) this.bytes = new Uint8Array(KEPT_BYTES / 4);
    this.at = this.start = this.textsFrom = this.textRunFrom = this.texts.count = 0;
    this.used = 1;
  }

  /** Reads a little of each list that `distribute` needs. In so short a loop the cache misses overlap. */
  private fetch(watchersByBucket: readonly (readonly number[])[]): void {
    const { items, count } = this.touched;
    let sum = 0;
    for (let i = 0; i < count; i++) {
      const watchers = watchersByBucket[items[i]];
      if (watchers.length > 0) sum ^= watchers[watchers.length - 1];
    }
    this.nodes[NONE] = sum;
  }

  private giveAll(piece: number, to: readonly number[], except: number): void {
    let item = this.node(to.length * ITEM_INTS);
    const { nodes, viewers } = this;
    const size = nodes[piece + END] - nodes[piece + START];
    const texts = nodes[piece + TEXTS_TO] - nodes[piece + TEXTS_FROM];
    for (let i = 0; i < to.length; i++, item += ITEM_INTS) {
      if (to[i] === except) continue;
      const at = to[i] * VIEWER_INTS;
      nodes[item + ITEM_PIECE] = piece;
      nodes[item + ITEM_NEXT] = NONE;
      if (viewers[at + FIRST] === NONE) viewers[at + FIRST] = item;
      else nodes[viewers[at + LAST] + ITEM_NEXT] = item;
      viewers[at + LAST] = item;
      viewers[at + SIZE] += size;
      viewers[at + TEXTS] += texts;
    }
  }

  private readdress(address: number): void {
    const piece = this.cut();
    const from = this.address;
    this.address = address;
    if (piece === NONE) return;
    if (from > HELD) this.share(piece, from, NONE);
    else this.give(piece, addressOf(from));
  }

  private cut(): number {
    if (this.at === this.start) return NONE;
    const piece = this.piece(this.start, this.at, this.textsFrom, this.texts.count);
    this.start = this.at;
    this.textsFrom = this.textRunFrom = this.texts.count;
    this.detach();
    return piece;
  }

  private piece(start: number, end: number, textsFrom: number, textsTo: number): number {
    const piece = this.node(PIECE_INTS);
    const { nodes } = this;
    nodes[piece + START] = start;
    nodes[piece + END] = end;
    nodes[piece + TEXTS_FROM] = textsFrom;
    nodes[piece + TEXTS_TO] = textsTo;
    nodes[piece + NEXT] = NONE;
    return piece;
  }

  private node(size: number): number {
    if (this.used + size > this.nodes.length) this.nodes = grown(this.nodes, (this.used + size) * 2);
    this.used += size;
    return this.used - size;
  }

  private isLongChain(piece: number): boolean {
    for (let count = 0; count < MERGE_ABOVE && piece !== NONE; count++) piece = this.nodes[piece + NEXT];
    return piece !== NONE;
  }

  /** Copies pieces from `first` on into one, gives that to the watchers, and returns the first that did not fit. */
  private merge(first: number, watchers: readonly number[]): number {
    const { nodes, exceptions, excepted, texts } = this;

    let piece = first;
    do {
      const next = nodes[piece + NEXT];
      const start = this.at;
      this.reserve(nodes[piece + END] - nodes[piece + START]);
      this.at = copyBytes(this.bytes, nodes[piece + START], nodes[piece + END], this.bytes, start);
      for (let i = nodes[piece + TEXTS_FROM]; i < nodes[piece + TEXTS_TO]; i++) this.noteText(texts.items[i]);
      // The old piece now marks where its copy is, in the list of what its viewer is left out of.
      const except = nodes[piece + EXCEPT] * 2;
      nodes[piece + START] = start;
      nodes[piece + END] = this.at;
      nodes[piece + NEXT] = NONE;
      if (except !== NONE) {
        if (exceptions[except] === NONE) {
          exceptions[except] = piece;
          excepted.push(except);
        } else {
          nodes[exceptions[except + 1] + NEXT] = piece;
        }
        exceptions[except + 1] = piece;
      }
      piece = next;
    } while (piece !== NONE && this.at - this.start + nodes[piece + END] - nodes[piece + START] <= this.longestMerge);
    const merged = this.cut();
    for (let w = 0; w < watchers.length; w++) {
      if (exceptions[watchers[w] * 2] === NONE) this.give(merged, watchers[w]);
      else this.giveAround(merged, exceptions[watchers[w] * 2], watchers[w]);
    }
    // An owner need not be among the watchers, so these are cleared from their own list.
    while (excepted.count > 0) exceptions[excepted.items[--excepted.count]] = NONE;
    return piece;
  }

  private giveAround(merged: number, gap: number, viewer: number): void {
    const textsFrom = this.nodes[merged + TEXTS_FROM];
    const textsTo = this.nodes[merged + TEXTS_TO];
    let start = this.nodes[merged + START];
    // The texts go with the first part that has any bytes.
    for (let named = false; ; gap = this.nodes[gap + NEXT]) {
      const end = gap === NONE ? this.nodes[merged + END] : this.nodes[gap + START];
      if (end > start) this.give(this.piece(start, end, named ? textsTo : textsFrom, textsTo), viewer);
      named ||= end > start;
      if (gap === NONE) return;
      start = this.nodes[gap + END];
    }
  }
}
