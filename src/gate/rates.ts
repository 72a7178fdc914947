import { RateLimit } from '../protocol/rate-limit.ts';
import { burstOf } from '../protocol/stream.ts';
import type { Limits } from '../room/limits.ts';
import type { Session } from '../room/session.ts';
import type { RoomTime } from '../room/time.ts';
import { Backlog } from './backlog.ts';
import { deny } from './denial.ts';

/** A message's index, or the name of one of the engine's own limits. */
type RateKey = number | string;

interface Sender {
  readonly bytes: RateLimit;
  /** By a message's index. */
  readonly messages: (RateLimit | undefined)[];
  readonly named: Map<string, RateLimit>;
  /** What its link held up. */
  readonly backlog: Backlog;
  heardAt: number;
}

const LONGEST_STALL_MS = 60_000;
/** A client pings more often than this. */
const SILENCE_MS = 1100;
/** A client can fake a silence, so it saves up only this much by one. */
const LONGEST_SILENCE_MS = 3000;

/** Each player's rate limits. They belong to the session, so reconnecting does not reset them. */
export class Rates {
  private readonly limits: Limits;
  private readonly time: RoomTime;
  private readonly stalls = new Backlog(LONGEST_STALL_MS);

  constructor(limits: Limits, time: RoomTime) {
    this.limits = limits;
    this.time = time;
  }

  /** For how long the server has lately not been reading. Every burst is larger by that much of its rate. */
  get stalledSeconds(): number {
    return this.stalls.seconds(this.time.now);
  }

  noteStall(ms: number): void {
    this.stalls.add(ms, this.time.now);
  }

  of(session: Session, key: RateKey, rate: number, burst: number): RateLimit {
    const { messages, named } = this.senderOf(session);
    const most = burst + rate * this.stalledSeconds;
    let limit = typeof key === 'number' ? messages[key] : named.get(key);
    if (!limit) {
      limit = new RateLimit(rate, most, this.time.now);
      if (typeof key === 'number') messages[key] = limit;
      else named.set(key, limit);
    }
    limit.burst = most;
    return limit;
  }

  /** The limit on bytes, for a packet that has just arrived. */
  bytesOf(session: Session): RateLimit {
    const { now } = this.time;
    const sender = this.senderOf(session);
    if (now - sender.heardAt > SILENCE_MS) sender.backlog.add(now - sender.heardAt - SILENCE_MS, now);
    sender.heardAt = now;
    const heldSeconds = Math.max(this.stalledSeconds, sender.backlog.seconds(now));
    sender.bytes.burst = this.byteBurst(heldSeconds);
    return sender.bytes;
  }

  /** Counts one message, or throws a `Denial`. */
  check(session: Session, key: RateKey, rate?: number, burst?: number): void {
    const { messageRate } = this.limits;
    const most = burstOf(this.limits, rate, burst);
    if (this.of(session, key, rate ?? messageRate, most).take(this.time.now)) return;
    deny('messageRate', `over ${rate ?? messageRate} a second, with a burst of ${most}`);
  }

  private senderOf(session: Session): Sender {
    return (session.rates ??= this.newSender()) as Sender;
  }

  private newSender(): Sender {
    const { now } = this.time;
    const bytes = new RateLimit(this.limits.bytesPerSecond, this.byteBurst(this.stalledSeconds), now);
    return { bytes, messages: [], named: new Map(), backlog: new Backlog(LONGEST_SILENCE_MS), heardAt: now };
  }

  private byteBurst(heldSeconds: number): number {
    const { bytesPerSecond, messageBytes } = this.limits;
    return Math.max(bytesPerSecond, messageBytes) + bytesPerSecond * heldSeconds;
  }
}
