import type { Session } from './session.ts';

/** A `doubtful` player keeps what they have, and is handed nothing while there is a better choice. */
export type Presence = 'present' | 'doubtful' | 'away';

/**
 * A client pings every second. These are over a ping apart, so that when all links fail together, everyone is doubtful
 * before anyone is away.
 */
const DOUBTFUL_AFTER_MS = 1300;
const AWAY_AFTER_MS = 2500;
const AWAY_AFTER_DROP_MS = 2000;
const REVIEW_MS = 100;

interface Sheet {
  presence: Presence;
  /** The last packet, or the drop. */
  heardAt: number;
  /** That was since the last review. */
  isFresh: boolean;
  /** Up to the last review. */
  presentMs: number;
}

const NOBODY: readonly Session[] = [];

/** Which players are there to play. It counts in ticks' lengths, so a stall of the server makes nobody look silent. */
export class Attendance {
  private readonly sheets = new Map<Session, Sheet>();
  private now = 0;
  private reviewedAt = 0;
  /** Nobody's presence changes before this. */
  private dueAt = 0;

  /** One who is still joining is doubtful. */
  of(session: Session): Presence {
    const presence = this.sheets.get(session)?.presence ?? 'doubtful';
    return presence === 'present' && session.state !== 'playing' ? 'doubtful' : presence;
  }

  /** For how long a player has been present, in all. */
  presentMs(session: Session): number {
    const sheet = this.sheets.get(session);
    return sheet ? sheet.presentMs + (sheet.presence === 'present' ? this.now - this.reviewedAt : 0) : 0;
  }

  add(session: Session): void {
    // The next review adds all the time since the last, of which this player had none.
    const sheet: Sheet = {
      presence: 'present',
      heardAt: this.now,
      isFresh: true,
      presentMs: this.reviewedAt - this.now,
    };
    this.sheets.set(session, sheet);
    session.sheet = sheet;
    this.dueAt = 0;
  }

  remove(session: Session): void {
    this.sheets.delete(session);
    session.sheet = undefined;
  }

  /** A packet has come, or a connection that was open has closed. */
  heard(session: Session): void {
    const sheet = session.sheet as Sheet | undefined;
    if (!sheet) return;
    sheet.heardAt = this.now;
    sheet.isFresh = true;
    if (sheet.presence !== 'present' || session.state === 'dropped') this.dueAt = 0;
  }

  /** Returns those who have gone away, or are present again. */
  pass(ms: number): readonly Session[] {
    this.now += ms;
    return this.now < this.dueAt || this.now - this.reviewedAt < REVIEW_MS ? NOBODY : this.review(this.now - ms);
  }

  private review(tickStart: number): readonly Session[] {
    const changed: Session[] = [];
    this.dueAt = Infinity;
    for (const [session, sheet] of this.sheets) {
      const presence = judge(session, sheet, tickStart - sheet.heardAt);
      if (presence !== sheet.presence && presence !== 'doubtful') changed.push(session);
      if (sheet.presence === 'present') sheet.presentMs += this.now - this.reviewedAt;
      sheet.presence = presence;
      sheet.isFresh = false;
      if (presence !== 'away') this.dueAt = Math.min(this.dueAt, sheet.heardAt + DOUBTFUL_AFTER_MS);
    }
    this.reviewedAt = this.now;
    return changed;
  }
}

function judge({ state }: Session, { presence, isFresh }: Sheet, silentMs: number): Presence {
  if (state === 'dropped') return presence === 'away' || silentMs >= AWAY_AFTER_DROP_MS ? 'away' : 'doubtful';
  if (isFresh && silentMs < DOUBTFUL_AFTER_MS) return 'present';
  if (presence === 'away' || silentMs >= AWAY_AFTER_MS) return 'away';
  return silentMs >= DOUBTFUL_AFTER_MS ? 'doubtful' : presence;
}
