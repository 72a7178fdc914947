import type { ByteWriter } from '../wire/writer.ts';
import type { Limits } from './limits.ts';

/** The ticks during which a handler ran. */
export interface TickSpan {
  readonly from: number;
  readonly to: number;
}

/** A reliable event, reply or refusal, which follows the state in a frame. Many connections may share one. */
export interface QueuedMessage {
  readonly bytes: Uint8Array;
  /** Net ids of entities that must arrive first. */
  readonly about: readonly number[];
  /** For the answer of a handler, whose writes must arrive first. */
  readonly handled: TickSpan | null;
  /** A refusal that its client knows only by counting, and which therefore never overtakes another. */
  readonly isCounted?: boolean;
}

export const NO_ENTITIES: readonly number[] = [];

/** As multiples of `limits.queuedBytes`: past the first no call is run, and past the second events close the client. */
export const CALLS_REFUSED_ABOVE = 8;
const CLOSED_ABOVE = 16;

/** The reliable messages that wait for one client. A burst may pass the limit, as long as the client works it off. */
export class MessageQueue {
  /** Only the queue changes this. */
  bytes = 0;
  private answerBytes = 0;
  private readonly messages: QueuedMessage[] = [];
  /** When it was last checked for progress while over the limit, and its size then. */
  private over: { readonly since: number; readonly bytes: number } | null = null;
  private readonly limits: Limits;

  constructor(limits: Limits) {
    this.limits = limits;
  }

  /** Oldest first. */
  get all(): readonly QueuedMessage[] {
    return this.messages;
  }

  get takesCalls(): boolean {
    return this.bytes <= this.limits.queuedBytes * CALLS_REFUSED_ABOVE;
  }

  /** Returns false if far too much was waiting already. Answers are bounded by refusing calls instead. */
  push(message: QueuedMessage): boolean {
    if (this.bytes - this.answerBytes > this.limits.queuedBytes * CLOSED_ABOVE) return false;
    this.messages.push(message);
    this.count(message, 1);
    return true;
  }

  /** Whether it has been over the limit for `stallTime` without getting shorter. */
  isHopeless(now: number): boolean {
    const { bytes, limits, over } = this;
    if (bytes <= limits.queuedBytes) this.over = null;
    else if (over && now - over.since <= limits.stallTime * 1000) return false;
    else if (over && bytes >= over.bytes) return true;
    else this.over = { since: now, bytes };
    return false;
  }

  /** How many of the oldest fit into so many bytes, which is never none of them. */
  countWithin(allowance: number): number {
    const { messages } = this;
    if (this.bytes <= allowance) return messages.length;
    let count = 1;
    for (let left = allowance - messages[0].bytes.length; count < messages.length; count++) {
      left -= messages[count].bytes.length;
      if (left < 0) break;
    }
    return count;
  }

  /** Writes the oldest `count`, but for answers that must still wait. */
  write(writer: ByteWriter, count: number, mustWait: (handled: TickSpan) => boolean): void {
    const { messages } = this;
    let kept = 0;
    let holdsCounted = false;
    for (let i = 0; i < count; i++) {
      const message = messages[i];
      if ((message.isCounted && holdsCounted) || (message.handled && mustWait(message.handled))) {
        holdsCounted ||= message.isCounted === true;
        messages[kept++] = message;
      } else {
        writer.raw(message.bytes);
        this.count(message, -1);
      }
    }
    messages.copyWithin(kept, count);
    messages.length -= count - kept;
    if (this.bytes <= this.limits.queuedBytes) this.over = null;
  }

  clear(): void {
    this.messages.length = this.bytes = this.answerBytes = 0;
  }

  private count({ bytes, handled }: QueuedMessage, sign: number): void {
    this.bytes += sign * bytes.length;
    if (handled) this.answerBytes += sign * bytes.length;
  }
}
