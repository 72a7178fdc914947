import type { Limits } from '../../room/limits.ts';
import { NO_TEAM } from '../../room/teams.ts';
import type { RoomTime } from '../../room/time.ts';
import type { Published } from '../delivery/published.ts';
import type { TeamFields } from '../delivery/team-fields.ts';
import type { Viewer } from '../delivery/viewer.ts';
import type { Encoders, TickRange } from '../encode/encoders.ts';
import { HELD, NONE, type TickBuffer } from '../encode/tick-buffer.ts';
import type { Journal } from './journal.ts';
import { NEVER, PAGE_SIZE, type Page } from './pages.ts';

/** Encoding a page stops here. One with more is sent an entity at a time. */
const MOST_PAGE_BYTES = 16 * 1024;
/** One tick encodes about so many frames' worth for those who are catching up, and at least this many bytes. */
const FRAMES_OF_WORK = 4;
const LEAST_WORK = 512 * 1024;
/** Sending a byte costs far less than encoding it. */
const GIVEN_FOR_EACH_ENCODED = 16;

/** Records for any client that has their entities as of a tick in the range. */
export interface SharedRecords extends TickRange {
  piece: number;
  size: number;
  /** They were too large to finish, and are kept only to say so. */
  isCutShort: boolean;
  /** The runs that not everyone gets, in order. An owner gets other records, and team fields are for one team. */
  readonly owned: number[];
}

// A run in `owned`.
const OWNER = 0;
const TEAM = 1;
const START = 2;
const END = 3;
const RUN_INTS = 4;

interface Parts {
  readonly time: RoomTime;
  readonly limits: Limits;
  readonly records: TickBuffer;
  readonly encoders: Encoders;
  readonly published: Published;
  readonly journal: Journal;
  readonly teamFields: TeamFields;
}

const covering = (all: readonly SharedRecords[] | undefined, asOf: number): SharedRecords | undefined =>
  all?.find(({ from, to }) => from <= asOf && asOf < to);

/** Encodes what brings a page or an entity up to date, once a tick for all who need the same. */
export class PageRecords {
  private readonly parts: Parts;
  private readonly mostWork: number;
  /** By page, or by an entity's slot. */
  private readonly made = new Map<Page | number, SharedRecords[]>();
  private readonly replays = new Map<Page, SharedRecords>();
  private work = 0;
  private given = 0;

  constructor(parts: Parts) {
    this.parts = parts;
    this.mostWork = Math.max(parts.limits.frameBytes * FRAMES_OF_WORK, LEAST_WORK);
  }

  /** Someone may have had to wait for the next tick. */
  get isSpent(): boolean {
    return this.work >= this.mostWork || this.given >= this.mostWork * GIVEN_FOR_EACH_ENCODED;
  }

  /** Whether the journal has all that a client lacks of the page. */
  canReplay(page: Page, asOf: number): boolean {
    const { tick } = this.parts.time;
    return asOf === tick - 1 && page.openedAt < tick && page.changedAt === tick;
  }

  /** `later` if the tick's work is spent, unless this is for a last frame. */
  ofPage(page: Page, asOf: number, isLast: boolean): SharedRecords | 'singly' | 'later' {
    if (this.canReplay(page, asOf)) return this.replayOf(page);
    if (this.given >= this.mostWork * GIVEN_FOR_EACH_ENCODED && !isLast) return 'later';
    let shared = covering(this.made.get(page), asOf);
    if (!shared) {
      if (this.work >= this.mostWork && !isLast) return 'later';
      shared = this.keep(page, this.encodePage(page, asOf));
    }
    return shared.isCutShort ? 'singly' : shared;
  }

  /** For a page that `canReplay`. */
  replayOf(page: Page): SharedRecords {
    return this.replays.get(page) ?? this.replay(page);
  }

  ofEntity(slot: number, asOf: number): SharedRecords {
    const made = covering(this.made.get(slot), asOf);
    if (made) return made;
    const shared = this.begin();
    const transferredAt = this.parts.published.transferredAt(slot);
    this.encodeEntity(slot, asOf, transferredAt, shared);
    this.encodeTeamFields(slot, transferredAt > asOf ? NEVER : asOf, shared);
    return this.keep(slot, shared);
  }

  /** Adds them to the viewer's frame, but for those about its own entities and other teams' fields. */
  give({ piece, size, owned }: SharedRecords, { number, slot }: Viewer): void {
    const { records, teamFields } = this.parts;
    const team = teamFields.teamOfPlayer(slot);
    this.given += size;
    let start = -1;
    for (let i = 0; i < owned.length; i += RUN_INTS) {
      if (owned[i + OWNER] !== slot && (owned[i + TEAM] === NO_TEAM || owned[i + TEAM] === team)) continue;
      records.givePart(piece, start, owned[i + START], number);
      start = owned[i + END];
    }
    if (start >= 0) records.givePart(piece, start, Infinity, number);
    else if (piece !== NONE) records.give(piece, number);
  }

  /** Their size without other teams' fields, which must not hold a viewer back. */
  sizeFor({ size, owned }: SharedRecords, { slot }: Viewer): number {
    const team = this.parts.teamFields.teamOfPlayer(slot);
    for (let i = 0; i < owned.length; i += RUN_INTS)
      if (owned[i + TEAM] !== NO_TEAM && owned[i + TEAM] !== team) size -= owned[i + END] - owned[i + START];
    return size;
  }

  /** Counts what was encoded for one client alone. */
  charge(bytes: number): void {
    this.work += bytes;
  }

  endTick(): void {
    if (this.made.size > 0) this.made.clear();
    if (this.replays.size > 0) this.replays.clear();
    this.work = this.given = 0;
  }

  private begin(): SharedRecords {
    this.parts.records.to(HELD);
    return { piece: NONE, size: 0, isCutShort: false, owned: [], from: NEVER, to: Infinity };
  }

  private finish(shared: SharedRecords): void {
    const { records } = this.parts;
    shared.size = records.openBytes;
    shared.piece = records.collect();
  }

  private keep(key: Page | number, shared: SharedRecords): SharedRecords {
    const others = this.made.get(key);
    this.work += this.parts.records.openBytes;
    this.finish(shared);
    if (others) others.push(shared);
    else this.made.set(key, [shared]);
    return shared;
  }

  private encodePage({ bucket: { members }, start }: Page, asOf: number): SharedRecords {
    const { records, published } = this.parts;
    const shared = this.begin();
    const end = Math.min(start + PAGE_SIZE, members.length);
    for (let place = start; place < end && !shared.isCutShort; place++) {
      const slot = members[place];
      if (slot === 0) continue;
      const opened = this.openOwned(slot);
      this.encodeEntity(slot, asOf, published.movedAt(slot), shared);
      if (opened >= 0) this.closeOwned(slot, opened, shared);
      if (opened >= 0) this.encodeTeamFields(slot, published.movedAt(slot) > asOf ? NEVER : asOf, shared);
      shared.isCutShort = records.openBytes > MOST_PAGE_BYTES;
    }
    // Looking at a page that has no news is work too.
    this.work += PAGE_SIZE;
    return shared;
  }

  /** A client that has it from before `enteredAt` is sent all of it. */
  private encodeEntity(slot: number, asOf: number, enteredAt: number, range: TickRange): void {
    const { records, encoders } = this.parts;
    if (enteredAt > asOf) {
      range.to = Math.min(range.to, enteredAt);
      encoders.writeEnter(records, slot, false);
    } else {
      range.from = Math.max(range.from, enteredAt);
      encoders.narrowToSameRefresh(slot, asOf, range);
      if (encoders.changedAt(slot) > asOf) encoders.writeRefresh(records, slot, false, asOf);
    }
  }

  private replay(page: Page): SharedRecords {
    const { records, encoders, published, journal, time } = this.parts;
    const shared = this.begin();
    for (let entry = page.firstEntry; entry !== NONE; entry = journal.next(entry)) {
      const slot = journal.slotAt(entry);
      const isArrival = journal.isArrival(entry);
      if (!isArrival && published.movedAt(slot) === time.tick) continue;
      const opened = this.openOwned(slot);
      if (isArrival) encoders.writeEnter(records, slot, false);
      else journal.replay(entry);
      if (opened >= 0) this.closeOwned(slot, opened, shared);
      if (opened >= 0 && isArrival) this.encodeTeamFields(slot, NEVER, shared);
    }
    // These come last, since a run that is cut out would still show in how the next record names its entity.
    for (const slot of page.teamNews ?? [])
      if (published.movedAt(slot) < time.tick) this.encodeTeamFields(slot, time.tick - 1, shared);
    this.finish(shared);
    this.replays.set(page, shared);
    return shared;
  }

  private encodeTeamFields(slot: number, asOf: number, shared: SharedRecords): void {
    const { records, encoders, teamFields } = this.parts;
    const team = teamFields.teamOf(slot);
    if (team === NO_TEAM) return;
    const opened = this.openOwned(slot);
    encoders.writeTeamFields(records, slot, asOf);
    this.closeOwned(slot, opened, shared, team);
  }

  /** Returns where the record of an owned entity will start, standing alone. For any other, -1. */
  private openOwned(slot: number): number {
    const { records, published } = this.parts;
    if (published.ownerOf(slot) === 0) return -1;
    records.detach();
    return records.at;
  }

  private closeOwned(slot: number, start: number, { owned }: SharedRecords, team = NO_TEAM): void {
    const { records, published } = this.parts;
    records.detach();
    if (records.at > start) owned.push(published.ownerOf(slot), team, start, records.at);
  }
}
