import { RateLimit } from '../../src/protocol/rate-limit.ts';
import { burstOf, type SendingLimits } from '../../src/protocol/stream.ts';
import type { Game } from '../../src/shape/catalog.ts';
import type { Outgoing } from './outgoing.ts';

/** The share of each rate that a client uses. The rest, and half of each burst, allow for jitter. */
export const PACE = 0.9;

/** Follows the server's rate limits, so that nothing which can wait is refused for them. */
export class Pacer {
  readonly limits: SendingLimits;
  /** All that the client sends is charged to it, on either channel. */
  readonly bytes: RateLimit;
  private readonly game: Game | null;
  /** By a message's name. Requests share one. */
  private readonly messages = new Map<string, RateLimit>();

  constructor(game: Game | null, limits: SendingLimits) {
    const { bytesPerSecond, messageBytes } = limits;
    this.game = game;
    this.limits = limits;
    this.bytes = new RateLimit(bytesPerSecond * PACE, Math.max(bytesPerSecond, messageBytes) / 2, 0);
  }

  spend(charge: number, now: number): void {
    const { bytes, limits } = this;
    bytes.available(now);
    // The server does not charge for what it refuses, so a flood of commands leaves no long debt.
    bytes.spend(charge, (4 * bytes.burst) / limits.bytesPerSecond);
  }

  /** Counts a message and returns true, unless the packet is over a rate and `mayWait`. */
  take({ packet, charge }: Outgoing, now: number, mayWait: boolean): boolean {
    const { bytes } = this;
    // The server's burst is twice ours, so a packet may run ours into debt.
    const needed = Math.max(0, Math.min(bytes.burst, charge - bytes.burst / 2));
    const rate = 'call' in packet ? this.rateOf('message' in packet ? packet.message.name : '') : undefined;
    const spare = Math.min(bytes.available(now) - needed, (rate?.available(now) ?? 1) - 1);
    if (spare < 0 && mayWait) return false;
    rate?.spend(1);
    return true;
  }

  private rateOf(name: string): RateLimit {
    const { limits, messages } = this;
    let limit = messages.get(name);
    if (limit) return limit;
    const { rate, burst } = this.game?.model.messages.find((each) => each.name === name)?.message.options ?? {};
    limit = new RateLimit((rate ?? limits.messageRate) * PACE, Math.max(1, burstOf(limits, rate, burst) / 2), 0);
    messages.set(name, limit);
    return limit;
  }
}
