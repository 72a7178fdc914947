import { Op } from '../../protocol/records.ts';
import { grown } from '../../wire/growth.ts';
import type { Published } from '../delivery/published.ts';
import type { Viewers } from '../delivery/viewers.ts';
import type { ChangeLog } from '../encode/sink.ts';
import { NONE, type TickBuffer } from '../encode/tick-buffer.ts';
import type { Pages } from './pages.ts';

// An entry: the head of a record, and where its body is.
const SLOT = 0;
const OP = 1;
const SECTION = 2;
const MASK = 3;
const IS_UNRELIABLE = 4;
const START = 5;
const END = 6;
const TEXTS_FROM = 7;
const TEXTS_TO = 8;
const NEXT = 9;
const ENTRY_INTS = 10;

interface Parts {
  readonly pages: Pages;
  readonly published: Published;
  readonly viewers: Viewers;
  readonly records: TickBuffer;
  readonly unreliable: TickBuffer;
}

/**
 * This tick's shared records, by page. A page that a client has up to the last tick stays current by a copy of them,
 * which is as short as the shared stream. That is how it rejoins the stream while the rest of its view is still late.
 */
export class Journal implements ChangeLog {
  private readonly parts: Parts;
  private entries = new Int32Array(0);
  private used = ENTRY_INTS;
  /** By slot: the entry for what an owner that is behind would have been sent. */
  private readonly forOwners = new Map<number, number>();

  constructor(parts: Parts) {
    this.parts = parts;
  }

  note(slot: number, op: number, section: number, mask: number, buffer: TickBuffer, start: number): void {
    const textsFrom = buffer.startTextRun();
    const at = this.append(slot, op);
    if (at === NONE) return;
    const { entries } = this;
    entries[at + SECTION] = section;
    entries[at + MASK] = mask;
    this.setBytes(at, buffer, start, textsFrom);
  }

  noteOwners(slot: number, start: number, unreliableStart: number): void {
    const { records, unreliable, published, viewers } = this.parts;
    const textsFrom = records.startTextRun();
    if (unreliable.at !== unreliableStart || !viewers.at(published.ownerOf(slot))?.backlog) return;
    const at = this.allocate();
    this.forOwners.set(slot, at);
    this.setBytes(at, records, start, textsFrom);
  }

  /** The entity has come to its page, or changed owner. */
  noteArrival(slot: number): void {
    this.append(slot, Op.enter);
  }

  /** Its team fields have changed, or were renewed. */
  noteTeamNews(slot: number): void {
    const { pages } = this.parts;
    const page = pages.holding(slot);
    if (page === undefined) return;
    pages.noteChange(page);
    (page.teamNews ??= new Set()).add(slot);
  }

  next(entry: number): number {
    return this.entries[entry + NEXT];
  }

  slotAt(entry: number): number {
    return this.entries[entry + SLOT];
  }

  isArrival(entry: number): boolean {
    return this.entries[entry + OP] === Op.enter;
  }

  /** Writes the entry's record again, into the open piece of the reliable records. */
  replay(at: number): void {
    const { records } = this.parts;
    const { entries } = this;
    if (entries[at + OP] === Op.change && entries[at + SECTION] === 0)
      records.change(entries[at + SLOT], entries[at + MASK], 0);
    else records.section(entries[at + SLOT], entries[at + OP], entries[at + SECTION], entries[at + MASK]);
    this.copyBytes(at);
  }

  /** Whether it has this tick's news of the entity for its owner. */
  hasForOwner(slot: number): boolean {
    return this.forOwners.has(slot);
  }

  /** Those records have their heads, which stand alone. */
  replayForOwner(slot: number): void {
    this.copyBytes(this.forOwners.get(slot) as number);
    this.parts.records.detach();
  }

  endTick(): void {
    if (this.used === ENTRY_INTS && this.entries.length > 0) this.entries = new Int32Array(0);
    if (this.forOwners.size > 0) this.forOwners.clear();
    this.used = ENTRY_INTS;
  }

  private allocate(): number {
    this.used += ENTRY_INTS;
    if (this.used > this.entries.length) this.entries = grown(this.entries, this.used * 2);
    return this.used - ENTRY_INTS;
  }

  private setBytes(at: number, buffer: TickBuffer, start: number, textsFrom: number): void {
    const { entries } = this;
    entries[at + IS_UNRELIABLE] = Number(buffer === this.parts.unreliable);
    entries[at + START] = start;
    entries[at + END] = buffer.at;
    entries[at + TEXTS_FROM] = textsFrom;
    entries[at + TEXTS_TO] = buffer.texts.count;
  }

  private copyBytes(at: number): void {
    const { records, unreliable } = this.parts;
    const { entries } = this;
    const from = entries[at + IS_UNRELIABLE] ? unreliable : records;
    records.raw(from.bytes, entries[at + START], entries[at + END]);
    for (let i = entries[at + TEXTS_FROM]; i < entries[at + TEXTS_TO]; i++) records.noteText(from.texts.items[i]);
  }

  private append(slot: number, op: number): number {
    const { pages } = this.parts;
    const page = pages.holding(slot);
    if (page === undefined) return NONE;
    const at = this.allocate();
    const { entries } = this;
    entries[at + SLOT] = slot;
    entries[at + OP] = op;
    entries[at + NEXT] = NONE;
    pages.noteChange(page);
    if (page.firstEntry === NONE) page.firstEntry = at;
    else entries[page.lastEntry + NEXT] = at;
    page.lastEntry = at;
    return at;
  }
}
