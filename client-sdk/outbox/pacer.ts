import { RateLimit } from '../../src/protocol/rate-limit.ts';
import { burstOf, LEAST_CHARGE, type SendingLimits } from '../../src/protocol/stream.ts';
import type { Game } from '../../src/shape/catalog.ts';
import type { Outgoing } from './outgoing.ts';

/** The share of each rate that a replay uses. The rest, and half of each burst, allow for jitter and for inputs. */
export const PACE = 0.9;

/** Follows the server's rate limits, so that what was made over seconds is not refused for arriving at once. */
export class Pacer {
  private readonly game: Game | null;
  private readonly limits: SendingLimits;
  private readonly bytes: RateLimit;
  /** By a message's index. Requests share one. */
  private readonly messages = new Map<number, RateLimit>();

  constructor(game: Game | null, limits: SendingLimits) {
    const { bytesPerSecond, messageBytes } = limits;
    this.game = game;
    this.limits = limits;
    this.bytes = new RateLimit(bytesPerSecond * PACE, Math.max(bytesPerSecond / 2, messageBytes), 0);
  }

  /** Counts a packet and returns true, unless it is over a rate and `mayWait`. */
  take({ packet, bytes }: Outgoing, now: number, mayWait: boolean): boolean {
    const size = Math.min(Math.max(bytes.length, LEAST_CHARGE), this.limits.messageBytes);
    const rate = 'call' in packet ? this.rateOf('message' in packet ? packet.message.index : -1) : undefined;
    const spare = Math.min(this.bytes.available(now) - size, (rate?.available(now) ?? 1) - 1);
    if (spare < 0 && mayWait) return false;
    this.bytes.spend(size);
    rate?.spend(1);
    return true;
  }

  private rateOf(index: number): RateLimit {
    const { limits, messages } = this;
    let limit = messages.get(index);
    if (limit) return limit;
    const { rate, burst } = this.game?.model.messages[index]?.message.options ?? {};
    limit = new RateLimit((rate ?? limits.messageRate) * PACE, Math.max(1, burstOf(limits, rate, burst) / 2), 0);
    messages.set(index, limit);
    return limit;
  }
}
