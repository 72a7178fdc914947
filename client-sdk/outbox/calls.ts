import { Refusal } from '../../src/protocol/refusal.ts';
import { lossOf, type Outgoing } from './outgoing.ts';
import type { ReliableStream } from './stream.ts';

export interface Answer {
  resolve(payload: unknown): void;
  reject(refusal: Refusal): void;
}

/** The server refuses a call at its own timeout. This much later, the client stops waiting to hear that. */
const TIMEOUT_MARGIN_MS = 5000;

/** The calls and requests that wait for an answer. Every one settles. */
export class Calls {
  private readonly stream: ReliableStream;
  private readonly patienceMs: number;
  private readonly awaited = new Map<number, Answer & { readonly outgoing: Outgoing }>();
  private lastCall = 0;

  constructor(stream: ReliableStream, callTimeout: number) {
    this.stream = stream;
    this.patienceMs = callTimeout * 1000 + TIMEOUT_MARGIN_MS;
  }

  /** How many the server may be working on. */
  get inFlight(): number {
    return [...this.awaited.values()].filter(({ outgoing }) => outgoing.state !== 'unsent').length;
  }

  nextNumber(): number {
    this.lastCall = (this.lastCall % 0x7fffffff) + 1;
    return this.lastCall;
  }

  add(call: number, outgoing: Outgoing, answer: Answer): void {
    this.awaited.set(call, { ...answer, outgoing });
  }

  resolve(call: number, payload: unknown): void {
    this.take(call)?.resolve(payload);
  }

  reject(call: number, refusal: Refusal): void {
    this.take(call)?.reject(refusal);
  }

  expire(now: number): void {
    const { stream } = this;
    for (const [call, { outgoing }] of this.awaited) {
      if (now - outgoing.at < this.patienceMs) continue;
      if (!stream.isSending) {
        stream.abandon(outgoing);
        this.reject(call, lossOf(outgoing));
      } else if (outgoing.state !== 'unsent') {
        this.reject(call, new Refusal('timeout', 'the server did not answer in time'));
      }
    }
  }

  /** An answer goes only to the connection that asked, so what an earlier one delivered will get none. */
  abandonTaken(): void {
    for (const [call, { outgoing }] of this.awaited)
      if (outgoing.state === 'taken') this.reject(call, lossOf(outgoing));
  }

  abandonAll(): void {
    for (const [call, { outgoing }] of this.awaited) this.reject(call, lossOf(outgoing));
  }

  private take(call: number): Answer | undefined {
    const awaited = this.awaited.get(call);
    this.awaited.delete(call);
    return awaited;
  }
}
