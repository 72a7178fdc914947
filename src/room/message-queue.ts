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
  /** How many of the oldest were passed over by the last `write`. */
  private held = 0;
  /** The last tick on which a handler answered, and the place of that tick's first answer until the tick is sent. */
  private answeredAt = -1;
  private firstAnswer = 0;
  /** When it was last checked for progress while over the limit, and its size then. */
  private over: { readonly since: number; readonly bytes: number } | null = null;
  private readonly limits: Limits;

  constructor(limits: Limits) {
    this.limits = limits;
  }

  /** Those that no call of the client's asked for. */
  get unaskedBytes(): number {
    return this.bytes - this.answerBytes;
  }

  /** Oldest first. */
  get all(): readonly QueuedMessage[] {
    return this.messages;
  }

  get takesCalls(): boolean {
    return this.bytes <= this.limits.queuedBytes * CALLS_REFUSED_ABOVE;
  }

  /** Far too much is waiting. Answers are bounded by refusing calls instead. */
  get isFull(): boolean {
    return this.unaskedBytes > this.limits.queuedBytes * CLOSED_ABOVE;
  }

  wasAnsweredOn(tick: number): boolean {
    return this.answeredAt === tick;
  }

  push(message: QueuedMessage): void {
    if (message.handled && !this.wasAnsweredOn(message.handled.to)) {
      this.answeredAt = message.handled.to;
      this.firstAnswer = this.messages.length;
    }
    this.messages.push(message);
    this.count(message, 1);
  }

  /** An event is queued as its tick ends, and goes ahead of that tick's answers, whose handlers may have emitted it. */
  pushEvent(event: QueuedMessage, tick: number): void {
    if (this.wasAnsweredOn(tick)) this.messages.splice(this.firstAnswer++, 0, event);
    else this.messages.push(event);
    this.count(event, 1);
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

  /** How many of the oldest fit into so many bytes, which the first that is not held may overrun. */
  countWithin(allowance: number): number {
    const { messages, held } = this;
    if (this.bytes <= allowance) return messages.length;
    let count = 0;
    for (let left = allowance; count < messages.length && left > 0; count++) {
      left -= messages[count].bytes.length;
      if (left < 0 && count > held) break;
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
    messages.splice(kept, count - kept);
    this.held = kept;
    if (this.bytes <= this.limits.queuedBytes) this.over = null;
  }

  clear(): void {
    this.messages.length = this.bytes = this.answerBytes = this.held = 0;
  }

  private count({ bytes, handled }: QueuedMessage, sign: number): void {
    this.bytes += sign * bytes.length;
    if (handled) this.answerBytes += sign * bytes.length;
  }
}
