import type { RoomTime } from '../../room/time.ts';
import type { EntityStore } from '../../world/store.ts';
import type { Published } from '../delivery/published.ts';
import type { Bucket } from '../interest/buckets.ts';

export const PAGE_SIZE = 64;
/** The tick as of which a client has what it has never been sent. */
export const NEVER = -Infinity;
/** Changes are followed for this long after the last client has caught up, since it may soon fall behind again. */
const LINGER_SECONDS = 2;

/** A run of places in a bucket. A client that is behind is brought up to date a page at a time. */
export class Page {
  readonly bucket: Bucket;
  readonly start: number;
  /** What happened to its members before and on this tick is not known. */
  readonly openedAt: number;
  changedAt: number;
  // Its list in the journal, for the tick on which it changed.
  firstEntry = 0;
  lastEntry = 0;
  /** The slots of those whose team fields had news on that tick. */
  teamNews: Set<number> | null = null;

  constructor(bucket: Bucket, start: number, tick: number) {
    this.bucket = bucket;
    this.start = start;
    this.openedAt = this.changedAt = tick;
  }

  /** The slots of its members. */
  get slots(): number[] {
    return this.bucket.members.slice(this.start, this.start + PAGE_SIZE).filter((slot) => slot !== 0);
  }
}

/** One bucket's pages, and what has happened to them on this tick. */
export class Book {
  readonly bucket: Bucket;
  readonly pages: Page[] = [];
  /** Those that may have news. */
  readonly changed: Page[] = [];
  // Places in `Published.moves`.
  /** Of the entities that left it, or changed owner. */
  readonly moves: number[] = [];
  readonly deletions: number[] = [];
  /** The net ids of those that were deleted. Each tick has a list of its own, which may be kept. */
  deleted: number[] = [];
  tick: number;

  constructor(bucket: Bucket, tick: number) {
    this.bucket = bucket;
    this.tick = tick;
  }

  pageAt(place: number): Page | undefined {
    return this.pages[Math.floor(place / PAGE_SIZE)];
  }
}

/** The pages of the buckets that someone is catching up with. While nobody is, they last only for their tick. */
export class Pages {
  /** There are some. While there are none, a tick need do nothing for catching up. */
  areOpen = false;
  private readonly store: EntityStore;
  private readonly time: RoomTime;
  private readonly published: Published;
  /** By bucket id. */
  private readonly books: (Book | undefined)[] = [];
  private readonly opened: number[] = [];
  private neededAt = -Infinity;
  /** This tick's answers of `membersAsOf` for the tick before. */
  private readonly formerMembers = new Map<Page, number[]>();

  constructor({ store, time, published }: { store: EntityStore; time: RoomTime; published: Published }) {
    this.store = store;
    this.time = time;
    this.published = published;
  }

  /** Whether anyone was behind on the last tick. */
  get wereNeeded(): boolean {
    return this.neededAt === this.time.tick - 1;
  }

  /** Whether this tick's changes must be noted. */
  private get areFollowed(): boolean {
    return (this.time.tick - this.neededAt) * this.time.seconds <= LINGER_SECONDS || this.wereNeeded;
  }

  /** Someone is behind on this tick. */
  follow(): void {
    const { tick } = this.time;
    const { moves } = this.published;
    if (this.neededAt === tick) return;
    this.neededAt = tick;
    for (let move = 0; move < moves.count; move++) {
      const book = this.bookOf(this.published.bucketBefore(move));
      const slot = moves.slotAt(move);
      if (this.store.isLive(slot)) {
        book.moves.push(move);
      } else {
        book.deletions.push(move);
        book.deleted.push(this.store.netIdAt(slot));
      }
    }
  }

  /** The net ids of its members that were there on that tick already. */
  membersAsOf(page: Page, tick: number): readonly number[] {
    const { store, published, formerMembers } = this;
    const isShared = tick === this.time.tick - 1;
    const netIds =
      (isShared && formerMembers.get(page)) ||
      page.slots.filter((slot) => published.movedAt(slot) <= tick).map((slot) => store.netIdAt(slot));
    if (isShared) formerMembers.set(page, netIds);
    return netIds;
  }

  /** With a page for each of its members. */
  of(bucket: Bucket): Book {
    const book = this.bookOf(bucket);
    const { pages, changed } = book;
    while (pages.length * PAGE_SIZE < bucket.members.length) {
      const page = new Page(bucket, pages.length * PAGE_SIZE, this.time.tick);
      pages.push(page);
      changed.push(page);
    }
    return book;
  }

  /** Undefined for an entity whose page nobody has needed. */
  holding(slot: number): Page | undefined {
    const bucket = this.published.bucketOf(slot) as Bucket;
    const book = this.books[bucket.id];
    return book?.bucket === bucket ? book.pageAt(this.published.placeOf(slot)) : undefined;
  }

  noteChange(page: Page): void {
    if (page.changedAt === this.time.tick) return;
    page.changedAt = this.time.tick;
    page.firstEntry = 0;
    page.teamNews = null;
    this.bookOf(page.bucket).changed.push(page);
  }

  /** Forgets them all, unless this tick's changes will be noted. */
  beginTick(): void {
    if (this.formerMembers.size > 0) this.formerMembers.clear();
    if (this.areFollowed) return;
    while (this.opened.length > 0) this.books[this.opened.pop() as number] = undefined;
    this.areOpen = false;
  }

  private bookOf(bucket: Bucket): Book {
    const { books } = this;
    while (books.length <= bucket.id) books.push(undefined);
    let book = books[bucket.id];
    if (book === undefined) this.opened.push(bucket.id);
    this.areOpen = true;
    if (book?.bucket !== bucket) book = books[bucket.id] = new Book(bucket, this.time.tick);
    if (book.tick !== this.time.tick) {
      book.tick = this.time.tick;
      book.changed.length = book.moves.length = book.deletions.length = 0;
      if (book.deleted.length > 0) book.deleted = [];
    }
    return book;
  }
}
