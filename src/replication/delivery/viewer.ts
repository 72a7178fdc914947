import type { RateLimit } from '../../room/rate.ts';
import type { Session } from '../../room/session.ts';
import type { Grid } from '../../world/grid.ts';
import type { Table } from '../../world/table.ts';
import { addressOf } from '../encode/stream.ts';
import type { Bucket, Layer } from '../interest/buckets.ts';
import type { Connection, Link } from './connection.ts';

/** What a client that has fallen behind holds. Only such a client costs anything for each entity that it sees. */
export interface Backlog {
  /** By net id: the tick as of which it has the entity. */
  readonly known: Map<number, number>;
  /** By net id: the earliest tick from which news of the entity may be waiting. */
  readonly waiting: Map<number, number>;
  scannedAt: number;
  /** Nothing from before this tick is still waiting. */
  oldestWaiting: number;
}

/** One connection's view of the room. The fields that every tick reads come first, to share a cache line or two. */
export class Viewer {
  /** Its place in the streams and in lists of watchers. Small, and reused. */
  readonly number: number;
  /** Its next frame needs more than its records. */
  needsCare = true;
  /** The low 32 bits of the tick of its last frame. */
  lastTick = 0;
  readonly link: Link;
  readonly session: Session;
  outlook = -1;
  /** The entity that its view follows: a slot, or 0, and where that one's position is. */
  followed = 0;
  followedTable: Table | null = null;
  followedAt = 0;

  readonly connection: Connection;
  readonly slot: number;
  readonly address: number;
  /** Includes the buckets that it is entering. */
  readonly watched = new Set<Bucket>();
  readonly entering: Bucket[] = [];
  readonly dropped: Bucket[] = [];
  layers: readonly Layer[] = [];
  radius = 0;
  hasCentre = false;
  /** Where the centre was when its cells were last chosen. */
  readonly anchor = new Float64Array(3);

  /** No frame has been built for it yet. */
  fresh = true;
  /** It has had a frame, and so knows the tick. */
  hasClock = false;
  readonly startedAt: number;
  synced = false;
  /** Null while it keeps up. */
  backlog: Backlog | null = null;
  budget: RateLimit | null = null;
  budgetRate: number | undefined;
  /** The keys of the interned texts that it has. */
  readonly texts = new Set<number>();
  lastDilation = 1;
  lastPlace = '[]';
  /** Something other than state is due at the head of its next frame. */
  hasNotes = true;
  /** Net ids that its last connection had, where it resumes. */
  resumedFrom: readonly number[] = [];
  private tickAwaited = false;
  private readonly grid: Grid | undefined;
  private readonly point = new Float64Array(3);

  constructor(number: number, connection: Connection, session: Session, grid: Grid | undefined, tick: number) {
    this.number = number;
    this.link = connection.link;
    this.session = session;
    this.connection = connection;
    this.slot = session.slot;
    this.address = addressOf(number);
    this.grid = grid;
    this.startedAt = tick;
  }

  /** Its next frame is sent even if empty. */
  get awaitsTick(): boolean {
    return this.tickAwaited;
  }

  set awaitsTick(awaited: boolean) {
    this.tickAwaited = awaited;
    this.needsCare ||= awaited;
  }

  /** In the grid's axes. Meaningless without `hasCentre`. */
  get centre(): Float64Array {
    const table = this.followedTable;
    if (table?.store.isLive(this.followed)) this.grid?.readRow(table, table.store.rowAt(this.followed), this.point);
    return this.point;
  }
}
