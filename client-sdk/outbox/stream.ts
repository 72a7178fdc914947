import { type ClientPacket, chargeOf } from '../../src/protocol/client-packets.ts';
import type { ReplayMark } from '../../src/protocol/stream.ts';
import type { Loss, Outgoing } from './outgoing.ts';
import { PACE, type Pacer } from './pacer.ts';

export interface StreamHost {
  now(): number;
  encode(packet: ClientPacket): Uint8Array;
  transmit(bytes: Uint8Array, charge: number): void;
  /** The server would refuse another call, until it has answered one. */
  readonly hasMostCalls: boolean;
  /** A command or a write will never be acknowledged. */
  lost(outgoing: Loss): void;
}

/**
 * `down` has no connection. `resuming` has one, and waits for its view, without which the server would not know the
 * entities that packets name. `replaying` sends what has waited, as fast as the rate limits let it.
 */
type StreamState = 'live' | 'down' | 'resuming' | 'replaying' | 'closed';

/** Commands and calls that may wait for a connection. */
const MOST_QUEUED = 64;
/** Each pong acknowledges what was sent, so only a flood reaches this. */
const MOST_KEPT = 4096;

/** Keeps reliable packets until the server has taken them, so that each arrives once and in order across a drop. */
export class ReliableStream {
  state: StreamState = 'live';
  /** What the server has not acknowledged, oldest first. */
  tail: Outgoing[] = [];
  /** The last command, call or request that was made. Inputs that are made now go after it. */
  lastMessage: Outgoing | undefined;
  /** Runs just before one of them is sent, to send the inputs that were made before it. */
  beforeMessage: (() => void) | undefined;
  private readonly host: StreamHost;
  private readonly pacer: Pacer;
  /** How many packets came before the tail, and how many of those are known to be taken. */
  private before = 0;
  private taken = 0;
  /** How many of the tail were sent on the last connection. */
  private sent = 0;
  /** Commands and calls made since the drop. */
  private queued = 0;
  /** Until then, messages that have been kept waiting go at their rates, and not all at once. */
  private pacesUntil = 0;
  /** Packets that will be made only when the stream has come to their place, and the one that they go before. */
  private reserved: { readonly before: Outgoing; readonly make: () => void } | undefined;
  /** The server's count once it has the last message that was sent. */
  private lastPlace = 0;
  private isFilling = false;
  private sealed = false;

  constructor(host: StreamHost, pacer: Pacer) {
    this.host = host;
    this.pacer = pacer;
  }

  get isSending(): boolean {
    return this.state === 'live' || this.state === 'replaying';
  }

  /** It sends what it has, and takes no more. */
  get isSealed(): boolean {
    return this.sealed;
  }

  /** Once it has turned a message away, it takes no other before the replay. */
  get takesMessages(): boolean {
    return !this.sealed && this.queued <= MOST_QUEUED;
  }

  /** The count that the server must reach before it takes inputs that are sent now, or 0 if it is known to have. */
  get awaited(): number {
    return this.lastPlace > this.taken ? this.lastPlace : 0;
  }

  /** The charge of what waits to be sent. */
  get backlog(): number {
    return this.tail.slice(this.sent).reduce((sum, { charge }) => sum + charge, 0);
  }

  /** Throws if the packet cannot be encoded. */
  prepare(packet: ClientPacket, subject?: string): Outgoing {
    const bytes = this.host.encode(packet);
    return { packet, subject, bytes, charge: chargeOf(packet, bytes.length), state: 'unsent', at: this.host.now() };
  }

  /** Returns false if it will never be sent. */
  push(outgoing: Outgoing): boolean {
    const waits = !this.isSending && 'call' in outgoing.packet;
    if (waits ? !this.takesMessages : this.sealed) return false;
    this.tail.push(outgoing);
    if (waits && ++this.queued > MOST_QUEUED) {
      this.fillReserved();
      this.tail.splice(-1, 1, this.mark('gap'));
      return false;
    }
    if ('call' in outgoing.packet) this.lastMessage = outgoing;
    if (this.state === 'live' && !this.isFilling) this.send();
    return true;
  }

  /** Keeps a place, ahead of a packet that is about to be pushed, for those that `make` will push. */
  reserve(before: Outgoing, make: () => void): void {
    this.reserved ??= { before, make };
  }

  fillReserved(): void {
    const { reserved, tail } = this;
    if (!reserved) return;
    const behind = tail.splice(tail.lastIndexOf(reserved.before));
    this.reserved = undefined;
    this.isFilling = true;
    reserved.make();
    this.isFilling = false;
    for (const each of behind) tail.push(each);
  }

  /** Unless the server turns out to have taken it, a gap is sent in its place. */
  abandon(outgoing: Outgoing): void {
    outgoing.bytes = this.mark('gap').bytes;
  }

  acknowledge(taken: number): void {
    for (const each of this.shift(Math.min(taken - this.before, this.sent))) each.state = 'taken';
    this.taken = taken;
    this.before = Math.max(this.before, taken);
  }

  /** The server has taken this many, and will take no more of those that were sent. */
  conclude(taken: number): void {
    this.acknowledge(taken);
    for (const each of this.tail) each.state = 'unsent';
    const forgotten = taken < this.before;
    this.before = taken;
    this.sent = this.lastPlace = 0;
    this.drop();
    if (!forgotten) return;
    this.tail.unshift(this.mark('gap'));
    this.host.lost({ subject: '', state: 'unsent' });
  }

  drop(): void {
    this.fillReserved();
    if (this.state !== 'closed') this.state = 'down';
  }

  resume(): void {
    if (this.state === 'down') this.state = 'resuming';
  }

  replay(): void {
    const now = this.host.now();
    // The marks of a replay that was cut short give way to this one's.
    const waiting = this.tail.filter(({ packet }) => packet.kind !== 'replay' || packet.mark === 'gap');
    this.paceSince(
      waiting.reduce((first, { at }) => Math.min(first, at), now),
      now,
    );
    this.tail = [this.mark('begin'), ...waiting, this.mark('end')];
    this.queued = 0;
    this.state = 'replaying';
    this.send();
  }

  /** The server skips messages behind a write that it has dropped, until it knows that this client has heard. */
  endSkipping(): void {
    this.push(this.mark('end'));
  }

  send(): void {
    const { host, tail } = this;
    const now = host.now();
    const mayWait = now < this.pacesUntil;
    while (this.isSending && this.sent < tail.length) {
      if (tail[this.sent] === this.reserved?.before) this.fillReserved();
      const next = tail[this.sent];
      const isWrites = next.packet.kind === 'writes';
      if (mayWait && next.packet.kind === 'call' && host.hasMostCalls) return;
      if (!this.pacer.take(next, now, mayWait || isWrites)) {
        if (isWrites) this.paceSince(next.at, now);
        return;
      }
      this.sent++;
      if ('call' in next.packet) {
        this.beforeMessage?.();
        this.lastPlace = next.place = this.before + this.sent;
      }
      next.state = 'sent';
      next.at = now;
      host.transmit(next.bytes, next.charge);
      if (this.sent > MOST_KEPT) this.shift(MOST_KEPT / 4);
    }
    if (this.isSending) this.state = 'live';
    this.pacesUntil = 0;
  }

  seal(): void {
    this.sealed = true;
  }

  close(): void {
    this.seal();
    this.state = 'closed';
    if (this.taken < this.before) this.host.lost({ subject: '', state: 'sent' });
    for (const each of this.tail.splice(0)) this.host.lost(each);
  }

  /** What kept to its rates as it was made needs no longer than that took. Waiting more would only add lag. */
  private paceSince(madeAt: number, now: number): void {
    this.pacesUntil = Math.max(this.pacesUntil, now + (now - madeAt) / PACE + 1000);
  }

  private mark(mark: ReplayMark): Outgoing {
    return this.prepare({ kind: 'replay', mark });
  }

  private shift(count: number): Outgoing[] {
    const shifted = this.tail.splice(0, count);
    this.before += shifted.length;
    this.sent -= shifted.length;
    return shifted;
  }
}
