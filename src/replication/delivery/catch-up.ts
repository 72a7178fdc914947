import { Op } from '../../protocol/records.ts';
import { SLOT_COUNT, slotOf } from '../../wire/net-id.ts';
import { ticksAfter } from '../../wire/ticks.ts';
import { CHANGED_AT } from '../../world/columns.ts';
import { squaredDistance } from '../../world/grid.ts';
import { MOVED_AT, OWNER_NEWS_AT, SHOWN_OWNER, TRANSFERRED_AT } from '../interest/buckets.ts';
import type { Router } from './router.ts';
import type { Backlog, Viewer } from './viewer.ts';

/** The steps that priority is cut into, so that it packs into one float64 with a slot. */
const RANKS = 2 ** 30;
const RANK_SCALE = 2 ** 16;
/** What a reply is waiting for goes ahead of everything else by this factor. */
const REPLY_BOOST = 2 ** 12;

/**
 * Serves a viewer that cannot take the shared records: its socket is backed up, or they are more than its budget
 * or one frame allows. It is sent current values, the most pressing first, until it can rejoin the others.
 */
export class CatchUp {
  private readonly router: Router;
  private readonly point = new Float64Array(3);

  constructor(router: Router) {
    this.router = router;
  }

  /** Works out what the viewer had before this tick, whose frame it will not get. */
  begin(viewer: Viewer): Backlog {
    const { store, buckets, moves, tick } = this.router;
    const lastTick = store.context.tick - 1;
    const known = new Map<number, number>();
    const backlog = { known, waiting: new Map(), scannedAt: lastTick, oldestWaiting: lastTick + 1 };
    if (viewer.fresh) return backlog;
    const watched = new Set([...viewer.watched, ...viewer.dropped]);
    for (const bucket of viewer.entering) watched.delete(bucket);
    const add = (slot: number): void => {
      if (buckets.of(slot) && buckets.get(slot, MOVED_AT) !== tick) known.set(store.netIdAt(slot), lastTick);
    };
    for (const bucket of watched) bucket.members.forEach(add);
    for (const slot of viewer.session.owned.keys()) add(slot);
    for (let i = 0; i < moves.slots.count; i++) {
      const had = moves.owners.items[i] === viewer.slot || watched.has(moves.from.items[i]);
      if (had) known.set(store.netIdAt(moves.slots.items[i]), lastTick);
    }
    return backlog;
  }

  /** Gives the viewer records of its own, and stops once they take `allowance` bytes. */
  write(viewer: Viewer, backlog: Backlog, allowance: number): void {
    const { store, buckets } = this.router;
    const { known, waiting } = backlog;
    const out = this.router.records.to(viewer.address);
    const start = out.at;
    const { tick } = store.context;
    for (const netId of known.keys()) {
      if (this.router.isInView(viewer, netId)) continue;
      out.op(slotOf(netId), store.entityOf(netId) ? Op.leave : Op.delete);
      known.delete(netId);
    }
    for (const netId of waiting.keys()) if (!this.router.isInView(viewer, netId)) waiting.delete(netId);

    // Its own entities, and those that an event is about, never wait.
    for (const slot of viewer.session.owned.keys()) if (buckets.of(slot)) this.send(viewer, backlog, slot);
    let awaited = -1;
    for (const { about, afterTick } of viewer.connection.mail) {
      for (const netId of about) if (this.router.isInView(viewer, netId)) this.send(viewer, backlog, slotOf(netId));
      if (awaited < 0) awaited = afterTick;
    }

    const queue = this.queue(viewer, backlog, awaited);
    // One entity a second gets through even when the viewer's own take its whole budget.
    const least = tick % Math.ceil(1 / this.router.seconds) === 0 ? 1 : 0;
    for (let i = 0; i < queue.length && (i < least || out.at - start < allowance); i++) {
      this.send(viewer, backlog, queue[i] % SLOT_COUNT);
    }
    out.seal();
    backlog.scannedAt = tick;
    backlog.oldestWaiting = Infinity;
    for (const since of waiting.values()) backlog.oldestWaiting = Math.min(backlog.oldestWaiting, since);
  }

  /** The slots with news, by how long they have waited and how near they are. Each number also holds its rank. */
  private queue(viewer: Viewer, backlog: Backlog, awaited: number): Float64Array {
    const { store, buckets } = this.router;
    const ranked: number[] = [];
    for (const bucket of viewer.watched) {
      for (const slot of bucket.members) {
        const netId = store.netIdAt(slot);
        const sentAt = backlog.known.get(netId);
        if (sentAt !== undefined && ticksAfter(buckets.get(slot, TRANSFERRED_AT), sentAt) > 0) {
          // A former owner must hear at once.
          this.send(viewer, backlog, slot);
        } else if (sentAt === undefined || this.hasNews(viewer, slot, sentAt)) {
          let since = backlog.waiting.get(netId);
          if (since === undefined) backlog.waiting.set(netId, (since = backlog.scannedAt + 1));
          const urgency = (store.context.tick - since + 1) * (since <= awaited ? REPLY_BOOST : 1);
          const rank = Math.min(RANKS, Math.round(((1 + this.cellsAway(viewer, slot)) * RANK_SCALE) / urgency));
          ranked.push(rank * SLOT_COUNT + slot);
        }
      }
    }
    return Float64Array.from(ranked).sort();
  }

  private send(viewer: Viewer, { known, waiting }: Backlog, slot: number): void {
    const { router } = this;
    const netId = router.store.netIdAt(slot);
    const sentAt = known.get(netId);
    const owns = router.buckets.get(slot, SHOWN_OWNER) === viewer.slot;
    if (sentAt === undefined || ticksAfter(router.buckets.get(slot, TRANSFERRED_AT), sentAt) > 0) {
      router.writeEnter(router.records, slot, owns);
    } else if (this.hasNews(viewer, slot, sentAt)) {
      router.writeRefresh(router.records, slot, owns, sentAt);
    }
    known.set(netId, router.store.context.tick);
    waiting.delete(netId);
  }

  private hasNews(viewer: Viewer, slot: number, sentAt: number): boolean {
    const { store, buckets } = this.router;
    if (buckets.get(slot, SHOWN_OWNER) === viewer.slot) return ticksAfter(buckets.get(slot, OWNER_NEWS_AT), sentAt) > 0;
    const { ints, plan } = store.tableAt(slot);
    return ticksAfter(ints[store.rowAt(slot) * plan.ints + CHANGED_AT], sentAt) > 0;
  }

  private cellsAway(viewer: Viewer, slot: number): number {
    const { grid, store } = this.router;
    const table = store.tableAt(slot);
    if (!grid || !viewer.hasCentre || !table.plan.position) return 0;
    grid.readRow(table, store.rowAt(slot), this.point);
    return Math.sqrt(squaredDistance(this.point, viewer.centre)) / grid.cellSize;
  }
}
