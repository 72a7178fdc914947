import type { Ownership } from '../../room/ownership.ts';
import type { Allowance } from '../delivery/allowance.ts';
import type { Published } from '../delivery/published.ts';
import type { Viewer } from '../delivery/viewer.ts';
import type { Encoders } from '../encode/encoders.ts';
import type { TickBuffer } from '../encode/tick-buffer.ts';
import type { PageRecords } from './page-records.ts';
import { NEVER, type Page, type Pages } from './pages.ts';

interface Parts {
  readonly ownership: Ownership;
  readonly records: TickBuffer;
  readonly encoders: Encoders;
  readonly published: Published;
  readonly pages: Pages;
  readonly pageRecords: PageRecords;
}

/** No enter record is shorter, which tells a view that is too large before it is encoded. */
const SHORTEST_ENTER = 3;

/** Gives a viewer all that comes into its view on this tick, so that it stays in step. */
export class Snapshots {
  private readonly parts: Parts;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** Returns false, perhaps having given some of it, if it is more than the viewer may be sent. */
  give(viewer: Viewer, allowance: Allowance): boolean {
    const { records, pages } = this.parts;
    const { entering } = viewer.view;
    let count = 0;
    for (const { size } of entering) count += size;
    if (count > 0 && count * SHORTEST_ENTER > allowance.state) return false;
    if (viewer.state === 'joining') this.giveOwned(viewer, allowance.state);
    for (const bucket of entering) {
      if (bucket.size === 0) continue;
      for (const page of pages.of(bucket).pages)
        if (!this.givePage(page, viewer, allowance) || records.sizeFor(viewer.number) > allowance.state) return false;
    }
    return true;
  }

  private giveOwned({ view, address }: Viewer, limit: number): void {
    const { ownership, records, encoders, published } = this.parts;
    for (const slot of ownership.ownedBy(view.session)) {
      if (published.bucketOf(slot)) encoders.writeEnter(records.to(address), slot, true);
      if (records.openBytes > limit) break;
    }
    records.seal();
  }

  private givePage(page: Page, viewer: Viewer, { state, isLast }: Allowance): boolean {
    const { records, published, pageRecords } = this.parts;
    const shared = pageRecords.ofPage(page, NEVER, isLast);
    if (shared === 'later') return false;
    if (shared !== 'singly') {
      pageRecords.give(shared, viewer);
      return true;
    }
    for (const slot of page.slots) {
      if (records.sizeFor(viewer.number) > state) return false;
      if (published.ownerOf(slot) !== viewer.slot) pageRecords.give(pageRecords.ofEntity(slot, NEVER), viewer);
    }
    return true;
  }
}
