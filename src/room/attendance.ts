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
  /** Since the last packet or the drop. */
  silentMs: number;
  presentMs: number;
}

const NOBODY: readonly Session[] = [];

/** Which players are there to play. It counts in ticks' lengths, so a stall of the server makes nobody look silent. */
export class Attendance {
  private readonly sheets = new Map<Session, Sheet>();
  private unreviewedMs = 0;

  /** One who is still joining is doubtful. */
  of(session: Session): Presence {
    const presence = this.sheets.get(session)?.presence ?? 'doubtful';
    return presence === 'present' && session.state !== 'playing' ? 'doubtful' : presence;
  }

  /** For how long a player has been present, in all. */
  presentMs(session: Session): number {
    return this.sheets.get(session)?.presentMs ?? 0;
  }

  add(session: Session): void {
    this.sheets.set(session, { presence: 'present', silentMs: 0, presentMs: 0 });
  }

  remove(session: Session): void {
    this.sheets.delete(session);
  }

  /** A packet has come, or a connection that was open has closed. */
  heard(session: Session): void {
    const sheet = this.sheets.get(session);
    if (sheet) sheet.silentMs = 0;
  }

  /** Returns those who have gone away, or are present again. */
  pass(ms: number): readonly Session[] {
    this.unreviewedMs += ms;
    if (this.unreviewedMs < REVIEW_MS) return NOBODY;
    let changed: Session[] | undefined;
    for (const [session, sheet] of this.sheets) {
      const presence = judge(session, sheet);
      if (presence !== sheet.presence && presence !== 'doubtful') (changed ??= []).push(session);
      sheet.presence = presence;
      sheet.silentMs += this.unreviewedMs;
      if (presence === 'present') sheet.presentMs += this.unreviewedMs;
    }
    this.unreviewedMs = 0;
    return changed ?? NOBODY;
  }
}

function judge({ state }: Session, { presence, silentMs }: Sheet): Presence {
  if (state === 'dropped') return presence === 'away' || silentMs >= AWAY_AFTER_DROP_MS ? 'away' : 'doubtful';
  if (silentMs === 0) return 'present';
  if (presence === 'away' || silentMs >= AWAY_AFTER_MS) return 'away';
  return silentMs >= DOUBTFUL_AFTER_MS ? 'doubtful' : presence;
}
