import { writeHalts } from '../../protocol/notes.ts';
import { EXTRAPOLATION_MS } from '../../protocol/segments.ts';
import type { RoomModel } from '../../room/model.ts';
import { grown } from '../../wire/growth.ts';
import { slotOf } from '../../wire/net-id.ts';
import type { ByteWriter } from '../../wire/writer.ts';
import type { Published } from '../delivery/published.ts';
import type { Viewer } from '../delivery/viewer.ts';
import type { Encoders } from '../encode/encoders.ts';
import type { Backlog } from './backlog.ts';
import { NEVER, type Page } from './pages.ts';

type Parts = Pick<RoomModel, 'store' | 'time' | 'layout'> & {
  readonly encoders: Encoders;
  readonly published: Published;
};

// What is kept for a slot: the tick of its last review, and the start of its segment then and at the review before.
const REVIEWED = 0;
const LATEST = 1;
const EARLIER = 2;
const KEPT = 3;

/** A slot takes about a byte. They may have this share of a frame, and never fewer than so many. */
const SHARE_OF_FRAME = 1 / 4;
const LEAST_SLOTS = 128;

/**
 * A client that is behind still gets a frame on every tick, so it would follow a segment for as long as the next one
 * waits. It is told which to stop following: once for each segment that it holds, and only if the next is late.
 */
export class Halts {
  private readonly parts: Parts;
  private slots = new Float64Array(0);
  /** For this tick's review: each page's members that have started a segment since their last. */
  private readonly turned = new Map<Page, number[]>();
  private reviewedAt = NaN;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** Runs on every tick for each viewer that is behind, after it has been served. */
  review(viewer: Viewer, backlog: Backlog): void {
    const { time, layout } = this.parts;
    if (!layout.hasMotion || time.tick % this.period !== 0) return;
    if (this.reviewedAt !== time.tick) this.turned.clear();
    this.reviewedAt = time.tick;
    for (const lag of backlog.lags.all()) {
      if (!('page' in lag) || lag.asOf === NEVER) continue;
      for (const slot of this.turnedIn(lag.page))
        if (this.slots[slot * KEPT + EARLIER] <= lag.asOf && !backlog.holds(slot)) this.check(viewer, backlog, slot);
    }
    for (const netId of backlog.singles)
      if (this.parts.published.isInView(viewer.view, netId) && this.hasTurned(slotOf(netId)))
        this.check(viewer, backlog, slotOf(netId));
  }

  /** Writes those that are due, after the frame's records. `bytes` is what the viewer may be sent. */
  write(tail: ByteWriter, { view }: Viewer, backlog: Backlog, bytes: number): void {
    const { time, published } = this.parts;
    let room = Math.max(LEAST_SLOTS, bytes * SHARE_OF_FRAME);
    for (const [tick, waiting] of backlog.halts) {
      const slots: number[] = [];
      for (const [netId, asOf] of tick <= time.tick ? waiting : []) {
        if (slots.length >= room) break;
        waiting.delete(netId);
        if (published.isInView(view, netId) && backlog.asOf(slotOf(netId)) === asOf) slots.push(slotOf(netId));
      }
      if (waiting.size === 0) backlog.halts.delete(tick);
      if (slots.length > 0) writeHalts(tail, time.tick - tick, slots);
      room -= slots.length;
    }
  }

  private get period(): number {
    return Math.max(1, Math.floor(EXTRAPOLATION_MS / 1000 / this.parts.time.seconds + 1e-6));
  }

  /** Its segment was right at the last review, or as of its last news if that is later. */
  private check({ slot: player, budget, connection }: Viewer, backlog: Backlog, slot: number): void {
    const { store, time, published, encoders } = this.parts;
    const asOf = backlog.asOf(slot);
    if (!(this.slots[slot * KEPT + EARLIER] <= asOf && asOf < this.slots[slot * KEPT + LATEST])) return;
    if (asOf === NEVER || published.ownerOf(slot) === player) return;
    // Datagrams do not wait for the socket.
    if (!budget && connection.datagramsWork && encoders.movesByDatagram(slot)) return;
    const tick = Math.max(time.tick, asOf + this.period);
    backlog.halts.set(tick, (backlog.halts.get(tick) ?? new Map()).set(store.netIdAt(slot), asOf));
  }

  private turnedIn(page: Page): number[] {
    let slots = this.turned.get(page);
    if (!slots) this.turned.set(page, (slots = page.slots.filter((slot) => this.hasTurned(slot))));
    return slots;
  }

  private hasTurned(slot: number): boolean {
    const { time, encoders } = this.parts;
    const at = slot * KEPT;
    if (at >= this.slots.length) this.slots = grown(this.slots, (at + KEPT) * 2);
    const { slots } = this;
    if (slots[at + REVIEWED] !== time.tick) {
      slots[at + REVIEWED] = time.tick;
      slots[at + EARLIER] = slots[at + LATEST];
      slots[at + LATEST] = encoders.segmentStartOf(slot);
    }
    return slots[at + LATEST] > slots[at + EARLIER];
  }
}
