import { RateLimit } from '../protocol/rate-limit.ts';
import { burstOf } from '../protocol/stream.ts';
import type { Limits } from '../room/limits.ts';
import type { Session } from '../room/session.ts';
import type { RoomTime } from '../room/time.ts';
import { deny } from './denial.ts';

/** A message's index, or the name of one of the engine's own limits. */
type RateKey = number | string;

/** Each player's rate limits. They belong to the session, so reconnecting does not reset them. */
export class Rates {
  private readonly limits: Limits;
  private readonly time: RoomTime;
  private readonly bySession = new WeakMap<Session, Map<RateKey, RateLimit>>();

  constructor(limits: Limits, time: RoomTime) {
    this.limits = limits;
    this.time = time;
  }

  of(session: Session, key: RateKey, rate: number, burst: number): RateLimit {
    let rates = this.bySession.get(session);
    if (!rates) this.bySession.set(session, (rates = new Map()));
    let limit = rates.get(key);
    if (!limit) rates.set(key, (limit = new RateLimit(rate, burst, this.time.now)));
    return limit;
  }

  /** Counts one message, or throws a `Denial`. */
  check(session: Session, key: RateKey, rate?: number, burst?: number): void {
    const { messageRate } = this.limits;
    const most = burstOf(this.limits, rate, burst);
    if (this.of(session, key, rate ?? messageRate, most).take(this.time.now)) return;
    deny('messageRate', `over ${rate ?? messageRate} a second, with a burst of ${most}`);
  }
}
