import type { ClientPacket } from '../../src/protocol/client-packets.ts';
import { Refusal } from '../../src/protocol/refusal.ts';

export interface CallsHost {
  readonly connected: boolean;
  transmit(bytes: Uint8Array): void;
  encode(packet: ClientPacket): Uint8Array;
  /** A command was given up. */
  dropped(subject: string, refusal: Refusal): void;
}

interface Awaited {
  readonly deadline: number;
  readonly resolve: (payload: unknown) => void;
  readonly reject: (refusal: Refusal) => void;
}

const MOST_QUEUED = 64;

/** Commands and calls on their way out. Nothing is ever sent twice, and every call settles. */
export class Calls {
  private readonly host: CallsHost;
  private readonly awaited = new Map<number, Awaited>();
  /** What was asked for while the connection was down. */
  private queued: { readonly call: number; readonly subject: string; readonly bytes: Uint8Array }[] = [];
  private lastCall = 0;

  constructor(host: CallsHost) {
    this.host = host;
  }

  get isIdle(): boolean {
    return this.awaited.size === 0;
  }

  nextNumber(): number {
    this.lastCall = (this.lastCall % 0x7fffffff) + 1;
    return this.lastCall;
  }

  /** Throws, having sent nothing, if the packet cannot be encoded. */
  send(packet: ClientPacket & { call: number }, subject: string, awaited?: Awaited): void {
    const bytes = this.host.encode(packet);
    const { call } = packet;
    if (awaited) this.awaited.set(call, awaited);
    if (this.host.connected) this.host.transmit(bytes);
    else if (this.queued.length < MOST_QUEUED) this.queued.push({ call, subject, bytes });
    else this.giveUp(call, subject);
  }

  resolve(call: number, payload: unknown): void {
    this.take(call)?.resolve(payload);
  }

  reject(call: number, refusal: Refusal): void {
    this.take(call)?.reject(refusal);
  }

  expire(now: number): void {
    for (const [call, { deadline }] of this.awaited) {
      if (deadline > now) break;
      const unsent = this.queued.some((each) => each.call === call);
      this.queued = this.queued.filter((each) => each.call !== call);
      if (unsent) this.giveUp(call, '');
      else this.reject(call, new Refusal('timeout', 'the server did not answer in time'));
    }
  }

  /** The connection is gone, and with it any answer that was on its way. */
  abandonSent(): void {
    for (const call of [...this.awaited.keys()]) {
      if (this.queued.some((each) => each.call === call)) continue;
      this.reject(call, new Refusal('outcomeUnknown', 'the connection dropped; the call may or may not have run'));
    }
  }

  sendQueued(): void {
    for (const { bytes } of this.queued.splice(0)) this.host.transmit(bytes);
  }

  abandonQueued(): void {
    for (const { call, subject } of this.queued.splice(0)) this.giveUp(call, subject);
  }

  private giveUp(call: number, subject: string): void {
    const refusal = new Refusal('offline', 'it was not sent, as the connection is down');
    if (call === 0) this.host.dropped(subject, refusal);
    else this.reject(call, refusal);
  }

  private take(call: number): Awaited | undefined {
    const awaited = this.awaited.get(call);
    this.awaited.delete(call);
    return awaited;
  }
}
