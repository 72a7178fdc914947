import type { Vector2 } from '../../codec/codec.ts';
import type { Session } from '../../room/session.ts';
import type { Column } from '../../world/columns.ts';
import type { Grid } from '../../world/grid.ts';
import type { AnyHandle } from '../../world/handle.ts';
import type { Bucket } from './buckets.ts';

/** What one connected player may see: where they look from, and the buckets that they watch. */
export class View {
  /** Its place in buffers and in lists of watchers. Small, and reused. */
  readonly number: number;
  readonly session: Session;

  // Kept by `Views`.
  /** On this tick it has entered or dropped a bucket, or taken new settings. */
  changed = false;
  /** Includes the buckets that it is entering. */
  readonly watched = new Set<Bucket>();
  readonly entering: Bucket[] = [];
  readonly dropped: Bucket[] = [];

  // Kept by `Focus`.
  /** The session's `viewVersion` that it has taken. */
  version = -1;
  radius = 0;
  hasCentre = false;
  /** The entity that it follows, and where that one's position is in its table's numbers. */
  followed: AnyHandle | null = null;
  followedAt = 0;
  /** Where the centre was when its tiles were last chosen. */
  readonly anchor = new Float64Array(3);

  private readonly grid: Grid | undefined;
  private readonly point = new Float64Array(3);

  constructor(number: number, session: Session, grid: Grid | undefined) {
    this.number = number;
    this.session = session;
    this.grid = grid;
  }

  /** In the grid's axes. Meaningless without `hasCentre`. */
  get centre(): Float64Array {
    const { followed } = this;
    if (followed?.exists) this.grid?.readRow(followed.$table, followed.$row, this.point);
    return this.point;
  }

  follow(entity: AnyHandle): void {
    const { plan } = entity.$table;
    this.hasCentre = true;
    this.followed = entity;
    this.followedAt = entity.$row * plan.numbers + (plan.position as Column).at;
  }

  restAt(point: Vector2 | null): void {
    this.hasCentre = point !== null;
    this.followed = null;
    if (point) this.grid?.readPoint(point, this.point);
  }
}
