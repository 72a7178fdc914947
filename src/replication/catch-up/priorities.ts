import type { RoomModel } from '../../room/model.ts';
import { SLOT_COUNT } from '../../wire/net-id.ts';
import { squaredDistance } from '../../world/grid.ts';
import type { Viewer } from '../delivery/viewer.ts';
import { type Bucket, EVERYWHERE } from '../interest/buckets.ts';
import type { Backlog } from './backlog.ts';
import type { Lag, Unsent } from './lags.ts';

type Parts = Pick<RoomModel, 'store' | 'time' | 'viewGrid'>;

/** The steps that priority is cut into, so that it packs into one float64 with a place in a list. */
const RANKS = 2 ** 30;
const RANK_SCALE = 2 ** 16;
/** What a reply is waiting for goes ahead of everything else by this factor. */
const REPLY_BOOST = 2 ** 12;

/** Orders the pages that lag by how long they have waited and how near they are. */
export class Priorities {
  private readonly parts: Parts;
  private readonly point = new Float64Array(3);
  private listed: readonly (Lag | Unsent)[] = [];
  /** A heap, since a frame has room for few of them. */
  private ranks = new Float64Array(0);
  private count = 0;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** Has `next` give this viewer's. */
  order({ view, connection }: Viewer, { lags, handlersWrites }: Backlog): void {
    const { tick } = this.parts.time;
    const centres = view.centres.map(({ point }) => point);
    const answer = connection.messages.all.find(({ handled }) => handled && handlersWrites.needsWholeView(handled));
    const awaited = answer?.handled?.to ?? -Infinity;
    const all = (this.listed = lags.all());
    if (this.ranks.length < all.length) this.ranks = new Float64Array(all.length * 2);
    const { ranks } = this;
    for (let i = 0; i < all.length; i++) {
      const { bucket, waitingFrom } = all[i];
      const urgency = (tick - waitingFrom + 1) * (waitingFrom <= awaited ? REPLY_BOOST : 1);
      const rank = Math.min(RANKS, Math.round(((1 + this.tilesAway(centres, bucket)) * RANK_SCALE) / urgency));
      ranks[i] = rank * SLOT_COUNT + i;
    }
    this.count = all.length;
    for (let i = (all.length >> 1) - 1; i >= 0; i--) this.sink(i);
  }

  /** The most urgent that is left. */
  next(): Lag | Unsent | undefined {
    const { ranks } = this;
    if (this.count === 0) return undefined;
    const place = ranks[0] & (SLOT_COUNT - 1);
    ranks[0] = ranks[--this.count];
    this.sink(0);
    return this.listed[place];
  }

  private sink(at: number): void {
    const { ranks, count } = this;
    const rank = ranks[at];
    for (let child = at * 2 + 1; child < count; at = child, child = at * 2 + 1) {
      if (child + 1 < count && ranks[child + 1] < ranks[child]) child++;
      if (rank < ranks[child]) break;
      ranks[at] = ranks[child];
    }
    ranks[at] = rank;
  }

  private tilesAway(centres: readonly Float64Array[], { layer, key, a, b, c, members }: Bucket): number {
    const { viewGrid: grid, store } = this.parts;
    const { point } = this;
    if (!grid || centres.length === 0) return 0;
    if (key !== EVERYWHERE) {
      point[0] = grid.min + (a + 0.5) * grid.tileSize;
      point[1] = grid.min + (b + 0.5) * grid.tileSize;
      point[2] = grid.dimensions === 3 ? grid.min + (c + 0.5) * grid.tileSize : centres[0][2];
    } else if (layer === null && members.length > 0 && store.tableAt(members[0]).plan.position) {
      // It holds one entity, which has a rule.
      grid.readRow(store.tableAt(members[0]), store.rowAt(members[0]), point);
    } else {
      return 0;
    }
    let nearest = Infinity;
    for (const centre of centres) nearest = Math.min(nearest, squaredDistance(point, centre));
    return Math.sqrt(nearest) / grid.tileSize;
  }
}
