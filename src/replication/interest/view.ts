import type { Session } from '../../room/session.ts';
import type { Bucket } from './buckets.ts';
import type { Centre } from './centre.ts';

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
  /** It sees what is within its radius of any of these. With none, it sees nothing that has a place. */
  centres: readonly Centre[] = [];

  constructor(number: number, session: Session) {
    this.number = number;
    this.session = session;
  }
}
