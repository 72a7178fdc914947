import type { Bucket } from '../interest/buckets.ts';
import { type Book, NEVER, PAGE_SIZE, type Page } from './pages.ts';

/** How late some of a bucket is for a client. */
export interface Delay {
  readonly bucket: Bucket;
  /** The client has the members that were there on this tick, as they were then. */
  asOf: number;
  waitingFrom: number;
}

/** A page with news that a client has not been sent. */
export interface Lag extends Delay {
  readonly page: Page;
}

/** The pages of a bucket that has come into view, from the first that is not yet a lag of its own. */
export interface Unsent extends Delay {
  readonly pages: readonly Page[];
  next: number;
  readonly end: number;
}

/** The pages that are late for one client. A large bucket that it has just entered costs as little as one page. */
export class Lags {
  private readonly byPage = new Map<Page, Lag>();
  private readonly unsent = new Map<Bucket, Unsent>();

  get isEmpty(): boolean {
    return this.byPage.size + this.unsent.size === 0;
  }

  all(): (Lag | Unsent)[] {
    const lags: (Lag | Unsent)[] = [...this.byPage.values()];
    for (const unsent of this.unsent.values()) lags.push(unsent);
    return lags;
  }

  /** Undefined for a page that is current. */
  of(page: Page): Delay | undefined {
    const unsent = this.unsent.size > 0 ? this.unsent.get(page.bucket) : undefined;
    const index = page.start / PAGE_SIZE;
    return unsent && index >= unsent.next && index < unsent.end ? unsent : this.byPage.get(page);
  }

  add(page: Page, asOf: number, waitingFrom: number): Lag {
    const lag = { bucket: page.bucket, page, asOf, waitingFrom };
    this.byPage.set(page, lag);
    return lag;
  }

  /** The page is current again. */
  end({ page }: Lag): void {
    this.byPage.delete(page);
  }

  enter({ bucket, pages }: Book, tick: number): void {
    const end = Math.ceil(bucket.members.length / PAGE_SIZE);
    if (end > 0) this.unsent.set(bucket, { bucket, asOf: NEVER, waitingFrom: tick, pages, next: 0, end });
  }

  /** Makes a lag of the next page. There must be one. */
  takeNext(unsent: Unsent): Lag {
    const lag = this.add(unsent.pages[unsent.next++], NEVER, unsent.waitingFrom);
    if (unsent.next === unsent.end) this.unsent.delete(unsent.bucket);
    return lag;
  }

  drop({ bucket, pages }: Book): void {
    this.unsent.delete(bucket);
    for (const page of pages) this.byPage.delete(page);
  }

  /** Sending a page ends its lag, so without this one that has emptied is kept for as long as nothing is sent. */
  forgetEmpty(): void {
    for (const page of this.byPage.keys()) if (page.start >= page.bucket.members.length) this.byPage.delete(page);
    for (const bucket of this.unsent.keys()) if (bucket.size === 0) this.unsent.delete(bucket);
  }
}
