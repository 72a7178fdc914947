import { Op } from '../../protocol/records.ts';
import type { RoomModel } from '../../room/model.ts';
import { SLOT_COUNT, slotOf } from '../../wire/net-id.ts';
import { ticksAfter } from '../../wire/ticks.ts';
import { squaredDistance } from '../../world/grid.ts';
import type { Encoders } from '../encode/encoders.ts';
import type { TickBuffer } from '../encode/tick-buffer.ts';
import type { Published } from './published.ts';
import type { Backlog, Viewer } from './viewer.ts';

type Parts = Pick<RoomModel, 'store' | 'time' | 'ownership' | 'viewGrid'> & {
  readonly records: TickBuffer;
  readonly encoders: Encoders;
  readonly published: Published;
};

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
  private readonly parts: Parts;
  private readonly point = new Float64Array(3);

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** Works out what the viewer had before this tick, whose frame it will not get. */
  begin({ view, slot: player, state }: Viewer): Backlog {
    const { store, time, ownership, published } = this.parts;
    const { moves } = published;
    const lastTick = time.tick - 1;
    const known = new Map<number, number>();
    const backlog = { known, waiting: new Map(), scannedAt: lastTick, oldestWaiting: time.tick };
    if (state === 'joining') return backlog;
    const watched = new Set([...view.watched, ...view.dropped]);
    for (const bucket of view.entering) watched.delete(bucket);
    const add = (slot: number): void => {
      if (published.bucketOf(slot) && published.movedAt(slot) !== (time.tick | 0))
        known.set(store.netIdAt(slot), lastTick);
    };
    for (const bucket of watched) bucket.members.forEach(add);
    ownership.ownedBy(view.session).forEach(add);
    for (let i = 0; i < moves.slots.count; i++) {
      const had = moves.owners.items[i] === player || watched.has(moves.from.items[i]);
      if (had) known.set(store.netIdAt(moves.slots.items[i]), lastTick);
    }
    return backlog;
  }

  /** Gives the viewer records of its own, and stops once they take `allowance` bytes. */
  write(viewer: Viewer, backlog: Backlog, allowance: number): void {
    const { store, time, ownership, records, published } = this.parts;
    const { view } = viewer;
    const { known, waiting } = backlog;
    const out = records.to(viewer.address);
    const start = out.at;
    for (const netId of known.keys()) {
      if (published.isInView(view, netId)) continue;
      out.op(slotOf(netId), store.entityOf(netId) ? Op.leave : Op.delete);
      known.delete(netId);
    }
    for (const netId of waiting.keys()) if (!published.isInView(view, netId)) waiting.delete(netId);

    // Its own entities, and those that an event is about, never wait.
    for (const slot of ownership.ownedBy(view.session)) if (published.bucketOf(slot)) this.send(viewer, backlog, slot);
    let awaited = -1;
    for (const { about, afterTick } of viewer.connection.queued) {
      for (const netId of about) if (published.isInView(view, netId)) this.send(viewer, backlog, slotOf(netId));
      if (awaited < 0) awaited = afterTick;
    }

    const queue = this.queue(viewer, backlog, awaited);
    // One entity a second gets through even when the viewer's own take its whole budget.
    const least = time.tick % Math.ceil(1 / time.seconds) === 0 ? 1 : 0;
    for (let i = 0; i < queue.length && (i < least || out.at - start < allowance); i++) {
      this.send(viewer, backlog, queue[i] % SLOT_COUNT);
    }
    out.seal();
    backlog.scannedAt = time.tick;
    backlog.oldestWaiting = Infinity;
    for (const since of waiting.values()) backlog.oldestWaiting = Math.min(backlog.oldestWaiting, since);
  }

  /** The slots with news, by how long they have waited and how near they are. Each number also holds its rank. */
  private queue(viewer: Viewer, backlog: Backlog, awaited: number): Float64Array {
    const { store, time, published } = this.parts;
    const centre = viewer.view.hasCentre ? viewer.view.centre : null;
    const ranked: number[] = [];
    for (const bucket of viewer.view.watched) {
      for (const slot of bucket.members) {
        const netId = store.netIdAt(slot);
        const sentAt = backlog.known.get(netId);
        if (sentAt !== undefined && ticksAfter(published.transferredAt(slot), sentAt) > 0) {
          // A former owner must hear at once.
          this.send(viewer, backlog, slot);
        } else if (sentAt === undefined || this.hasNews(viewer, slot, sentAt)) {
          let since = backlog.waiting.get(netId);
          if (since === undefined) backlog.waiting.set(netId, (since = backlog.scannedAt + 1));
          const urgency = (time.tick - since + 1) * (since <= awaited ? REPLY_BOOST : 1);
          const rank = Math.min(RANKS, Math.round(((1 + this.tilesAway(centre, slot)) * RANK_SCALE) / urgency));
          ranked.push(rank * SLOT_COUNT + slot);
        }
      }
    }
    return Float64Array.from(ranked).sort();
  }

  private send(viewer: Viewer, { known, waiting }: Backlog, slot: number): void {
    const { store, time, records, encoders, published } = this.parts;
    const netId = store.netIdAt(slot);
    const sentAt = known.get(netId);
    const owns = published.ownerOf(slot) === viewer.slot;
    if (sentAt === undefined || ticksAfter(published.transferredAt(slot), sentAt) > 0) {
      encoders.writeEnter(records, slot, owns);
    } else if (this.hasNews(viewer, slot, sentAt)) {
      encoders.writeRefresh(records, slot, owns, sentAt);
    }
    known.set(netId, time.tick);
    waiting.delete(netId);
  }

  private hasNews(viewer: Viewer, slot: number, sentAt: number): boolean {
    const { encoders, published } = this.parts;
    const owns = published.ownerOf(slot) === viewer.slot;
    return ticksAfter(owns ? published.ownerNewsAt(slot) : encoders.changedAt(slot), sentAt) > 0;
  }

  private tilesAway(centre: Float64Array | null, slot: number): number {
    const { viewGrid, store } = this.parts;
    const table = store.tableAt(slot);
    if (!viewGrid || !centre || !table.plan.position) return 0;
    viewGrid.readRow(table, store.rowAt(slot), this.point);
    return Math.sqrt(squaredDistance(this.point, centre)) / viewGrid.tileSize;
  }
}
