export interface RecentRefusal {
  readonly tick: number;
  readonly sessionId: string;
  readonly code: string;
  /** A message's name, a field's, a request, or empty. */
  readonly subject: string;
  /** What the client was told. */
  readonly message: string;
}

const RECENT_REFUSALS = 100;
/** A game may build its codes from what clients send, so their number is capped. */
const MOST_CODES = 256;

/** A room's commits. All are 0 in a room that saves nothing. */
export interface CommitStats {
  count: number;
  /** Tries that failed. */
  failures: number;
  bytes: number;
  /** How long the last one took. */
  milliseconds: number;
  /** How much play a crash would lose now, at most. */
  readonly ageMilliseconds: number;
}

/** A room's counters. All count up from its start. */
export class RoomStats {
  readonly refusals: Record<string, number> = Object.create(null);
  readonly recentRefusals: RecentRefusal[] = [];
  /** Values that a saturating codec clamped on the wire. */
  clamps = 0;
  /** Positions that were written outside the grid's bounds. */
  outOfBounds = 0;
  /** Errors thrown by the game's handlers and hooks. */
  errors = 0;
  readonly bytesSent = { websocket: 0, datagram: 0 };
  readonly bytesReceived = { websocket: 0, datagram: 0 };
  /** Bytes encoded for each archetype. A change is encoded once, however many clients are sent it. */
  readonly bytesEncoded: Record<string, number> = Object.create(null);
  /** Clients that their slow link held back on the last tick. */
  slowClients = 0;
  commits: Readonly<CommitStats> = { count: 0, failures: 0, bytes: 0, milliseconds: 0, ageMilliseconds: 0 };
  private codes = 0;

  refused(refusal: RecentRefusal, byGame = false): void {
    const code = !byGame || refusal.code in this.refusals || this.codes++ < MOST_CODES ? refusal.code : 'other';
    this.refusals[code] = (this.refusals[code] ?? 0) + 1;
    if (this.recentRefusals.push(refusal) > RECENT_REFUSALS) this.recentRefusals.shift();
  }
}
