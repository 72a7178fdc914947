import assert from 'node:assert/strict';
import type { Image } from '../../../src/room/images/image.ts';
import { type Commit, type Key, LEASE_MS, labelOf, type Stored } from '../../../src/storage/database.ts';
import { imageOf } from '../../../src/storage/log/replay.ts';
import { GOLD_A_WORLD, ITEMS_A_WORLD } from './game.ts';
import { type Holdings, holdingsIn } from './holdings.ts';
import type { Stage } from './stage.ts';

/** A key's log may be this many times the JSON of the most that it has held, and a few segments more. */
const SIZE_RATIO = 4;
const SIZE_SLACK_BYTES = 2000;

interface Book {
  readonly key: Key;
  /** Who claimed it last, unless they have let go. */
  writer?: string;
  stored?: Stored;
  image?: Image;
  holdings: Holdings;
  mostBytes: number;
}

/** Watches every call that reaches the database, and checks all that is stored after each commit. */
export class Auditor {
  /** By holder: the last deed of its world that it has committed. */
  readonly committed = new Map<string, number>();
  private readonly books = new Map<string, Book>();
  private readonly heardAt = new Map<string, number>();
  private readonly memory;

  constructor(private stage: Stage) {
    const { memory } = stage.sim.store;
    this.memory = memory;
    const watch = (name: string, after: (...values) => void) => {
      const sound = memory[name].bind(memory);
      memory[name] = (...values) => {
        // The database in memory does its work at once, and the next call may come before this one's promise settles.
        const result = sound(...values);
        stage.check(() => after(...values));
        return result;
      };
    };
    watch('enrol', (holder) => this.isEnrolled(holder) || this.heardAt.set(holder, stage.sim.now));
    watch('claim', (holder, key) => this.afterClaim(holder, key));
    watch('commit', (commit) => this.afterCommit(commit));
    watch('retire', (holder) => this.free(holder));
  }

  imageOf(key: Key): Image | undefined {
    return this.books.get(labelOf(key))?.image;
  }

  /** Whether it may still commit. */
  isEnrolled(holder: string): boolean {
    return this.heardAt.has(holder);
  }

  private afterClaim(holder: string, key: Key) {
    const label = labelOf(key);
    const entry = this.memory.entries.get(label);
    if (!entry?.holder || entry.holder !== this.memory.holders.get(holder)) return;
    const book = this.books.get(label) ?? { key, holdings: holdingsIn(undefined), mostBytes: 0 };
    const { writer } = book;
    if (writer !== undefined && writer !== holder) {
      const silence = this.stage.sim.now - this.heardAt.get(writer);
      assert.ok(silence >= LEASE_MS, `${label} was taken from a room whose lease had not run out`);
      this.stage.count('takeovers');
      this.free(writer);
    }
    this.books.set(label, Object.assign(book, { writer: holder }));
  }

  private free(holder: string) {
    this.heardAt.delete(holder);
    for (const book of this.books.values()) if (book.writer === holder) book.writer = undefined;
  }

  private afterCommit({ holder, writes }: Commit) {
    if (this.isEnrolled(holder)) this.heardAt.set(holder, this.stage.sim.now);
    else this.stage.count('commitsFenced');
    let hasChanged = false;
    for (const { key, release } of writes) {
      const label = labelOf(key);
      const book = this.books.get(label);
      const stored = this.memory.entries.get(label)?.stored;
      if (stored && stored.next !== (book.stored?.next ?? 0)) {
        assert.equal(book.writer, holder, `${label} was written by a room that does not hold it`);
        this.read(book, stored);
        hasChanged = true;
      }
      if (book.writer !== holder) continue;
      if (key.kind === 'world') this.committed.set(holder, book.holdings.deeds);
      if (release) book.writer = undefined;
    }
    if (hasChanged) this.checkConserved();
  }

  private read(book: Book, stored: Stored) {
    const label = labelOf(book.key);
    const image = imageOf(book.key, stored);
    const holdings = holdingsIn(image);
    assert.ok(holdings.deeds >= book.holdings.deeds, `${label} went back to an earlier state`);
    Object.assign(book, { stored, image, holdings, mostBytes: Math.max(book.mostBytes, JSON.stringify(image).length) });
    const bytes = stored.segments.reduce((sum, { bytes }) => sum + bytes.length, 0);
    assert.ok(bytes <= SIZE_RATIO * book.mostBytes + SIZE_SLACK_BYTES, `${label} has grown out of proportion`);
  }

  private checkConserved() {
    const books = [...this.books.values()].filter(({ image }) => image);
    const worlds = books.filter(({ key }) => key.kind === 'world').map(({ key }) => key.name);
    const gold = books.reduce((sum, { holdings }) => sum + holdings.gold, 0);
    const serials = books.flatMap(({ holdings }) => holdings.items.map((item) => item.split(' ')[0]));
    const minted = worlds.flatMap((name) => Array.from({ length: ITEMS_A_WORLD }, (_, i) => name + i));
    assert.equal(gold, worlds.length * GOLD_A_WORLD, 'a commit made or lost gold');
    assert.equal(serials.sort().join(), minted.sort().join(), 'a commit made or lost an item');
    this.stage.count('commits');
  }
}
