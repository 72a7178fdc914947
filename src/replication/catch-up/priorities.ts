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
  private ranks = new Float64Array(0);

  constructor(parts: Parts) {
    this.parts = parts;
  }

  order({ view, connection }: Viewer, { lags, handlersWrites }: Backlog): (Lag | Unsent)[] {
    const { tick } = this.parts.time;
    const centres = view.centres.map(({ point }) => point);
    const answer = connection.messages.all.find(({ handled }) => handled && handlersWrites.needsWholeView(handled));
    const awaited = answer?.handled?.to ?? -Infinity;
    const all = lags.all();
    if (this.ranks.length < all.length) this.ranks = new Float64Array(all.length * 2);
    const { ranks } = this;
    for (let i = 0; i < all.length; i++) {
      const { bucket, waitingFrom } = all[i];
      const urgency = (tick - waitingFrom + 1) * (waitingFrom <= awaited ? REPLY_BOOST : 1);
      const rank = Math.min(RANKS, Math.round(((1 + this.tilesAway(centres, bucket)) * RANK_SCALE) / urgency));
      ranks[i] = rank * SLOT_COUNT + i;
    }
    return Array.from(ranks.subarray(0, all.length).sort(), (rank) => all[rank % SLOT_COUNT]);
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
