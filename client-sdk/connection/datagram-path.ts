import type { ClientPacket } from '../../src/protocol/client-packets.ts';
import type { Channel, Dialer } from './dialer.ts';

export interface DatagramPathHost {
  readonly dialer: Dialer;
  sendPacket(packet: ClientPacket, unreliably: boolean): void;
  receiveDatagram(bytes: Uint8Array): void;
  /** Play moved to datagrams, or with a cause, back to the WebSocket. */
  switched(cause: string | undefined): void;
}

const PROBE_MS = 500;
const UNANSWERED_PROBE_MS = 100;
/** At 30% loss each way, this many probes in a row fail about once in 3,000 times. */
const MOST_UNANSWERED = 12;
/** A congested path may deliver everything, but too late to be of use. */
const STALE_MS = 2000;
/** For a channel to open, and for one that has gone quiet to recover. WebRTC gives up on it at about this time. */
const PATIENCE_MS = 10_000;
const FIRST_RETRY_MS = 2000;
const LONGEST_RETRY_MS = 60_000;

/**
 * One connection's datagram channel. WebRTC takes half a minute to notice a dead path, so this probes the round
 * trip itself, and tells the server whenever datagrams start or stop getting through. A channel that stays down
 * is replaced, less and less often.
 */
export class DatagramPath {
  works = false;
  private readonly host: DatagramPathHost;
  private channel: Channel | undefined;
  private startedAt = 0;
  /** When the channel is replaced, unless it works by then. */
  private retryAt = Infinity;
  private retryMs = FIRST_RETRY_MS;
  private state: 'opening' | 'late' | 'open' | 'closed' = 'opening';
  private probedAt = -Infinity;
  private unanswered = 0;
  private answered = false;
  private lost: { readonly cause: string; readonly at: number } | undefined;

  constructor(host: DatagramPathHost) {
    this.host = host;
    this.open(host.dialer.now());
  }

  answer(sdp: string | null): void {
    if (this.state === 'closed') return;
    this.answered = sdp !== null;
    if (sdp === null) this.fail('the server cannot open one');
    else this.channel?.accept(sdp);
  }

  lose(): void {
    if (this.state === 'closed') return;
    this.answered = true;
    this.fail('it closed');
  }

  send(bytes: Uint8Array): void {
    if (this.state === 'open') this.channel?.send(bytes);
  }

  pong(sentAt: number): void {
    if (this.state === 'closed' || (this.host.dialer.now() - sentAt) >>> 0 > STALE_MS) return;
    this.unanswered = 0;
    this.set(undefined);
  }

  update(now: number): void {
    if (this.lost && now - this.lost.at > STALE_MS) {
      this.host.switched(this.lost.cause);
      this.lost = undefined;
    }
    if (this.works) {
      // One that opens and soon fails, again and again, is backed off from too.
      if (now - this.startedAt > PATIENCE_MS + this.retryMs) this.retryMs = FIRST_RETRY_MS;
    } else if (now > this.retryAt) {
      this.retryMs = Math.min(2 * this.retryMs, LONGEST_RETRY_MS);
      this.open(now);
    }
    if (this.state === 'opening' && now - this.startedAt > PATIENCE_MS) {
      this.state = 'late';
      this.host.switched('it did not open; is UDP blocked?');
    }
    const hurries = this.unanswered > 0 && this.unanswered <= MOST_UNANSWERED;
    if (this.state !== 'open' || now - this.probedAt < (hurries ? UNANSWERED_PROBE_MS : PROBE_MS)) return;
    if (this.unanswered === MOST_UNANSWERED) this.set('datagrams are not getting through');
    this.unanswered++;
    this.probedAt = now;
    this.host.sendPacket({ kind: 'ping', id: now >>> 0, received: 0 }, true);
  }

  close(): void {
    this.retryAt = Infinity;
    if (this.state === 'closed') return;
    this.state = 'closed';
    this.works = false;
    this.channel?.close();
  }

  private open(now: number): void {
    const { host } = this;
    this.close();
    this.state = 'opening';
    this.startedAt = now;
    this.retryAt = now + PATIENCE_MS + this.retryMs;
    this.unanswered = 0;
    this.answered = false;
    const ifAlive =
      <Args extends unknown[]>(run: (...args: Args) => void) =>
      (...args: Args): void => {
        if (this.startedAt === now && this.state !== 'closed') run(...args);
      };
    this.channel = host.dialer.openChannel?.({
      offer: ifAlive((sdp: string) => host.sendPacket({ kind: 'offer', sdp }, false)),
      open: ifAlive(() => {
        this.state = 'open';
        this.update(host.dialer.now());
      }),
      datagram: ifAlive((bytes: Uint8Array) => host.receiveDatagram(bytes)),
      closed: ifAlive((cause: string) => this.fail(cause)),
    });
  }

  private fail(cause: string): void {
    // A server that ends the connection closes the channel first, so the warning waits to see if the line survives.
    const now = this.host.dialer.now();
    if (this.answered) this.lost = { cause, at: now };
    if (this.works) this.host.sendPacket({ kind: 'channel', works: false }, false);
    this.close();
    // Without an answer, one of the two ends cannot have a channel at all.
    if (this.answered) this.retryAt = now + this.retryMs;
    this.host.switched(this.lost ? undefined : cause);
  }

  private set(cause: string | undefined): void {
    const works = cause === undefined;
    if (works === this.works && works) return;
    if (works !== this.works) this.host.sendPacket({ kind: 'channel', works }, false);
    if (this.works) this.retryAt = this.host.dialer.now() + PATIENCE_MS;
    this.works = works;
    this.host.switched(cause);
  }
}
